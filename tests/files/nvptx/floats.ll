; compile: sm_75 sm_86 sm_90 sm_100 sm_120

; expect: mul.rn.f32
; expect: add.rn.f32
; reject: fma
define float @stays_unfused(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  ret float %sum
}

; expect: mul.rn.ftz.f32
; expect: cvt.ftz.f64.f32
define double @flushes(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %product = fmul float %a, %b
  %wide = fpext float %product to double
  ret double %wide
}

; `neg` may change a NaN's payload.
; reject: neg.f32
; expect: xor.b32
define float @negation_is_a_move(float %a) {
  %negated = fneg float %a
  ret float %negated
}

; expect: abs.f32
; reject: and.b32
define float @magnitude_is_a_modifier(float %a, float %b) {
  %magnitude = call float @llvm.fabs.f32(float %a)
  %sum = fadd float %magnitude, %b
  ret float %sum
}

; reject sm_75: .NaN
; expect sm_86: max.NaN.f32
; at-most sm_100: 5
; run: 1.0, nan, 2.0 -> nan
define float @greatest_of_three(float %a, float %b, float %c) {
  %first = call float @llvm.maximum.f32(float %a, float %b)
  %all = call float @llvm.maximum.f32(float %first, float %c)
  ret float %all
}

; expect sm_86: min.NaN.xorsign.abs.f32
; run: -9.0 -> -3.0
define float @symmetric_clamp(float %x) {
  %raised = call float @llvm.maximum.f32(float %x, float -3.0)
  %clamped = call float @llvm.minimum.f32(float %raised, float 3.0)
  ret float %clamped
}

; A NaN must become the lower bound, whatever its sign.
; reject: xorsign
define float @symmetric_clamp_skips_nan(float %x) {
  %raised = call float @llvm.maxnum.f32(float %x, float -3.0)
  %clamped = call float @llvm.minnum.f32(float %raised, float 3.0)
  ret float %clamped
}

; expect: add.rn.sat.f16x2
define <2 x half> @saturate_halves(<2 x half> %x) {
  %raised = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %x, <2 x half> zeroinitializer)
  %clamped = call <2 x half> @llvm.minnum.v2f16(<2 x half> %raised, <2 x half> splat (half 1.0))
  ret <2 x half> %clamped
}

; The product may be -0, and nothing says that `.sat` makes that +0.
; reject: mul.rn.sat
define half @saturated_product(half %a, half %b) {
  %product = fmul half %a, %b
  %raised = call half @llvm.maxnum.f16(half %product, half 0.0)
  %clamped = call half @llvm.minnum.f16(half %raised, half 1.0)
  ret half %clamped
}

; ptxas would make a `.sat` of min.f32 and max.f32, which gives 0 for NaN.
; reject: max.f32
; reject: .sat
; run: nan -> 1.0
define float @upper_bound_first(float %x) {
  %lowered = call float @llvm.minnum.f32(float %x, float 1.0)
  %clamped = call float @llvm.maxnum.f32(float %lowered, float 0.0)
  ret float %clamped
}

; ptxas would drop the first bound, which alone decides what a NaN becomes.
; reject: max.f32
; run: nan -> 1.0
define float @looser_bound_first(float %x) {
  %lowered = call float @llvm.minnum.f32(float %x, float 2.0)
  %raised = call float @llvm.maxnum.f32(float %lowered, float 0.0)
  %clamped = call float @llvm.minnum.f32(float %raised, float 1.0)
  ret float %clamped
}

; reject sm_90: max.f16
; run: nan -> 1.0
define half @upper_bound_first_on_halves(half %x) {
  %lowered = call half @llvm.minnum.f16(half %x, half 1.0)
  %clamped = call half @llvm.maxnum.f16(half %lowered, half 0.0)
  ret half %clamped
}

; expect: set.lt.u32.f16x2
; reject: selp
define <2 x half> @select_halves(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %less = fcmp olt <2 x half> %a, %b
  %picked = select <2 x i1> %less, <2 x half> %c, <2 x half> %a
  ret <2 x half> %picked
}

; reject: setp
; run: nan -> 0
define i32 @conversion_saturates(float %x) {
  %whole = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  ret i32 %whole
}

; From f64, `cvt` turns NaN into the least integer.
; expect: setp
; run: nan -> 0
define i32 @wide_conversion_tests_for_nan(double %x) {
  %whole = call i32 @llvm.fptosi.sat.i32.f64(double %x)
  ret i32 %whole
}

; A sum with one half is never -0, which `.relu` might keep.
; expect sm_86 sm_90: fma.rn.relu.f16x2
; run: <-2.0, 0.0> -> <0.0, 0.5>
define <2 x half> @rectified_in_the_same_step(<2 x half> %x) {
  %sum = fadd <2 x half> %x, splat (half 0.5)
  %r = call <2 x half> @llvm.maximum.v2f16(<2 x half> %sum, <2 x half> zeroinitializer)
  ret <2 x half> %r
}
