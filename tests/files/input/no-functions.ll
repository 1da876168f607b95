; compile: gfx1200 hexagonv75 sm_90
; A file with nothing to compile still gives assembly that assembles.
; reject: unused
declare void @unused()
