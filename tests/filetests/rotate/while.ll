; RUN: ophid opt --passes=rotate,cfg %s | filecheck %s

; CHECK-LABEL: @sum(
; CHECK: icmp slt i32 0, %n
; CHECK: %j = add
; CHECK-NEXT: %more{{.*}} = icmp slt i32 %j, %n
; CHECK-NEXT: br i1
; EVAL: sum(0) == 0
; EVAL: sum(5) == 10
define i32 @sum(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %j, %body ]
  %s = phi i32 [ 0, %entry ], [ %t, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %t = add i32 %s, %i
  %j = add i32 %i, 1
  br label %head
done:
  ret i32 %s
}

; Two ways in, and phis that swap on each trip.
; CHECK-LABEL: @swap(
; EVAL: swap(true, 0) == 1
; EVAL: swap(true, 3) == 2
; EVAL: swap(false, 3) == 4
; EVAL: swap(false, 4) == 3
define i32 @swap(i1 %c, i32 %n) {
entry:
  br i1 %c, label %head, label %other
other:
  br label %head
head:
  %a = phi i32 [ 1, %entry ], [ 3, %other ], [ %b, %body ]
  %b = phi i32 [ 2, %entry ], [ 4, %other ], [ %a, %body ]
  %i = phi i32 [ %n, %entry ], [ %n, %other ], [ %j, %body ]
  %stop = icmp eq i32 %i, 0
  br i1 %stop, label %done, label %body
body:
  %j = sub i32 %i, 1
  br label %head
done:
  ret i32 %a
}

; CHECK-LABEL: @tests_at_bottom(
; CHECK: icmp eq
; CHECK-NOT: icmp eq
; CHECK: ret
; EVAL: tests_at_bottom(3) == 3
define i32 @tests_at_bottom(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %j, %body ]
  %found = icmp eq i32 %i, %n
  br i1 %found, label %done, label %body
body:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, 10
  br i1 %more, label %head, label %done
done:
  ret i32 %i
}
