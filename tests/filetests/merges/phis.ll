; RUN: ophid opt --passes=merges --disable form_select %s | filecheck %s

; Only the promise that both make is kept.
; CHECK-LABEL: @sink(
; CHECK: phi i32
; CHECK-NEXT: mul nsw i32
; EVAL: sink(false, 2, 3) == 15
define i32 @sink(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul nuw nsw i32 %x, 5
  br label %join
right:
  %b = mul nsw i32 %y, 5
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

; CHECK-LABEL: @both_differ(
; CHECK-COUNT-2: mul
define i32 @both_differ(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul i32 %x, %x
  br label %join
right:
  %b = mul i32 %y, %y
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

; CHECK-LABEL: @constant_divisors(
; CHECK-COUNT-2: udiv
define i32 @constant_divisors(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = udiv i32 %x, 3
  br label %join
right:
  %b = udiv i32 %x, 5
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

; CHECK-LABEL: @loads(
; CHECK: phi ptr
; CHECK-NEXT: load i32, ptr {{.*}}, align 2
define i32 @loads(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p, align 4
  br label %join
right:
  %b = load i32, ptr %q, align 2
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

; CHECK-LABEL: @written_after(
; CHECK-COUNT-2: load i32
define i32 @written_after(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p
  store i32 0, ptr %q
  br label %join
right:
  %b = load i32, ptr %q
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

; CHECK-LABEL: @device(
; CHECK-COUNT-2: load volatile
define i32 @device(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load volatile i32, ptr %p
  br label %join
right:
  %b = load volatile i32, ptr %q
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

; CHECK-LABEL: @raised(
; CHECK: phi i32 {{.*}}[ 8, %entry ]
; EVAL: raised(true, 9) == 8
; EVAL: raised(false, 9) == 12
define i32 @raised(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  %b = udiv i32 %x, 3
  %d = freeze i32 %b
  br label %join
join:
  %r = phi i32 [ 2, %left ], [ %d, %right ]
  %s = shl i32 %r, 2
  ret i32 %s
}

; CHECK-LABEL: @pointers(
; CHECK: phi ptr
; CHECK-NEXT: ret
define ptr @pointers(i1 %c, ptr %p, i64 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = ptrtoint ptr %p to i64
  br label %join
right:
  %b = add i64 %x, 8
  br label %join
join:
  %r = phi i64 [ %a, %left ], [ %b, %right ]
  %s = inttoptr i64 %r to ptr
  ret ptr %s
}

; CHECK-LABEL: @narrow(
; CHECK: phi i8
; EVAL: narrow(5, 1, 2) == 200
define i32 @narrow(i32 %k, i8 %x, i8 %y) {
entry:
  switch i32 %k, label %join [ i32 0, label %left i32 1, label %right ]
left:
  %a = zext i8 %x to i32
  br label %join
right:
  %b = zext i8 %y to i32
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ], [ 200, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @too_wide(
; CHECK: phi i32
; EVAL: too_wide(5, 1, 2) == 256
define i32 @too_wide(i32 %k, i8 %x, i8 %y) {
entry:
  switch i32 %k, label %join [ i32 0, label %left i32 1, label %right ]
left:
  %a = zext i8 %x to i32
  br label %join
right:
  %b = zext i8 %y to i32
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ], [ 256, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @sink_from_head(
; CHECK-NOT: mul
; CHECK: phi i32
; CHECK-NEXT: mul i32
; EVAL: sink_from_head(false, 2, 3) == 21
define i32 @sink_from_head(i1 %c, i32 %x, i32 %y) {
entry:
  %a = mul i32 %x, 7
  %b = mul i32 %y, 7
  br i1 %c, label %then, label %join
then:
  %quotient = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @compare_of_constants(
; CHECK-NOT: icmp
; CHECK: ret i32
; EVAL: compare_of_constants(true) == 0
; EVAL: compare_of_constants(false) == 1
define i32 @compare_of_constants(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %x = phi i32 [ 4, %then ], [ 9, %entry ]
  %is_large = icmp sgt i32 %x, 5
  %wide = zext i1 %is_large to i32
  ret i32 %wide
}

; CHECK-LABEL: @walk
; CHECK:       phi ptr
; CHECK-NOT:   inttoptr
define i32 @walk(ptr %start, i64 %n) {
entry:
  %s = ptrtoint ptr %start to i64
  br label %loop
loop:
  %a = phi i64 [ %s, %entry ], [ %b, %loop ]
  %p = inttoptr i64 %a to ptr
  %x = load i32, ptr %p
  %q = getelementptr i32, ptr %p, i64 1
  %b = ptrtoint ptr %q to i64
  %z = icmp eq i32 %x, 0
  br i1 %z, label %loop, label %done
done:
  ret i32 %x
}

; The integer itself is used too.
; CHECK-LABEL: @walk_counting
; CHECK:       phi i64
define i64 @walk_counting(ptr %start, i64 %n) {
entry:
  %s = ptrtoint ptr %start to i64
  br label %loop
loop:
  %a = phi i64 [ %s, %entry ], [ %b, %loop ]
  %p = inttoptr i64 %a to ptr
  %x = load i32, ptr %p
  %q = getelementptr i32, ptr %p, i64 1
  %b = ptrtoint ptr %q to i64
  %z = icmp eq i32 %x, 0
  br i1 %z, label %loop, label %done
done:
  ret i64 %a
}
