; RUN: ophid opt --passes=merges %s | filecheck %s

; CHECK-LABEL: @triangle(
; CHECK: select i1 %c, i32 %x, i32 %y
; EVAL: triangle(true, 1) == 1
; EVAL: triangle(false, 1) == 2
define i32 @triangle(i1 %c, i32 %x) {
entry:
  br i1 %c, label %join, label %else
else:
  %y = add nsw i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %y, %else ]
  ret i32 %r
}

; The join has a third edge, so its phi stays.
; CHECK-LABEL: @shared_join(
; CHECK: select i1 %d, i32 %a, i32 %b
; CHECK: phi
; EVAL: shared_join(true, true, 5) == 0
; EVAL: shared_join(false, true, 5) == 6
; EVAL: shared_join(false, false, 5) == 4
define i32 @shared_join(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %join, label %head
head:
  br i1 %d, label %up, label %down
up:
  %a = add i32 %x, 1
  br label %join
down:
  %b = sub i32 %x, 1
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %a, %up ], [ %b, %down ]
  ret i32 %r
}

; CHECK-LABEL: @division(
; CHECK-NOT: select
; EVAL: division(0) == 0
define i32 @division(i32 %x) {
entry:
  %c = icmp ne i32 %x, 0
  br i1 %c, label %then, label %join
then:
  %y = udiv i32 100, %x
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %y, %then ]
  ret i32 %r
}

; CHECK-LABEL: @loads(
; CHECK-NOT: select
define i32 @loads(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %y, %then ]
  ret i32 %r
}

; CHECK-LABEL: @three_phis(
; CHECK-NOT: = phi
; CHECK: ret i32
; EVAL: three_phis(true, 1, 2, 3) == 5
; EVAL: three_phis(false, 1, 2, 3) == 5
; EVAL: three_phis(false, 2, 3, 5) == 13
define i32 @three_phis(i1 %c, i32 %x, i32 %y, i32 %z) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi i32 [ %x, %then ], [ %y, %entry ]
  %q = phi i32 [ %y, %then ], [ %z, %entry ]
  %r = phi i32 [ %z, %then ], [ %x, %entry ]
  %product = mul i32 %p, %q
  %wide = add i32 %product, %r
  %less = sub i32 %product, %r
  %result = select i1 %c, i32 %wide, i32 %less
  ret i32 %result
}
