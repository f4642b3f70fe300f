; RUN: ophid opt --passes=inline %s | filecheck %s

define weak i32 @replaceable() alwaysinline {
  ret i32 1
}

define i32 @forbidden() noinline {
  ret i32 2
}

define i32 @variadic(i32 %x, ...) {
  ret i32 %x
}

define i32 @plain(i32 %x) {
  ret i32 %x
}

define void @grows_stack(i64 %n) {
  %p = alloca i8, i64 %n
  call void @use(ptr %p)
  ret void
}

define void @large_frame() {
  %p = alloca [1000000 x i8]
  call void @use(ptr %p)
  ret void
}

define i32 @jumps_back(ptr %p) {
  %r = call i32 @_setjmp(ptr %p)
  ret i32 %r
}

define void @endless() alwaysinline {
  call void @endless()
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK: call i32 @replaceable
; CHECK-NEXT: call i32 @forbidden
; CHECK-NEXT: @variadic
; CHECK-NEXT: call i32 @plain(i64
; CHECK-NEXT: call void @grows_stack
; CHECK-NEXT: call void @large_frame
; CHECK-NEXT: call i32 @jumps_back
; CHECK-NEXT: call void @endless
; CHECK-NEXT: ret void
define void @caller(ptr %p) {
  %a = call i32 @replaceable()
  %b = call i32 @forbidden()
  %c = call i32 (i32, ...) @variadic(i32 1)
  %d = call i32 @plain(i64 1)
  call void @grows_stack(i64 8)
  call void @large_frame()
  %e = call i32 @jumps_back(ptr %p)
  call void @endless()
  %f = call i32 @plain(i32 1)
  ret void
}

declare void @use(ptr)
declare i32 @_setjmp(ptr) returns_twice
