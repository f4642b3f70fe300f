; RUN: ophid opt --passes=dce %s | filecheck %s

; CHECK-LABEL: @f(
; CHECK: loop:
; CHECK-NEXT: load volatile
; CHECK-NEXT: call i32 @may_loop()
; CHECK-NEXT: call i32 @writes()
; CHECK-NEXT: br i1 %c
define void @f(ptr %p, i1 %c) {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %m, %loop ]
  %a = load i32, ptr %p
  %m = sdiv i32 %n, %a
  %b = load volatile i32, ptr %p
  %d = call i32 @reads()
  %e = call i32 @may_loop()
  %g = call i32 @writes()
  br i1 %c, label %loop, label %done
done:
  ret void
}

declare i32 @reads() nounwind willreturn memory(read)
declare i32 @may_loop() nounwind memory(none)
declare i32 @writes() nounwind willreturn
