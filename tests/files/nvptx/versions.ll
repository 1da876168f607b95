; compile: sm_75 sm_75+ptx42 sm_80 sm_90a sm_90+ptx85 sm_100f sm_110 sm_120a
; expect sm_75: .version 6.5
; expect sm_75+ptx42: .version 6.3
; expect sm_80: .version 7.0
; expect sm_90a: .version 8.0
; expect sm_90a: .target sm_90a
; expect sm_90+ptx85: .version 8.5
; expect sm_100f: .version 8.8
; expect sm_110: .version 9.0
; expect sm_120a: .version 8.7

@word = global i32 1
