; RUN: ophid opt --passes=ranges,dce %s | filecheck %s

declare ptr @ophid.state(i64, ...)
declare void @ophid.guard(i1, ptr, ptr, i64)
declare i64 @ophid.guard.i64(i1, ptr, ptr, i64, i64)
declare {i64, i1} @llvm.sadd.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.smul.with.overflow.i64(i64, i64)

define i64 @leave(i64 %exit, ptr %cells) {
  ret i64 %exit
}

; for i in range(1, n - 1): a[i + 1]
; CHECK-LABEL: @stencil(
; CHECK: @leave, i64 -1)
; CHECK-NOT: guard
; CHECK: add nsw i64 %i, 1
; CHECK-NOT: guard
; EVAL: stencil(5) == 4
; EVAL: stencil(-2**63) == -1
define i64 @stencil(i64 %n) {
entry:
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  %less = call {i64, i1} @llvm.sadd.with.overflow.i64(i64 %n, i64 -1)
  %stop = extractvalue {i64, i1} %less, 0
  %under = extractvalue {i64, i1} %less, 1
  %sane = xor i1 %under, true
  call void @ophid.guard(i1 %sane, ptr %state, ptr @leave, i64 -1)
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %stop
  br i1 %more, label %body, label %done
body:
  %sum = call {i64, i1} @llvm.sadd.with.overflow.i64(i64 %i, i64 1)
  %next = extractvalue {i64, i1} %sum, 0
  %over = extractvalue {i64, i1} %sum, 1
  %fits = xor i1 %over, true
  call void @ophid.guard(i1 %fits, ptr %state, ptr @leave, i64 -2)
  %inside = icmp ult i64 %next, %n
  call void @ophid.guard(i1 %inside, ptr %state, ptr @leave, i64 -3)
  br label %loop
done:
  ret i64 %i
}

; CHECK-LABEL: @one_past(
; CHECK: @leave, i64 -3)
; EVAL: one_past(5) == -3
define i64 @one_past(i64 %n) {
entry:
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i64 %i, 1
  %inside = icmp ult i64 %next, %n
  call void @ophid.guard(i1 %inside, ptr %state, ptr @leave, i64 -3)
  br label %loop
done:
  ret i64 %i
}

; CHECK-LABEL: @downward(
; CHECK-NOT: guard
; EVAL: downward(5) == -1
define i64 @downward(i64 %n) {
entry:
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  %last = add nsw i64 %n, -1
  br label %loop
loop:
  %i = phi i64 [ %last, %entry ], [ %next, %body ]
  %more = icmp sgt i64 %i, -1
  br i1 %more, label %body, label %done
body:
  %inside = icmp ult i64 %i, %n
  call void @ophid.guard(i1 %inside, ptr %state, ptr @leave, i64 -3)
  %next = add i64 %i, -1
  br label %loop
done:
  ret i64 %i
}

; The product of 32 bits by 31 fits, and by 32 it may not.
; CHECK-LABEL: @masked(
; CHECK-NOT: i64 -1)
; CHECK: @leave, i64 -2)
; EVAL: masked(1) == 2**32 - 1
; EVAL: masked(-1) == -2
define i64 @masked(i64 %x) {
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  %low = and i64 %x, 4294967295
  %small = call {i64, i1} @llvm.smul.with.overflow.i64(i64 %low, i64 2147483647)
  %over = extractvalue {i64, i1} %small, 1
  %fits = xor i1 %over, true
  call void @ophid.guard(i1 %fits, ptr %state, ptr @leave, i64 -1)
  %large = call {i64, i1} @llvm.smul.with.overflow.i64(i64 %low, i64 4294967295)
  %product = extractvalue {i64, i1} %large, 0
  %beyond = extractvalue {i64, i1} %large, 1
  %holds = xor i1 %beyond, true
  call void @ophid.guard(i1 %holds, ptr %state, ptr @leave, i64 -2)
  ret i64 %product
}

; CHECK-LABEL: @repeated(
; CHECK: %first = call i64 @ophid.guard
; CHECK-NEXT: ret i64 %first
; EVAL: repeated(2, 3) == 2
; EVAL: repeated(3, 3) == -1
define i64 @repeated(i64 %i, i64 %n) {
  %state = call ptr (i64, ...) @ophid.state(i64 0)
  %inside = icmp ult i64 %i, %n
  %first = call i64 @ophid.guard.i64(i1 %inside, ptr %state, ptr @leave, i64 -1, i64 %i)
  %second = call i64 @ophid.guard.i64(i1 %inside, ptr %state, ptr @leave, i64 -2, i64 %i)
  ret i64 %second
}
