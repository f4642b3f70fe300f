; RUN: ophid opt --passes=cells %s | filecheck %s

@total = global i32 0

; CHECK-LABEL: @every_trip(
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: done:
; CHECK-NEXT: store
; EVAL: every_trip(5) == 10
define i32 @every_trip(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store i32 %new, ptr @total
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  %x = load i32, ptr @total
  ret i32 %x
}

; Some calls would gain a store.
; CHECK-LABEL: @some_trips(
; CHECK: loop:
; CHECK: %old = load
; CHECK: store
; CHECK: done:
define i32 @some_trips(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store i32 %new, ptr @total
  br label %latch
latch:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  %x = load i32, ptr @total
  ret i32 %x
}

; CHECK-LABEL: @stored_before(
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: done:
; CHECK-NEXT: store
; EVAL: stored_before(5) == 104
; EVAL: stored_before(1) == 100
define i32 @stored_before(i32 %n) {
entry:
  store i32 100, ptr @total
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store i32 %new, ptr @total
  br label %latch
latch:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  %x = load i32, ptr @total
  ret i32 %x
}

; CHECK-LABEL: @maybe_read(
; CHECK: loop:
; CHECK: %old = load
; CHECK: store
; CHECK: done:
define i32 @maybe_read(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store i32 %new, ptr @total
  %other = load i32, ptr %p
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @volatile(
; CHECK: loop:
; CHECK: %old = load
; CHECK: store
; CHECK: done:
define i32 @volatile(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store volatile i32 %new, ptr @total
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
