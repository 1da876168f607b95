; compile: hexagonv75
; error: a load or store of over 64 KiB
define i8 @first(ptr %p) {
  %all = load [4096 x { i8, [0 x <65536 x i64>] }], ptr %p
  %r = extractvalue [4096 x { i8, [0 x <65536 x i64>] }] %all, 0, 0
  ret i8 %r
}
