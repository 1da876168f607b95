; compile: sm_90
; error: is not a list of numbers
define ptx_kernel void @bounded() "nvvm.maxnreg"="32 { }" {
  ret void
}
