; RUN: ophid opt --passes=sccp %s | filecheck %s

; It is constant only because the arm that would change it never runs.
; CHECK-LABEL: @optimistic(
; CHECK-NOT: odd:
; CHECK: ret i32 1
; EVAL: optimistic(5) == 1
define i32 @optimistic(i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 1, %entry ], [ %next, %latch ]
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %same = icmp eq i32 %k, 1
  br i1 %same, label %latch, label %odd
odd:
  br label %latch
latch:
  %next = phi i32 [ %k, %loop ], [ 2, %odd ]
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @second_trip(
; CHECK: ret i32 %next
; EVAL: second_trip(1) == 1
; EVAL: second_trip(2) == 2
define i32 @second_trip(i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 1, %entry ], [ %next, %latch ]
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %same = icmp eq i32 %i, 0
  br i1 %same, label %latch, label %odd
odd:
  br label %latch
latch:
  %next = phi i32 [ %k, %loop ], [ 2, %odd ]
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @copy(
; CHECK: ret i32 %n
; EVAL: copy(5) == 5
define i32 @copy(i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ %n, %entry ], [ %next, %latch ]
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %same = icmp eq i32 0, 0
  br i1 %same, label %latch, label %odd
odd:
  br label %latch
latch:
  %next = phi i32 [ %k, %loop ], [ 2, %odd ]
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @switch(
; CHECK-NOT: switch
; CHECK: ret i32 20
; EVAL: switch() == 20
define i32 @switch() {
entry:
  br label %test
test:
  %k = phi i8 [ -2, %entry ]
  switch i8 %k, label %join [ i8 1, label %join i8 254, label %hit ]
hit:
  br label %join
join:
  %r = phi i32 [ 10, %test ], [ 10, %test ], [ 20, %hit ]
  ret i32 %r
}

; %y does not dominate the join.
; CHECK-LABEL: @undef_input(
; CHECK: phi
; EVAL: undef_input(true, 1) == 2
define i32 @undef_input(i1 %c, i32 %x) {
entry:
  br i1 %c, label %set, label %join
set:
  %y = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [ undef, %entry ], [ %y, %set ]
  ret i32 %r
}

; CHECK-LABEL: @undef_condition(
; CHECK: ret i32
define i32 @undef_condition() {
entry:
  br i1 undef, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}

; It is a copy only because a compare of copies never opens the arm that would change it.
; CHECK-LABEL: @optimistic_copy(
; CHECK-NOT: odd:
; CHECK: ret i32 %x
; EVAL: optimistic_copy(7, 5) == 7
define i32 @optimistic_copy(i32 %x, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ %x, %entry ], [ %next, %latch ]
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %same = icmp eq i32 %k, %x
  br i1 %same, label %latch, label %odd
odd:
  br label %latch
latch:
  %next = phi i32 [ %k, %loop ], [ %i, %odd ]
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; A NaN does not equal its copy.
; CHECK-LABEL: @float_copy(
; CHECK: fcmp oeq
define i1 @float_copy(double %x) {
  %same = fcmp oeq double %x, %x
  ret i1 %same
}
