; compile: hexagonv75 sm_90 gfx1100

; run hexagonv75: <0xffffffffffffffff, 0xffffffffffffffff, 0>, <1, 0, 0> -> <0, 0, 1>
; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0>, <0x5000000000000000, 0x1f86c6a11d0c18e9, 0x1082276bf3a2725> -> <0x439cc0605cedc834, 0xbdbe405a9c5694ff, 0x1082276bf3a2725>
define <3 x i64> @carries(<3 x i64> %a.limbs, <3 x i64> %b.limbs) {
  %a = bitcast <3 x i64> %a.limbs to i192
  %b = bitcast <3 x i64> %b.limbs to i192
  %r = add i192 %a, %b
  %r.limbs = bitcast i192 %r to <3 x i64>
  ret <3 x i64> %r.limbs
}

; run hexagonv75: <0, 0>, <1, 0> -> <0xffffffffffffffff, 1>
; run hexagonv75: <0, 1>, <1, 0> -> <0xffffffffffffffff, 0>
define <2 x i64> @borrows(<2 x i64> %a.limbs, <2 x i64> %b.limbs) {
  %a.whole = bitcast <2 x i64> %a.limbs to i128
  %a = trunc i128 %a.whole to i65
  %b.whole = bitcast <2 x i64> %b.limbs to i128
  %b = trunc i128 %b.whole to i65
  %r = sub i65 %a, %b
  %r.whole = zext i65 %r to i128
  %r.limbs = bitcast i128 %r.whole to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff>, <0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff> -> <1, 0, 0, 0>
; run hexagonv75: <0xf86c6a11d0c18e95, 0xf7b23f7ffbf27f51, 0x8dde6e5fd29f057c, 0x27>, <0xf39cc0605cedc834, 0x9e3f7db97f4a7c15, 0x9d13928fc363508e, 0x84113b5f> -> <0x87b881042aa65e44, 0xe82d48d3fc1ecafa, 0x8ec8f104d550356a, 0x1822cca11cf6916c>
define <4 x i64> @product(<4 x i64> %a.limbs, <4 x i64> %b.limbs) {
  %a = bitcast <4 x i64> %a.limbs to i256
  %b = bitcast <4 x i64> %b.limbs to i256
  %r = mul i256 %a, %b
  %r.limbs = bitcast i256 %r to <4 x i64>
  ret <4 x i64> %r.limbs
}

; The last two make the guess at a digit too large.
; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15>, <3, 0> -> <0xa6899575744f42bc, 0x34bd28932a6e295c>
; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15>, <0x27251f86c6a11d0c, 0x1082276bf3a> -> <0x995814, 0>
; run hexagonv75: <0xf86c6a11d0c18e95, 0x1082276bf3a27251>, <0xf39cc0605cedc834, 0x9e3779b97f4a7c15> -> <0, 0>
; run hexagonv75: <0xffffffffffffffff, 0xffffffffffffffff>, <0xffffffffffffffff, 0xffffffffffffffff> -> <1, 0>
; run hexagonv75: <0, 0x7fffffff80000000>, <1, 0x80000000> -> <0xfffffffe, 0>
; run hexagonv75: <0xffffffff00000000, 0xfffffffe00000000>, <0xffffffffffffffff, 0x80000000> -> <0x1fffffff8, 0>
define <2 x i64> @quotient(<2 x i64> %a.limbs, <2 x i64> %b.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %b = bitcast <2 x i64> %b.limbs to i128
  %r = udiv i128 %a, %b
  %r.limbs = bitcast i128 %r to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0x940c5d8dae079396, 0xffffffffffef7dd8>, <0xf4243, 0> -> <0xfffffffffff3fc11, 0xffffffff>
; run hexagonv75: <0x6bf3a27251f86c6a, 0x108227>, <0xffffffffffffffff, 0xffffffffffffffbf> -> <0x6bf3a27251f82a62, 0x27>
define <2 x i64> @signed_remainder(<2 x i64> %a.limbs, <2 x i64> %b.limbs) {
  %a.whole = bitcast <2 x i64> %a.limbs to i128
  %a = trunc i128 %a.whole to i96
  %b.whole = bitcast <2 x i64> %b.limbs to i128
  %b = trunc i128 %b.whole to i96
  %r = srem i96 %a, %b
  %r.whole = zext i96 %r to i128
  %r.limbs = bitcast i128 %r.whole to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15> -> <0xf39cc0605cedc834, 0x15>
; reject: call
define <2 x i64> @by_a_power_of_two(<2 x i64> %a.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %r = urem i128 %a, 1180591620717411303424
  %r.limbs = bitcast i128 %r to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>, <0, 0, 0, 0> -> <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>
; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>, <0x40, 0, 0, 0> -> <0, 0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0>
; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>, <0x83, 0, 0, 0> -> <0, 0, 0x9ce60302e76e41a0, 0xaf>
define <4 x i64> @shift_left(<4 x i64> %a.limbs, <4 x i64> %b.limbs) {
  %a.whole = bitcast <4 x i64> %a.limbs to i256
  %a = trunc i256 %a.whole to i200
  %b.whole = bitcast <4 x i64> %b.limbs to i256
  %b = trunc i256 %b.whole to i200
  %r = shl i200 %a, %b
  %r.whole = zext i200 %r to i256
  %r.limbs = bitcast i256 %r.whole to <4 x i64>
  ret <4 x i64> %r.limbs
}

; run hexagonv75: <0xf4a7c15f39cc0605, 0x9e3779b97>, <1, 0> -> <0xfa53e0af9ce60302, 0xcf1bbcdcb>
; run hexagonv75: <0xf4a7c15f39cc0605, 0x9e3779b97>, <0x46, 0> -> <0xffffffffe78dde6e, 0xfffffffff>
; run hexagonv75: <0x3a27251f86c6a11d, 0x1082276bf>, <0x63, 0> -> <0, 0>
define <2 x i64> @shift_right(<2 x i64> %a.limbs, <2 x i64> %b.limbs) {
  %a.whole = bitcast <2 x i64> %a.limbs to i128
  %a = trunc i128 %a.whole to i100
  %b.whole = bitcast <2 x i64> %b.limbs to i128
  %b = trunc i128 %b.whole to i100
  %r = ashr i100 %a, %b
  %r.whole = zext i100 %r to i128
  %r.limbs = bitcast i128 %r.whole to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>, <0, 0x1b1a84743063a540, 0x2089dafce89c947e, 4>, <0, 0, 0, 0> -> <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>
; run hexagonv75: <0xf39cc0605cedc834, 0x9e3779b97f4a7c15, 0, 0>, <0, 0x1b1a84743063a540, 0x2089dafce89c947e, 4>, <0x1dd, 0, 0, 0> -> <0x113b5f9d13928fc3, 0x980c0b9db9068084, 0xef372fe94f82be73, 0xc6>
define <4 x i64> @funnel(<4 x i64> %a.limbs, <4 x i64> %b.limbs, <4 x i64> %c.limbs) {
  %a.whole = bitcast <4 x i64> %a.limbs to i256
  %a = trunc i256 %a.whole to i200
  %b.whole = bitcast <4 x i64> %b.limbs to i256
  %b = trunc i256 %b.whole to i200
  %c.whole = bitcast <4 x i64> %c.limbs to i256
  %c = trunc i256 %c.whole to i200
  %r = call i200 @llvm.fshl.i200(i200 %a, i200 %b, i200 %c)
  %r.whole = zext i200 %r to i256
  %r.limbs = bitcast i256 %r.whole to <4 x i64>
  ret <4 x i64> %r.limbs
}

; run hexagonv75: <0, 0> -> <0x48, 0x48>
; run hexagonv75: <0, 4> -> <0x42, 5>
; run hexagonv75: <0xc, 0> -> <2, 0x44>
define <2 x i64> @counts(<2 x i64> %a.limbs) {
  %a.whole = bitcast <2 x i64> %a.limbs to i128
  %a = trunc i128 %a.whole to i72
  %l = call i72 @llvm.ctlz.i72(i72 %a, i1 false)
  %t = call i72 @llvm.cttz.i72(i72 %a, i1 false)
  %h = shl i72 %l, 64
  %r = or i72 %h, %t
  %r.whole = zext i72 %r to i128
  %r.limbs = bitcast i128 %r.whole to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0x79b97f4a7c15f39c, 0x9e37> -> <0x157c4a7fb979379e, 0x9cf3>
define <2 x i64> @swapped(<2 x i64> %a.limbs) {
  %a.whole = bitcast <2 x i64> %a.limbs to i128
  %a = trunc i128 %a.whole to i80
  %r = call i80 @llvm.bswap.i80(i80 %a)
  %r.whole = zext i80 %r to i128
  %r.limbs = bitcast i128 %r.whole to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0, 0>, <0, 0x8000000000000000> -> <0xffffffffffffffff, 0x7fffffffffffffff>
; run hexagonv75: <0xfffffffffffffffe, 0xffffffffffffffff>, <0xffffffffffffffff, 0x7fffffffffffffff> -> <0, 0x8000000000000000>
; run hexagonv75: <5, 0>, <7, 0> -> <0xfffffffffffffffe, 0xffffffffffffffff>
define <2 x i64> @saturating(<2 x i64> %a.limbs, <2 x i64> %b.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %b = bitcast <2 x i64> %b.limbs to i128
  %r = call i128 @llvm.ssub.sat.i128(i128 %a, i128 %b)
  %r.limbs = bitcast i128 %r to <2 x i64>
  ret <2 x i64> %r.limbs
}

; run hexagonv75: <0, 1>, <0x8000000000000000, 0> -> true
; run hexagonv75: <0, 0xffffffffffffffff>, <0x8000000000000000, 0> -> false
define i1 @overflows(<2 x i64> %a.limbs, <2 x i64> %b.limbs) {
  %a = bitcast <2 x i64> %a.limbs to i128
  %b = bitcast <2 x i64> %b.limbs to i128
  %p = call { i128, i1 } @llvm.smul.with.overflow.i128(i128 %a, i128 %b)
  %r = extractvalue { i128, i1 } %p, 1
  ret i1 %r
}

; run hexagonv75: <0, 0, 0, 0> -> <0xffffffffffffffff, 0xffffffffffffffff, 0xfffffffffffffffe, 0xffffffffffffffff>
define <4 x i64> @long_literal(<4 x i64> %a.limbs) {
  %a = bitcast <4 x i64> %a.limbs to i256
  %r = add i256 %a, -340282366920938463463374607431768211457
  %r.limbs = bitcast i256 %r to <4 x i64>
  ret <4 x i64> %r.limbs
}

; at-most sm_90: 4
; run hexagonv75: -3, 0x4000000000000000 -> -1
define i64 @high_product(i64 %a, i64 %b) {
  %x = sext i64 %a to i128
  %y = sext i64 %b to i128
  %product = mul i128 %x, %y
  %high = lshr i128 %product, 64
  %r = trunc i128 %high to i64
  ret i64 %r
}

; run hexagonv75: <1, 2, 3, 4>, 1 -> <3, 4>
; run hexagonv75: <1, 5, 3, 4>, 0 -> <3, 4>
; run hexagonv75: <1, 5, 3, 4>, 1 -> <1, 5>
define <2 x i64> @wide_lanes(<4 x i64> %limbs, i32 %index) {
  %a = bitcast <4 x i64> %limbs to <2 x i128>
  %b = shufflevector <2 x i128> %a, <2 x i128> poison, <2 x i32> <i32 1, i32 0>
  %below = icmp ult <2 x i128> %a, %b
  %first = extractelement <2 x i1> %below, i32 0
  %sorted = select i1 %first, <2 x i128> %a, <2 x i128> %b
  %lane = extractelement <2 x i128> %sorted, i32 %index
  %r = bitcast i128 %lane to <2 x i64>
  ret <2 x i64> %r
}

define i128 @passed(i32 %skipped, i128 %a, i96 %b, ptr %p) {
  %loaded = load i128, ptr %p
  %wide = sext i96 %b to i128
  store i128 %wide, ptr %p
  %r = add i128 %a, %loaded
  ret i128 %r
}
