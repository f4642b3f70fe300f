; RUN: ophid opt --passes=loads %s | filecheck %s

@g = global [4 x i32] zeroinitializer
@h = global i32 0

; CHECK-LABEL: @past_a_loop(
; CHECK-NOT: load
; CHECK: ret i32 %x
; EVAL: past_a_loop(7) == 7
define i32 @past_a_loop(i32 %x) {
entry:
  store i32 %x, ptr @h
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %at = getelementptr i32, ptr @g, i64 %i
  store i32 1, ptr %at
  %j = add i64 %i, 1
  %more = icmp slt i64 %j, 4
  br i1 %more, label %loop, label %done
done:
  %y = load i32, ptr @h
  ret i32 %y
}

; CHECK-LABEL: @repeated(
; CHECK: %x = load
; CHECK-NOT: load
; CHECK: add i32 %x, %x
define i32 @repeated(ptr %p) {
  %x = load i32, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  store i32 0, ptr %next
  %y = load i32, ptr %p
  %sum = add i32 %x, %y
  ret i32 %sum
}

; CHECK-LABEL: @part(
; CHECK-NOT: load
; CHECK: ret
; EVAL: part(0x11223344) == 0x33
define i8 @part(i32 %x) {
  store i32 %x, ptr @h
  %second = getelementptr i8, ptr @h, i64 1
  %y = load i8, ptr %second
  ret i8 %y
}

; CHECK-LABEL: @wider(
; CHECK: load i32
define i32 @wider(ptr %p) {
  store i16 1, ptr %p
  %y = load i32, ptr %p
  ret i32 %y
}

; CHECK-LABEL: @filled_and_copied(
; CHECK: ret i32 16843009
define i32 @filled_and_copied(ptr %p) {
  %slot = alloca [32 x i8]
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 32, i1 false)
  store i64 0, ptr %slot
  %y = load i32, ptr %p
  ret i32 %y
}

; CHECK-LABEL: @volatile(
; CHECK: %x = load i32
; CHECK: %y = load volatile
; CHECK: %z = load volatile
define i32 @volatile(ptr %p) {
  store volatile i32 1, ptr %p
  %x = load i32, ptr %p
  %y = load volatile i32, ptr %p
  %z = load volatile i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @calls(
; CHECK: %x = call
; CHECK-NOT: call
; CHECK: store i8
; CHECK: %z = call
; CHECK: add i64 %x, %z
define i64 @calls(ptr %p) {
  %slot = alloca i32
  %x = call i64 @length(ptr %p)
  store i32 0, ptr %slot
  %y = call i64 @length(ptr %p)
  store i8 0, ptr %p
  %z = call i64 @length(ptr %p)
  %sum = add i64 %y, %z
  ret i64 %sum
}

define i64 @length(ptr %p) memory(read) {
  %n = load i64, ptr %p
  ret i64 %n
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
