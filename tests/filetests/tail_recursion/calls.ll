; RUN: ophid opt --passes=tail_recursion %s | filecheck %s

; CHECK-LABEL: define i64 @swaps(
; CHECK-NOT: call
; EVAL: swaps(4, 10, 20) == 20
define i64 @swaps(i64 %n, i64 %a, i64 %b) {
entry:
  %last = icmp slt i64 %n, 2
  br i1 %last, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = call i64 @swaps(i64 %m, i64 %b, i64 %a)
  ret i64 %r
done:
  ret i64 %a
}

; CHECK-LABEL: define i64 @factorial(
; CHECK-NOT: {{call|mul nsw}}
; EVAL: factorial(5) == 120
define i64 @factorial(i64 %n) {
entry:
  %last = icmp slt i64 %n, 2
  br i1 %last, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = call i64 @factorial(i64 %m)
  %product = mul nsw i64 %n, %r
  ret i64 %product
done:
  ret i64 1
}

; CHECK-LABEL: define i64 @alternates(
; CHECK: call i64 @alternates
; EVAL: alternates(5) == 3
define i64 @alternates(i64 %n) {
entry:
  %last = icmp slt i64 %n, 2
  br i1 %last, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = call i64 @alternates(i64 %m)
  %difference = sub i64 %n, %r
  ret i64 %difference
done:
  ret i64 1
}

; CHECK-LABEL: define i64 @has_frame(
; CHECK: call i64 @has_frame
; EVAL: has_frame(5) == 1
define i64 @has_frame(i64 %n) {
entry:
  %slot = alloca i64
  store volatile i64 %n, ptr %slot
  %last = icmp slt i64 %n, 2
  br i1 %last, label %done, label %more
more:
  %m = sub i64 %n, 1
  %r = call i64 @has_frame(i64 %m)
  ret i64 %r
done:
  ret i64 1
}
