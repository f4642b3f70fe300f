; RUN: ophid opt --passes=hoist %s | filecheck %s

; CHECK-LABEL: @nest(
; CHECK: %square = mul
; CHECK: %quotient = sdiv
; CHECK: outer:
; CHECK: %row = mul
; CHECK: inner:
; CHECK: %k = add
; EVAL: nest(2) == 30
define i32 @nest(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i2, %latch ]
  %s = phi i32 [ 0, %entry ], [ %t3, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j2, %inner ]
  %t = phi i32 [ %s, %outer ], [ %t3, %inner ]
  %square = mul i32 %n, %n
  %row = mul i32 %i, %square
  %k = add i32 %row, %j
  %quotient = sdiv i32 10, %n
  %t2 = add i32 %t, %k
  %t3 = add i32 %t2, %quotient
  %j2 = add i32 %j, 1
  %more = icmp slt i32 %j2, %n
  br i1 %more, label %inner, label %latch
latch:
  %i2 = add i32 %i, 1
  %again = icmp slt i32 %i2, %n
  br i1 %again, label %outer, label %done
done:
  ret i32 %t3
}

; CHECK-LABEL: @rare(
; CHECK: seldom:
; CHECK-NEXT: mul
define void @rare(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %c = load i32, ptr %p
  %zero = icmp eq i32 %c, 0
  br i1 %zero, label %seldom, label %latch, !prof !0
seldom:
  %square = mul i32 %n, %n
  store i32 %square, ptr %p
  br label %latch
latch:
  %more = icmp slt i32 %c, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
