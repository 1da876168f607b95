; compile: hexagonv68 gfx1100 sm_90

@"a\22; r0 = #1 // <b>\5C" = internal addrspace(1) global i32 11
@"two\0Alines" = internal addrspace(1) global i32 22

define internal i32 @"say \22hi\22\0A.text"(i32 %"x\0A\22") noinline {
  br label %"end\0A:"
"end\0A:":
  ret i32 %"x\0A\22"
}

; run: 1 -> 34
define i32 @sum(i32 %x) {
  %a = load i32, ptr addrspace(1) @"a\22; r0 = #1 // <b>\5C"
  %b = load i32, ptr addrspace(1) @"two\0Alines"
  %c = call i32 @"say \22hi\22\0A.text"(i32 %x)
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  ret i32 %r
}

; expect hexagonv68 gfx1100: "a\"; r0 = #1 // <b>\\":
