; RUN: ophid opt -O0 %s | filecheck %s

; CHECK-LABEL: define i32 @integers(i32 %x, i32 %"the y") {
; CHECK:       %sum = add nuw nsw i32 %x, %"the y"
; CHECK-NEXT:  %half = lshr exact i32 %sum, 1
; CHECK-NEXT:  %least = call i32 @llvm.smin.i32(i32 %half, i32 9)
; CHECK-NEXT:  %turned = call i32 @llvm.fshl.i32(i32 %least, i32 %least, i32 %x)
; CHECK-NEXT:  = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %turned, i32 3)
; CHECK:       br i1 %{{.*}}, label %rare, label %usual, !prof [[WEIGHTS:![0-9]+]]
; EVAL: integers(2, 4) == 12
define i32 @integers(i32 %x, i32 %"the y") {
  %sum = add nuw nsw i32 %x, %"the y"
  %half = lshr exact i32 %sum, 1
  %least = call i32 @llvm.smin.i32(i32 %half, i32 9)
  %turned = call i32 @llvm.fshl.i32(i32 %least, i32 %least, i32 %x)
  %both = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %turned, i32 3)
  %over = extractvalue { i32, i1 } %both, 1
  br i1 %over, label %rare, label %usual, !prof !0
rare:
  call void @llvm.trap()
  unreachable
usual:
  ret i32 %turned
}

; CHECK-LABEL: @floats(
; CHECK:       fadd float %x, 1.500000e+00
; CHECK-NEXT:  fmul float %a, 0x3FB99999A0000000
; CHECK-NEXT:  fcmp ult float %b, -0.000000e+00
; CHECK-NEXT:  select i1 %c, float 0xFFF4000020000000, float 0x7FF0000000000000
; EVAL: floats(-2.0) == 0xFFA00001
; EVAL: floats(1.0) == 0x7F800000
define i32 @floats(float %x) {
  %a = fadd float %x, 1.5
  %b = fmul float %a, 0x3FB99999A0000000
  %c = fcmp ult float %b, -0.0
  %d = select i1 %c, float 0xFFF4000020000000, float 0x7FF0000000000000
  %e = bitcast float %d to i32
  ret i32 %e
}

; CHECK-LABEL: @memory(
; CHECK:       %s = alloca [16 x i8], align 8
; CHECK:       call void @llvm.memset.p0.i64(ptr align 8 %s, i8 1, i64 16, i1 true)
; CHECK:       = getelementptr inbounds i8, ptr %s, i64 %i
; CHECK-NEXT:  = load volatile i16, ptr %{{.*}}, align 2
; CHECK-NEXT:  store i16 %v, ptr %s, align 2, !tbaa [[TAG:![0-9]+]]
; CHECK-NEXT:  call void asm sideeffect "", "~{memory}"()
; CHECK-NEXT:  = call i16 asm sideeffect "", "=r,0"(i16 %v)
; EVAL: memory(14) == 257
define i16 @memory(i64 %i) {
  %s = alloca [2 x i64], align 8
  call void @llvm.memset.p0.i64(ptr align 8 %s, i8 1, i64 16, i1 true)
  %p = getelementptr inbounds i8, ptr %s, i64 %i
  %v = load volatile i16, ptr %p
  store i16 %v, ptr %s, !tbaa !3
  call void asm sideeffect "", "~{memory}"()
  %w = call i16 asm sideeffect "", "=r,0"(i16 %v)
  ret i16 %w
}

; CHECK-LABEL: @guarded(
; CHECK:       %outer = call ptr (i64, ...) @ophid.state(i64 1, i64 %x)
; CHECK-NEXT:  %inner = call ptr (i64, ...) @ophid.state(i64 2, ptr %outer, i8 7, ptr %outer, i64 -3)
; CHECK-NEXT:  %y = call i64 @ophid.guard.i64(i1 %ok, ptr %inner, ptr @leave, i64 100, i64 %x)
; EVAL: guarded(5) == 5
; EVAL: guarded(20) == 100 + 20 * -3
define i64 @guarded(i64 %x) {
  %ok = icmp slt i64 %x, 10
  %outer = call ptr (i64, ...) @ophid.state(i64 1, i64 %x)
  %inner = call ptr (i64, ...) @ophid.state(i64 2, ptr %outer, i8 7, ptr %outer, i64 -3)
  %y = call i64 @ophid.guard.i64(i1 %ok, ptr %inner, ptr @leave, i64 100, i64 %x)
  ret i64 %y
}

define internal i64 @leave(i64 %exit, ptr %cells) {
  %first = load i64, ptr %cells
  %at = getelementptr i64, ptr %cells, i64 2
  %third = load i64, ptr %at
  %product = mul i64 %first, %third
  %r = add i64 %exit, %product
  ret i64 %r
}

; CHECK:     [[WEIGHTS]] = !{!"branch_weights", i32 1, i32 99}
; CHECK:     [[SHORT:![0-9]+]] = !{!"short",
; CHECK:     [[TAG]] = !{[[SHORT]], [[SHORT]], i64 0}
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
declare void @llvm.trap()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare ptr @ophid.state(i64, ...)
declare i64 @ophid.guard.i64(i1, ptr, ptr, i64, i64)

!0 = !{!"branch_weights", i32 1, i32 99}
!1 = !{!"root"}
!2 = !{!"short", !1, i64 0}
!3 = !{!2, !2, i64 0}
