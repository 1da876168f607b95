; compile: hexagonv75 sm_90

%record = type { i8, i64, [5 x i32] }

define void @fill(ptr sret(%record) %result, i32 %x) noinline {
  %last = getelementptr %record, ptr %result, i32 0, i32 2, i32 4
  store i32 %x, ptr %last
  ret void
}

define i32 @spoil(ptr byval(%record) align 8 %own) noinline {
  %last = getelementptr %record, ptr %own, i32 0, i32 2, i32 4
  %old = load i32, ptr %last
  store volatile i32 0, ptr %last
  ret i32 %old
}

; The callee changes only its own copy.
; run: 21 -> 42
define i32 @by_value(i32 %x) {
  %object = alloca %record, align 8
  call void @fill(ptr sret(%record) %object, i32 %x)
  %a = call i32 @spoil(ptr byval(%record) align 8 %object)
  %b = call i32 @spoil(ptr byval(%record) align 8 %object)
  %r = add i32 %a, %b
  ret i32 %r
}
