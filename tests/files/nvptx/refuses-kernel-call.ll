; compile: sm_90
; error: a call of a kernel

define ptx_kernel void @kernel() {
  ret void
}

define void @caller() {
  call void @kernel()
  ret void
}
