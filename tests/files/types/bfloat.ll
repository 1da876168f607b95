; compile: hexagonv75 sm_75 sm_90 gfx1100

; expect sm_90: bf16
; run: 0x3f80, 0x3b80 -> 0x3f80
; run: 0x3f81, 0x3b80 -> 0x3f82
; run: 0x1, 0x1 -> 0x2
; run: 0x7f7f, 0x7f7f -> 0x7f80
define i16 @sum(i16 %a.bits, i16 %b.bits) {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %r = fadd bfloat %a, %b
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; run: 0x3f80, 0x4040 -> 0x3eab
; run: 0x3, 0x4000 -> 0x2
define i16 @quotient(i16 %a.bits, i16 %b.bits) {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %r = fdiv bfloat %a, %b
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; Each product lies on a tie, which a tiny addend breaks.
; run: 0x3f88, 0x3f88, 0x0 -> 0x3f90
; run: 0x3f88, 0x3f88, 0x1 -> 0x3f91
; run: 0x3fc0, 0x3f81, 0x8001 -> 0x3fc1
define i16 @fused(i16 %a.bits, i16 %b.bits, i16 %c.bits) {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %c = bitcast i16 %c.bits to bfloat
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; run: 0x0, 0x8000 -> 0x8000
; run: 0x7fc0, 0x2 -> 0x2
define i16 @least(i16 %a.bits, i16 %b.bits) {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %r = call bfloat @llvm.minnum.bf16(bfloat %a, bfloat %b)
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; run: 0x8001 -> 0xbf80
; run: 0x4020 -> 0x4000
define i16 @floor(i16 %a.bits) {
  %a = bitcast i16 %a.bits to bfloat
  %r = call bfloat @llvm.floor.bf16(bfloat %a)
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; The mode of f32 leaves bfloat alone.
; run: 0x3, 0x3f00 -> 0x2
; run: 0x8040, 0x4080 -> 0x8100
; run: 0x80, 0xbf00 -> 0x8040
define i16 @product_beside_flushed_floats(i16 %a.bits, i16 %b.bits) "denormal-fp-math-f32"="preserve-sign" {
  %a = bitcast i16 %a.bits to bfloat
  %b = bitcast i16 %b.bits to bfloat
  %r = fmul bfloat %a, %b
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; Rounding through f32 would land on a tie.
; run: 0x3ff0100000000000 -> 0x3f80
; run: 0x3ff0100000001000 -> 0x3f81
; run: 0xbff02ffffffff000 -> 0xbf81
; run: 0x7e37e43c8800759c -> 0x7f80
; run: 0x3790000000010000 -> 0x1
define i16 @from_double(double %x) {
  %r = fptrunc double %x to bfloat
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; run: -1077936129 -> 0xce81
; run: 1077936128 -> 0x4e80
define i16 @from_word(i32 %x) {
  %r = sitofp i32 %x to bfloat
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; run: 0x8080000000000001 -> 0x5f01
; run: 0x101 -> 0x4380
define i16 @from_long(i64 %x) {
  %r = uitofp i64 %x to bfloat
  %r.bits = bitcast bfloat %r to i16
  ret i16 %r.bits
}

; run: <0x3f80, 0x4000, 0x7fc0>, <0x4000, 0x3f80, 0x3f80> -> <2.0, -2.0, nan>
define <3 x float> @lanes(<3 x i16> %a.bits, <3 x i16> %b.bits) {
  %a = bitcast <3 x i16> %a.bits to <3 x bfloat>
  %b = bitcast <3 x i16> %b.bits to <3 x bfloat>
  %product = fmul <3 x bfloat> %a, %b
  %negated = fneg <3 x bfloat> %product
  %below = fcmp olt <3 x bfloat> %a, %b
  %chosen = select <3 x i1> %below, <3 x bfloat> %product, <3 x bfloat> %negated
  %r = fpext <3 x bfloat> %chosen to <3 x float>
  ret <3 x float> %r
}

define <2 x bfloat> @passed(bfloat %a, <2 x bfloat> %b) {
  %r = insertelement <2 x bfloat> %b, bfloat %a, i32 1
  ret <2 x bfloat> %r
}
