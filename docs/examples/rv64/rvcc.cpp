// Reads a module's text, legalizes it, and prints it as assembly.
#include "rvcc.h"

#include <lanefit/legalize.h>
#include <lanefit/text.h>

#include <llvm/Support/MemoryBuffer.h>

using namespace lanefit;

int main(int argc, char **argv) {
  if (argc > 2) {
    llvm::errs() << "usage: rvcc [FILE]\n";
    return 2;
  }
  const llvm::ExitOnError orExit("rvcc: ");
  const auto file = orExit(
      llvm::errorOrToExpected(llvm::MemoryBuffer::getFileOrSTDIN(argc == 2 ? argv[1] : "-")));
  const Target target = orExit(Target::load("riscv64-g-exact"));
  const Module input = orExit(readModule(file->getBuffer(), target.model(), {}, true));
  const Options options{.shareValues = true, .unrollLimit = 1000};
  const Module legal = orExit(Legalizer(target, options).run(input));

  const AssemblyWriter writer(legal, target.model());
  writer.write(llvm::outs() << ".option pic\n", [&](const Function &function) {
    rvcc::allocateAndPrint(rvcc::select(legal, writer, function));
  });
}
