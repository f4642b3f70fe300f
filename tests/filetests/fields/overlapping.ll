; RUN: ophid opt --passes=fields %s | filecheck %s

; CHECK-LABEL: @apart(
; CHECK: ret i16 %y
; EVAL: apart(-1, 2) == 2
define i16 @apart(i16 %x, i16 %y) {
  %low = zext i16 %x to i32
  %wide = zext i16 %y to i32
  %high = shl i32 %wide, 16
  %both = or i32 %low, %high
  %down = lshr i32 %both, 16
  %r = trunc i32 %down to i16
  ret i16 %r
}

; CHECK-LABEL: @overlapping(
; CHECK: trunc
; EVAL: overlapping(-1, 2) == 3
define i16 @overlapping(i16 %x, i16 %y) {
  %low = zext i16 %x to i32
  %wide = zext i16 %y to i32
  %high = shl i32 %wide, 15
  %both = or i32 %low, %high
  %down = lshr i32 %both, 15
  %r = trunc i32 %down to i16
  ret i16 %r
}
