; RUN: ophid opt --passes=slots %s | filecheck %s
; RUN: ophid opt --passes=slots %s | filecheck %s --check-prefix=ALL
; ALL-NOT: alloca
; ALL: define i64 @pass_copy

; A copy between slots of different types, by way of one that has no type at all.
; CHECK-LABEL: @copies(
; CHECK-NOT: {{load|store|call|shl}}
; CHECK: ret float %y
; EVAL: copies(1, 2.5) == 2.5
define float @copies(i32 %x, float %y) {
  %between = alloca [8 x i8]
  %a = alloca { i32, float }
  %b = alloca [2 x float]
  store i32 %x, ptr %a
  %a1 = getelementptr i8, ptr %a, i64 4
  store float %y, ptr %a1
  call void @llvm.memcpy.p0.p0.i64(ptr %between, ptr %a, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %between, i64 8, i1 false)
  %b1 = getelementptr float, ptr %b, i64 1
  %r = load float, ptr %b1
  ret float %r
}

; Only the field that is read is fetched, and no more is claimed of its alignment than is known.
; CHECK-LABEL: @one_field(
; CHECK: load i32, ptr {{.*}}, align 4
; CHECK-NEXT: ret i32
define i32 @one_field(ptr %from) {
  %a = alloca [1000 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %a, ptr align 16 %from, i64 4000, i1 false)
  %p = getelementptr i32, ptr %a, i64 7
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @fill(
; EVAL: fill(0x12, 0x3456) == 0x1212121234561212
define i64 @fill(i8 %byte, i16 %middle) {
  %a = alloca i64
  call void @llvm.memset.p0.i64(ptr %a, i8 %byte, i64 8, i1 false)
  %p = getelementptr i8, ptr %a, i64 2
  store i16 %middle, ptr %p
  %r = load i64, ptr %a
  ret i64 %r
}

; CHECK-LABEL: @pun(
; CHECK: bitcast double %x to i64
; EVAL: pun(1.0) == 0x3FF00000
define i32 @pun(double %x) {
  %a = alloca double
  store double %x, ptr %a
  %p = getelementptr i8, ptr %a, i64 4
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @overlap(
; EVAL: overlap(0x04030201) == 0x03020101
define i32 @overlap(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %p = getelementptr i8, ptr %a, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %a, i64 3, i1 false)
  %r = load i32, ptr %a
  ret i32 %r
}

; CHECK-LABEL: @own_copy(
; CHECK-NOT: store
; CHECK: ret i64
define i64 @own_copy(ptr byval([3 x i64]) align 8 %s, i64 %x) {
  %p = getelementptr i64, ptr %s, i64 2
  store i64 %x, ptr %s
  %a = load i64, ptr %s
  %b = load i64, ptr %p
  %r = add i64 %a, %b
  ret i64 %r
}

@three = global [3 x i64] [i64 1, i64 2, i64 3]

; CHECK-LABEL: @pass_copy(
; EVAL: pass_copy(10) == 13
define i64 @pass_copy(i64 %x) {
  %r = call i64 @own_copy(ptr byval([3 x i64]) align 8 @three, i64 %x)
  ret i64 %r
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
