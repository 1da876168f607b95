; compile: hexagonv75 gfx1100 sm_90

define i32 @triple(i32 %x) noinline {
  %r = mul i32 %x, 3
  ret i32 %r
}

define i32 @negate(i32 %x) noinline {
  %r = sub i32 0, %x
  ret i32 %r
}

; run: 1, 7 -> 28
; run: 0, 7 -> 0
define i32 @indirect(i1 %which, i32 %x) {
  %callee = select i1 %which, ptr @triple, ptr @negate
  %y = call i32 %callee(i32 %x)
  %r = add i32 %x, %y
  ret i32 %r
}

; run: 10 -> 55
define i32 @fibonacci(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %done, label %recurse
recurse:
  %m = add i32 %n, -1
  %k = add i32 %n, -2
  %a = call i32 @fibonacci(i32 %m)
  %b = call i32 @fibonacci(i32 %k)
  %sum = add i32 %a, %b
  ret i32 %sum
done:
  ret i32 %n
}

define { i64, i32, i16 } @spread(i32 %x) noinline {
  %wide = sext i32 %x to i64
  %short = trunc i32 %x to i16
  %a = insertvalue { i64, i32, i16 } { i64 0, i32 9, i16 0 }, i64 %wide, 0
  %b = insertvalue { i64, i32, i16 } %a, i16 %short, 2
  ret { i64, i32, i16 } %b
}

; run: -5 -> 65486
define i64 @aggregate_result(i32 %x) {
  %all = tail call { i64, i32, i16 } @spread(i32 %x)
  %a = extractvalue { i64, i32, i16 } %all, 0
  %b = extractvalue { i64, i32, i16 } %all, 1
  %c = extractvalue { i64, i32, i16 } %all, 2
  %b.wide = zext i32 %b to i64
  %c.wide = zext i16 %c to i64
  %product = mul i64 %a, %b.wide
  %r = add i64 %product, %c.wide
  ret i64 %r
}

define i64 @weigh(i32 %a, i64 %b, i8 signext %c, i64 %d, i32 %e, i16 zeroext %f, i64 %g) noinline {
  %a.wide = sext i32 %a to i64
  %c.wide = sext i8 %c to i64
  %e.wide = sext i32 %e to i64
  %f.wide = zext i16 %f to i64
  %ab = mul i64 %a.wide, %b
  %cd = mul i64 %c.wide, %d
  %ef = mul i64 %e.wide, %f.wide
  %x = sub i64 %ab, %cd
  %y = xor i64 %ef, %g
  %r = add i64 %x, %y
  ret i64 %r
}

; run: 200 -> 1099512087401
define i64 @stack_arguments(i32 %x) {
  %byte = trunc i32 %x to i8
  %r = tail call i64 @weigh(i32 %x, i64 3, i8 signext %byte, i64 5, i32 7, i16 zeroext -1, i64 1099511627776)
  ret i64 %r
}
