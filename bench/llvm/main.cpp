#include "bench/llvm/tool.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace lanefit;

namespace {

cl::OptionCategory Own("lanefit-llvm");
cl::opt<std::string> Input(cl::Positional, cl::desc("FILE.ll"), cl::init("-"), cl::cat(Own));
cl::opt<std::string> TargetFile("write-target", cl::value_desc("FILE.json"), cl::cat(Own),
                                cl::desc("Also write a target file for the first function"));
cl::opt<bool> Race("race", cl::desc("Time LLVM's type legalizer beside lanefit"), cl::cat(Own));
cl::opt<unsigned> Rounds("rounds", cl::desc("Rounds of the race"), cl::init(3), cl::cat(Own));

const ExitOnError Check("lanefit-llvm: error: ");

void writeTarget(const SelectionDAG &dag) {
  std::error_code problem;
  raw_fd_ostream file(TargetFile, problem);
  if (problem)
    Check(createFileError(TargetFile, problem));
  tool::describe(file, dag);
}

void dump() {
  const auto file = MemoryBuffer::getFileOrSTDIN(Input);
  if (!file)
    Check(createFileError(Input, file.getError()));
  bool first = true;
  const auto show = [&](SelectionDAG &dag, const std::string &block, function_ref<void()> legalize) {
    if (std::exchange(first, false) && !TargetFile.empty())
      writeTarget(dag);
    tool::print(outs(), dag, "Optimized lowered", block);
    legalize();
    tool::print(outs(), dag, "Type-legalized", block);
  };
  Check(tool::compile((*file)->getBuffer(), Input, tool::requestedMachine(), show));
  if (first)
    Check(createStringError(std::errc::invalid_argument, "%s defines no function", Input.c_str()));
}

} // namespace

int main(int argc, char **argv) {
  tool::initialize(argc, argv,
                   "Prints each block's DAG before and after LLVM's type legalizer.\n"
                   "It takes llc's options, such as -mtriple, -mcpu, -mattr and -O.\n");
  if (Race)
    Check(tool::race(outs(), std::max(Rounds.getValue(), 1U)));
  else
    dump();
  return 0;
}
