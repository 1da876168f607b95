; compile: gfx1200 hexagonv75 sm_90
; error: unsupported.ll:5:
; error: unsupported:
define void @f({ ptr, i32 } %exception) personality ptr @f {
  resume { ptr, i32 } %exception
}
