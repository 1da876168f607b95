; compile: hexagonv68 gfx1100
; error: a name that a section has too
@table = addrspace(1) global i32 1, section "table"
