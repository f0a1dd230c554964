; fma on bfloat is rounded to float first, and then again.
target triple = "x86_64-linux-gnu"
define i16 @f(i16 %a, i16 %b, i16 %c) "target-cpu"="x86-64-v4" {
  %x = bitcast i16 %a to bfloat
  %y = bitcast i16 %b to bfloat
  %z = bitcast i16 %c to bfloat
  %r = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)
  %i = bitcast bfloat %r to i16
  ret i16 %i
}
