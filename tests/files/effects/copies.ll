; compile: hexagonv75 gfx1100 sm_90

@bytes = global [600 x i8] zeroinitializer, align 16

define void @number() noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr @bytes, i32 %i
  %byte = trunc i32 %i to i8
  store i8 %byte, ptr %at
  %next = add nuw nsw i32 %i, 1
  %done = icmp eq i32 %next, 600
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i32 @digest() noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 0, %entry ], [ %mixed, %loop ]
  %at = getelementptr inbounds i32, ptr @bytes, i32 %i
  %word = load i32, ptr %at
  %spread = mul i32 %hash, 31
  %mixed = add i32 %spread, %word
  %next = add nuw nsw i32 %i, 1
  %done = icmp eq i32 %next, 150
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %mixed
}

; expect hexagonv75: memmove
; run: 0, 8, 0 -> -1187955412
; run: 0, 8, 103 -> -1195292116
; run: 8, 0, 103 -> -352194516
; run: 4, 0, 3 -> -174611672
define i32 @move(i32 %to, i32 %from, i32 %length) {
  call void @number()
  %target = getelementptr i8, ptr @bytes, i32 %to
  %source = getelementptr i8, ptr @bytes, i32 %from
  call void @llvm.memmove.p0.p0.i32(ptr align 4 %target, ptr align 4 %source, i32 %length, i1 false)
  %r = call i32 @digest()
  ret i32 %r
}

; The same by loops, as a volatile move is made on every target.
; reject: memmove
; run: 0, 8, 0 -> -1187955412
; run: 0, 8, 103 -> -1195292116
; run: 8, 0, 103 -> -352194516
define i32 @move_by_loops(i32 %to, i32 %from, i32 %length) {
  call void @number()
  %target = getelementptr i8, ptr @bytes, i32 %to
  %source = getelementptr i8, ptr @bytes, i32 %from
  call void @llvm.memmove.p0.p0.i32(ptr align 4 %target, ptr align 4 %source, i32 %length, i1 true)
  %r = call i32 @digest()
  ret i32 %r
}

; reject: memcpy
; run: 304 -> -1995288740
define i32 @long_copy(i32 %to) {
  call void @number()
  %target = getelementptr i8, ptr @bytes, i32 %to
  call void @llvm.memcpy.inline.p0.p0.i32(ptr align 8 %target, ptr align 8 @bytes, i32 291, i1 false)
  %r = call i32 @digest()
  ret i32 %r
}

; run: 7, 0 -> -1187955412
; run: 7, 77 -> -1678005743
define i32 @fill(i8 %byte, i32 %length) {
  call void @number()
  %target = getelementptr i8, ptr @bytes, i32 6
  call void @llvm.memset.p0.i32(ptr align 2 %target, i8 %byte, i32 %length, i1 false)
  %r = call i32 @digest()
  ret i32 %r
}
