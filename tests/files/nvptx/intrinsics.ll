; compile: sm_75 sm_90

@flush = private constant [11 x i8] c"__CUDA_FTZ\00"
@cpu = private constant [12 x i8] c"__CUDA_ARCH\00"

declare i32 @__nvvm_reflect(ptr)

; The name decides whether subnormals are flushed, whatever the function's mode.
; expect: fma.rm.f32
; expect: add.rn.ftz.f32
; expect: ex2.approx.ftz.f32
; expect: cvt.rpi.u32.f32
define i32 @named_modes(float %x) {
  %a = call float @llvm.nvvm.fma.rm.f(float %x, float %x, float 1.0)
  %b = call float @llvm.nvvm.add.rn.ftz.f(float %a, float %x)
  %c = call float @llvm.nvvm.ex2.approx.ftz.f32(float %b)
  %d = call i32 @llvm.nvvm.f2ui.rp(float %c)
  ret i32 %d
}

; expect: mul.rn.f32
define float @never_flushes(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %square = call float @llvm.nvvm.mul.rn.f(float %x, float %x)
  ret float %square
}

; expect: sin.approx.f32
; expect: div.approx.f32
; expect: div.rn.f32
define float @approximate_only_on_request(float %x, float %y) {
  %sine = call afn float @llvm.sin.f32(float %x)
  %rough = fdiv afn float %sine, %y
  %exact = fdiv float %x, %rough
  ret float %exact
}

; expect: mul.hi.u32
; expect: prmt.b32
define i32 @integers(i32 %a, double %b) {
  %upper = call i32 @llvm.nvvm.d2i.hi(double %b)
  %high = call i32 @llvm.nvvm.mulhi.ui(i32 %a, i32 %upper)
  %bytes = call i32 @llvm.nvvm.prmt(i32 %high, i32 %a, i32 %upper)
  ret i32 %bytes
}

; expect: cvt.rmi.ftz.f32.f32
; reject: call
; reject: cvt.rmi.f32.f32
define float @as_the_module_flag_says(float %x) {
  %answer = call i32 @__nvvm_reflect(ptr @flush)
  %keeps = icmp eq i32 %answer, 0
  %kept = call float @llvm.nvvm.floor.f(float %x)
  %flushed = call float @llvm.nvvm.floor.ftz.f(float %x)
  %floor = select i1 %keeps, float %kept, float %flushed
  ret float %floor
}

; The branch that the cpu lacks is never compiled.
; expect sm_90: redux.sync.add.s32
; reject sm_75: redux
define i32 @as_the_cpu_allows(i32 %x) {
entry:
  %cpu = call i32 @llvm.nvvm.reflect(ptr @cpu)
  %has = icmp sge i32 %cpu, 800
  br i1 %has, label %reduce, label %exit
reduce:
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
  br label %exit
exit:
  %result = phi i32 [ %x, %entry ], [ %sum, %reduce ]
  ret i32 %result
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
