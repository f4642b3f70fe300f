; RUN: ophid opt --passes=phis %s | filecheck %s

; CHECK-LABEL: @irreducible(
; CHECK-NOT: phi
; CHECK: ret i32 %n
; EVAL: irreducible(3, false, false) == 3
define i32 @irreducible(i32 %n, i1 %c, i1 %again) {
entry:
  br i1 %c, label %a, label %b
a:
  %p = phi i32 [ %n, %entry ], [ %q, %b ]
  br label %b
b:
  %q = phi i32 [ %n, %entry ], [ %p, %a ]
  br i1 %again, label %a, label %done
done:
  ret i32 %q
}

; CHECK-LABEL: @dead_and_twins(
; CHECK: loop:
; CHECK-NEXT: phi i32
; CHECK-NOT: phi
; CHECK: ret i32
; EVAL: dead_and_twins() == 4
define i32 @dead_and_twins() {
entry:
  br label %loop
loop:
  %x = phi i64 [ 1, %entry ], [ %y, %loop ]
  %y = phi i64 [ 2, %entry ], [ %x, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %twin = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %twin
}

; `undef` may be any value that exists on its edge.
; CHECK-LABEL: @with_undef(
; CHECK-NOT: %early = phi
; CHECK: %late = phi
; CHECK-NEXT: add i32 %x, %late
; EVAL: with_undef(2, true) == 5
define i32 @with_undef(i32 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1
  br label %join
join:
  %early = phi i32 [ %x, %then ], [ undef, %entry ]
  %late = phi i32 [ %y, %then ], [ undef, %entry ]
  %r = add i32 %early, %late
  ret i32 %r
}
