; compile: sm_75 sm_90

%record = type { i32, double, i8 }

@doubled = alias i32 (i32), ptr @twice

declare i32 @elsewhere(i8 signext, half, <3 x float>, i128, ptr byval(%record) align 8)
declare i32 @log_all(ptr, ...)

define i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}

; expect: .param .b32 $L__argument0
; expect: .param .align 2 .b8 $L__argument1[2]
; expect: .param .align 16 .b8 $L__argument2[16]
; expect: .param .align 16 .b8 $L__argument3[16]
; expect: .param .align 8 .b8 $L__argument4[24]
; expect: cvt.s32.s8
; expect: st.param.b64 [$L__argument3+8]
; expect: st.param.b64 [$L__argument4+16]
; expect: call.uni ($L__result), elsewhere, ($L__argument0, $L__argument1, $L__argument2, $L__argument3, $L__argument4);
define i32 @each_shape(i8 %byte, half %h, <3 x float> %v, i128 %wide, ptr %record) {
  %result = call i32 @elsewhere(i8 signext %byte, half %h, <3 x float> %v, i128 %wide, ptr byval(%record) align 8 %record)
  ret i32 %result
}

; expect: call.uni ($L__result), triangle,
; run: 4 -> 10
define i32 @triangle(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %step
step:
  %less = sub i32 %n, 1
  %rest = call i32 @triangle(i32 %less)
  %sum = add i32 %rest, %n
  br label %exit
exit:
  %total = phi i32 [ 0, %entry ], [ %sum, %step ]
  ret i32 %total
}

; expect: $L__prototype0: .callprototype (.param .align 8 .b8 _[16]) _ (.param .b32 _);
; expect: $L__prototype1: .callprototype () _ ();
; expect: ld.param.b64 %rd2, [$L__result+8]
define i64 @through_a_pointer(ptr %function, float %x) {
  %pair = call { i8, i64 } %function(float %x)
  call void %function()
  %second = extractvalue { i8, i64 } %pair, 1
  ret i64 %second
}

; ptxas refuses a direct call whose arguments differ from the declaration.
; expect: .callprototype (.param .b32 _) _ (.param .b64 _)
define i32 @with_another_signature() {
  %result = call i32 @twice(i64 1)
  ret i32 %result
}

; expect: call.uni ($L__result), doubled,
define i32 @through_an_alias(i32 %x) {
  %result = call i32 @doubled(i32 %x)
  ret i32 %result
}

; The further arguments go in a buffer, each at its own alignment.
; expect: .local .align 8 .b8 $L__frame[16]
; expect: call.uni ($L__result), log_all, ($L__argument0, $L__argument1);
define i32 @passes_many(ptr %format, i32 %a, double %b) {
  %count = call i32 (ptr, ...) @log_all(ptr %format, i32 %a, double %b)
  ret i32 %count
}

; expect: .param .b64 takes_many_param_1
; expect: [takes_many_param_1]
define double @takes_many(i32 %count, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %skipped = va_arg ptr %list, i32
  %second = va_arg ptr %list, double
  call void @llvm.va_end(ptr %list)
  ret double %second
}

; expect: stacksave.u64
; expect: alloca.u64
; expect: stackrestore.u64
; expect: trap;
define void @grows_the_stack(i64 %count) {
  %mark = call ptr @llvm.stacksave()
  %words = alloca i32, i64 %count, align 16
  %ignored = call i32 (ptr, ...) @log_all(ptr %words)
  call void @llvm.stackrestore(ptr %mark)
  call void @llvm.trap()
  unreachable
}

; expect: .extern .func (.param .b32 func_retval0) elsewhere(
; expect: .alias doubled, twice;
; expect sm_75: .version 7.3
