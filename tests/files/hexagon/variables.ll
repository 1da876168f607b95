; compile: hexagonv68

@squares = private constant [4 x i16] [i16 0, i16 1, i16 4, i16 -9]
@third = global ptr getelementptr (i16, ptr @squares, i32 2)
@counter = internal global i64 0
@r1 = global i32 11
@"p0 = r2; x" = global i32 22

; run: 3 -> -9
define i32 @table(i32 %index) {
  %at = getelementptr i16, ptr @squares, i32 %index
  %entry = load i16, ptr %at
  %r = sext i16 %entry to i32
  ret i32 %r
}

; run: 1 -> 5
define i16 @through_an_address(i16 %more) {
  %at = load ptr, ptr @third
  %entry = load i16, ptr %at
  %r = add i16 %entry, %more
  ret i16 %r
}

; run: 0x100000002 -> 1
define i32 @high_word(i64 %x) {
  store volatile i64 %x, ptr @counter
  %r = load volatile i32, ptr getelementptr (i8, ptr @counter, i32 4)
  ret i32 %r
}

; A name that reads as assembly stays a name.
; run: 0 -> 33
define i32 @awkward_names(i32 %more) {
  %a = load i32, ptr @r1
  %b = load i32, ptr @"p0 = r2; x"
  %both = add i32 %a, %b
  %r = add i32 %both, %more
  ret i32 %r
}

; reject: .sdata
; reject: .sbss
; reject: gp+
