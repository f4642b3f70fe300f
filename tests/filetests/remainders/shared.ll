; RUN: ophid opt --passes=remainders %s | filecheck %s

; CHECK-LABEL: @digits(
; CHECK: %q = sdiv i32 %x, 10
; CHECK-NOT: srem
; EVAL: digits(-47) == -7 * -4
define i32 @digits(i32 %x) {
  %r = srem i32 %x, 10
  %q = sdiv i32 %x, 10
  %p = mul i32 %r, %q
  ret i32 %p
}

; CHECK-LABEL: @other_sign(
; CHECK: srem
define i32 @other_sign(i32 %x) {
  %r = srem i32 %x, 10
  %q = udiv i32 %x, 10
  %p = mul i32 %r, %q
  ret i32 %p
}

; Neither runs before the other, and each is behind the test for zero.
; CHECK-LABEL: @apart(
; CHECK: urem
; EVAL: apart(7, 0) == 0
; EVAL: apart(7, 2) == 1
define i32 @apart(i32 %x, i32 %y) {
entry:
  switch i32 %y, label %divide [ i32 0, label %zero i32 2, label %rest ]
divide:
  %q = udiv i32 %x, %y
  ret i32 %q
rest:
  %r = urem i32 %x, %y
  ret i32 %r
zero:
  ret i32 0
}
