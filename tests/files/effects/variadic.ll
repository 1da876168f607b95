; compile: hexagonv75 gfx1100 sm_90

; Reads an i32 and an i64 in turn, and then the first again from a copy of the list.
define i64 @alternate(i32 %pairs, ...) noinline {
entry:
  %list = alloca [3 x ptr]
  %copy = alloca [3 x ptr]
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i64
  %a.wide = sext i32 %a to i64
  %product = mul i64 %a.wide, %b
  %more = add i64 %sum, %product
  %next = add i32 %count, 1
  %done = icmp eq i32 %next, %pairs
  br i1 %done, label %exit, label %loop
exit:
  %first = va_arg ptr %copy, i32
  call void @llvm.va_end.p0(ptr %list)
  call void @llvm.va_end.p0(ptr %copy)
  %first.wide = zext i32 %first to i64
  %r = add i64 %more, %first.wide
  ret i64 %r
}

; run: 2 -> 4294967348
define i64 @caller(i32 %x) {
  %r = call i64 (i32, ...) @alternate(i32 3, i32 %x, i64 10, i32 1, i64 4294967296, i32 5, i64 6)
  ret i64 %r
}
