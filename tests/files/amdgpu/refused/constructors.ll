; compile: gfx1100
; error: unsupported: a list of constructors
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @set_up, ptr null }]

define void @set_up() {
  ret void
}
