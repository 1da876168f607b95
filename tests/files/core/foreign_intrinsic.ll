; compile: hexagonv75 sm_90
; error: compile this file with --target amdgpu
define i32 @lane() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}
