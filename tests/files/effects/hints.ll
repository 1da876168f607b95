; compile: hexagonv75 gfx1100 sm_90

@cells = global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 16

; run: 11 -> 13
define i32 @hinted(i32 %x) {
  %inside = getelementptr i8, ptr @cells, i32 %x
  %laundered = call ptr @llvm.launder.invariant.group.p0(ptr @cells)
  call void @llvm.prefetch.p0(ptr %inside, i32 0, i32 3, i32 1)
  %mark = call ptr @llvm.invariant.start.p0(i64 16, ptr @cells)
  %first = load i32, ptr %laundered
  call void @llvm.invariant.end.p0(ptr %mark, i64 16, ptr @cells)
  %known = call i1 @llvm.is.constant.i32(i32 5)
  %unknown = call i1 @llvm.is.constant.i32(i32 %x)
  %only = xor i1 %known, %unknown
  %one = zext i1 %only to i32
  %least = call i32 @llvm.objectsize.i32.p0(ptr %inside, i1 true, i1 false, i1 false)
  %likely = call i32 @llvm.expect.i32(i32 %x, i32 0)
  %a = add i32 %first, %one
  %b = add i32 %least, %likely
  %r = add i32 %a, %b
  ret i32 %r
}
