; compile: gfx1100
; error: unsupported: a `target-features` that differs
define void @narrow() "target-cpu"="gfx1100" {
  ret void
}

define void @wide() "target-cpu"="gfx1100" "target-features"="+wavefrontsize64" {
  ret void
}
