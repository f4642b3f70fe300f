; RUN: ophid opt --passes=inline,unused %s | filecheck %s
; CHECK-NOT: define internal

define internal { i32, i32 } @ordered(i32 %a, i32 %b) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %keep, label %swap
keep:
  %k0 = insertvalue { i32, i32 } poison, i32 %a, 0
  %k1 = insertvalue { i32, i32 } %k0, i32 %b, 1
  ret { i32, i32 } %k1
swap:
  %s0 = insertvalue { i32, i32 } poison, i32 %b, 0
  %s1 = insertvalue { i32, i32 } %s0, i32 %a, 1
  ret { i32, i32 } %s1
}

; The second call has constant arguments, so only one of its paths is copied.
; CHECK-LABEL: @two_returns(
; CHECK: icmp
; CHECK-NOT: {{icmp|call}}
; CHECK: ret i32
; EVAL: two_returns(9, 4) == 11
define i32 @two_returns(i32 %a, i32 %b) {
  %p = call { i32, i32 } @ordered(i32 %a, i32 %b)
  %q = call { i32, i32 } @ordered(i32 7, i32 1)
  %low = extractvalue { i32, i32 } %p, 0
  %high = extractvalue { i32, i32 } %q, 1
  %r = add i32 %low, %high
  ret i32 %r
}

@three = global [3 x i64] [i64 1, i64 2, i64 3]

define internal i64 @scribble(ptr byval([3 x i64]) align 8 %s) {
  %old = load i64, ptr %s
  store i64 100, ptr %s
  ret i64 %old
}

; CHECK-LABEL: @by_value(
; CHECK: alloca
; CHECK: br label
; CHECK: llvm.memcpy
; EVAL: by_value() == 2
define i64 @by_value() {
entry:
  br label %later
later:
  %a = call i64 @scribble(ptr byval([3 x i64]) align 8 @three)
  %b = load i64, ptr @three
  %r = add i64 %a, %b
  ret i64 %r
}

define internal i32 @twice(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define internal i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: @indirect(
; CHECK-NOT: call
; CHECK: add i32 %x, %x
; EVAL: indirect(4) == 8
define i32 @indirect(i32 %x) {
  %r = call i32 @apply(ptr @twice, i32 %x)
  ret i32 %r
}

define internal i32 @fails() {
  call void @abort()
  unreachable
}

; CHECK-LABEL: @never_returns(
; CHECK: call void @abort()
; CHECK-NOT: ret i32
define i32 @never_returns() {
  %a = call i32 @fails()
  %r = call i32 @twice(i32 %a)
  ret i32 %r
}

declare void @abort()
