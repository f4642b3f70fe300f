; RUN: ophid opt --passes=simplify %s | filecheck %s

; CHECK-LABEL: @chain(
; CHECK-NOT: {{i64|nsw}}
; CHECK: ret i32
; EVAL: chain(65536, 65537) == -65529
define i32 @chain(i32 %x, i32 %y) {
  %a = sext i32 %x to i64
  %b = sext i32 %y to i64
  %product = mul nsw i64 %a, %b
  %result = sub nsw i64 7, %product
  %low = trunc i64 %result to i32
  ret i32 %low
}

; A right shift reads the upper bits.
; CHECK-LABEL: @shifted(
; CHECK: add{{.*}} i32
; EVAL: shifted(100, 100) == 100
define i8 @shifted(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %sum = add i32 %a, %b
  %half = lshr i32 %sum, 1
  %low = trunc i32 %half to i8
  ret i8 %low
}
