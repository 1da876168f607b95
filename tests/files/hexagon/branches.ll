; compile: hexagonv68

@cell = global i32 5

; The store runs under the test, and the branch goes.
; at-most: 2
; expect: if (p0.new) memw(
; reject: jump:
define void @store_if(ptr %to, i32 %x) {
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %store, label %end
store:
  store i32 %x, ptr %to
  br label %end
end:
  ret void
}

; A load that the other side would not make is never speculated.
; run: 0 -> -1
define i32 @load_unless_null(i32 %address) {
  %null = icmp eq i32 %address, 0
  br i1 %null, label %end, label %load
load:
  %from = inttoptr i32 %address to ptr
  %loaded = load i32, ptr %from
  br label %end
end:
  %r = phi i32 [ -1, %0 ], [ %loaded, %load ]
  ret i32 %r
}

; expect: .new,#7)) jump
; run: 3, 4 -> 5
; run: 3, 5 -> 8
define i32 @new_value_jump(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %seven = icmp eq i32 %sum, 7
  br i1 %seven, label %load, label %end
load:
  %loaded = load volatile i32, ptr @cell
  br label %end
end:
  %r = phi i32 [ %sum, %0 ], [ %loaded, %load ]
  ret i32 %r
}

; Both compares and the jump share a packet.
; reject: and(
; run: 1, 2 -> 5
; run: 1, 3 -> 0
; run: 0, 2 -> 0
define i32 @both_tests(i32 %a, i32 %b) {
  %first = icmp sgt i32 %a, 0
  %second = icmp ult i32 %b, 3
  %both = and i1 %first, %second
  br i1 %both, label %load, label %end
load:
  %loaded = load volatile i32, ptr @cell
  br label %end
end:
  %r = phi i32 [ 0, %0 ], [ %loaded, %load ]
  ret i32 %r
}

; A conditional jump reaches 64 KiB.
; expect: ##.LBB
; run hexagonv68: 1, 1 -> 2
; run hexagonv68: 1, -1 -> 0
define i32 @far(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %zero = icmp eq i32 %sum, 0
  br i1 %zero, label %long, label %end
long:
  call void asm sideeffect "jump 1f\0A.space 100000\0A1:", ""()
  br label %end
end:
  store volatile i32 5, ptr @cell
  ret i32 %sum
}
