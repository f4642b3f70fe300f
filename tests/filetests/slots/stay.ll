; RUN: ophid opt --passes=slots %s | filecheck %s

@kept = global ptr null

; CHECK-LABEL: @escapes(
; CHECK: alloca
; EVAL: escapes() == 2
define i32 @escapes() {
  %v = alloca i32
  store i32 1, ptr %v
  store ptr %v, ptr @kept
  %p = load ptr, ptr @kept
  store i32 2, ptr %p
  %r = load i32, ptr %v
  ret i32 %r
}

; CHECK-LABEL: @is_volatile(
; CHECK: store i32 1
; CHECK: load volatile
define i32 @is_volatile() {
  %v = alloca i32
  store i32 1, ptr %v
  %r = load volatile i32, ptr %v
  ret i32 %r
}

; CHECK-LABEL: @indexed(
; CHECK: alloca
; EVAL: indexed(1) == 8
define i32 @indexed(i64 %i) {
  %a = alloca [2 x i32]
  store i32 7, ptr %a
  %second = getelementptr i32, ptr %a, i64 1
  store i32 8, ptr %second
  %p = getelementptr i32, ptr %a, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @passes_through(
; CHECK: alloca
; CHECK: llvm.memcpy
define void @passes_through(ptr %to, ptr %from) {
  %big = alloca [4096 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %big, ptr %from, i64 4096, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %big, i64 4096, i1 false)
  ret void
}

; CHECK-LABEL: @returns_again(
; CHECK: store i32 %x
; CHECK: call i32 @_setjmp
; CHECK: load i32
define i32 @returns_again(ptr %buffer, i32 %x) {
  %v = alloca i32
  store i32 %x, ptr %v
  %again = call i32 @_setjmp(ptr %buffer)
  %r = load i32, ptr %v
  ret i32 %r
}

declare i32 @_setjmp(ptr) returns_twice
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
