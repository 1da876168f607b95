; compile: hexagonv68
; error: unsupported: `prefix` or `prologue` data
define void @patched() prologue i32 77 {
  ret void
}
