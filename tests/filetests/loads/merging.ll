; RUN: ophid opt --passes=loads %s | filecheck %s

@a = global [8 x i32] zeroinitializer
@b = global i32 0

; CHECK-LABEL: @on_both_arms(
; CHECK: join:
; CHECK-NEXT: phi i32 [ 1, %then ], [ %old, %else ]
; CHECK-NEXT: ret
define i32 @on_both_arms(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %else
then:
  store i32 1, ptr %p
  br label %join
else:
  %old = load i32, ptr %p
  br label %join
join:
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @on_one_arm(
; CHECK: load i32, ptr @b
; CHECK: join:
; CHECK-NEXT: phi i32
; CHECK-NEXT: ret
; EVAL: on_one_arm(false) == 0
; EVAL: on_one_arm(true) == 1
define i32 @on_one_arm(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr @b
  br label %join
join:
  %x = load i32, ptr @b
  ret i32 %x
}

; The call may be what keeps a null pointer from the load.
; CHECK-LABEL: @not_sure_to_run(
; CHECK-NOT: load
; CHECK: call void @check
; CHECK-NEXT: load
define i32 @not_sure_to_run(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr %p
  br label %join
join:
  call void @check(ptr %p)
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @carried(
; CHECK: load i32
; CHECK: loop:
; CHECK-NOT: load
; CHECK: ret
; EVAL: carried() == 21
define i32 @carried() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %j = add i64 %i, 1
  %this = getelementptr i32, ptr @a, i64 %i
  %next = getelementptr i32, ptr @a, i64 %j
  %x = load i32, ptr %this
  %y = add i32 %x, 3
  store i32 %y, ptr %next
  %more = icmp slt i64 %j, 7
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

; The pointers are apart on each trip, but one trip reads what the last wrote through the other.
; CHECK-LABEL: @swapping(
; CHECK: loop:
; CHECK: phi i32 [ 5, %entry ], [ %y, %loop ]
; EVAL: swapping() == 40
define i32 @swapping() {
entry:
  store i32 5, ptr @a
  br label %loop
loop:
  %p = phi ptr [ @a, %entry ], [ %q, %loop ]
  %q = phi ptr [ @b, %entry ], [ %p, %loop ]
  %x = load i32, ptr %p
  %y = add i32 %x, %x
  store i32 %y, ptr %q
  %more = icmp slt i32 %y, 30
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define void @check(ptr %p) memory(none) {
  ret void
}
