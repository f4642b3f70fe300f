; RUN: ophid cc -O2 -S --target=x86_64-linux-gnu %s -o - | filecheck %s --check-prefixes=BOTH,X86
; RUN: ophid cc -O2 -S --target=aarch64-linux-gnu %s -o - | filecheck %s --check-prefixes=BOTH,ARM

define i64 @twice(i64 %x) noinline {
  %r = shl i64 %x, 1
  ret i64 %r
}

define i64 @read(ptr %p) noinline {
  %r = load volatile i64, ptr %p
  ret i64 %r
}

; BOTH-LABEL: tail:
; BOTH-NOT:   {{push|stp}}
; X86:        jmp twice
; ARM:        b twice
; EVAL: tail(20) == 42
define i64 @tail(i64 %x) {
  %y = add i64 %x, 1
  %r = call i64 @twice(i64 %y)
  ret i64 %r
}

; The callee reads this frame, which must still be there.
; BOTH-LABEL: lends:
; X86:        call read
; ARM:        bl read
; EVAL: lends(9) == 9
define i64 @lends(i64 %x) {
  %slot = alloca i64
  store i64 %x, ptr %slot
  %r = call i64 @read(ptr %slot)
  ret i64 %r
}

; The early exit saves nothing.
; BOTH-LABEL: early_exit:
; BOTH-NOT:   {{push|stp}}
; BOTH:       cmp
; BOTH:       {{push|stp}}
; EVAL: early_exit(1) == 1
; EVAL: early_exit(5) == 5 * 20
define i64 @early_exit(i64 %n) {
entry:
  %small = icmp slt i64 %n, 2
  br i1 %small, label %done, label %work
work:
  %a = call i64 @twice(i64 %n)
  %b = call i64 @twice(i64 %a)
  %product = mul i64 %b, %n
  br label %done
done:
  %r = phi i64 [ %n, %entry ], [ %product, %work ]
  ret i64 %r
}
