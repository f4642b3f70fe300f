; RUN: ophid opt --passes=libcalls %s | filecheck %s

@text = global [14 x i8] c"abcdefgabcdefG"
declare i32 @memcmp(ptr, ptr, i64)

; CHECK-LABEL: @six(
; CHECK-COUNT-4: load i32
; CHECK-NOT: call
; EVAL: six(0) == true
; EVAL: six(1) == false
define i1 @six(i64 %from) {
  %p = getelementptr i8, ptr @text, i64 %from
  %q = getelementptr i8, ptr %p, i64 7
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 6)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}

; CHECK-LABEL: @ordered(
; CHECK: call i32 @memcmp
define i1 @ordered(ptr %p, ptr %q) {
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 4)
  %less = icmp slt i32 %order, 0
  ret i1 %less
}
