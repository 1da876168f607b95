; compile: gfx1100
target triple = "amdgcn-amdhsa"

define amdgpu_kernel void @nothing() {
  ret void
}

declare void @variadic(...)

; The padding after the float is stored with it.
; expect: scratch_store_b128
define void @passes_padding(i64 %a, float %b, double %c) {
  %one = insertvalue { i64, float, double } poison, i64 %a, 0
  %two = insertvalue { i64, float, double } %one, float %b, 1
  %all = insertvalue { i64, float, double } %two, double %c, 2
  call void (...) @variadic({ i64, float, double } %all)
  ret void
}

; expect: .amdgcn_target "amdgcn-unknown-amdhsa--gfx1100"
