#include "bench/llvm/tool.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace lanefit;

namespace {

void exitOn(Error error) { ExitOnError("lanefit-llvm: error: ")(std::move(error)); }

void writeTarget(const SelectionDAG &dag, const std::string &path) {
  std::error_code problem;
  raw_fd_ostream file(path, problem);
  if (problem)
    exitOn(createFileError(path, problem));
  tool::describe(file, dag);
}

Error dump(const std::string &path, const tool::Machine &machine, const std::string &targetPath) {
  const auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return createFileError(path, file.getError());
  bool first = true;
  const auto show = [&](SelectionDAG &dag, const std::string &block,
                        function_ref<void()> legalize) {
    if (std::exchange(first, false) && !targetPath.empty())
      writeTarget(dag, targetPath);
    tool::print(outs(), dag, "Optimized lowered", block);
    legalize();
    tool::print(outs(), dag, "Type-legalized", block);
  };
  if (Error error = tool::compile((*file)->getBuffer(), path, machine, show))
    return error;
  if (first)
    return createStringError(std::errc::invalid_argument, "%s defines no function", path.c_str());
  return Error::success();
}

} // namespace

int main(int argc, char **argv) {
  cl::OptionCategory own("lanefit-llvm");
  cl::opt<std::string> input(cl::Positional, cl::desc("FILE.ll"), cl::init("-"), cl::cat(own));
  cl::opt<std::string> targetFile("write-target", cl::value_desc("FILE.json"), cl::cat(own),
                                  cl::desc("Also write a target file for the first function"));
  cl::opt<bool> race("race", cl::desc("Time LLVM's type legalizer beside lanefit"), cl::cat(own));
  cl::opt<unsigned> rounds("rounds", cl::desc("Rounds of the race"), cl::init(3), cl::cat(own));
  const tool::Machine machine =
      tool::initialize(argc, argv,
                       "Prints each block's DAG before and after LLVM's type legalizer.\n"
                       "It takes llc's options, such as -mtriple, -mcpu, -mattr and -O.\n");
  exitOn(race ? tool::race(outs(), std::max(rounds.getValue(), 1U))
              : dump(input, machine, targetFile));
  return 0;
}
