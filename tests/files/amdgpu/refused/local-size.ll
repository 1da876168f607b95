; compile: gfx1100
; error: a group needs 65540 bytes of local memory
@tile = addrspace(3) global [16385 x i32] poison

define amdgpu_kernel void @fill() {
  store i32 0, ptr addrspace(3) @tile
  ret void
}
