; RUN: ophid cc -O2 -S --target=x86_64-linux-gnu --disable merges,cfg %s -o - | filecheck %s --check-prefixes=BOTH,X86
; RUN: ophid cc -O2 -S --target=aarch64-linux-gnu --disable merges,cfg %s -o - | filecheck %s --check-prefixes=BOTH,ARM

; Two selects on one comparison, which is made once.
; BOTH-LABEL: step:
; BOTH:       cmp
; BOTH-NOT:   cmp
; X86:        cmov
; ARM:        cs{{el|inc}}
; BOTH-NOT:   cmp
; X86:        cmov
; ARM:        cs{{el|inc}}
; BOTH:       ret
; EVAL: step(1, 2, 10, 20) == (11 ^ 20)
; EVAL: step(3, 2, 10, 20) == (10 ^ 22)
define i32 @step(i32 %a, i32 %b, i32 %i, i32 %j) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %left, label %right
left:
  %i2 = add i32 %i, %a
  br label %join
right:
  %j2 = add i32 %j, %b
  br label %join
join:
  %x = phi i32 [ %i2, %left ], [ %i, %right ]
  %y = phi i32 [ %j, %left ], [ %j2, %right ]
  %r = xor i32 %x, %y
  ret i32 %r
}

; BOTH-LABEL: behind_its_test:
; BOTH-NOT:   {{cmov|csel}}
; EVAL: behind_its_test(7, 0) == 7
; EVAL: behind_its_test(7, 2) == 3
define i32 @behind_its_test(i32 %a, i32 %b) {
entry:
  %zero = icmp eq i32 %b, 0
  br i1 %zero, label %join, label %divide
divide:
  %q = udiv i32 %a, %b
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %q, %divide ]
  ret i32 %r
}

; BOTH-LABEL: maybe_null:
; BOTH-NOT:   {{cmov|csel}}
; EVAL: maybe_null(0, 5) == 5
define i32 @maybe_null(ptr %p, i32 %otherwise) {
entry:
  %null = icmp eq ptr %p, null
  br i1 %null, label %join, label %read
read:
  %x = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %otherwise, %entry ], [ %x, %read ]
  ret i32 %r
}

; BOTH-LABEL: predictable:
; BOTH-NOT:   {{cmov|csel}}
; EVAL: predictable(1, 2, 5) == 15
define i32 @predictable(i32 %a, i32 %b, i32 %c) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %rare, label %join, !prof !0
rare:
  %sum = add i32 %a, %b
  %product = mul i32 %sum, %c
  br label %join
join:
  %r = phi i32 [ %c, %entry ], [ %product, %rare ]
  ret i32 %r
}

; The result would wait for three products that the other path does not need.
; BOTH-LABEL: slow_arm:
; BOTH-NOT:   {{cmov|csel}}
; EVAL: slow_arm(2, 3) == 36
define i32 @slow_arm(i32 %a, i32 %b) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %slow, label %join
slow:
  %p = mul i32 %a, %b
  %q = mul i32 %p, %a
  %s = mul i32 %q, %b
  br label %join
join:
  %r = phi i32 [ %b, %entry ], [ %s, %slow ]
  ret i32 %r
}

!0 = !{!"branch_weights", i32 1, i32 2000}
