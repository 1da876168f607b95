; compile: gfx1250

; The flat address of private memory differs between lanes, so it never goes through a scalar register.
; reject: v_readfirstlane_b32
define i64 @stack_address(ptr addrspace(5) inreg %slot, i64 inreg %key) {
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %bits = ptrtoint ptr %flat to i64
  %product = mul i64 %bits, %key
  %mixed = xor i64 %product, %key
  %shifted = lshr i64 %mixed, %key
  %result = and i64 %shifted, %product
  ret i64 %result
}
