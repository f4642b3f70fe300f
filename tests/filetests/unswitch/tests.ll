; RUN: ophid opt --passes=unswitch,dce %s | filecheck %s

; CHECK-LABEL: @branch(
; CHECK: freeze i1
; CHECK-NOT: icmp eq
; CHECK: }
; EVAL: branch(5, 3) == 7
; EVAL: branch(4, 3) == 3
define i64 @branch(i64 %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp eq i64 %x, 5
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

; CHECK-LABEL: @cases(
; CHECK: freeze i64 %x
; CHECK-NEXT: switch
; CHECK-NOT: switch
; CHECK: }
; EVAL: cases(1, 3) == 30
; EVAL: cases(2, 3) == 3
; EVAL: cases(7, 3) == 21
define i64 @cases(i64 %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  switch i64 %x, label %latch [ i64 1, label %one
                                i64 2, label %two ]
one:
  br label %latch
two:
  br label %latch
latch:
  %gain = phi i64 [ %x, %loop ], [ 10, %one ], [ %i, %two ]
  %next = add i64 %sum, %gain
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @varies(
; CHECK-NOT: freeze
; CHECK: icmp eq i64 %x, %i
; EVAL: varies(2, 3) == 5
define i64 @varies(i64 %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c = icmp eq i64 %x, %i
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
