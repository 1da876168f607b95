; compile: hexagonv68 gfx1100 sm_90

; This is 2^200 + 2.
; expect hexagonv68 gfx1100: .byte 2,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0 .byte 0,0,0,0,0,0,0,0,0,1 .space 6
; expect sm_90: {2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
@wide = addrspace(1) global i256 1606938044258990275541962092341162602522202993782792835301378

; expect hexagonv68 gfx1100: .byte 254,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255 .byte 255 .space
@negative = addrspace(1) global i136 -2

; expect hexagonv68 gfx1100: .space 32 .byte 0,0,9 .space
; expect sm_90: {7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9};
@gap = addrspace(1) global { i8, [24 x i16], i16 } { i8 7, [24 x i16] zeroinitializer, i16 9 }

; This lies across two rows of bytes.
; expect hexagonv68 gfx1100: .byte 0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,2 .byte 3,4
@across = addrspace(1) global <{ [14 x i8], i32 }> <{ [14 x i8] zeroinitializer, i32 u0x04030201 }>

; expect sm_90: = {0, 0, 0, 0, gap, 0, 0, 0, 0, 5};
@addresses = addrspace(1) global { [4 x i64], ptr addrspace(1), [4 x i64], i64 }
  { [4 x i64] zeroinitializer, ptr addrspace(1) @gap, [4 x i64] zeroinitializer, i64 5 }
