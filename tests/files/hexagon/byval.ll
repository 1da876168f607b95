; compile: hexagonv68

; The object takes no register, so the index is in r0.
; expect: add(r29,#0)
; reject: allocframe
define i32 @word(ptr byval([4 x i32]) align 4 %words, i32 %index) {
  %at = getelementptr i32, ptr %words, i32 %index
  %r = load i32, ptr %at
  ret i32 %r
}

; expect: r0 = add(r29,#9)
define ptr @bytes_are_not_padded(ptr byval([9 x i8]) align 1 %first, ptr byval([9 x i8]) align 1 %second) {
  ret ptr %second
}

; expect: r0 = add(r29,#16)
define ptr @aligned_as_its_type(ptr byval([9 x i8]) %first, ptr byval([2 x i64]) %second) {
  ret ptr %second
}

; expect: r0 = memw(r29+#8)
define i32 @after_a_small_object(ptr byval(i16) %small, i64 %a, i64 %b, i64 %c, i32 %last) {
  ret i32 %last
}

; expect: add(r30,#8)
define ptr @in_a_linked_frame(ptr byval([3 x i32]) align 4 %object, i32 %a, i32 %b) {
  %offset = sdiv i32 %a, %b
  %r = getelementptr i8, ptr %object, i32 %offset
  ret ptr %r
}
