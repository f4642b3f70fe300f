; RUN: ophid opt -O0 %s | filecheck %s

; CHECK:      @count = hidden global i32 -2, align 4
; CHECK-NEXT: @"say \22h\C3\A9\22" = private unnamed_addr constant [5 x i8] c"a\22\5C\0A\00", align 1
; CHECK-NEXT: @page = global [4096 x i8] zeroinitializer, section ".bss.page_aligned", align 4096
; CHECK-NEXT: @mixed = weak global <{ [8 x i8], ptr, [80 x i8] }> <{ [8 x i8] c"\01\00\00\00\00\00\00\00", ptr getelementptr (i8, ptr @page, i64 3), [80 x i8] zeroinitializer }>, align 8
; CHECK-NEXT: @empty = global <{}> <{}>, align 1
; CHECK-NEXT: @mine = internal thread_local global i64 0, align 8
; CHECK-NEXT: @theirs = external global [4 x i8], align 4
; CHECK-NEXT: @maybe = extern_weak global [1 x i8], align 1
; CHECK:      @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @start, ptr null }]
; CHECK-NEXT: @llvm.used = appending global [1 x ptr] [ptr @mixed], section "llvm.metadata"
@count = hidden global i32 -2
@"say \22hé\22" = private unnamed_addr constant [5 x i8] c"a\22\\\0A\00"
@page = global [512 x i64] zeroinitializer, section ".bss.page_aligned", align 4096
@mixed = weak global { i8, ptr, [10 x i64] } { i8 1, ptr getelementptr (i8, ptr @page, i64 3), [10 x i64] zeroinitializer }, align 8
@empty = global {} zeroinitializer, align 1
@mine = internal thread_local global i64 0
@theirs = external global i32
@maybe = extern_weak global i8
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @start, ptr null }]
@llvm.used = appending global [1 x ptr] [ptr @mixed], section "llvm.metadata"

; CHECK: define internal void @start() cold noinline section ".text.startup" align 32 {
define internal void @start() cold noinline section ".text.startup" align 32 {
  store i32 5, ptr @count
  ret void
}

; CHECK: define signext i8 @shapes({ i24, [2 x <2 x float>] } %arg, {} %arg.1, i128 %arg.2, ptr noalias byval([12 x i8]) align 4 %p, ...) {
define signext i8 @shapes({ i24, [2 x <2 x float>] } %a, {} %b, i128 %c, ptr noalias byval([3 x i32]) %p, ...) {
  %same = call { i24, [2 x <2 x float>] } @pure({ i24, [2 x <2 x float>] } %a, i128 %c)
  %odd = extractvalue { i24, [2 x <2 x float>] } %same, 0
  %none = call {} @nothing({} %b)
  %r = trunc i24 %odd to i8
  ret i8 %r
}

; CHECK: declare { i24, [2 x <2 x float>] } @pure({ i24, [2 x <2 x float>] }, i128) willreturn memory(none)
declare { i24, [2 x <2 x float>] } @pure({ i24, [2 x <2 x float>] }, i128) nounwind willreturn memory(none)
declare {} @nothing({})
