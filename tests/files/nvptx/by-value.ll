; compile: sm_75 sm_90

%job = type { ptr, [8 x i32] }

declare void @inspect(ptr)

; expect: ld.param.b32
; expect: st.global.b32
; reject: .local
define ptx_kernel void @only_reads(ptr byval(%job) align 8 %job, i32 %index) {
  %to = load ptr, ptr %job
  %at = getelementptr %job, ptr %job, i32 0, i32 1, i32 %index
  %word = load i32, ptr %at
  store i32 %word, ptr %to
  ret void
}

; expect: st.local.b64
define ptx_kernel void @escapes(ptr byval(%job) align 8 %job) {
  call void @inspect(ptr %job)
  ret void
}

; expect: cvta.param.u64
; reject: .local
define ptx_kernel void @promised_constant(ptr byval(%job) align 8 "nvvm.grid_constant" %job) {
  call void @inspect(ptr %job)
  ret void
}

; expect: ld.param.b32 %r1, [device_function_param_0+12]
; reject: .local
define i32 @device_function(ptr byval(%job) align 8 %job) {
  %at = getelementptr %job, ptr %job, i32 0, i32 1, i32 1
  %word = load i32, ptr %at
  ret i32 %word
}

; Only a kernel may compute an address among its parameters.
; expect: st.local.b64
define i32 @indexes(ptr byval(%job) align 8 %job, i32 %index) {
  %at = getelementptr %job, ptr %job, i32 0, i32 1, i32 %index
  %word = load i32, ptr %at
  ret i32 %word
}
