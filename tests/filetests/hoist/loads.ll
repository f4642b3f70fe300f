; RUN: ophid opt --passes=hoist %s | filecheck %s

@g = global i32 0

; CHECK-LABEL: @sure_to_run(
; CHECK: %x = load
; CHECK: loop:
define i32 @sure_to_run(ptr noalias %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = load i32, ptr %p
  store i32 %x, ptr %q
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @maybe_written(
; CHECK: loop:
; CHECK: %x = load
define i32 @maybe_written(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = load i32, ptr %p
  store i32 %i, ptr %q
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @behind_a_test(
; CHECK: loop:
; CHECK: %x = load
define i32 @behind_a_test(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %x = load i32, ptr %p
  br label %latch
latch:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @always_there(
; CHECK: %x = load
; CHECK: loop:
define i32 @always_there(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %x = load i32, ptr @g
  br label %latch
latch:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @after_a_call(
; CHECK: loop:
; CHECK: %x = load
define i32 @after_a_call(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  call void @check(ptr %p)
  br label %latch
latch:
  %x = load i32, ptr %p
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @volatile(
; CHECK: loop:
; CHECK: %x = load
define i32 @volatile(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = load volatile i32, ptr @g
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @division(
; CHECK: sdiv i32 %n, 7
; CHECK: then:
; CHECK: sdiv i32 7, %n
define i32 @division(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %safe = sdiv i32 %n, 7
  %unsafe = sdiv i32 7, %n
  br label %latch
latch:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @pure_call(
; CHECK: call i64 @length
; CHECK: loop:
define i32 @pure_call(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = call i64 @length(ptr %p)
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

declare void @check(ptr) memory(none)
declare i64 @length(ptr) willreturn memory(read)
