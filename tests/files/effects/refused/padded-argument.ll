; compile: gfx1100
; error: unsupported: an argument of type <3 x half>
define void @f(<3 x half> %x, <4 x i32> inreg %buffer) {
  call void @llvm.amdgcn.raw.buffer.store.v3f16(<3 x half> %x, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret void
}
