; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

@cell = internal addrspace(3) global i32 poison

declare i32 @outside(i32)
declare void @takes_copy(ptr addrspace(5) byval([3 x i32]), ptr addrspace(5))
declare void @takes_many(<32 x i32>, i16 signext, i32 inreg)
declare i32 @formats(i32, ...)

; reject: s33
; reject: v_writelane
define internal i32 @leaf(i32 %x) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  %old = load i32, ptr addrspace(3) @cell
  %sum = add i32 %id, %old
  %r = add i32 %sum, %x
  ret i32 %r
}

; The return address and the frame pointer wait in the lanes of v40, and the argument in a saved register.
; expect: v_writelane_b32 v40, s30, 0
; expect: v_readlane_b32 s30, v40, 0
; expect: s_mov_b32 s33, s32
; expect: s_mov_b32 s32, s33
define i32 @keeps(i32 %x) {
  %a = call i32 @leaf(i32 1)
  %r = add i32 %a, %x
  ret i32 %r
}

; expect: s_mov_b32 s32, 0
; expect: v31
define amdgpu_kernel void @root(ptr addrspace(1) %out) {
  %r = call i32 @keeps(i32 7)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define i32 @again(i32 %n) {
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @again(i32 %less)
  %product = mul i32 %rest, %n
  ret i32 %product
done:
  ret i32 1
}

define amdgpu_kernel void @recurses(ptr addrspace(1) %out, i32 %n) {
  %r = call i32 @again(i32 %n)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; Each round calls for the lanes that share a target.
; expect: v_readfirstlane_b32
; expect: s_cbranch_exec
define i32 @through(ptr %target, i32 %x) {
  %r = call i32 %target(i32 %x)
  ret i32 %r
}

; reject: s_cbranch
define i32 @through_uniform(ptr inreg %target, i32 %x) {
  %r = call i32 %target(i32 %x)
  ret i32 %r
}

; An aligned frame hides the incoming stack pointer, so s34 keeps it.
; expect: s_mov_b32 s34, s32
; expect: s_and_b32 s33, s33
; expect: s_mov_b32 s32, s34
define void @copies(ptr addrspace(5) byval([3 x i32]) %record) {
  %line = alloca i32, align 64, addrspace(5)
  call void @takes_copy(ptr addrspace(5) byval([3 x i32]) %record, ptr addrspace(5) %line)
  ret void
}

; expect: v_readfirstlane_b32
; expect: offset:4
define void @overflows(i32 %x, i16 %y) {
  call void @takes_many(<32 x i32> zeroinitializer, i16 signext %y, i32 inreg %x)
  ret void
}

; expect: s_max_u32 s32, s32
define i32 @grows(i32 %n) {
  %before = call ptr addrspace(5) @llvm.stacksave.p5()
  %words = alloca i32, i32 %n, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %words
  %r = call i32 @outside(i32 %n)
  call void @llvm.stackrestore.p5(ptr addrspace(5) %before)
  ret i32 %r
}

; expect: s_swap
define i32 @further_arguments(i32 %x, double %y) {
  %r = call i32 (i32, ...) @formats(i32 2, i32 %x, double %y)
  ret i32 %r
}

; No kernel reaches this, so its variable has no address.
; expect: s_trap 2
@lonely = addrspace(3) global i32 poison
define i32 @stranded() {
  %r = load i32, ptr addrspace(3) @lonely
  ret i32 %r
}
