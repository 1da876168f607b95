; compile: hexagonv68

; reject: allocframe
; expect: jump __hexagon_udivsi3
; run: 100, 7 -> 14
define i32 @tail_call(i32 %a, i32 %b) {
  %r = udiv i32 %a, %b
  ret i32 %r
}

; Values outlive the calls in saved registers, and the last argument lies above the frame.
; expect: allocframe
; expect: dealloc_return
; run: 100, 7, 0, 0, 0, 0, 1000 -> 1116
define i32 @across_calls(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) {
  %quotient = sdiv i32 %a, %b
  %remainder = srem i32 %a, %b
  %both = add i32 %quotient, %remainder
  %more = add i32 %both, %a
  %r = add i32 %more, %g
  ret i32 %r
}

; The frame is beyond the reach of allocframe and of a load's offset.
; run: 100, 7, 0, 0, 0, 0, 1000 -> 1014
define i32 @large(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) {
  %cells = alloca [20000 x i32]
  %last = getelementptr i32, ptr %cells, i32 19999
  store volatile i32 %g, ptr %last
  %quotient = udiv i32 %a, %b
  %kept = load volatile i32, ptr %last
  %r = add i32 %quotient, %kept
  ret i32 %r
}

; expect: r29 = and(r29,#-128)
; run: 0, 0, 0, 0, 0, 0, 5 -> 5
define i32 @aligned(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) {
  %cell = alloca i32, align 128
  store volatile i32 %g, ptr %cell
  %r = load volatile i32, ptr %cell
  ret i32 %r
}

; Forty words are live across the call, which is more than the saved registers hold.
; run: 3, 1 -> 2460
define i32 @spills(i32 %a, i32 %b) {
  %first = insertelement <40 x i32> poison, i32 %a, i32 0
  %each = shufflevector <40 x i32> %first, <40 x i32> poison, <40 x i32> zeroinitializer
  %products = mul <40 x i32> %each, <
    i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10,
    i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20,
    i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30,
    i32 31, i32 32, i32 33, i32 34, i32 35, i32 36, i32 37, i32 38, i32 39, i32 40>
  %most = call i32 @llvm.vector.reduce.umax(<40 x i32> %products)
  %cap = udiv i32 %most, %b
  %one_cap = insertelement <40 x i32> poison, i32 %cap, i32 0
  %caps = shufflevector <40 x i32> %one_cap, <40 x i32> poison, <40 x i32> zeroinitializer
  %capped = call <40 x i32> @llvm.umin(<40 x i32> %products, <40 x i32> %caps)
  %r = call i32 @llvm.vector.reduce.add(<40 x i32> %capped)
  ret i32 %r
}
