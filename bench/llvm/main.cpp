#include "bench/llvm/race.h"

#include "lanefit/llvm.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace lanefit;
namespace cl = llvm::cl;

namespace {

constexpr const char *Overview = R"(Times lanefit beside LLVM

  lanefit-race                          both type legalizers, on the project's workloads
  lanefit-race --blocks=TARGET FILE     both type legalizers, on a module for that machine
  lanefit-race --legalize=TARGET FILE   the bridge and LLVM's code generator, on a module
)";

struct Arguments {
  cl::OptionCategory own{"lanefit-llvm"};
  cl::opt<std::string> input{cl::Positional, cl::desc("FILE"), cl::init("-"), cl::cat(own)};
  cl::opt<std::string> legalize{"legalize", cl::value_desc("TARGET"), cl::cat(own),
                                cl::desc("A built-in target or a target file")};
  cl::opt<std::string> blocks{"blocks", cl::value_desc("TARGET"), cl::cat(own),
                              cl::desc("One of the targets that the workloads are raced on")};
  cl::opt<unsigned> rounds{"rounds", cl::desc("Rounds of the race"), cl::init(3), cl::cat(own)};
};

llvm::Error run(const Arguments &arguments, const tool::Machine &machine) {
  const unsigned rounds = std::max(arguments.rounds.getValue(), 1U);
  if (arguments.legalize.empty() && arguments.blocks.empty())
    return tool::race(llvm::outs(), rounds);
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(arguments.input);
  if (!file)
    return llvm::createFileError(arguments.input, file.getError());
  if (!arguments.blocks.empty())
    return tool::raceBlocks(llvm::outs(), **file, arguments.blocks, rounds);
  llvm::Expected<Target> target = Target::load(arguments.legalize);
  if (!target)
    return target.takeError();
  return tool::raceProgram(llvm::outs(), **file, machine, *target, programOptions(), rounds);
}

} // namespace

int main(int argc, char **argv) {
  Arguments arguments;
  const std::optional<tool::Machine> machine = tool::readOptions(argc, argv, Overview);
  return static_cast<int>(machine ? tool::report(run(arguments, *machine)) : cli::Status::Usage);
}
