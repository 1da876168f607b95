; compile: gfx1100
; error: a `byref` argument of type ptr addrspace(6)
define amdgpu_kernel void @f(ptr addrspace(6) byref(i32) %p) {
  ret void
}
