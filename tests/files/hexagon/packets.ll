; compile: hexagonv67 hexagonv79

; A test, the transfer under it and the return share a packet.
; at-most: 1
; expect: .new)
; run: 1, 2, 7, 9 -> 7
; run: 2, 1, 7, 9 -> 9
define i32 @select_beside_its_test(i32 %a, i32 %b, i32 %yes, i32 %no) {
  %less = icmp slt i32 %a, %b
  %r = select i1 %less, i32 %yes, i32 %no
  ret i32 %r
}

; The words of a packet all read before any of them writes.
; at-most: 1
; run: 1, 2 -> {2, 1}
define { i32, i32 } @swap(i32 %a, i32 %b) {
  %first = insertvalue { i32, i32 } poison, i32 %b, 0
  %r = insertvalue { i32, i32 } %first, i32 %a, 1
  ret { i32, i32 } %r
}

; Only two slots multiply, and the return needs one of them.
; at-most: 2
; run: 3, 5, 7 -> {15, 35}
define { i32, i32 } @two_products(i32 %a, i32 %b, i32 %c) {
  %x = mul i32 %a, %b
  %y = mul i32 %b, %c
  %first = insertvalue { i32, i32 } poison, i32 %x, 0
  %r = insertvalue { i32, i32 } %first, i32 %y, 1
  ret { i32, i32 } %r
}

; Each wide constant takes a second word.
; expect: ##100000
; run: 100001 -> 300000
; run: 100000 -> -200000
define i32 @three_extenders(i32 %a) {
  %above = icmp sgt i32 %a, 100000
  %r = select i1 %above, i32 300000, i32 -200000
  ret i32 %r
}

; The constant is needed last, so its packet is not wasted.
; at-most: 2
; run: 3, 5 -> 7
; run: 9, -5 -> 9
define i64 @constant_waits(i64 %a, i64 %b) {
  %floored = call i64 @llvm.smax.i64(i64 %b, i64 7)
  %r = call i64 @llvm.smax.i64(i64 %a, i64 %floored)
  ret i64 %r
}

; at-most: 1
; expect: .new
define void @store_beside_its_value(ptr %to, i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  store i32 %sum, ptr %to
  ret void
}

; A load cannot see a store of its own packet.
; run: 5, 0 -> 5
; run: 5, 1 -> 6
define i32 @load_after_store(i32 %a, i32 %index) {
  %cells = alloca [2 x i32]
  %second = getelementptr i32, ptr %cells, i32 1
  store volatile i32 6, ptr %second
  store volatile i32 %a, ptr %cells
  %at = getelementptr i32, ptr %cells, i32 %index
  %r = load volatile i32, ptr %at
  ret i32 %r
}

; expect: jump:t
; run: 1 -> 1
; run: 5 -> 120
define i32 @loop(i32 %n) {
entry:
  br label %again
again:
  %left = phi i32 [ %n, %entry ], [ %fewer, %again ]
  %so_far = phi i32 [ 1, %entry ], [ %product, %again ]
  %product = mul i32 %so_far, %left
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %again
exit:
  ret i32 %product
}
