; RUN: ophid opt --passes=peel,dce %s | filecheck %s

; CHECK-LABEL: @counter(
; CHECK-NOT: icmp sgt
; CHECK: %i = phi i64 [ 1,
; CHECK-NOT: icmp sgt
; EVAL: counter(1) == 1
; EVAL: counter(3) == 7
define i64 @counter(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp sgt i64 %i, 0
  br i1 %c, label %twice, label %latch
twice:
  %double = shl i64 %sum, 1
  br label %latch
latch:
  %old = phi i64 [ %double, %twice ], [ %sum, %loop ]
  %next = add i64 %old, 1
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @flag(
; CHECK: %seen = phi i64 [ 1, %{{.*}} ], [ 1,
; EVAL: flag(3) == 7
define i64 @flag(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %seen = phi i64 [ 0, %entry ], [ 1, %latch ]
  %c = icmp ne i64 %seen, 0
  br i1 %c, label %twice, label %latch
twice:
  %double = shl i64 %sum, 1
  br label %latch
latch:
  %old = phi i64 [ %double, %twice ], [ %sum, %loop ]
  %next = add i64 %old, 1
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @may_wrap(
; CHECK: %i = phi i64 [ 0,
; CHECK: icmp sgt i64 %i, 0
; EVAL: may_wrap(3) == 7
define i64 @may_wrap(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp sgt i64 %i, 0
  br i1 %c, label %twice, label %latch
twice:
  %double = shl i64 %sum, 1
  br label %latch
latch:
  %old = phi i64 [ %double, %twice ], [ %sum, %loop ]
  %next = add i64 %old, 1
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @later_trip(
; CHECK: %i = phi i64 [ 0,
; CHECK: icmp sgt i64 %i, 1
; EVAL: later_trip(3) == 5
define i64 @later_trip(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp sgt i64 %i, 1
  br i1 %c, label %twice, label %latch
twice:
  %double = shl i64 %sum, 1
  br label %latch
latch:
  %old = phi i64 [ %double, %twice ], [ %sum, %loop ]
  %next = add i64 %old, 1
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}
