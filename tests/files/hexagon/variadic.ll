; compile: hexagonv68

define internal i64 @weigh(i32 %first, ...) {
  %list = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, i64
  %b = va_arg ptr %list, i32
  %c = va_arg ptr %list, i64
  %d = va_arg ptr %list, i32
  call void @llvm.va_end(ptr %list)
  %small = sub i32 %b, %d
  %wide = sext i32 %small to i64
  %large = sub i64 %a, %c
  %r = mul i64 %large, %wide
  ret i64 %r
}

; The second pair finds only r5 free, so it and all after it are on the stack.
; run: 0x300000000, 7, 0x100000000, 4 -> 0x600000000
define i64 @registers_then_stack(i64 %a, i32 %b, i64 %c, i32 %d) {
  %r = call i64 (i32, ...) @weigh(i32 0, i64 %a, i32 %b, i64 %c, i32 %d)
  ret i64 %r
}
