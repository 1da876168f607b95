; compile: gfx1100
; error: unsupported: a `byval` parameter
define void @copy(ptr addrspace(5) byval(i32) %p) {
  ret void
}
