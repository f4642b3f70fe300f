; RUN: ophid opt --passes=simplify %s | filecheck %s

@bytes = global [4 x i8] c"\01\02\03\04"
@table = constant { i16, i16, ptr } { i16 1, i16 2, ptr @bytes }
@replaceable = weak constant i32 7

; CHECK-LABEL: @across_fields(
; CHECK: ret i32 131073
; EVAL: across_fields() == 0x20001
define i32 @across_fields() {
  %r = load i32, ptr @table
  ret i32 %r
}

; CHECK-LABEL: @pointer(
; CHECK: ret ptr @bytes
define ptr @pointer() {
  %r = load ptr, ptr getelementptr (i8, ptr @table, i64 8)
  ret ptr %r
}

; CHECK-LABEL: @half_a_pointer(
; CHECK: load
define i32 @half_a_pointer() {
  %r = load i32, ptr getelementptr (i8, ptr @table, i64 12)
  ret i32 %r
}

; CHECK-LABEL: @volatile(
; CHECK: load volatile
; EVAL: volatile() == 1
define i16 @volatile() {
  %r = load volatile i16, ptr @table
  ret i16 %r
}

; CHECK-LABEL: @weak(
; CHECK: load
; EVAL: weak() == 7
define i32 @weak() {
  %r = load i32, ptr @replaceable
  ret i32 %r
}

; CHECK-LABEL: @little(
; CHECK: load i16
; CHECK-NOT: bswap
; CHECK: ret
; EVAL: little() == 0x0201
define i32 @little() {
  %a = load i8, ptr @bytes
  %b = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %y, 8
  %r = or i32 %s, %x
  ret i32 %r
}

; CHECK-LABEL: @big(
; CHECK: load i16
; CHECK: bswap
; EVAL: big() == 0x0102
define i32 @big() {
  %a = load i8, ptr @bytes
  %b = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %x, 8
  %r = or i32 %s, %y
  ret i32 %r
}

; CHECK-LABEL: @gap(
; CHECK: load i8
; CHECK: load i8
; EVAL: gap() == 0x0301
define i32 @gap() {
  %a = load i8, ptr @bytes
  %b = load i8, ptr getelementptr (i8, ptr @bytes, i64 2)
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %y, 8
  %r = or i32 %s, %x
  ret i32 %r
}

; CHECK-LABEL: @volatile_byte(
; CHECK: load volatile i8
; CHECK: load i8
; EVAL: volatile_byte() == 0x0201
define i32 @volatile_byte() {
  %a = load volatile i8, ptr @bytes
  %b = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %y, 8
  %r = or i32 %s, %x
  ret i32 %r
}

; CHECK-LABEL: @overwritten(
; CHECK: load i8
; CHECK: load i8
; EVAL: overwritten() == 0x0201
define i32 @overwritten() {
  %a = load i8, ptr @bytes
  store i8 9, ptr @bytes
  %b = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %y, 8
  %r = or i32 %s, %x
  ret i32 %r
}
