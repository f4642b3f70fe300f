; RUN: ophid opt --passes=fields,simplify %s | filecheck %s

@pair = global [2 x float] [float 1.0, float 2.0], align 8

; The field is loaded where the whole was, above the store.
; CHECK-LABEL: @second(
; CHECK: load float, {{.*}}, align 4
; CHECK-NEXT: store
; CHECK-NEXT: ret float
; EVAL: second() == 2.0
define float @second() {
  %both = load i64, ptr @pair, align 8
  store i64 0, ptr @pair
  %down = lshr i64 %both, 32
  %bits = trunc i64 %down to i32
  %r = bitcast i32 %bits to float
  ret float %r
}

; CHECK-LABEL: @is_volatile(
; CHECK-NOT: load float
; CHECK: ret float
define float @is_volatile() {
  %both = load volatile i64, ptr @pair, align 8
  %bits = trunc i64 %both to i32
  %r = bitcast i32 %bits to float
  ret float %r
}
