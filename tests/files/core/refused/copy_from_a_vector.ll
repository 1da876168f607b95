; compile: sm_90
; error: must have the signature
define void @copy(ptr %to) {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, <2 x ptr> zeroinitializer, i1 false)
  ret void
}
