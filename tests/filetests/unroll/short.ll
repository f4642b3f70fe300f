; RUN: ophid opt --passes=unroll,cfg,slots %s | filecheck %s

; CHECK-LABEL: @powers(
; CHECK-NOT: {{alloca|phi|br }}
; CHECK: ret i32
; EVAL: powers(2) == 8
define i32 @powers(i32 %x) {
entry:
  %a = alloca [3 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %power = phi i32 [ %x, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr %a, i64 %i
  store i32 %power, ptr %p
  %next = mul i32 %power, %x
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, 3
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr i32, ptr %a, i64 2
  %r = load i32, ptr %last
  ret i32 %r
}

; CHECK-LABEL: @leaves_early(
; CHECK: icmp eq i32 0, %x
; CHECK: icmp eq i32 5, %x
; EVAL: leaves_early(0) == 0
; EVAL: leaves_early(5) == 5
; EVAL: leaves_early(6) == 10
define i32 @leaves_early(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %found = icmp eq i32 %i, %x
  br i1 %found, label %done, label %latch
latch:
  %j = add i32 %i, 5
  %more = icmp slt i32 %j, 11
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}

; CHECK-LABEL: @too_long(
; CHECK: %i = phi i32 [ 0,
; EVAL: too_long() == 99
define i32 @too_long() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, 100
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}
