; RUN: ophid cc -O2 -S --target=x86_64-linux-gnu %s -o - | filecheck %s

@fixed = internal constant [6 x ptr] [ptr blockaddress(@by_index, %d), ptr blockaddress(@by_index, %b),
  ptr blockaddress(@by_index, %c), ptr null, ptr blockaddress(@by_index, %a), ptr blockaddress(@by_index, %b)]
@open = global [2 x ptr] [ptr blockaddress(@by_label, %b), ptr blockaddress(@by_label, %a)]

; The jump table takes the place of the table of labels.
; CHECK-LABEL: by_index:
; CHECK-NOT:   fixed
; CHECK:       jmp
; EVAL: by_index(0, 7) == 4
; EVAL: by_index(1, 7) == 49
; EVAL: by_index(2, 7) == 49
; EVAL: by_index(4, 7) == 8
; EVAL: by_index(5, 3) == 9
define i32 @by_index(i64 %op, i32 %x) {
entry:
  %entry_at = getelementptr inbounds ptr, ptr @fixed, i64 %op
  %first = load ptr, ptr %entry_at
  br label %dispatch
dispatch:
  %label = phi ptr [ %first, %entry ], [ blockaddress(@by_index, %b), %c ]
  indirectbr ptr %label, [label %a, label %b, label %c, label %d]
a:
  %next = add i32 %x, 1
  ret i32 %next
b:
  %square = mul i32 %x, %x
  ret i32 %square
c:
  br label %dispatch
d:
  ret i32 4
}

; Anyone may change this table.
; CHECK-LABEL: by_label:
; CHECK:       open
; EVAL: by_label(0) == 2
; EVAL: by_label(1) == 1
define i32 @by_label(i64 %op) {
entry:
  %entry_at = getelementptr inbounds ptr, ptr @open, i64 %op
  %label = load ptr, ptr %entry_at
  indirectbr ptr %label, [label %a, label %b]
a:
  ret i32 1
b:
  ret i32 2
}
