; compile: gfx942 gfx1010 gfx1100 gfx1200 gfx1250

@shared = addrspace(1) global [2 x i32] [i32 1, i32 2]
@exec = internal addrspace(4) constant [2 x i16] [i16 3, i16 4]
@pointer = addrspace(1) global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @shared, i64 4)

; expect gfx942 gfx1010: global_load_dword
; expect gfx1100 gfx1200 gfx1250: global_load_b32
; expect: offset:-8
; expect gfx942 gfx1010 gfx1100: s_waitcnt vmcnt(0)
; expect gfx1200 gfx1250: s_wait_loadcnt 0x0
; at-most: 1
define i32 @before(ptr addrspace(1) %p) {
  %at = getelementptr i32, ptr addrspace(1) %p, i64 -2
  %value = load i32, ptr addrspace(1) %at
  ret i32 %value
}

; reject gfx1010: offset:
; expect gfx942 gfx1100 gfx1200: offset:4000
define i32 @far(ptr addrspace(1) %p) {
  %at = getelementptr i8, ptr addrspace(1) %p, i64 4000
  %value = load i32, ptr addrspace(1) %at
  ret i32 %value
}

; gfx1250 would extend the index with its sign.
; expect gfx942 gfx1010 gfx1100 gfx1200: v0, v0, s[
; reject gfx1250: v0, v0, s[
define i8 @indexed(ptr addrspace(1) inreg %p, i32 %index) {
  %wide = zext i32 %index to i64
  %at = getelementptr i8, ptr addrspace(1) %p, i64 %wide
  %value = load i8, ptr addrspace(1) %at
  ret i8 %value
}

; A flat access counts as both kinds, and takes no offset.
; reject: offset:
; expect gfx942 gfx1010 gfx1100: s_waitcnt vmcnt(0) lgkmcnt(0)
; expect gfx1200 gfx1250: v0, v[0:1] s_wait_loadcnt_dscnt 0x0
define i32 @flat(ptr %p) {
  %at = getelementptr i32, ptr %p, i64 1
  %value = load i32, ptr %at
  ret i32 %value
}

; expect gfx942: sc0 sc1 s_waitcnt vmcnt(0)
; expect gfx1010: off s_waitcnt_vscnt null, 0x0
; expect gfx1100: dlc s_waitcnt_vscnt null, 0x0
; expect gfx1200 gfx1250: scope:SCOPE_SYS s_wait_storecnt 0x0
define void @signal(ptr addrspace(1) %p, i32 %value) {
  store volatile i32 %value, ptr addrspace(1) %p
  ret void
}

; expect gfx942 gfx1010: ds_read_i16 v0, v0 offset:6 s_waitcnt lgkmcnt(0)
; expect gfx1200 gfx1250: ds_load_i16 v0, v0 offset:6 s_wait_dscnt 0x0
define i32 @local(ptr addrspace(3) %p) {
  %at = getelementptr i16, ptr addrspace(3) %p, i32 3
  %value = load i16, ptr addrspace(3) %at
  %wide = sext i16 %value to i32
  ret i32 %wide
}

; expect gfx1010: s_lshr_b32 s4, s32, 5
; expect gfx1010: s[0:3], 0 offen
; expect gfx942 gfx1100 gfx1200 gfx1250: scratch_store
; run: 1, 9 -> 9
define i32 @on_the_stack(i32 %index, i32 %value) {
  %array = alloca [4 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store i32 %value, ptr addrspace(5) %at
  %second = getelementptr i32, ptr addrspace(5) %array, i32 1
  %result = load i32, ptr addrspace(5) %second
  ret i32 %result
}

; Past the range of an offset, the stack pointer moves for the one access.
; expect gfx942 gfx1100: s_add_i32 s32, s32, 0x1000
; expect gfx942 gfx1100: s_sub_i32 s32, s32, 0x1000
; expect gfx1010: s_add_i32 s32, s32, 0x20000
; expect gfx942 gfx1010 gfx1100: offset:904
; expect gfx1200 gfx1250: offset:5000
define void @deep_in_the_stack(i32 %value) {
  %array = alloca [2000 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 1250
  store volatile i32 %value, ptr addrspace(5) %at
  ret void
}

; Another object may define it.
; expect: "shared"@gotpcrel32@lo
define ptr addrspace(1) @address_of_shared() {
  ret ptr addrspace(1) @shared
}

; The waits that gfx12 needs count towards the distance.
; expect gfx942 gfx1010 gfx1100 gfx1250: "exec"@rel32@lo+4
; expect gfx942 gfx1010 gfx1100 gfx1250: "exec"@rel32@hi+12
; expect gfx1200: "exec"@rel32@lo+12
; expect gfx1200: "exec"@rel32@hi+24
define ptr addrspace(4) @address_of_own() {
  ret ptr addrspace(4) @exec
}

; expect: src_shared_base
define ptr @local_as_flat(ptr addrspace(3) %p) {
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  ret ptr %flat
}

; expect: .8byte shared+4
