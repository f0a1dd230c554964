; Without nsz, -0 must count as less than 0.
target triple = "x86_64-linux-gnu"
define <4 x float> @f(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.maxnum.v4f32(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}
