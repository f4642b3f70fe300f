; RUN: ophid opt --passes=simplify %s | filecheck %s

@cells = global [4 x i8] zeroinitializer

; CHECK-LABEL: @swap(
; CHECK: @llvm.bswap.i32(i32 %x)
; CHECK-NEXT: ret
; EVAL: swap(0x11223344) == 0x44332211
define i32 @swap(i32 %x) {
  %a = shl i32 %x, 24
  %up = shl i32 %x, 8
  %b = and i32 %up, 16711680
  %down = lshr i32 %x, 8
  %c = and i32 %down, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %abcd = or i32 %abc, %d
  ret i32 %abcd
}

; CHECK-LABEL: @two_values(
; CHECK-NOT: bswap
; EVAL: two_values(0x1122, 0x3344) == 0x2233
define i16 @two_values(i16 %x, i16 %y) {
  %a = shl i16 %x, 8
  %b = lshr i16 %y, 8
  %ab = or i16 %a, %b
  ret i16 %ab
}

; CHECK-LABEL: @big_endian(
; CHECK: bswap.i16
; CHECK-NEXT: store i16
; CHECK-NOT: store
; EVAL: big_endian(0x112233) == 0x3322
define i32 @big_endian(i32 %x) {
  %shifted = lshr i32 %x, 8
  %high = trunc i32 %shifted to i8
  store i8 %high, ptr @cells
  %low = trunc i32 %x to i8
  store i8 %low, ptr getelementptr (i8, ptr @cells, i64 1)
  %all = load i32, ptr @cells, align 1
  ret i32 %all
}

; CHECK-LABEL: @read_between(
; CHECK-COUNT-2: store i8
define i8 @read_between(i32 %x, ptr %p) {
  %low = trunc i32 %x to i8
  store i8 %low, ptr @cells
  %seen = load i8, ptr %p
  %shifted = lshr i32 %x, 8
  %high = trunc i32 %shifted to i8
  store i8 %high, ptr getelementptr (i8, ptr @cells, i64 1)
  ret i8 %seen
}

; CHECK-LABEL: @device(
; CHECK-COUNT-2: store volatile i8
define void @device(i32 %x) {
  %low = trunc i32 %x to i8
  store volatile i8 %low, ptr @cells
  %shifted = lshr i32 %x, 8
  %high = trunc i32 %shifted to i8
  store volatile i8 %high, ptr getelementptr (i8, ptr @cells, i64 1)
  ret void
}
