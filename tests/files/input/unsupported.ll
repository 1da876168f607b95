; compile: gfx1200 hexagonv75 sm_90
; error: unsupported.ll:5:
; error: unsupported:
define i32 @f(ptr %list) {
  %r = va_arg ptr %list, i32
  ret i32 %r
}
