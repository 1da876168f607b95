; compile: gfx1100

define amdgpu_kernel void @"a\22: [b]\5C"(i32 %"x\0A.end_amdgpu_metadata") !kernel_arg_type !{!"<\22\0A"} {
  ret void
}

; expect: .amdhsa_kernel "a\": [b]\\"
; expect: .symbol: !str "a\U00000022: \U0000005bb\U0000005d\U0000005c.kd"
