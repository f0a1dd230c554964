; The result is rounded with integer operations, to nearest and with no exception.
target triple = "aarch64-linux-gnu"
define bfloat @f(bfloat %a, bfloat %b) strictfp {
  %s = call bfloat @llvm.experimental.constrained.fadd(bfloat %a, bfloat %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret bfloat %s
}
