// Reads a module's text, legalizes it, and prints it as assembly.
#include "rvcc.h"

#include <lanefit/legalize.h>
#include <lanefit/text.h>

#include <llvm/Support/MemoryBuffer.h>

using namespace lanefit;

/// A float that does not fit an `i32` converts to poison, which lanefit may hold in 64 bits. Real
/// programs count on getting some 32-bit value, so these conversions take their own instructions.
static Hook convertWith(const char *name) {
  return [name](const HookCall &call) -> std::optional<std::vector<Ref>> {
    const Type from = call.graph.type(call.graph.operands(call.node)[0]);
    if (from != Type::f32() && from != Type::f64())
      return std::nullopt;
    return std::vector{call.builder.opaque(name, Type::integer(64), call.operands[0][0].value)};
  };
}

int main(int argc, char **argv) {
  if (argc > 2) {
    llvm::errs() << "usage: rvcc [FILE]\n";
    return 2;
  }
  const llvm::ExitOnError orExit("rvcc: ");
  const auto file = orExit(
      llvm::errorOrToExpected(llvm::MemoryBuffer::getFileOrSTDIN(argc == 2 ? argv[1] : "-")));
  const Target target = orExit(Target::load("riscv64-g-exact"));
  const Module input = orExit(readModule(file->getBuffer(), target.model()));
  Legalizer legalizer(target, {.shareValues = true});
  legalizer.addHook("fp_to_sint", Type::integer(32), convertWith("fcvt.w"));
  legalizer.addHook("fp_to_uint", Type::integer(32), convertWith("fcvt.wu"));
  const Module legal = orExit(legalizer.run(input));

  const AssemblyWriter writer(legal, target.model());
  writer.write(llvm::outs() << ".option pic\n", [&](const Function &function) {
    rvcc::allocateAndPrint(rvcc::select(legal, writer, function));
  });
}
