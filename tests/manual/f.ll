; The functions that the manual's commands name.
target triple = "hexagon-unknown-linux-musl"

define float @saturated_product(float %a, float %b) {
  %product = fmul float %a, %b
  %raised = call float @llvm.maxnum.f32(float %product, float 0.0)
  %r = call float @llvm.minnum.f32(float %raised, float 1.0)
  ret float %r
}

define float @clamp(float %x, float %low, float %high) {
  %raised = call float @llvm.maxnum.f32(float %x, float %low)
  %r = call float @llvm.minnum.f32(float %raised, float %high)
  ret float %r
}

; The number of hexadecimal digits.
define i32 @steps(i32 %x) {
entry:
  br label %next
next:
  %rest = phi i32 [ %x, %entry ], [ %less, %next ]
  %count = phi i32 [ 0, %entry ], [ %more, %next ]
  %less = lshr i32 %rest, 4
  %more = add i32 %count, 1
  %done = icmp eq i32 %less, 0
  br i1 %done, label %end, label %next
end:
  ret i32 %more
}
