; compile: sm_75 sm_90

; A field that is not aligned moves byte by byte.
; expect: ld.param.b8
; expect: [bumped_param_0+4]
; expect: [func_retval0+4]
; reject: .param.b32
define <{ i8, i32 }> @bumped(<{ i8, i32 }> %pair) {
  %word = extractvalue <{ i8, i32 }> %pair, 1
  %next = add i32 %word, 1
  %result = insertvalue <{ i8, i32 }> %pair, i32 %next, 1
  ret <{ i8, i32 }> %result
}

; expect: st.param.b8 [$L__argument0+4]
; expect: [$L__result+4]
define i32 @calls_it() {
  %pair = call <{ i8, i32 }> @bumped(<{ i8, i32 }> <{ i8 1, i32 2 }>)
  %word = extractvalue <{ i8, i32 }> %pair, 1
  ret i32 %word
}
