; Functions in whose code llc meets hazards.

@tile = internal addrspace(3) global [64 x i32] poison

define float @quotient(float %a, float %b) {
  %q = fdiv float %a, %b
  ret float %q
}

define double @long_quotient(double %a, double %b) {
  %q = fdiv double %a, %b
  %r = call double @llvm.sqrt.f64(double %q)
  ret double %r
}

define i32 @remainder(i32 %a, i32 %b) {
  %r = urem i32 %a, %b
  ret i32 %r
}

define float @transcendentals(float %a, float %b) {
  %e = call float @llvm.amdgcn.exp2.f32(float %a)
  %l = call float @llvm.amdgcn.log.f32(float %b)
  %s = call float @llvm.amdgcn.sqrt.f32(float %e)
  %p = fmul float %l, %s
  %r = call float @llvm.amdgcn.rcp.f32(float %p)
  %m = fadd float %a, %b
  %t = fmul float %r, %m
  ret float %t
}

define <2 x half> @halves(<2 x half> %a, <2 x half> %b) {
  %q = call <2 x half> @llvm.floor.v2f16(<2 x half> %a)
  %r = fadd <2 x half> %q, %b
  ret <2 x half> %r
}

define <4 x i8> @bytes(<4 x i8> %a, <4 x i8> %b, ptr addrspace(1) %out) {
  %s = add <4 x i8> %a, %b
  store <4 x i8> %s, ptr addrspace(1) %out
  ret <4 x i8> %s
}

define i64 @selects(i64 %a, i64 %b, i64 %c, i32 inreg %k) {
  %less = icmp slt i64 %a, %b
  %x = select i1 %less, i64 %a, i64 %c
  %y = add i64 %x, %b
  %more = icmp ugt i64 %y, %c
  %both = and i1 %less, %more
  %z = select i1 %both, i64 %y, i64 %b
  %wide = zext i32 %k to i64
  %w = mul i64 %z, %wide
  ret i64 %w
}

define i32 @many_masks(i32 %a, i32 %b, i32 %c, i32 %d) {
  %p = icmp slt i32 %a, %b
  %q = icmp ult i32 %c, %d
  %a1 = select i1 %p, i32 %c, i32 7
  %b1 = select i1 %q, i32 %a, i32 9
  %c1 = select i1 %p, i32 %d, i32 %b1
  %d1 = select i1 %q, i32 %b, i32 %a1
  %r = icmp slt i32 %c1, %d1
  %s = icmp eq i32 %a1, %d1
  %a2 = select i1 %r, i32 %a1, i32 3
  %b2 = select i1 %s, i32 %b1, i32 5
  %c2 = select i1 %r, i32 %b2, i32 %c
  %d2 = select i1 %s, i32 %a2, i32 %d
  %sum = xor i32 %c2, %d2
  ret i32 %sum
}

define i32 @lanes(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %which = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %sum)
  %value = call i32 @llvm.amdgcn.readlane.i32(i32 %b, i32 %which)
  %product = mul i32 %value, %a
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 %a, i32 %product, i32 273, i32 15, i32 15, i1 false)
  ret i32 %moved
}

define i32 @through_a_fresh_base(i64 %address, i32 %index) {
  %base = call i64 @llvm.amdgcn.readfirstlane.i64(i64 %address)
  %p = inttoptr i64 %base to ptr addrspace(1)
  %offset = zext i32 %index to i64
  %q = getelementptr i8, ptr addrspace(1) %p, i64 %offset
  %x = load i32, ptr addrspace(1) %q
  ret i32 %x
}

define <4 x i32> @wide_store(<4 x i32> %a, ptr addrspace(1) %out) {
  store <4 x i32> %a, ptr addrspace(1) %out
  ret <4 x i32> <i32 1, i32 2, i32 3, i32 4>
}

define i32 @runs_of_loads(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %out, i32 %x) {
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  store i32 %x, ptr addrspace(1) %out
  %s = add i32 %a, %b
  ret i32 %s
}

define i32 @scalar_loads(ptr addrspace(4) inreg %p, ptr addrspace(4) inreg %q, i32 %x, i32 %y) {
  %a = load i64, ptr addrspace(4) %p
  %b = load i64, ptr addrspace(4) %q
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %s = xor i64 %a, %b
  %t = trunc i64 %s to i32
  %h = lshr i64 %s, 32
  %u = trunc i64 %h to i32
  %v = mul i32 %t, %first
  %w = add i32 %v, %u
  ret i32 %w
}

define i32 @modes(i32 inreg %mode) {
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 %mode)
  %now = call i32 @llvm.amdgcn.s.getreg(i32 6145)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %mode)
  ret i32 %now
}

define float @sides(float %a, float %b, i32 %c, ptr addrspace(1) %out) {
entry:
  %x = fmul float %a, %b
  %test = icmp sgt i32 %c, 3
  br i1 %test, label %then, label %else
then:
  store float %x, ptr addrspace(1) %out
  %t = fadd float %x, %a
  br label %join
else:
  %e = fdiv float %x, %b
  br label %join
join:
  %y = phi float [ %t, %then ], [ %e, %else ]
  %z = fmul float %a, 3.0
  %r = fsub float %y, %z
  ret float %r
}

define amdgpu_kernel void @search(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %n, ptr addrspace(3) %cell
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %added, %latch ]
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p
  %found = icmp eq i32 %x, %n
  br i1 %found, label %done, label %latch
latch:
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %x
  %y = load i32, ptr addrspace(3) %other
  %part = udiv i32 %y, %n
  %added = add i32 %sum, %part
  %next = add i32 %i, 64
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %sum, %loop ], [ %added, %latch ]
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %q
  ret void
}

declare i32 @elsewhere(i32)

define i32 @calls(i32 %a, i32 %b) {
  %x = call i32 @elsewhere(i32 %a)
  %less = icmp slt i32 %x, %b
  %y = select i1 %less, i32 %x, i32 %a
  ret i32 %y
}
