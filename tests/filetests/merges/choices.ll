; RUN: ophid opt --passes=merges,simplify %s | filecheck %s

; CHECK-LABEL: @cap(
; CHECK: @llvm.smin.i32(i32 %x, i32 10)
; EVAL: cap(11) == 10
define i32 @cap(i32 %x) {
entry:
  %c = icmp sle i32 %x, 10
  br i1 %c, label %join, label %over
over:
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ 10, %over ]
  ret i32 %r
}

; CHECK-LABEL: @magnitude(
; CHECK: @llvm.abs.i32
; EVAL: magnitude(-3) == 3
define i32 @magnitude(i32 %x) {
entry:
  %c = icmp slt i32 %x, 0
  br i1 %c, label %negate, label %join
negate:
  %n = sub i32 0, %x
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %n, %negate ]
  ret i32 %r
}

; CHECK-LABEL: @float_minimum(
; CHECK: select i1 %c, double %x, double %y
; EVAL: float_minimum(0.0, -0.0) == -0.0
; EVAL: float_minimum(nan, 1.0) == 1.0
define double @float_minimum(double %x, double %y) {
entry:
  %c = fcmp olt double %x, %y
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %r = phi double [ %x, %entry ], [ %y, %other ]
  ret double %r
}

; CHECK-LABEL: @float_magnitude(
; CHECK-NOT: fabs
; EVAL: float_magnitude(-0.0) == -0.0
define double @float_magnitude(double %x) {
entry:
  %c = fcmp olt double %x, 0.0
  br i1 %c, label %negate, label %join
negate:
  %n = fneg double %x
  br label %join
join:
  %r = phi double [ %x, %entry ], [ %n, %negate ]
  ret double %r
}

; CHECK-LABEL: @digit(
; CHECK: icmp ult i8 {{.*}}, 10
; CHECK-NOT: icmp
; EVAL: digit(47) == 0
; EVAL: digit(48) == 1
; EVAL: digit(57) == 1
; EVAL: digit(58) == 0
define i32 @digit(i8 %x) {
entry:
  %low = icmp sgt i8 %x, 47
  br i1 %low, label %second, label %no
second:
  %high = icmp sgt i8 %x, 57
  br i1 %high, label %no, label %yes
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @fails_two_ways(
; CHECK-COUNT-2: icmp sgt
; EVAL: fails_two_ways(58) == 2
define i32 @fails_two_ways(i8 %x) {
entry:
  %low = icmp sgt i8 %x, 47
  br i1 %low, label %second, label %no
second:
  %high = icmp sgt i8 %x, 57
  br i1 %high, label %no, label %yes
yes:
  ret i32 1
no:
  %why = phi i32 [ 0, %entry ], [ 2, %second ]
  ret i32 %why
}
