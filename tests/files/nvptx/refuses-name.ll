; compile: sm_90
; error: the external name
@"x; .global .u32 y" = global i32 0
