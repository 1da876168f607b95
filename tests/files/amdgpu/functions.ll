; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; A result that would be subnormal is computed 64 powers of two higher.
; expect: v_exp_f32
; expect: 0xc2fc0000
define <2 x float> @exp2(<2 x float> %x) {
  %r = call <2 x float> @llvm.exp2.v2f32(<2 x float> %x)
  ret <2 x float> %r
}

; at-most: 1
define float @exp2_flushing(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %r = call float @llvm.exp2.f32(float %x)
  ret float %r
}

; expect: 0x32a5705f
; expect: v_ldexp_f32
define float @exp(float %x) {
  %r = call float @llvm.exp.f32(float %x)
  ret float %r
}

; expect: v_log_f32
; expect: 0x3377d1cf
define float @log(float %x) {
  %r = call float @llvm.log.f32(float %x)
  ret float %r
}

; reject: v_fma
define float @rough_log(float %x) {
  %r = call afn float @llvm.log.f32(float %x)
  ret float %r
}

; expect: v_sin_f32
; expect: v_cos_f16
; expect: v_log_f16
define half @waves(float %x, float %y) {
  %s = call float @llvm.sin.f32(float %x)
  %p = call float @llvm.pow.f32(float %s, float %y)
  %h = fptrunc float %p to half
  %c = call half @llvm.cos.f16(half %h)
  %l = call half @llvm.log2.f16(half %c)
  %r = call half @llvm.exp10.f16(half %l)
  ret half %r
}

; expect: v_frexp_mant_f64
; expect: v_frexp_exp_i32_f64
; expect: v_trig_preop_f64
; expect: v_fract_f64
define double @parts(double %x) {
  %pair = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %fraction = extractvalue { double, i32 } %pair, 0
  %exponent = extractvalue { double, i32 } %pair, 1
  %turns = call double @llvm.amdgcn.trig.preop.f64(double %fraction, i32 1)
  %rest = call double @llvm.amdgcn.fract.f64(double %turns)
  %r = call double @llvm.ldexp.f64.i32(double %rest, i32 %exponent)
  ret double %r
}

; expect: v_div_scale_f32
; expect: v_div_fmas_f32
; expect: v_div_fixup_f32
define float @steps(float %a, float %b) {
  %pair = call { float, i1 } @llvm.amdgcn.div.scale.f32(float %a, float %b, i1 true)
  %scaled = extractvalue { float, i1 } %pair, 0
  %flag = extractvalue { float, i1 } %pair, 1
  %q = call float @llvm.amdgcn.div.fmas.f32(float %scaled, float %a, float %b, i1 %flag)
  %r = call float @llvm.amdgcn.div.fixup.f32(float %q, float %b, float %a)
  ret float %r
}

; expect: v_cmp_class_f32
define i1 @class(float %x, i32 %classes) {
  %r = call i1 @llvm.amdgcn.class.f32(float %x, i32 %classes)
  ret i1 %r
}

; expect: v_perm_b32
; expect: v_bfe_i32
; expect: v_mul_i32_i24
; expect: v_mul_hi_u32_u24
; expect: v_cvt_pkrtz_f16_f32
define <2 x half> @bits(i32 %a, i32 %b) {
  %p = call i32 @llvm.amdgcn.perm(i32 %a, i32 %b, i32 84148480)
  %f = call i32 @llvm.amdgcn.sbfe.i32(i32 %p, i32 %a, i32 %b)
  %l = call i32 @llvm.amdgcn.mul.i24.i32(i32 %f, i32 %a)
  %m = call i32 @llvm.amdgcn.mulhi.u24(i32 %l, i32 %b)
  %x = bitcast i32 %m to float
  %r = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %x, float 1.0)
  ret <2 x half> %r
}

; expect: v_cubeid_f32
; expect: v_qsad_pk_u16_u8
define i64 @rare(float %x, float %y, i64 %bytes) {
  %face = call float @llvm.amdgcn.cubeid(float %x, float %y, float 1.0)
  %word = bitcast float %face to i32
  %r = call i64 @llvm.amdgcn.qsad.pk.u16.u8(i64 %bytes, i32 %word, i64 %bytes)
  ret i64 %r
}

; expect: v_frexp_mant_f32
; reject: v_div_scale_f32
define float @rough_quotient(float %a, float %b) {
  %r = fdiv float %a, %b, !fpmath !{float 2.5}
  ret float %r
}
