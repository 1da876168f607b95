; compile: gfx942 gfx1030 gfx1100 gfx1200

; The descriptor of the stack and the implicit inputs come before `inreg` arguments.
; expect gfx1030: v_mov_b32 v0, s20
; expect gfx942 gfx1100 gfx1200: v_mov_b32 v0, s16
define i32 @fifth_scalar(<4 x i32> inreg %skipped, i32 inreg %a) {
  ret i32 %a
}

; expect gfx942 gfx1100 gfx1200: v_mov_b32 v0, s4
define i32 @declined_input(<4 x i32> inreg %skipped, i32 inreg %a) "amdgpu-no-dispatch-ptr" {
  ret i32 %a
}

; Halves go in pairs, and each byte has a register.
; expect: v_mov_b32 v0, v7
define i32 @after_short_lanes(<3 x half> %a, <3 x i8> %b, i64 %c, i32 %d) {
  ret i32 %d
}

; v31 is not for arguments.
; expect: s32 offset:4
define i32 @second_on_the_stack(<31 x i32> %skipped, i8 %first, i32 %second) {
  ret i32 %second
}

; expect: v_bfe_i32 v0, v0, 0, 8
define signext i8 @extended_result(i8 %a) {
  ret i8 %a
}

; at-most: 0
define i32 @extended_argument(i16 zeroext %a) {
  %wide = zext i16 %a to i32
  ret i32 %wide
}

; Beyond 32 registers, the result goes where v0 points.
; expect gfx942 gfx1100 gfx1200: scratch_store
; expect gfx1030: buffer_store
define <33 x i32> @result_in_memory(i32 %a) {
  %result = insertelement <33 x i32> zeroinitializer, i32 %a, i32 32
  ret <33 x i32> %result
}

; v40 to v47 belong to the caller.
; expect: v[48:51]
; reject: v[40
; reject: :40]
; reject: :47]
define <32 x float> @many_values(<31 x float> %a, ptr addrspace(1) inreg %p) {
  %loaded = load volatile <32 x float>, ptr addrspace(1) %p
  %wide = shufflevector <31 x float> %a, <31 x float> poison, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 0>
  store volatile <32 x float> %loaded, ptr addrspace(1) %p
  ret <32 x float> %wide
}

; expect: .amdhsa_code_object_version 5
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
