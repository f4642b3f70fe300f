; RUN: ophid opt --passes=widen,dce,hoist %s | filecheck %s

; CHECK-LABEL: @exact(
; CHECK: loop:
; CHECK-NOT: {{sext|phi i32}}
; CHECK: ret i64
; EVAL: exact(-3, 1, -10) == -46
define i64 @exact(i32 %from, i32 %to, i32 %row) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = add nsw i32 %row, %i
  %index = sext i32 %k to i64
  %next = add i64 %sum, %index
  %j = add nsw i32 %i, 1
  %more = icmp ne i32 %j, %to
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @wraps(
; CHECK: phi i32
; CHECK: sext
; EVAL: wraps(2147483647, -2147483647) == -2147483648
define i64 @wraps(i32 %from, i32 %to) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %loop ]
  %index = sext i32 %i to i64
  %j = add i32 %i, 1
  %more = icmp ne i32 %j, %to
  br i1 %more, label %loop, label %done
done:
  ret i64 %index
}

; CHECK-LABEL: @unsigned_product(
; CHECK: loop:
; CHECK-NOT: {{zext|phi i32}}
; CHECK: ret i64
; EVAL: unsigned_product(1073741824, 1073741826) == 3221225475
define i64 @unsigned_product(i32 %from, i32 %to) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %loop ]
  %k = mul nuw i32 %i, 3
  %index = zext i32 %k to i64
  %j = add nuw i32 %i, 1
  %more = icmp ne i32 %j, %to
  br i1 %more, label %loop, label %done
done:
  ret i64 %index
}
