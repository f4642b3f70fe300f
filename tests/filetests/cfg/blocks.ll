; RUN: ophid opt --passes=cfg %s | filecheck %s

; CHECK-LABEL: @constant(
; CHECK-NOT: {{br |switch}}
; CHECK: ret i32 %x
; EVAL: constant(1) == 2
define i32 @constant(i32 %n) {
entry:
  br i1 true, label %a, label %b
a:
  %x = add i32 %n, 1
  switch i8 -2, label %b [ i8 2, label %b  i8 254, label %c ]
b:
  br label %c
c:
  %r = phi i32 [ %x, %a ], [ 0, %b ]
  ret i32 %r
}

; CHECK-LABEL: @empty_arms(
; CHECK-NOT: switch
; CHECK: br i1
; EVAL: empty_arms(1) == 5
; EVAL: empty_arms(2) == 6
; EVAL: empty_arms(3) == 5
define i32 @empty_arms(i32 %n) {
entry:
  switch i32 %n, label %join [ i32 1, label %a  i32 2, label %b ]
a:
  br label %join
b:
  br label %join
join:
  %r = phi i32 [ 5, %entry ], [ 5, %a ], [ 6, %b ]
  ret i32 %r
}

; CHECK-LABEL: @stops(
; CHECK: call void @abort()
; CHECK-NEXT: unreachable
; CHECK: phi i32 [ 1, %entry ]
; EVAL: stops(false) == 1
define i32 @stops(i1 %c) {
entry:
  br i1 %c, label %bad, label %join
bad:
  call void @abort()
  %x = call i32 @constant(i32 1)
  br label %join
join:
  %r = phi i32 [ 1, %entry ], [ %x, %bad ]
  ret i32 %r
}

; CHECK-LABEL: @endless(
; CHECK: br label
; CHECK: br label
define i32 @endless(i32 %n) {
entry:
  br label %head
head:
  %p = phi i32 [ %n, %entry ], [ %q, %latch ]
  br i1 false, label %done, label %latch
latch:
  %q = phi i32 [ %p, %head ]
  br label %head
done:
  ret i32 %p
}

declare void @abort() noreturn
