; compile: hexagonv75 sm_90
; error: foreign-intrinsic.ll:5:
; error: --target amdgpu
define i32 @f() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}
