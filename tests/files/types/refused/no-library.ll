; compile: sm_90
; error: `llvm.acos` of f64 on this cpu
define double @f(double %a) {
  %r = call double @llvm.acos.f64(double %a)
  ret double %r
}
