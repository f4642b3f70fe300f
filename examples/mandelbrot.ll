; Draws the Mandelbrot set. Written as a simple front end would write it, with variables in stack slots,
; and for no CPU in particular.
;
;   ophid run examples/mandelbrot.ll              compile in memory, and run
;   ophid opt examples/mandelbrot.ll              see the slots become SSA values
;   ophid cc -O2 -S examples/mandelbrot.ll -o -   see the machine code

@shades = private constant [16 x i8] c"  ..,,::--==++*#"

declare i32 @putchar(i32)

; How many steps z = z * z + c takes to leave the circle of radius 2, up to 30.
define internal i32 @escape_time(double %c.re, double %c.im) {
entry:
  %z.re = alloca double
  %z.im = alloca double
  %steps = alloca i32
  store double %c.re, ptr %z.re
  store double %c.im, ptr %z.im
  store i32 0, ptr %steps
  br label %test

test:
  %re = load double, ptr %z.re
  %im = load double, ptr %z.im
  %n = load i32, ptr %steps
  %re2 = fmul double %re, %re
  %im2 = fmul double %im, %im
  %norm = fadd double %re2, %im2
  %inside = fcmp ole double %norm, 4.0
  %patient = icmp slt i32 %n, 30
  %again = and i1 %inside, %patient
  br i1 %again, label %step, label %done

step:
  %square.re = fsub double %re2, %im2
  %product = fmul double %re, %im
  %square.im = fadd double %product, %product
  %next.re = fadd double %square.re, %c.re
  %next.im = fadd double %square.im, %c.im
  %next.n = add i32 %n, 1
  store double %next.re, ptr %z.re
  store double %next.im, ptr %z.im
  store i32 %next.n, ptr %steps
  br label %test

done:
  ret i32 %n
}

define i32 @main() {
entry:
  br label %row

row:
  %y = phi i32 [ -11, %entry ], [ %next.y, %row.end ]
  %y.real = sitofp i32 %y to double
  %im = fdiv double %y.real, 10.0
  br label %cell

cell:
  %x = phi i32 [ -52, %row ], [ %next.x, %cell ]
  %x.real = sitofp i32 %x to double
  %re = fdiv double %x.real, 24.0
  %time = call i32 @escape_time(double %re, double %im)
  %index = udiv i32 %time, 2
  %address = getelementptr [16 x i8], ptr @shades, i32 0, i32 %index
  %shade = load i8, ptr %address
  %character = zext i8 %shade to i32
  call i32 @putchar(i32 %character)
  %next.x = add i32 %x, 1
  %more.cells = icmp slt i32 %next.x, 20
  br i1 %more.cells, label %cell, label %row.end

row.end:
  call i32 @putchar(i32 10)
  %next.y = add i32 %y, 1
  %more.rows = icmp sle i32 %next.y, 11
  br i1 %more.rows, label %row, label %done

done:
  ret i32 0
}
