; compile: gfx1100
; error: llvm.amdgcn.cvt.f32.fp8
define float @widen(i32 %word) {
  %value = call float @llvm.amdgcn.cvt.f32.fp8(i32 %word, i32 0)
  ret float %value
}
