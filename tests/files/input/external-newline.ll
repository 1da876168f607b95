; compile: hexagonv68 gfx1100 sm_90
; error: external-newline.ll:4:
; error: the external name "two\nlines"
@"two\0Alines" = addrspace(1) global i32 1
