; RUN: ophid opt --passes=cfg %s | filecheck %s

; CHECK-LABEL: @both(
; CHECK-NOT: phi i1
; CHECK: br i1 %y
; EVAL: both(true, 1) == 10
; EVAL: both(true, 0) == 20
; EVAL: both(false, 1) == 20
define i32 @both(i1 %x, i32 %n) {
entry:
  br i1 %x, label %second, label %test
second:
  %y = icmp sgt i32 %n, 0
  br label %test
test:
  %c = phi i1 [ false, %entry ], [ %y, %second ]
  br i1 %c, label %yes, label %no
yes:
  ret i32 10
no:
  ret i32 20
}

; The other phi is used further on, and must be rebuilt there.
; CHECK-LABEL: @clean_up(
; CHECK-NOT: {{switch|icmp}}
; CHECK: ret i32
; EVAL: clean_up(true, false, 7) == 8
; EVAL: clean_up(false, true, 7) == 4
; EVAL: clean_up(false, false, 7) == 50
define i32 @clean_up(i1 %x, i1 %y, i32 %n) {
entry:
  br i1 %x, label %leave, label %other
other:
  br i1 %y, label %leave, label %last
last:
  br label %leave
leave:
  %where = phi i32 [ 0, %entry ], [ 0, %other ], [ 2, %last ]
  %value = phi i32 [ %n, %entry ], [ 3, %other ], [ 5, %last ]
  switch i32 %where, label %never [ i32 0, label %plus  i32 2, label %times ]
plus:
  %a = add i32 %value, 1
  ret i32 %a
times:
  %b = mul i32 %value, 10
  ret i32 %b
never:
  unreachable
}

; Only the edge with a constant skips the compare, and a NaN is not less than anything.
; CHECK-LABEL: @compare(
; CHECK: fcmp olt double %x
; EVAL: compare(true, -1.0) == 20
; EVAL: compare(false, -1.0) == 10
define i32 @compare(i1 %c, double %x) {
entry:
  br i1 %c, label %test, label %other
other:
  br label %test
test:
  %v = phi double [ 0x7FF8000000000000, %entry ], [ %x, %other ]
  %less = fcmp olt double %v, 0.0
  br i1 %less, label %yes, label %no
yes:
  ret i32 10
no:
  ret i32 20
}

; Threading a loop's header could give the loop a second entry.
; CHECK-LABEL: @header(
; CHECK: phi i1
; EVAL: header(3) == 3
define i32 @header(i32 %n) {
entry:
  br label %head
head:
  %go = phi i1 [ true, %entry ], [ %more, %body ]
  %i = phi i32 [ 0, %entry ], [ %j, %body ]
  br i1 %go, label %body, label %done
body:
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br label %head
done:
  ret i32 %i
}
