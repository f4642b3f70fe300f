; RUN: ophid opt %s | filecheck %s

define internal <2 x float> @step(<2 x float> %packed) {
  %v = alloca { float, float }, align 8
  store <2 x float> %packed, ptr %v
  %py = getelementptr i8, ptr %v, i64 4
  %x = load float, ptr %v
  %y = load float, ptr %py
  %sum = fadd float %x, %y
  store float %y, ptr %v
  store float %sum, ptr %py
  %r = load <2 x float>, ptr %v
  ret <2 x float> %r
}

; The pair goes round the loop packed, until the call is inlined.
; CHECK-LABEL: @fibonacci(
; CHECK-NOT: {{shl|lshr|bitcast| or |call}}
; CHECK: ret float
; EVAL: fibonacci(0.0, 1.0, 10) == 55.0
define float @fibonacci(float %x, float %y, i32 %n) {
entry:
  %v = alloca { float, float }, align 8
  %py = getelementptr i8, ptr %v, i64 4
  store float %x, ptr %v
  store float %y, ptr %py
  %start = load <2 x float>, ptr %v
  br label %loop
loop:
  %pair = phi <2 x float> [ %start, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %next = call <2 x float> @step(<2 x float> %pair)
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  store <2 x float> %next, ptr %v
  %r = load float, ptr %v
  ret float %r
}
