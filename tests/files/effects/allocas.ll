; compile: hexagonv75 gfx1100 sm_90

; As clang writes it at -O0.
; reject sm_90: .local
; reject gfx1100: scratch_
; reject hexagonv75: memw
; run: 0 -> 0
; run: 9 -> 84
define i32 @odd_squares(i32 %n) {
entry:
  %n.addr = alloca i32
  %sum = alloca i32
  %i = alloca i32
  store i32 %n, ptr %n.addr
  store i32 0, ptr %sum
  store i32 0, ptr %i
  br label %test
test:
  %0 = load i32, ptr %i
  %1 = load i32, ptr %n.addr
  %more = icmp slt i32 %0, %1
  br i1 %more, label %body, label %end
body:
  %2 = load i32, ptr %i
  %odd = trunc i32 %2 to i1
  br i1 %odd, label %then, label %step
then:
  %3 = load i32, ptr %i
  %square = mul i32 %3, %3
  %4 = load i32, ptr %sum
  %add = add i32 %4, %square
  store i32 %add, ptr %sum
  br label %step
step:
  %5 = load i32, ptr %i
  %next = add i32 %5, 1
  store i32 %next, ptr %i
  br label %test
end:
  %r = load i32, ptr %sum
  ret i32 %r
}

; A union is written and read at different widths, and copied.
; reject sm_90: .local
; reject gfx1100: scratch_
; run: 0x1122334455667788, 1 -> 0xabab000122334455
; run: 0x1122334455667788, 0 -> 0xababab1122334455
define i64 @punned(i64 %x, i1 %patches) {
entry:
  %a = alloca [12 x i8], align 8
  %b = alloca [12 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.memset.p0.i32(ptr %a, i8 -85, i32 12, i1 false)
  store i64 %x, ptr %a
  br i1 %patches, label %patch, label %copy
patch:
  %seventh = getelementptr i8, ptr %a, i32 7
  store i16 1, ptr %seventh, align 1
  br label %copy
copy:
  call void @llvm.memcpy.p0.p0.i32(ptr %b, ptr %a, i32 12, i1 false)
  %third = getelementptr i8, ptr %b, i32 3
  %r = load i64, ptr %third, align 1
  ret i64 %r
}

; Its address is stored, so the object stays in memory.
; run: 5 -> 5
define i32 @escaping(i32 %x) {
  %object = alloca i32
  %pointer = alloca ptr
  store i32 1, ptr %object
  store ptr %object, ptr %pointer
  %same = load ptr, ptr %pointer
  store i32 %x, ptr %same
  %r = load i32, ptr %object
  ret i32 %r
}

; run: 0, 1 -> 0
; run: 1, 1 -> 6
define i32 @indexed(i32 %written, i32 %read) {
  %array = alloca [2 x i32], align 8
  store i64 0, ptr %array
  %to = getelementptr i32, ptr %array, i32 %written
  store i32 6, ptr %to
  %from = getelementptr i32, ptr %array, i32 %read
  %r = load i32, ptr %from
  ret i32 %r
}
