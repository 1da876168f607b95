; compile: hexagonv75 gfx942 gfx1200 sm_90

; Each function sets a cell, updates it, and gives the old value in its high half and the new one in the low.

@word = global [2 x i32] zeroinitializer, align 8

define i64 @beside(i64 %old) {
  %new = load atomic i32, ptr @word acquire, align 4
  %low = zext i32 %new to i64
  %high = shl i64 %old, 32
  %r = or i64 %high, %low
  ret i64 %r
}

; run: 5, 7 -> 0x5fffffffe
define i64 @subtract(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %old = atomicrmw sub ptr @word, i32 %by monotonic
  %wide = zext i32 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 12, 10 -> 0xcfffffff7
define i64 @nand(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %old = atomicrmw nand ptr @word, i32 %by monotonic
  %wide = zext i32 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 5, 7 -> 0x500000006
; run: 7, 7 -> 0x700000000
define i64 @increment(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %old = atomicrmw uinc_wrap ptr @word, i32 %by monotonic
  %wide = zext i32 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0, 7 -> 7
; run: 9, 7 -> 0x900000007
; run: 7, 7 -> 0x700000006
define i64 @decrement(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %old = atomicrmw udec_wrap ptr @word, i32 %by monotonic
  %wide = zext i32 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 5, 7 -> 0x500000005
; run: 7, 7 -> 0x700000000
define i64 @subtract_if_enough(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %old = atomicrmw usub_cond ptr @word, i32 %by monotonic
  %wide = zext i32 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x40400000, 0x3f800000 -> 0x4040000040000000
define i64 @float_difference(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %operand = bitcast i32 %by to float
  %old = atomicrmw fsub ptr @word, float %operand monotonic
  %bits = bitcast float %old to i32
  %wide = zext i32 %bits to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0xc0400000, 0x3f800000 -> 0xc04000003f800000
define i64 @float_maximum(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %operand = bitcast i32 %by to float
  %old = atomicrmw fmaximum ptr @word, float %operand monotonic
  %bits = bitcast float %old to i32
  %wide = zext i32 %bits to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x11ff2233, 2 -> 0xff11012233
define i64 @add_byte(i32 %start, i8 %by) {
  store i32 %start, ptr @word
  %cell = getelementptr i8, ptr @word, i32 2
  %old = atomicrmw add ptr %cell, i8 %by monotonic
  %wide = zext i8 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x11ff2233, 15 -> 0x2211ff0233
define i64 @and_byte(i32 %start, i8 %by) {
  store i32 %start, ptr @word
  %cell = getelementptr i8, ptr @word, i32 1
  %old = atomicrmw and ptr %cell, i8 %by monotonic
  %wide = zext i8 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x00052233, -3 -> 0x5fffd2233
define i64 @least_half(i32 %start, i16 %by) {
  store i32 %start, ptr @word
  %cell = getelementptr i8, ptr @word, i32 2
  %old = atomicrmw min ptr %cell, i16 %by monotonic
  %wide = zext i16 %old to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x3c001234, 0x4000 -> 0x3c0042001234
define i64 @add_half(i32 %start, i16 %by) {
  store i32 %start, ptr @word
  %cell = getelementptr i8, ptr @word, i32 2
  %operand = bitcast i16 %by to half
  %old = atomicrmw fadd ptr %cell, half %operand monotonic
  %bits = bitcast half %old to i16
  %wide = zext i16 %bits to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x3c004000, 0x40004200 -> 0x3c00400042004500
define i64 @add_halves(i32 %start, i32 %by) {
  store i32 %start, ptr @word
  %operand = bitcast i32 %by to <2 x half>
  %old = atomicrmw fadd ptr @word, <2 x half> %operand monotonic
  %bits = bitcast <2 x half> %old to i32
  %wide = zext i32 %bits to i64
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; run: 0x11223344, 0x22, 0x55 -> 0x111553344
; run: 0x11223344, 0x33, 0x55 -> 287454020
define i64 @swap_byte(i32 %start, i8 %expected, i8 %new) {
  store atomic i32 %start, ptr @word release, align 4
  %cell = getelementptr i8, ptr @word, i32 2
  %pair = cmpxchg ptr %cell, i8 %expected, i8 %new acq_rel acquire
  %swapped = extractvalue { i8, i1 } %pair, 1
  %wide = zext i1 %swapped to i64
  fence seq_cst
  %r = call i64 @beside(i64 %wide)
  ret i64 %r
}

; No other thread sees a GPU's stack.
; reject sm_90: atom.
; reject gfx942 gfx1200: _atomic_
; run: 3, 9 -> 27
define i32 @on_the_stack(i32 %start, i32 %by) {
  %cell = alloca i32
  store i32 %start, ptr %cell
  %old = atomicrmw umax ptr %cell, i32 %by seq_cst
  %new = load i32, ptr %cell
  %r = mul i32 %old, %new
  ret i32 %r
}
