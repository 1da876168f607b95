; compile: sm_90
; error: an initialiser in shared memory
@tile = addrspace(3) global i32 0
