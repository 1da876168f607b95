; compile: hexagonv75 sm_90

; Each phi reads the other's old value.
; run: 3, 8, 1 -> 3
; run: 3, 8, 2 -> 8
; run: 3, 8, 5 -> 3
define i32 @swapping_phis(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %y, %loop ]
  %y = phi i32 [ %b, %entry ], [ %x, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %x
}

; The product is written in the loop, and must still be right once it is hoisted.
; run: 3, 5, 4 -> 60
define i32 @invariant_product(i32 %a, i32 %b, i32 %n) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %step, %loop ]
  %product = mul i32 %a, %b
  %next = add i32 %sum, %product
  %step = add i32 %i, 1
  %more = icmp ult i32 %step, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; The difference joins the class of %x, but mentions a load that comes after the first use of %x.
; run: 6, 7 -> 48
define i32 @late_member(i32 %a, i32 %b) {
  %slot = alloca i32
  %x = mul i32 %a, %b
  store volatile i32 %x, ptr %slot
  %loaded = load volatile i32, ptr %slot
  %sum = add i32 %x, %loaded
  %again = sub i32 %sum, %loaded
  %r = add i32 %again, %a
  ret i32 %r
}

; run: 0x11223344, 1 -> 0x2233
define i32 @unaligned_load(i32 %word, i32 %at) {
  %slot = alloca i32
  store i32 %word, ptr %slot
  %p = getelementptr i8, ptr %slot, i32 %at
  %half = load i16, ptr %p, align 1
  %r = sext i16 %half to i32
  ret i32 %r
}
