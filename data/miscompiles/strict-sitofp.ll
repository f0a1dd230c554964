; The integer is converted by subtracting a bias, so zero gives -0.0 when rounding downward.
target triple = "armv7a-unknown-linux-gnueabihf"
define float @f(i32 %a) strictfp {
  %s = call float @llvm.experimental.constrained.sitofp(i32 %a, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %s
}
