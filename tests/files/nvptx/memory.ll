; compile: sm_75 sm_90

@counter = global i32 0

; expect: ld.global.s8
; expect: +3]
; expect: ld.const.b64
; expect: +-8]
; expect: st.shared.b16
define i64 @each_space(ptr addrspace(1) %g, ptr addrspace(4) %c, ptr addrspace(3) %s) {
  %at = getelementptr i8, ptr addrspace(1) %g, i64 3
  %byte = load i8, ptr addrspace(1) %at
  %wide = sext i8 %byte to i16
  %before = getelementptr i64, ptr addrspace(4) %c, i64 -1
  %long = load i64, ptr addrspace(4) %before
  store i16 %wide, ptr addrspace(3) %s
  ret i64 %long
}

; expect: ld.volatile.b32
; expect: st.volatile.global.b32
; expect: st.local.b32
define void @volatile(ptr %from, ptr addrspace(1) %to, ptr addrspace(5) %own) {
  %word = load volatile i32, ptr %from
  store volatile i32 %word, ptr addrspace(1) %to
  store volatile i32 %word, ptr addrspace(5) %own
  ret void
}

; An offset has 32 bits.
; expect: add.s64
define i32 @far(ptr %base) {
  %at = getelementptr i8, ptr %base, i64 4294967296
  %word = load i32, ptr %at
  ret i32 %word
}

; expect: ld.global.b32
; reject: cvta
define i32 @variables_are_global() {
  %word = load i32, ptr @counter
  ret i32 %word
}

; expect: cvta.global.u64
define ptr @generic_address() {
  ret ptr @counter
}

; expect: cvta.to.shared.u64
define ptr addrspace(3) @into_shared(ptr %p) {
  %shared = addrspacecast ptr %p to ptr addrspace(3)
  ret ptr addrspace(3) %shared
}

; expect: .local .align 4 .b8 $L__frame[8]
; run: 5, 9, 1 -> 9
define i32 @on_the_stack(i32 %a, i32 %b, i32 %index) {
  %pair = alloca [2 x i32], align 4
  %second = getelementptr i32, ptr %pair, i32 1
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  %at = getelementptr i32, ptr %pair, i32 %index
  %word = load i32, ptr %at
  ret i32 %word
}

; expect: bra
; run: 48, 18 -> 6
define i32 @common_divisor(i32 %a, i32 %b) {
entry:
  br label %test
test:
  %x = phi i32 [ %a, %entry ], [ %y, %step ]
  %y = phi i32 [ %b, %entry ], [ %rest, %step ]
  %done = icmp eq i32 %y, 0
  br i1 %done, label %exit, label %step
step:
  %rest = urem i32 %x, %y
  br label %test
exit:
  ret i32 %x
}
