; RUN: ophid opt --passes=slots %s | filecheck %s

; CHECK-LABEL: @sum(
; CHECK-NOT: alloca
; CHECK: phi i32
; CHECK-NEXT: phi i32
; CHECK-NOT: {{phi|load|store}}
; CHECK: ret i32
; EVAL: sum(5) == 20
define i32 @sum(i32 %n) {
entry:
  %i = alloca i32
  %total = alloca i32
  %twice = alloca i32
  store i32 0, ptr %i
  store i32 0, ptr %total
  br label %head
head:
  %a = load i32, ptr %i
  %more = icmp slt i32 %a, %n
  br i1 %more, label %body, label %done
body:
  %b = add i32 %a, %a
  store i32 %b, ptr %twice
  br label %step
step:
  %c = load i32, ptr %twice
  %d = load i32, ptr %total
  %e = add i32 %c, %d
  store i32 %e, ptr %total
  %f = add i32 %a, 1
  store i32 %f, ptr %i
  br label %head
done:
  %r = load i32, ptr %total
  ret i32 %r
}

; CHECK-LABEL: @through_pointers(
; CHECK-NOT: alloca
; CHECK: ret i32 %x
; EVAL: through_pointers(4) == 4
define i32 @through_pointers(i32 %x) {
  %v = alloca i32
  %p = alloca ptr
  %pp = alloca ptr
  store ptr %v, ptr %p
  store ptr %p, ptr %pp
  %a = load ptr, ptr %pp
  %b = load ptr, ptr %a
  store i32 %x, ptr %b
  %r = load i32, ptr %v
  ret i32 %r
}
