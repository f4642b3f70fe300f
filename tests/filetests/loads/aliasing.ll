; RUN: ophid opt --passes=effects,callees,loads %s | filecheck %s

; Each function stores 1, writes elsewhere, and reads back. It returns the 1 if the two are known to be apart.

@a = global i32 0
@b = global i32 0
@shown = global ptr null

; CHECK-LABEL: @two_arguments(
; CHECK: ret i32 %x
define i32 @two_arguments(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @restricted(
; CHECK: ret i32 1
define i32 @restricted(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @typed(
; CHECK: ret i32 1
define i32 @typed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store float 2.0, ptr %q, !tbaa !5
  %x = load i32, ptr %p, !tbaa !4
  ret i32 %x
}

; CHECK-LABEL: @neighbours(
; CHECK: ret i32 1
define i32 @neighbours(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 1
  %this = getelementptr i32, ptr %p, i32 %i
  %next = getelementptr i32, ptr %p, i32 %j
  store i32 1, ptr %this
  store i32 2, ptr %next
  %x = load i32, ptr %this
  ret i32 %x
}

; Without `nsw`, the index after the greatest is the least.
; CHECK-LABEL: @wrapping(
; CHECK: ret i32 %x
define i32 @wrapping(ptr %p, i32 %i) {
  %j = add i32 %i, 1
  %this = getelementptr i32, ptr %p, i32 %i
  %beyond = getelementptr i32, ptr %this, i64 1
  %next = getelementptr i32, ptr %p, i32 %j
  store i32 1, ptr %beyond
  %x = load i32, ptr %next
  ret i32 %x
}

; CHECK-LABEL: @fields_of_any_two(
; CHECK: ret i32 1
define i32 @fields_of_any_two(ptr %p, i64 %i, i64 %j) {
  %first = getelementptr { i32, i32 }, ptr %p, i64 %i, i32 0
  %second = getelementptr { i32, i32 }, ptr %p, i64 %j, i32 1
  store i32 1, ptr %first
  store i32 2, ptr %second
  %x = load i32, ptr %first
  ret i32 %x
}

; CHECK-LABEL: @private(
; CHECK: ret i32 1
define i32 @private() {
  %p = call ptr @malloc(i64 4)
  store i32 1, ptr %p
  call void @unknown()
  %x = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %x
}

; CHECK-LABEL: @escaped(
; CHECK: ret i32 %x
define i32 @escaped() {
  %p = alloca i32
  store ptr %p, ptr @shown
  store i32 1, ptr %p
  call void @unknown()
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @inferred(
; CHECK: ret i32 1
define i32 @inferred(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  call void @clear(ptr %q)
  %x = load i32, ptr %p, !tbaa !4
  ret i32 %x
}

define void @clear(ptr %q) {
  store float 0.0, ptr %q, !tbaa !5
  ret void
}

; CHECK-LABEL: @past_math(
; CHECK: ret i32 1
define i32 @past_math(double %y) {
  store i32 1, ptr @a
  call double @log(double %y)
  %x = load i32, ptr @a
  ret i32 %x
}

; CHECK-LABEL: @maybe_errno(
; CHECK: ret i32 %x
define i32 @maybe_errno(ptr %p, double %y) {
  store i32 1, ptr %p
  call double @log(double %y)
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @selected_together(
; CHECK: ret i32 1
define i32 @selected_together(i1 %c) {
  %p = select i1 %c, ptr @a, ptr @b
  %q = select i1 %c, ptr @b, ptr @a
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @selected_apart(
; CHECK: ret i32 %x
define i32 @selected_apart(i1 %c, i1 %d) {
  %p = select i1 %c, ptr @a, ptr @b
  %q = select i1 %d, ptr @b, ptr @a
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @swapping(
; CHECK: ret i32 1
define i32 @swapping(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %p = phi ptr [ @a, %entry ], [ %q, %loop ]
  %q = phi ptr [ @b, %entry ], [ %p, %loop ]
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %x
}

declare void @unknown()
declare ptr @malloc(i64)
declare void @free(ptr)
declare double @log(double)

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
