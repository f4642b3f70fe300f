; RUN: ophid cc -O2 -S --target=x86_64-linux-gnu %s -o - | filecheck %s --check-prefixes=ALL,SSE
; RUN: ophid cc -O2 -S --target=x86_64-linux-gnu -march=haswell %s -o - | filecheck %s --check-prefixes=ALL,AVX
; RUN: ophid cc -O2 -S --target=aarch64-linux-gnu %s -o - | filecheck %s --check-prefixes=ALL,ARM

@numbers = global [200 x i32] zeroinitializer

; A product and a sum are fused just where the scalar code fuses them.
; ALL-LABEL: saxpy:
; SSE: mulpd
; SSE: addpd
; AVX: vmulpd ymm
; AVX: vaddpd ymm
; AVX: vzeroupper
; ARM: fmla v{{[0-9]+}}.2d
define void @saxpy(ptr %x, ptr %y, double %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %from = getelementptr double, ptr %x, i64 %i
  %to = getelementptr double, ptr %y, i64 %i
  %u = load double, ptr %from
  %v = load double, ptr %to
  %w = call double @llvm.fmuladd.f64(double %a, double %u, double %v)
  store double %w, ptr %to
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The near miss: the order of a sum of floats shows in its result.
; ALL-LABEL: float_sum:
; SSE-NOT: addpd
; AVX-NOT: ymm
; ARM-NOT: fadd v
define double @float_sum(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %s = phi double [0.0, %entry], [%t, %loop]
  %from = getelementptr double, ptr %x, i64 %i
  %u = load double, ptr %from
  %t = fadd double %s, %u
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret double %t
}

; A search may end before the bytes that a vector would load.
; ALL-LABEL: search:
; SSE-NOT: xmm
; AVX-NOT: ymm
; ARM-NOT: .16b
define i64 @search(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %next]
  %from = getelementptr i8, ptr %x, i64 %i
  %u = load i8, ptr %from
  %found = icmp eq i8 %u, 0
  br i1 %found, label %done, label %next
next:
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %i
}

; So may a loop whose other exit is a test of the counter that is not linear.
; ALL-LABEL: up_to_root:
; SSE-NOT: xmm
; AVX-NOT: ymm
; ARM-NOT: .4s
define i32 @up_to_root(ptr %x, i32 %n, i32 %square) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%j, %next]
  %s = phi i32 [0, %entry], [%t, %next]
  %from = getelementptr i32, ptr %x, i32 %i
  %u = load i32, ptr %from
  %t = add i32 %s, %u
  %product = mul i32 %i, %i
  %past = icmp sgt i32 %product, %square
  br i1 %past, label %done, label %next
next:
  %j = add nsw i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}

; Bytes stay in lanes of 8 or 16 bits, whatever type the source computes in.
; ALL-LABEL: average:
; SSE-NOT: paddq
; SSE: paddw
; SSE: packuswb
; AVX: vpmovzxbw ymm{{[0-9]+}}, xmmword ptr
; ARM: add v{{[0-9]+}}.8h
define void @average(ptr %x, ptr %y, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %from = getelementptr i8, ptr %x, i64 %i
  %to = getelementptr i8, ptr %y, i64 %i
  %u = load i8, ptr %from
  %v = load i8, ptr %to
  %wide_u = zext i8 %u to i64
  %wide_v = zext i8 %v to i64
  %sum = add i64 %wide_u, %wide_v
  %half = lshr i64 %sum, 1
  %w = trunc i64 %half to i8
  store i8 %w, ptr %to
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The test before the loop covers a stride and an overlap. With a known count, no scalar loop is left.
; ALL-LABEL: add_one:
; SSE: paddd
; AVX: vpaddd ymm
; ARM: add v{{[0-9]+}}.4s
; ALL-LABEL: total:
; SSE: paddd
; SSE-NOT: add e{{..}}, dword ptr
; ALL: ret
; EVAL: add_one(0, 0, 1, 200)
; EVAL: total() == 200
; EVAL: add_one(0, 1, 1, 50)
; EVAL: total() == 200 + 50 * 51 // 2
; EVAL: add_one(100, 100, 3, 33)
; EVAL: total() == 200 + 50 * 51 // 2 + 33
define void @add_one(i64 %source, i64 %target, i64 %stride, i64 %n) {
entry:
  %x = getelementptr i32, ptr @numbers, i64 %source
  %y = getelementptr i32, ptr @numbers, i64 %target
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %at = mul i64 %i, %stride
  %from = getelementptr i32, ptr %x, i64 %at
  %to = getelementptr i32, ptr %y, i64 %at
  %u = load i32, ptr %from
  %w = add i32 %u, 1
  store i32 %w, ptr %to
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @total() {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %from = getelementptr i32, ptr @numbers, i64 %i
  %u = load i32, ptr %from
  %t = add i32 %s, %u
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, 200
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}

declare double @llvm.fmuladd.f64(double, double, double)
