; compile: sm_90
; error: unsupported: the scope "galaxy"
define void @f() {
  fence syncscope("galaxy") acquire
  ret void
}
