; Legal IR in the forms that no front end writes. `main` returns 0 if all is well.
@table = internal constant { i8, [2 x ptr], i40, float } { i8 -1, [2 x ptr] [ptr @twice,
    ptr getelementptr (i8, ptr @"té\78t", i64 1)], i40 258, float 0x3FF8000000000000 }, align 8
@"téxt" = private unnamed_addr constant [4 x i8] c"a;\22\\"
@0 = global %Pair { i32 3, i128 18446744073709551616 }
@counter = thread_local(initialexec) global [2 x i32] [i32 5, i32 6]
@started = global i32 0, section ".data.started"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 300, ptr @start, ptr null }]
@llvm.used = appending global [1 x ptr] [ptr @table], section "llvm.metadata"
%Pair = type { i32, i128 }

define internal void @start() { store volatile i32 1, ptr @started, !tbaa !0 ret void }

define internal fastcc i33 @twice(i33 signext) #0 {
  shl nsw i33 %0, 1
  ret i33 %2
}

define i32 @backwards(i32 %n) {
  br label %first
last:
  %sum = add i32 %copy, %"1"
  ret i32 %sum
second:
  %copy = add i32 %square, 0
  br label %last
first:
  %square = mul i32 %n, %n
  %"1" = freeze i32 %n
  br label %second
dead:
  %self = add i32 %self, 0
  %ring = getelementptr i8, ptr %ring, i32 %self
  br i1 undef, label %dead, label %dead
}

define %Pair @loop(i128 %limit) {
entry:
  switch i128 %limit, label %head [ i128 0, label %done  i128 -1, label %done ], !prof !{!"branch_weights", i32 9, i32 1, i32 0}
head:
  %pair = phi %Pair [ zeroinitializer, %entry ], [ %next, %head ]
  %where = phi ptr [ getelementptr (i32, ptr @counter, i64 1), %entry ], [ @counter, %head ]
  %scratch = alloca i32, i8 2
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %scratch, ptr align 4 %where, i64 4, i1 false)
  %step = load i32, ptr %scratch, align 4, !tbaa !0, !dbg !3
  %count = extractvalue %Pair %pair, 0
  %more = add nuw i32 %count, %step
  %next = insertvalue %Pair %pair, i32 %more, 0
  %wide = zext nneg i32 %more to i128
  %again = icmp ult i128 %wide, %limit
  br i1 %again, label %head, label %done
done:
  %result = phi %Pair [ poison, %entry ], [ %next, %head ], [ poison, %entry ]
  ret %Pair %result
}

define i32 @main() {
  %a = call i32 @backwards(i32 4)
  %callee = load ptr, ptr getelementptr inbounds ({ i8, [2 x ptr] }, ptr @table, i32 0, i32 1, i32 0)
  %b33 = tail call fastcc i33 %callee(i33 signext -3)
  %b = trunc i33 %b33 to i32
  %limit = load i128, ptr getelementptr (%Pair, ptr @0, i64 0, i32 1)
  %small = lshr exact i128 %limit, 60
  %pair = call %Pair @loop(i128 %small)
  %c = extractvalue %Pair %pair, 0
  %text = load ptr, ptr getelementptr (i8, ptr @table, i64 16)
  %char = load i8, ptr %text
  %real = uitofp i8 %char to double
  %root = call double @llvm.fabs.f64(double %real)
  %d = fptosi double %root to i32
  %e = load i32, ptr @started
  %checked = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %ab = extractvalue { i32, i1 } %checked, 0
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %all = add i32 %abcd, %e
  %wrong = icmp ne i32 %all, 90
  %status = select i1 %wrong, i32 %all, i32 0
  ret i32 %status
}

attributes #0 = { noinline nounwind memory(none) "key"="value" }
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !DILocation(line: 7, column: 3, scope: !4)
!4 = distinct !DISubprogram(name: "loop", file: !DIFile(filename: "loop.c", directory: ""))
