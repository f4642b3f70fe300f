; RUN: ophid opt --passes=simplify %s | filecheck %s

; CHECK-LABEL: @times_eight(
; CHECK: shl i32 %x, 3
; EVAL: times_eight(-5) == -40
define i32 @times_eight(i32 %x) {
  %r = mul i32 8, %x
  ret i32 %r
}

; CHECK-LABEL: @quarter(
; CHECK-NOT: sdiv
; CHECK: ret
; EVAL: quarter(-7) == -1
; EVAL: quarter(7) == 1
define i32 @quarter(i32 %x) {
  %r = sdiv i32 %x, 4
  ret i32 %r
}

; CHECK-LABEL: @next_element(
; CHECK: sext i32 %i
; CHECK: getelementptr {{.*}} %p
; CHECK: getelementptr {{.*}} i64 4
define ptr @next_element(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 1
  %w = sext i32 %j to i64
  %r = getelementptr i32, ptr %p, i64 %w
  ret ptr %r
}

; The sum may wrap, so it stays inside.
; CHECK-LABEL: @wrapping_element(
; CHECK: add i32 %i, 1
; CHECK: sext
define ptr @wrapping_element(ptr %p, i32 %i) {
  %j = add i32 %i, 1
  %w = sext i32 %j to i64
  %r = getelementptr i32, ptr %p, i64 %w
  ret ptr %r
}

; One value stands for both, so it loses the promise that only one made.
; CHECK-LABEL: @shared(
; CHECK: add i32
; CHECK-NOT: add
; CHECK: ret
; EVAL: shared(2, 3) == 25
define i32 @shared(i32 %x, i32 %y) {
  %a = add nsw i32 %x, %y
  %b = add i32 %y, %x
  %r = mul i32 %a, %b
  ret i32 %r
}

; Neither arm dominates the other.
; CHECK-LABEL: @arms(
; CHECK: br i1 %c
; CHECK: mul
; CHECK: mul
; EVAL: arms(true, 3) == 9
; EVAL: arms(false, 3) == 10
define i32 @arms(i1 %c, i32 %x) {
entry:
  %n = xor i1 %c, true
  br i1 %n, label %a, label %b
a:
  %p = mul i32 %x, %x
  %s = add i32 %p, 1
  ret i32 %s
b:
  %q = mul i32 %x, %x
  ret i32 %q
}

; CHECK-LABEL: @trap_stays(
; CHECK: sdiv i32 1, 0
define i32 @trap_stays() {
  %r = sdiv i32 1, 0
  ret i32 %r
}
