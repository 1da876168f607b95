; compile: hexagonv68

; error: unsupported: a `byval` parameter
define i32 @first(ptr byval([4 x i32]) %words) {
  %r = load i32, ptr %words
  ret i32 %r
}
