; compile: sm_90
; error: leads back to it
@first = internal global ptr @second
@second = internal global ptr @first
