; RUN: ophid opt --passes=unused,constants %s | filecheck %s

; CHECK: @read = internal {{.*}}constant
; CHECK: @written = internal {{.*}}global
; CHECK: @pointed_to = internal {{.*}}global
; CHECK: @pointer = {{.*}}global
; CHECK: @exported = {{.*}}global
; CHECK-NOT: unused
; CHECK: define i32 @f
@read = internal global [2 x i32] [i32 1, i32 2]
@written = internal global [2 x i32] [i32 3, i32 4]
@pointed_to = internal global i32 5
@pointer = global ptr @pointed_to
@exported = global i32 6
@unused_table = internal global ptr @unused_function

define internal void @unused_function() {
  store ptr null, ptr @unused_table
  store i32 0, ptr @read
  ret void
}

; EVAL: f(1) == 2
define i32 @f(i64 %i) {
  %from = getelementptr i32, ptr @read, i64 %i
  %to = getelementptr i32, ptr @written, i64 %i
  %r = load i32, ptr %from
  store i32 %r, ptr %to
  ret i32 %r
}
