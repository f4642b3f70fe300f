; RUN: ophid opt --passes=counters %s | filecheck %s

; CHECK-LABEL: @last(
; CHECK: add i64 %j, -3
; EVAL: last(10) == 9
; EVAL: last(0) == -1
define i64 @last(i64 %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %j = add nsw i64 %i, 3
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  %seen = phi i64 [ -1, %entry ], [ %i, %loop ]
  ret i64 %seen
}

; A step that is not a constant would need a register of its own.
; CHECK-LABEL: @by_variable(
; CHECK: phi i64 {{.*}}[ %i, %loop ]
; EVAL: by_variable(10, 4) == 8
define i64 @by_variable(i64 %n, i64 %step) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %j = add nsw i64 %i, %step
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  %seen = phi i64 [ -1, %entry ], [ %i, %loop ]
  ret i64 %seen
}
