; RUN: ophid opt --passes=libcalls %s | filecheck %s

; CHECK-LABEL: @root(
; CHECK: @llvm.sqrt.f64(double %x)
; CHECK: fcmp olt double %x
; CHECK: br i1 {{.*}} !prof
; CHECK: call double @sqrt(double %x)
define double @root(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}

; CHECK-LABEL: @without_errno(
; CHECK: @llvm.sqrt.f64(double %x)
; CHECK-NEXT: ret double
define double @without_errno(double %x) {
  %r = call double @sqrt(double %x) memory(none)
  ret double %r
}

; CHECK-LABEL: @not_builtin(
; CHECK-NOT: @llvm.
; CHECK: ret double
define double @not_builtin(double %x) {
  %a = call double @sqrt(double %x) nobuiltin
  %b = call double @fabs(double %a)
  ret double %b
}

; CHECK-LABEL: @copies(
; CHECK: load i32, ptr %from, align 1
; CHECK-NEXT: store i32
; CHECK-NEXT: store i16 257, ptr %to, align 1
; CHECK-NEXT: @llvm.memcpy{{.*}}i64 3, i1 false
; CHECK-NEXT: @llvm.memcpy{{.*}}i64 4, i1 true
; CHECK-NEXT: ret ptr %to
define ptr @copies(ptr %to, ptr %from) {
  %a = call ptr @memcpy(ptr %to, ptr %from, i64 4)
  %b = call ptr @memset(ptr %a, i32 513, i64 2)
  %c = call ptr @memcpy(ptr %b, ptr %from, i64 3)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 true)
  ret ptr %c
}

; The program's own function of that name.
define internal double @fabs(double %x) {
  ret double 1.0
}

declare double @sqrt(double)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @memset(ptr, i32, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
