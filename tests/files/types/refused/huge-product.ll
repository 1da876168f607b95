; compile: hexagonv75
; error: over 4096 bits
define void @f(ptr %p) {
  %a = load i8192, ptr %p
  %r = mul i8192 %a, %a
  store i8192 %r, ptr %p
  ret void
}
