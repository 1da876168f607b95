; compile: hexagonv75 sm_90 gfx1200

; Each gets what it would have found.
; run: 10, 3, 4 -> 100703
define i32 @neighbours(i32 %start, i32 %a, i32 %b) {
  store i32 %start, ptr @cell
  %first = atomicrmw sub ptr @cell, i32 %a monotonic
  %second = atomicrmw sub ptr @cell, i32 %b monotonic
  %end = load i32, ptr @cell
  %high = mul i32 %first, 10000
  %middle = mul i32 %second, 100
  %both = add i32 %high, %middle
  %all = add i32 %both, %end
  ret i32 %all
}

; The sum of the products of odd j with i, for j < i < n. It leaves early at the limit.
; run: 0, 100 -> 1000
; run: 2, 100 -> 1000
; run: 5, 100 -> 1021
; run: 9, 4 -> 1005
define i32 @nested(i32 %n, i32 %limit) {
entry:
  store i32 1000, ptr @cell
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %outer.end ]
  %goes = icmp ult i32 %i, %n
  br i1 %goes, label %check, label %done
check:
  %stops = icmp eq i32 %i, %limit
  br i1 %stops, label %done, label %inner
inner:
  %j = phi i32 [ 0, %check ], [ %j.next, %inner.end ]
  %more = icmp ult i32 %j, %i
  br i1 %more, label %test, label %outer.end
test:
  %odd = trunc i32 %j to i1
  br i1 %odd, label %update, label %inner.end
update:
  %product = mul i32 %i, %j
  atomicrmw add ptr @cell, i32 %product monotonic
  br label %inner.end
inner.end:
  %j.next = add i32 %j, 1
  br label %inner
outer.end:
  %i.next = add i32 %i, 1
  br label %outer
done:
  %end = load i32, ptr @cell
  ret i32 %end
}

; No trip makes no atomic, which here would fault.
; run: 0 -> 7
define i32 @no_trips(i32 %n) {
entry:
  %nowhere = inttoptr i32 %n to ptr
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %update ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %update, label %done
update:
  atomicrmw or ptr %nowhere, i32 %i monotonic
  %next = add i32 %i, 1
  br label %test
done:
  ret i32 7
}

@cell = internal global i32 0
