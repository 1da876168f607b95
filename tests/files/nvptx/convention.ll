; compile: sm_75 sm_90 sm_120

; A small integer travels in 32 bits, and is widened only where an attribute asks.
; expect: .visible .func (.param .b32 func_retval0) widened(
; expect: .param .b32 widened_param_0
; expect: st.param.b32 [func_retval0]
; run: 100, 100 -> -56
define signext i8 @widened(i8 signext %a, i8 signext %b) {
  %sum = add i8 %a, %b
  ret i8 %sum
}

; expect: st.param.b16 [func_retval0]
define i16 @left_narrow(i16 %a) {
  %next = add i16 %a, 1
  ret i16 %next
}

; expect: .func (.param .align 2 .b8 func_retval0[2]) half_is_an_array(
; expect: ld.param.b16
define half @half_is_an_array(half %a) {
  ret half %a
}

; expect: .param .align 16 .b8 third_lane_param_0[16]
; expect: [third_lane_param_0+8]
define float @third_lane(<3 x float> %v) {
  %lane = extractelement <3 x float> %v, i32 2
  ret float %lane
}

; expect: .param .align 8 .b8 func_retval0[24]
; expect: st.param.b8 [func_retval0]
; expect: st.param.b64 [func_retval0+8]
; expect: st.param.b32 [func_retval0+16]
define { i1, double, [2 x i16] } @fields({ i1, double, [2 x i16] } %s) {
  ret { i1, double, [2 x i16] } %s
}

; Each lane of i1 has a byte to itself.
; expect: .b8 lane_of_bits_param_0[4]
; expect: [lane_of_bits_param_0+3]
define i1 @lane_of_bits(<4 x i1> %v) {
  %lane = extractelement <4 x i1> %v, i32 3
  ret i1 %lane
}

; expect: .param .align 4 .b8 by_value_param_0[12]
; expect: [by_value_param_0+8]
; expect: cvta.local.u64
define i32 @by_value(ptr byval([3 x i32]) align 4 %words, i64 %index) {
  %at = getelementptr i32, ptr %words, i64 %index
  %word = load i32, ptr %at
  ret i32 %word
}

; expect: .weak .func overridable()
define linkonce_odr void @overridable() {
  ret void
}
