; Each kind of frame: in the red zone, a megabyte, growing, and with saved argument registers.
; EVAL: red_zone(13, 7) == 7
; EVAL: megabyte(131071, 5) == 5 + 9
; EVAL: grows(1, 3) == 3 + 28
; EVAL: grows(100000, 4) == 4 + 28
; EVAL: variadic() == 42.5
target triple = "x86_64-unknown-linux-gnu"

define i64 @red_zone(i64 %i, i64 %x) {
  %array = alloca [14 x i64]
  %at = getelementptr i64, ptr %array, i64 %i
  store volatile i64 %x, ptr %at
  %r = load volatile i64, ptr %at
  ret i64 %r
}

define i64 @megabyte(i64 %i, i64 %x) {
  %array = alloca [131072 x i64]
  store volatile i64 9, ptr %array
  %at = getelementptr i64, ptr %array, i64 %i
  store volatile i64 %x, ptr %at
  %last = getelementptr i64, ptr %array, i64 131071
  %a = load volatile i64, ptr %array
  %b = load volatile i64, ptr %last
  %r = add i64 %a, %b
  ret i64 %r
}

define i64 @seventh(i64, i64, i64, i64, i64, i64, i64 %x) noinline {
  ret i64 %x
}

; The stack argument goes below the new array, and must not overwrite its first element.
define i64 @grows(i64 %count, i64 %x) {
  %fixed = alloca i64
  store volatile i64 21, ptr %fixed
  %array = alloca i64, i64 %count
  store volatile i64 %x, ptr %array
  %c = call i64 @seventh(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7)
  %a = load volatile i64, ptr %array
  %b = load volatile i64, ptr %fixed
  %ab = add i64 %a, %b
  %r = add i64 %ab, %c
  ret i64 %r
}

declare void @llvm.va_start.p0(ptr)

; `va_arg` of a double, as clang expands it.
define double @next_double(double %named, ...) noinline {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %list)
  %offset_at = getelementptr i8, ptr %list, i64 4
  %offset = load i32, ptr %offset_at
  %is_saved = icmp ult i32 %offset, 176
  %saved_at = getelementptr i8, ptr %list, i64 16
  %saved = load ptr, ptr %saved_at
  %in_saved = getelementptr i8, ptr %saved, i32 %offset
  %stack_at = getelementptr i8, ptr %list, i64 8
  %on_stack = load ptr, ptr %stack_at
  %at = select i1 %is_saved, ptr %in_saved, ptr %on_stack
  %x = load double, ptr %at
  %r = fadd double %x, %named
  ret double %r
}

define double @variadic() {
  %r = call double (double, ...) @next_double(double 0.5, double 42.0)
  ret double %r
}
