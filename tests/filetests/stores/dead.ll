; RUN: ophid opt --passes=stores %s | filecheck %s

@a = global [4 x i32] zeroinitializer

; CHECK-LABEL: @on_every_path(
; CHECK-NOT: store i32 1
; CHECK: store i32 2
; CHECK: store i64 3
define void @on_every_path(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %else
then:
  store i32 2, ptr %p
  ret void
else:
  store i64 3, ptr %p
  ret void
}

; CHECK-LABEL: @on_one_path(
; CHECK: store i32 1
define void @on_one_path(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %p
  br label %join
join:
  ret void
}

; CHECK-LABEL: @kept(
; CHECK: store i32 1
; CHECK: store i32 2
; CHECK: store volatile i32 3
; CHECK: store i32 4
; CHECK: store i16 5
define i32 @kept(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %x = load i32, ptr %q
  store i32 2, ptr %p
  call void @unknown(ptr null)
  store volatile i32 3, ptr %p
  store i32 4, ptr %p
  store i16 5, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @frame(
; CHECK: store i32 1
; CHECK-NOT: store
; CHECK: ret
define void @frame() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @unknown(ptr %slot)
  store i32 2, ptr %slot
  ret void
}

; CHECK-LABEL: @put_back(
; CHECK-NOT: store
; CHECK: ret
define void @put_back(ptr %p) {
  %x = load i32, ptr %p
  store i32 %x, ptr %p
  ret void
}

; CHECK-LABEL: @restored(
; CHECK: store i32 %x
define void @restored(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 0, ptr %q
  store i32 %x, ptr %p
  ret void
}

; The second store has the first one's address only by name: a trip has passed.
; CHECK-LABEL: @next_trip(
; CHECK: store i32 2
; CHECK: store i32 1
; EVAL: next_trip() == 1
define i32 @next_trip() {
entry:
  %slot = alloca [4 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %body ]
  %at = getelementptr i32, ptr %slot, i64 %i
  store i32 2, ptr %at
  %more = icmp slt i64 %i, 3
  br i1 %more, label %body, label %done
body:
  store i32 1, ptr %at
  %j = add i64 %i, 1
  br label %loop
done:
  %x = load i32, ptr %slot
  ret i32 %x
}

; CHECK-LABEL: @before_an_exit(
; CHECK: store i32 1
; EVAL: before_an_exit(false) == 1
define i32 @before_an_exit(i1 %ok) {
  store i32 1, ptr @a
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  call void @ophid.guard(i1 %ok, ptr %state, ptr @leave, i64 0)
  store i32 2, ptr @a
  ret i32 0
}

define i32 @leave(i64 %exit, ptr %cells) {
  %x = load i32, ptr @a
  ret i32 %x
}

define void @unknown(ptr %p) {
  ret void
}

declare ptr @ophid.state(i64, ...)
declare void @ophid.guard(i1, ptr, ptr, i64)
