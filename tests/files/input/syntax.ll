; compile: gfx1200 hexagonv75 sm_90
; Spellings that front ends seldom use, or that came after LLVM 22.
source_filename = "odd \22name\22.c"

; run: 5, 7 -> 12
define i32 @numbered(i32, i32) { %3 = add nuw nsw i32 %0, %1 ret i32 %3 }

; run: 3 -> 258
define i32 @quoted_names(i32 %"a b") {
"first; block":
  %"\01,\22" = add i32 %"a b", u0xFF
  br label %-last.$
-last.$:
  ret i32 %"\01,\22"
}

; run: 0.0 -> 0x3c23d70a
; run: -inf -> 0x3c23d70a
; run: 2.0 -> 2.0
define float @new_float_spellings(float %x) {
  %a = call float @llvm.maximumnum.f32(float %x, float f0x3C23D70A)
  %r = call float @llvm.maximumnum.f32(float %a, float -inf)
  ret float %r
}

; run: <1, -9> -> <4, -6>
define <2 x i32> @splat(<2 x i32> %x) {
  %r = add <2 x i32> %x, splat (i32 3)
  ret <2 x i32> %r
}

; run: -4, true -> {-4, 1.5}
; run: -4, false -> {7, 1.5}
define dso_local { i8, double } @decorated(i8 noundef signext %x,
                                           i1 zeroext %keep) local_unnamed_addr #0 !dbg !3 {
    #dbg_value(i8 %x, !4, !DIExpression(), !5)
  %byte = select i1 %keep, i8 %x, i8 7, !dbg !5, !unpredictable !{}
  %r = insertvalue { i8, double } { i8 poison, double 1.5e+00 }, i8 %byte, 0
  ret { i8, double } %r, !dbg !5
}

attributes #0 = { mustprogress nounwind memory(none) "no-trapping-math"="true" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "odd.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "decorated", file: !1, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !3)
!5 = !DILocation(line: 1, column: 1, scope: !3)
