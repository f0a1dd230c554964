; The integer is rounded to float first, and then again.
target triple = "x86_64-linux-gnu"
define i16 @f(i32 %a) {
  %r = uitofp i32 %a to bfloat
  %bits = bitcast bfloat %r to i16
  ret i16 %bits
}
