; RUN: ophid opt --passes=effects,callees,dce,cfg %s | filecheck %s

@g = global i32 0

define i32 @reads() {
  %own = alloca i32
  store i32 1, ptr %own
  %r = load i32, ptr @g
  ret i32 %r
}

define void @writes() {
  store i32 1, ptr @g
  ret void
}

define void @is_volatile() {
  %r = load volatile i32, ptr @g
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @may_loop(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @never_returns() {
entry:
  br label %loop
loop:
  br label %loop
}

; CHECK-LABEL: define void @caller(
; CHECK-NOT: @reads
; CHECK: call void @writes
; CHECK-NEXT: call void @is_volatile
; CHECK-NEXT: call void @replaceable
; CHECK-NEXT: call void @may_loop
; CHECK-NEXT: call void @never_returns
; CHECK-NEXT: unreachable
define void @caller(i1 %c) {
  %a = call i32 @reads()
  call void @writes()
  call void @is_volatile()
  call void @replaceable()
  call void @may_loop(i1 %c)
  call void @never_returns()
  call void @writes()
  ret void
}
