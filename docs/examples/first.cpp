// Builds a function on a type that the target lacks, legalizes it, checks it and prints it.
#include <lanefit/builder.h>
#include <lanefit/check.h>
#include <lanefit/legalize.h>
#include <lanefit/text.h>

using namespace lanefit;

int main() {
  const llvm::ExitOnError orExit("error: ");
  const Target target = orExit(Target::load("aarch64-neon"));

  const Type v6f32 = Type::vector(Type::f32(), 6);
  FunctionBuilder b(target.model(), "square", {{"x", v6f32}}, {{"", v6f32}});
  b.ret(b.binary(Op::FMul, b.param(0), b.param(0)));
  const Function input = orExit(b.finish());

  const Function output = orExit(Legalizer(target).run(input));
  writeText(llvm::outs(), output, target.model());

  const Verdict verdict = check(input, output, target.model()).verdict;
  llvm::outs() << name(verdict) << "\n";
  return verdict == Verdict::Pass ? 0 : 1;
}
