; RUN: ophid opt --passes=ranges,dce %s | filecheck %s

; CHECK-LABEL: @signs(
; CHECK: udiv i32 %x, 10
; CHECK: sdiv i32 %x, 7
; EVAL: signs(25) == 2
; EVAL: signs(-25) == -3
define i32 @signs(i32 %x) {
entry:
  %c = icmp sgt i32 %x, 0
  br i1 %c, label %positive, label %other
positive:
  %a = sdiv i32 %x, 10
  ret i32 %a
other:
  %b = sdiv i32 %x, 7
  ret i32 %b
}

; CHECK-LABEL: @small_division(
; CHECK: urem i32
; CHECK: urem i64
; EVAL: small_division(-1, 9) == (2**32 - 1) % 9 + (2**33 - 1) % 9
define i64 @small_division(i64 %x, i32 %y) {
  %divisor = zext i32 %y to i64
  %fits = lshr i64 %x, 32
  %a = srem i64 %fits, %divisor
  %wider = lshr i64 %x, 31
  %b = srem i64 %wider, %divisor
  %sum = add i64 %a, %b
  ret i64 %sum
}

; The counter stays even and small, however often it goes round.
; CHECK-LABEL: @counter(
; CHECK-NOT: trunc
; CHECK: ret i64 %i
; EVAL: counter() == 100
define i64 @counter() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, 100
  br i1 %more, label %body, label %done
body:
  %next = add i64 %i, 2
  br label %loop
done:
  %byte = trunc i64 %i to i8
  %back = sext i8 %byte to i64
  %even = and i64 %back, -2
  ret i64 %even
}

; CHECK-LABEL: @transitive(
; CHECK: ret i1 true
; CHECK: ret i1 %unsigned
; EVAL: transitive(-1, 0, 1, false) == false
define i1 @transitive(i32 %a, i32 %b, i32 %c, i1 %which) {
entry:
  %ab = icmp slt i32 %a, %b
  %bc = icmp sle i32 %b, %c
  %both = and i1 %ab, %bc
  br i1 %both, label %ordered, label %done
ordered:
  br i1 %which, label %one, label %other
one:
  %signed = icmp slt i32 %a, %c
  ret i1 %signed
other:
  %unsigned = icmp ult i32 %a, %c
  ret i1 %unsigned
done:
  ret i1 false
}

; Not being less is not being greater or equal, if one is a NaN.
; CHECK-LABEL: @floats(
; CHECK: fcmp oge
; EVAL: floats(nan, 1.0) == false
define i1 @floats(double %x, double %y) {
entry:
  %less = fcmp olt double %x, %y
  br i1 %less, label %yes, label %no
yes:
  ret i1 %less
no:
  %rest = fcmp oge double %x, %y
  ret i1 %rest
}

; CHECK-LABEL: @cases(
; CHECK-NOT: ret i32 99
; CHECK-NOT: ret i32 44
; EVAL: cases(6) == 10
; EVAL: cases(7) == 11
define i32 @cases(i32 %x) {
entry:
  %bit = and i32 %x, 1
  switch i32 %bit, label %never [ i32 0, label %zero i32 1, label %one i32 4, label %four ]
zero:
  ret i32 10
one:
  ret i32 11
four:
  ret i32 44
never:
  ret i32 99
}

; Cases 2 and 3 share a block, so only %exact follows the switch.
; CHECK-LABEL: @mirror(
; CHECK-NOT: %exact = phi
; CHECK: %loose = phi
; CHECK-NEXT: add i32 %x, %loose
; EVAL: mirror(1) == 2
; EVAL: mirror(3) == 5
define i32 @mirror(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %one i32 2, label %more i32 3, label %more ]
one:
  br label %join
more:
  br label %join
join:
  %exact = phi i32 [ %x, %entry ], [ 1, %one ], [ %x, %more ]
  %loose = phi i32 [ %x, %entry ], [ 1, %one ], [ 2, %more ]
  %sum = add i32 %exact, %loose
  ret i32 %sum
}

; CHECK-LABEL: @negated(
; CHECK: xor i1 %c, true
; EVAL: negated(true) == false
define i1 @negated(i1 %c) {
entry:
  br i1 %c, label %yes, label %join
yes:
  br label %join
join:
  %r = phi i1 [ false, %yes ], [ true, %entry ]
  ret i1 %r
}

; A frozen value may be anything, whatever its operand promised.
; CHECK-LABEL: @frozen(
; CHECK: icmp
define i1 @frozen(i8 %x) {
  %low = and i8 %x, 127
  %sum = add nsw i8 %low, 1
  %any = freeze i8 %sum
  %c = icmp sgt i8 %any, 0
  ret i1 %c
}

; CHECK-LABEL: @below(
; CHECK: %j = add nuw i32 %i, 1
; EVAL: below(-2, -1) == -1
define i32 @below(i32 %i, i32 %n) {
entry:
  %c = icmp ult i32 %i, %n
  br i1 %c, label %then, label %else
then:
  %j = add i32 %i, 1
  ret i32 %j
else:
  ret i32 5
}

; CHECK-LABEL: @at_most(
; CHECK: %j = add i32 %i, 1
; EVAL: at_most(-1, -1) == 0
define i32 @at_most(i32 %i, i32 %n) {
entry:
  %c = icmp ule i32 %i, %n
  br i1 %c, label %then, label %else
then:
  %j = add i32 %i, 1
  ret i32 %j
else:
  ret i32 5
}
