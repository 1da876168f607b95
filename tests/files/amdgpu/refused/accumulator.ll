; compile: gfx942
; error: unsupported: an accumulation register
define void @clear() {
  call void asm sideeffect "v_accvgpr_write_b32 a0, 0", "~{a0}"()
  ret void
}
