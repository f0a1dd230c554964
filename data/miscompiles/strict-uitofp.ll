; Zero converts to -0.0 when rounding downward.
target triple = "x86_64-linux-gnu"
define <2 x double> @f(<2 x i32> %a) strictfp {
  %r = call <2 x double> @llvm.experimental.constrained.uitofp.v2f64.v2i32(<2 x i32> %a, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret <2 x double> %r
}
