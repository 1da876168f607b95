; compile: gfx942 gfx1010 gfx1030 gfx1100 gfx1100+wavefrontsize64 gfx1200 gfx1250

; expect gfx942 gfx1030: ds_read2_b32
; expect gfx1100: ds_load_2addr_b32
; expect: offset0:1 offset1:9
; at-most: 2
define i32 @column(ptr addrspace(3) %p) {
  %near = getelementptr i32, ptr addrspace(3) %p, i32 1
  %far = getelementptr i32, ptr addrspace(3) %p, i32 9
  %a = load i32, ptr addrspace(3) %near
  %b = load i32, ptr addrspace(3) %far
  %r = sub i32 %a, %b
  ret i32 %r
}

; expect gfx942 gfx1030: ds_write2st64_b64
; expect gfx1100: ds_store_2addr_stride64_b64
; expect: offset1:8
define void @rows(double %x, double %y, ptr addrspace(3) %p) {
  %far = getelementptr double, ptr addrspace(3) %p, i32 512
  store double %x, ptr addrspace(3) %p
  store double %y, ptr addrspace(3) %far
  ret void
}

; The store may change what the second load reads.
; reject: offset1
define i32 @kept_apart(ptr addrspace(3) %p, ptr addrspace(3) %q) {
  %far = getelementptr i32, ptr addrspace(3) %p, i32 9
  %a = load i32, ptr addrspace(3) %p
  store i32 0, ptr addrspace(3) %q
  %b = load i32, ptr addrspace(3) %far
  %r = sub i32 %a, %b
  ret i32 %r
}

; The load may read what the first store wrote.
; reject: offset1
define i32 @read_between(ptr addrspace(3) %p, ptr addrspace(3) %q, i32 %x) {
  %far = getelementptr i32, ptr addrspace(3) %p, i32 9
  store i32 %x, ptr addrspace(3) %p
  %r = load i32, ptr addrspace(3) %q
  store i32 %x, ptr addrspace(3) %far
  ret i32 %r
}
