; compile: sm_75 sm_90

; ptxas would merge a plain compare with the select, into a minimum that replaces the NaN's bits.
; expect: setp.lt.and.f32
; run: 0xffc00005 -> 0xffc00005
; run: 7.0 -> 6.0
define float @cap(float %x) {
  %above = fcmp ogt float %x, 6.0
  %r = select i1 %above, float 6.0, float %x
  ret float %r
}

; run: 0x7f800003 -> 0x7f800003
; run: -3.0 -> 1.0
define float @both_bounds(float %x) {
  %inside = fcmp ule float %x, 6.0
  %capped = select i1 %inside, float %x, float 6.0
  %below = fcmp ole float %capped, 1.0
  %r = select i1 %below, float 1.0, float %capped
  ret float %r
}

; A product may be any NaN, whether it comes before or after.
; reject: .and.
; run: nan, 2.0 -> nan
define float @cap_of_product(float %x, float %y) {
  %product = fmul float %x, %y
  %above = fcmp ogt float %product, 6.0
  %r = select i1 %above, float 6.0, float %product
  ret float %r
}

; reject: .and.
; run: 7.0, 2.0 -> 12.0
define float @product_of_cap(float %x, float %y) {
  %above = fcmp ogt float %x, 6.0
  %capped = select i1 %above, float 6.0, float %x
  %r = fmul float %capped, %y
  ret float %r
}

; The merged instruction would not flush what it compares.
; expect: .and.ftz.f32
; run: 0x1 -> 0.0
define float @flushed_test(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %above = fcmp ogt float %x, 0.0
  %r = select i1 %above, float %x, float 0.0
  ret float %r
}

; Unrolled or inlined, either might be a constant.
; expect: setp.lt.and.f32
; run: 6.0, 0xffc00005 -> 0xffc00005
define float @lesser(float %bound, float %x) {
  %below = fcmp olt float %bound, %x
  %r = select i1 %below, float %bound, float %x
  ret float %r
}

; The compare takes this bound for zero, and a maximum would not.
; expect: .and.ftz.f32
; run: -0.0, 1.0 -> -0.0
define float @flushed_bound(float %x, float %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %below = fcmp olt float %x, 0x36A0000000000000
  %raised = select i1 %below, float 0x36A0000000000000, float %x
  %r = fmul float %raised, %y
  ret float %r
}
