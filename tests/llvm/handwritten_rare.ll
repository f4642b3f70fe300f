; The rarer constructs, densely, for the tests that mutate text.
@labels = constant [2 x ptr] [ptr blockaddress(@jump, %a), ptr blockaddress(@jump, %b)]
@near = constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @labels to i64), i64 ptrtoint (ptr @near to i64)) to i32)]
@lanes = global { <4 x i1>, <2 x ptr>, half } { <4 x i1> splat (i1 true), <2 x ptr> <ptr @near, ptr null>, half 1.5 }
@quad = global fp128 0xL00000000000000003FFF000000000000

define i32 @jump(ptr %p, i32 %n) {
entry:
  indirectbr ptr %p, [label %a, label %b, label %b]
a:
  %t = musttail call i32 @jump(ptr blockaddress(@jump, %b), i32 %n)
  ret i32 %t
b:
  %r = phi i32 [ %n, %entry ], [ %n, %entry ]
  ret i32 %r
}

define float @atomics(ptr %p, i32 %n, i128 %w) {
  %a = atomicrmw umax ptr %p, i32 %n acq_rel, align 4
  %b = cmpxchg weak ptr %p, i128 0, i128 %w release acquire
  store atomic ptr %p, ptr %p syncscope("singlethread") seq_cst, align 8
  fence acquire
  %c = atomicrmw fadd ptr %p, float 1.0 monotonic
  %d = load atomic i8, ptr %p unordered, align 1
  %e = va_arg ptr %p, double
  %f = call i32 asm sideeffect "nop", "=*m,=r,0,1"(ptr elementtype(i32) %p, i32 %a, i32 %n)
  %g = call ptr @llvm.returnaddress(i32 0)
  %h = call ptr @llvm.load.relative.i32(ptr @near, i32 0)
  ret float %c
}

define { half, fp128 } @reals(x86_fp80 %x, fp128 %q, half %h, i136 %w) {
  %a = fmul x86_fp80 %x, 0xK3FFF8000000000000000
  %b = fcmp one fp128 %q, %q
  %c = fptrunc x86_fp80 %a to half
  %d = sitofp i136 %w to fp128
  %e = call { half, i32 } @llvm.frexp.f16.i32(half %h)
  %f = call i1 @llvm.is.fpclass.f80(x86_fp80 %a, i32 3)
  %g = call fp128 @llvm.experimental.constrained.fadd.f128(fp128 %d, fp128 %q, metadata !"round.dynamic")
  %r = insertvalue { half, fp128 } { half 0xH3C00, fp128 poison }, fp128 %g, 1
  ret { half, fp128 } %r
}

define <4 x i32> @vectors(<4 x i32> %v, <2 x float> %f, ptr %p, i32 %n) {
  %a = icmp ult <4 x i32> %v, <i32 1, i32 2, i32 poison, i32 4>
  %b = select <4 x i1> %a, <4 x i32> %v, <4 x i32> zeroinitializer
  %c = getelementptr i32, ptr %p, <4 x i32> %b
  %d = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %c, i32 4, <4 x i1> %a, <4 x i32> %v)
  %e = shufflevector <2 x float> %f, <2 x float> undef, <4 x i32> <i32 0, i32 1, i32 1, i32 3>
  %g = fptosi <4 x float> %e to <4 x i32>
  %h = call float @llvm.vector.reduce.fadd.v2f32(float 0.0, <2 x float> %f)
  %i = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %g, i1 false)
  %j = bitcast <4 x i1> %a to i4
  store <4 x i1> %a, ptr %p
  %k = insertelement <4 x i32> %i, i32 %n, i4 %j
  %l = freeze <4 x i32> %k
  ret <4 x i32> %l
}
