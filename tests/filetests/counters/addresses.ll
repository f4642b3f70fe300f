; RUN: ophid opt --passes=simplify,counters %s | filecheck %s

@table = global [9 x i64] [i64 1, i64 2, i64 4, i64 8, i64 16, i64 32, i64 64, i64 128, i64 256]

; CHECK-LABEL: @row(
; CHECK: shl i64 %first, 3
; CHECK: loop:
; CHECK-NOT: %first
; CHECK: ret i64
; EVAL: row(2, 3) == 28
define i64 @row(i64 %first, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = add i64 %first, %i
  %p = getelementptr i64, ptr @table, i64 %k
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @records(
; CHECK: loop:
; CHECK-NOT: {{mul|%i }}
; CHECK: icmp ne ptr
; EVAL: records(3) == 73
; EVAL: records(-4) == 1
define i64 @records(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr [3 x i64], ptr @table, i64 %i
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @column(
; CHECK: loop:
; CHECK-NOT: mul
; CHECK: icmp slt i64 %j, %n
; EVAL: column(4, 3) == 273
; EVAL: column(0, 3) == 3
define i64 @column(i64 %width, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = mul i64 %i, %width
  %p = getelementptr i64, ptr @table, i64 %k
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @in_step(
; CHECK: loop:
; CHECK-NOT: %k = phi
; CHECK: ret i64
; EVAL: in_step(2, 3) == 28
define i64 @in_step(i64 %first, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = phi i64 [ %first, %entry ], [ %l, %loop ]
  %p = getelementptr i64, ptr @table, i64 %k
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %l = add i64 %k, 1
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @other_pace(
; CHECK: %k = phi
; EVAL: other_pace(3) == 21
define i64 @other_pace(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = phi i64 [ 0, %entry ], [ %l, %loop ]
  %p = getelementptr i64, ptr @table, i64 %k
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %l = add i64 %k, 2
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @squares(
; CHECK: %k = mul i64 %i, %i
; EVAL: squares(3) == 19
define i64 @squares(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = mul i64 %i, %i
  %p = getelementptr i64, ptr @table, i64 %k
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; With a way out on the way, the limit may be so far off that its address would wrap.
; CHECK-LABEL: @search(
; CHECK: phi ptr
; CHECK: icmp slt i64 %j, %n
; EVAL: search(2**59 + 1) == 273
define i64 @search(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr [4 x i64], ptr @table, i64 %i
  %x = load i64, ptr %p
  %next = add i64 %sum, %x
  %found = icmp eq i64 %x, 256
  br i1 %found, label %done, label %latch
latch:
  %j = add nsw i64 %i, 1
  %more = icmp slt i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; A pointer that was never set cannot say when to stop.
; CHECK-LABEL: @unset(
; CHECK: icmp slt i32 %j, %n
define ptr @unset(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %p = phi ptr [ undef, %entry ], [ %q, %loop ]
  %q = getelementptr i8, ptr %p, i64 24
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret ptr %q
}
