; RUN: ophid opt --passes=guards %s | filecheck %s

; An array is a type, a length and a pointer to its items. The handler returns the number of the exit.

@breaker = global i1 true
@items = global [3 x i64] [i64 1, i64 2, i64 3]
@array = global { i64, i64, ptr } { i64 7, i64 3, ptr @items }

; The whole chain leaves both loops, past the polls and a bound that changes.
; CHECK-LABEL: @nest(
; CHECK: %type = load
; CHECK: @ophid.guard.ptr(i1 %is_array, ptr [[STATE:%[a-z0-9_.]+]], ptr @leave, i64 11,
; CHECK: %length = load
; CHECK: @ophid.guard.i64(i1 %fits, ptr [[STATE]], ptr @leave, i64 11,
; CHECK: %data = load
; CHECK: %item = load
; CHECK: outer:
; CHECK: inner:
; CHECK: @ophid.poll
; CHECK: @ophid.guard(i1 %small
define i64 @nest(ptr %object, i64 %k) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i2, %latch ]
  %s = phi i64 [ 0, %entry ], [ %t, %latch ]
  %top = call ptr (i64, ...) @ophid.state(i64 0, i64 %i, i64 %s)
  %calm = load volatile i1, ptr @breaker
  call void @ophid.poll(i1 %calm, ptr %top, ptr @leave, i64 10)
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j2, %body ]
  %t = phi i64 [ %s, %outer ], [ %t2, %body ]
  %state = call ptr (i64, ...) @ophid.state(i64 1, i64 %j, i64 %t)
  %still = load volatile i1, ptr @breaker
  call void @ophid.poll(i1 %still, ptr %state, ptr @leave, i64 20)
  %more = icmp slt i64 %j, 2
  br i1 %more, label %body, label %latch
body:
  %small = icmp ult i64 %t, 1000
  call void @ophid.guard(i1 %small, ptr %state, ptr @leave, i64 30)
  %type = load i64, ptr %object, !tbaa !3
  %is_array = icmp eq i64 %type, 7
  %array = call ptr @ophid.guard.ptr(i1 %is_array, ptr %state, ptr @leave, i64 31, ptr %object)
  %length_at = getelementptr i64, ptr %array, i64 1
  %length = load i64, ptr %length_at, !tbaa !3
  %fits = icmp ult i64 %k, %length
  %index = call i64 @ophid.guard.i64(i1 %fits, ptr %state, ptr @leave, i64 32, i64 %k)
  %data_at = getelementptr i64, ptr %array, i64 2
  %data = load ptr, ptr %data_at, !tbaa !3
  %item_at = getelementptr i64, ptr %data, i64 %index
  %item = load i64, ptr %item_at
  %t2 = add i64 %t, %item
  %j2 = add i64 %j, 1
  br label %inner
latch:
  %i2 = add i64 %i, 1
  %again = icmp slt i64 %i2, 2
  br i1 %again, label %outer, label %done
done:
  ret i64 %t
}

; EVAL: passing() == 12
define i64 @passing() {
  %sum = call i64 @nest(ptr @array, i64 2)
  ret i64 %sum
}

; The item is there only because of the bound before it, which stays.
; CHECK-LABEL: @relies_on_a_bound(
; CHECK: loop:
; CHECK: %first = load
define i64 @relies_on_a_bound(ptr %data, i64 %length) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %first, %loop ]
  %state = call ptr (i64, ...) @ophid.state(i64 0, i64 %i)
  %calm = load volatile i1, ptr @breaker
  call void @ophid.poll(i1 %calm, ptr %state, ptr @leave, i64 10)
  %fits = icmp ult i64 %i, %length
  call void @ophid.guard(i1 %fits, ptr %state, ptr @leave, i64 30)
  %first = load i64, ptr %data
  br label %loop
}

; CHECK-LABEL: @behind_branches(
; CHECK: present:
; CHECK: %type = load
; CHECK: within:
; CHECK: @ophid.guard(i1 %fits
define i64 @behind_branches(ptr %object, i64 %k, i64 %length) {
entry:
  br label %loop
loop:
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  %calm = load volatile i1, ptr @breaker
  call void @ophid.poll(i1 %calm, ptr %state, ptr @leave, i64 10)
  %is_null = icmp eq ptr %object, null
  br i1 %is_null, label %next, label %present
present:
  %type = load i64, ptr %object, !tbaa !3
  br label %next
next:
  %below = icmp slt i64 %k, %length
  br i1 %below, label %within, label %loop
within:
  %fits = icmp ult i64 %k, %length
  call void @ophid.guard(i1 %fits, ptr %state, ptr @leave, i64 30)
  br label %loop
}

; With no poll there is no state to leave by, and what follows the guard stays too.
; RUN: ophid opt --passes=hoist %s | filecheck %s --check-prefix=PLAIN
; PLAIN-LABEL: @no_poll(
; PLAIN: loop:
; PLAIN: @ophid.guard(i1 %is_there
; PLAIN: %type = load
define i64 @no_poll(ptr %object) {
entry:
  br label %loop
loop:
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  %is_there = icmp ne ptr %object, null
  call void @ophid.guard(i1 %is_there, ptr %state, ptr @leave, i64 30)
  %type = load i64, ptr %object, !tbaa !3
  br label %loop
}

; A hoisted guard leaves with the state that the loop starts in: here 5, doubled.
; CHECK-LABEL: @failing(
; CHECK: @ophid.guard(i1 %ok, {{.*}}, i64 41)
; CHECK: loop:
; EVAL: failing(false) == 10
define i64 @failing(i1 %ok) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 5, %entry ], [ %j, %loop ]
  %twice = add i64 %i, %i
  %state = call ptr (i64, ...) @ophid.state(i64 0, i64 %twice)
  %calm = load volatile i1, ptr @breaker
  call void @ophid.poll(i1 %calm, ptr %state, ptr @first_entry, i64 40)
  call void @ophid.guard(i1 %ok, ptr %state, ptr @first_entry, i64 50)
  %j = add i64 %i, 1
  br label %loop
}

define i64 @leave(i64 %exit, ptr %cells) {
  ret i64 %exit
}

define i64 @first_entry(i64 %exit, ptr %cells) {
  %first = load i64, ptr %cells
  ret i64 %first
}

declare ptr @ophid.state(i64, ...)
declare void @ophid.poll(i1, ptr, ptr, i64)
declare void @ophid.guard(i1, ptr, ptr, i64)
declare ptr @ophid.guard.ptr(i1, ptr, ptr, i64, ptr)
declare i64 @ophid.guard.i64(i1, ptr, ptr, i64, i64)

!1 = !{!"ophid"}
!2 = !{!"ophid.header.shape", !1, i64 0}
!3 = !{!2, !2, i64 0}
