; RUN: ophid cc -O2 -S --target=x86_64-linux-gnu --passes= %s -o - | filecheck %s --check-prefixes=BOTH,X86
; RUN: ophid cc -O2 -S --target=aarch64-linux-gnu --passes= %s -o - | filecheck %s --check-prefixes=BOTH,ARM

@cells = global [4 x i64] [i64 1, i64 20, i64 300, i64 4000]

; The count sets the flags itself, and the load takes over the increment.
; BOTH-LABEL: sum:
; X86-NOT:    test
; X86:        jne
; ARM:        ldr x{{[0-9]+}}, [x{{[0-9]+}}], #8
define i64 @sum(ptr %start, i64 %count) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %n = phi i64 [ %count, %entry ], [ %left, %loop ]
  %total = phi i64 [ 0, %entry ], [ %more, %loop ]
  %next = getelementptr i64, ptr %p, i64 1
  %x = load i64, ptr %p
  %more = add i64 %total, %x
  %left = add i64 %n, -1
  %again = icmp ne i64 %left, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}

; BOTH-LABEL: apart:
; ARM:        ldp
define i64 @apart(ptr %p, i64 %k) {
  %a = load i64, ptr %p
  %scaled = sdiv i64 %a, %k
  %q = getelementptr i64, ptr %p, i64 1
  %b = load i64, ptr %q
  %r = sdiv i64 %b, %scaled
  %s = add i64 %r, %a
  ret i64 %s
}

; The store may write either cell.
; BOTH-LABEL: across_a_store:
; ARM-NOT:    ldp
; BOTH:       ret
define i64 @across_a_store(ptr %p, ptr %other) {
  %a = load i64, ptr %p
  store i64 7, ptr %other
  %q = getelementptr i64, ptr %p, i64 1
  %b = load i64, ptr %q
  %r = add i64 %a, %b
  ret i64 %r
}

; Overflow would make the flags of the sum differ from those of comparing it with zero.
; BOTH-LABEL: signed_test:
; BOTH:       {{test|cmp}}
; EVAL: signed_test(2**63 - 1, 2, 5) == 5
; EVAL: signed_test(1, 2, 5) == 3
define i64 @signed_test(i64 %a, i64 %b, i64 %otherwise) {
  %sum = add i64 %a, %b
  %positive = icmp sgt i64 %sum, 0
  %r = select i1 %positive, i64 %sum, i64 %otherwise
  ret i64 %r
}

; EVAL: all() == 4321 + 21 + 8
define i64 @all() {
  %a = call i64 @sum(ptr @cells, i64 4)
  %b = call i64 @apart(ptr @cells, i64 1)
  %c = call i64 @across_a_store(ptr @cells, ptr getelementptr (i64, ptr @cells, i64 1))
  %ab = add i64 %a, %b
  %r = add i64 %ab, %c
  ret i64 %r
}

; The store keeps the load from moving down to its extension, so the extension moves up.
; BOTH-LABEL: extended_late:
; X86:        movsxd {{.*}} ptr
; ARM:        ldrsw
; EVAL: extended_late_caller() == -5
define i64 @extended_late(ptr %p, ptr %q) {
  %narrow = load i32, ptr %p
  store i32 0, ptr %q
  %wide = sext i32 %narrow to i64
  ret i64 %wide
}

define i64 @extended_late_caller() {
  %cell = alloca i32
  store i32 -5, ptr %cell
  %r = call i64 @extended_late(ptr %cell, ptr %cell)
  ret i64 %r
}

; An address that an earlier block computed.
; BOTH-LABEL: address_from_above:
; X86-NOT:    lea
; X86:        ptr [rdi + rsi*8]
define i64 @address_from_above(ptr %p, i64 %i, i1 %wanted) {
entry:
  %offset = shl i64 %i, 3
  %cell = getelementptr i8, ptr %p, i64 %offset
  br i1 %wanted, label %read, label %skip
read:
  %x = load i64, ptr %cell
  ret i64 %x
skip:
  ret i64 0
}

; The call writes no memory, but it does destroy the register of the second load.
; BOTH-LABEL: across_a_call:
; ARM-NOT:    ldp {{.*}}[x
; BOTH:       ret
declare i64 @labs(i64) memory(none)

define i64 @across_a_call(ptr %p) {
  %a = load i64, ptr %p
  %size = call i64 @labs(i64 %a)
  %q = getelementptr i64, ptr %p, i64 1
  %b = load i64, ptr %q
  %r = add i64 %size, %b
  ret i64 %r
}
