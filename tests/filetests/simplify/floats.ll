; RUN: ophid opt --passes=simplify %s | filecheck %s

; CHECK-LABEL: @plus_minus_zero(
; CHECK: ret double %x
; EVAL: plus_minus_zero(-0.0) == -0.0
define double @plus_minus_zero(double %x) {
  %r = fadd double %x, -0.0
  ret double %r
}

; CHECK-LABEL: @plus_zero(
; CHECK: fadd
; EVAL: plus_zero(-0.0) == 0.0
define double @plus_zero(double %x) {
  %r = fadd double %x, 0.0
  ret double %r
}

; CHECK-LABEL: @times_zero(
; CHECK: fmul
; EVAL: times_zero(-1.0) == -0.0
; EVAL: times_zero(inf) == nan
define double @times_zero(double %x) {
  %r = fmul double %x, 0.0
  ret double %r
}

; CHECK-LABEL: @equals_itself(
; CHECK: fcmp oeq
; EVAL: equals_itself(nan) == false
define i1 @equals_itself(double %x) {
  %r = fcmp oeq double %x, %x
  ret i1 %r
}

; CHECK-LABEL: @not_less(
; CHECK: fcmp uge
; EVAL: not_less(nan, 1.0) == true
define i1 @not_less(double %x, double %y) {
  %c = fcmp olt double %x, %y
  %r = xor i1 %c, true
  ret i1 %r
}

; CHECK-LABEL: @eighth(
; CHECK: fmul
; EVAL: eighth(3.0) == 0.375
define float @eighth(float %x) {
  %r = fdiv float %x, 8.0
  ret float %r
}

; CHECK-LABEL: @third(
; CHECK: fdiv
; EVAL: third(5.0) == 5.0 / 3
define double @third(double %x) {
  %r = fdiv double %x, 3.0
  ret double %r
}

; The reciprocal of this power of two is infinite.
; CHECK-LABEL: @by_tiniest(
; CHECK: fdiv
; EVAL: by_tiniest(0.0) == 0.0
define double @by_tiniest(double %x) {
  %r = fdiv double %x, 0x0000000000000001
  ret double %r
}

; CHECK-LABEL: @narrow(
; CHECK: fmul float
; EVAL: narrow(3.0) == 4.5
define float @narrow(float %x) {
  %w = fpext float %x to double
  %m = fmul double %w, 1.5
  %r = fptrunc double %m to float
  ret float %r
}

; No float is this tenth.
; CHECK-LABEL: @stays_wide(
; CHECK: fmul double
define float @stays_wide(float %x) {
  %w = fpext float %x to double
  %m = fmul double %w, 0x3FB999999999999A
  %r = fptrunc double %m to float
  ret float %r
}

; Rounding through a double would lose the last bit, and then tie to even.
; CHECK-LABEL: @rounds_once(
; CHECK-NOT: sitofp
; CHECK: ret
; EVAL: rounds_once() == 2.0**60 + 2.0**37
define float @rounds_once() {
  %r = sitofp i64 1152921573326323713 to float
  ret float %r
}
