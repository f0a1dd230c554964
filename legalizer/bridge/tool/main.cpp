#include "legalizer/bridge/tool/check_command.h"
#include "legalizer/bridge/tool/print.h"

#include "lanefit/llvm.h"
#include "legalizer/cli/output.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>

using namespace lanefit;
using cli::Status;
using tool::report;
namespace cl = llvm::cl;

namespace {

constexpr const char *Overview = R"(lanefit for LLVM IR, as text or bitcode

  lanefit-llvm --legalize=TARGET FILE   the module as IR that computes only in the target's types
  lanefit-llvm --legalize FILE          the same for the subtarget that the module is compiled for
  lanefit-llvm --import FILE            the module as lanefit's function text
  lanefit-llvm --check [llc flags] FILE a verdict on each step that LLVM takes with each DAG
  lanefit-llvm --probe='COMMAND {}' -mtriple=T -o FILE
                                        a target file for any program that compiles IR
  lanefit-llvm [llc flags] FILE         each block's DAG before and after LLVM's type legalizer

The flags of llc, such as -mtriple, -mcpu, -mattr and -O, are listed by --help-hidden.
)";

struct Arguments {
  cl::OptionCategory own{"lanefit-llvm"};
  cl::list<std::string> files{cl::Positional, cl::desc("FILE..."), cl::cat(own)};
  cl::opt<std::string> output{"o", cl::value_desc("FILE"), cl::init("-"), cl::cat(own),
                              cl::desc("Where to write; FILE.bc gets bitcode from --legalize")};
  cl::opt<bool> import{"import", cl::desc("Write the module as function text"), cl::cat(own)};
  cl::opt<std::string> legalize{
      "legalize", cl::value_desc("TARGET"), cl::ValueOptional, cl::cat(own),
      cl::desc("Legalize for a built-in target, a target file, or the module's subtarget")};
  cl::opt<uint32_t> unrollLimit{
      "unroll-limit", cl::value_desc("N"), cl::init(programOptions().unrollLimit), cl::cat(own),
      cl::desc("Use a loop for an operation of more than about N nodes; 0 only where one must")};
  cl::opt<uint32_t> vscale{"vscale", cl::value_desc("N"), cl::cat(own),
                           cl::desc("Turn scalable vectors into fixed ones for this vscale")};
  tool::CheckCommand check{own};
  cl::opt<std::string> probe{"probe", cl::value_desc("COMMAND"), cl::cat(own),
                             cl::desc("Find what a command compiles; {} in it is a file of IR")};
  cl::opt<std::string> base{"extend", cl::value_desc("TARGET"), cl::cat(own),
                            cl::desc("Have --probe try only what this target has")};
  cl::opt<std::string> targetFile{"write-target", cl::value_desc("FILE.json"), cl::cat(own),
                                  cl::desc("Also write a target file for the first function")};

  /// The word after a bare `--legalize` is the target, unless it can only be the input.
  void takeTargetWord() {
    for (size_t i = 0; i < files.size() && legalize.getNumOccurrences() != 0 && legalize.empty();
         ++i)
      if (files.getPosition(i) == legalize.getPosition() + 1 &&
          (files.size() > 1 || files[i].ends_with(".json") ||
           llvm::is_contained(Target::builtins(), files[i]))) {
        legalize = files[i];
        files.erase(files.begin() + static_cast<ptrdiff_t>(i));
      }
  }

  std::vector<std::string> inputs() const {
    return files.empty() ? std::vector<std::string>{"-"}
                         : std::vector<std::string>(files.begin(), files.end());
  }
};

Status wrongUsage(const char *text) {
  return report(llvm::make_error<Diagnostic>(text), Status::Usage);
}

llvm::Error dump(llvm::MemoryBufferRef file, const tool::Machine &machine,
                 const Arguments &arguments, llvm::raw_ostream &out) {
  bool first = true;
  llvm::Error errors = llvm::Error::success();
  const auto show = [&](llvm::SelectionDAG &dag, const std::string &block, tool::Phase phase,
                        llvm::function_ref<void()> legalize) {
    if (phase != tool::Phase::TypeLegalized)
      return legalize();
    const auto describe = [&](llvm::raw_ostream &description) {
      tool::describe(description, dag);
      return llvm::Error::success();
    };
    if (std::exchange(first, false) && !arguments.targetFile.empty())
      errors = joinErrors(std::move(errors), cli::writeFile(arguments.targetFile, {}, describe));
    tool::print(out, dag, "Optimized lowered", block);
    legalize();
    tool::print(out, dag, "Type-legalized", block);
  };
  std::optional<llvm::Error> ending;
  const std::optional<std::string> reason =
      tool::survive([&] { ending.emplace(tool::compile(file, machine, show)); });
  llvm::Error failure =
      reason ? llvm::make_error<Diagnostic>("LLVM stops: " + *reason) : std::move(*ending);
  if (!failure && first)
    failure = llvm::make_error<Diagnostic>(arguments.inputs()[0] + " defines no function");
  return joinErrors(std::move(errors), std::move(failure));
}

llvm::Error legalize(llvm::raw_ostream &out, llvm::MemoryBufferRef file,
                     const tool::Machine &machine, const Arguments &arguments) {
  llvm::Expected<Target> target = arguments.legalize.empty() ? tool::ownTarget(file, machine)
                                                             : Target::load(arguments.legalize);
  if (!target)
    return target.takeError();
  Options options = programOptions();
  options.unrollLimit = arguments.unrollLimit;
  options.vscale = arguments.vscale;
  return tool::legalizeFile(out, llvm::StringRef(arguments.output).ends_with(".bc"), file, *target,
                            options);
}

Status probe(const Arguments &arguments, const tool::Machine &machine) {
  if (!arguments.files.empty())
    return wrongUsage("--probe reads no file; put the whole command in quotes");
  if (llvm::Error error = cli::requireDistinct({arguments.output}, {arguments.base}))
    return report(std::move(error), Status::Usage);
  return report(cli::writeFile(arguments.output, {}, [&](llvm::raw_ostream &out) {
    return tool::probeCommand(out, arguments.probe, arguments.base, machine);
  }));
}

Status run(const Arguments &arguments, const tool::Machine &machine) {
  const bool probes = arguments.probe.getNumOccurrences() != 0;
  const bool legalizes = arguments.legalize.getNumOccurrences() != 0;
  const bool checks = arguments.check.isWanted();
  if (arguments.import + checks + legalizes + probes > 1)
    return wrongUsage("give only one of --legalize, --import, --check and --probe");
  if (!arguments.targetFile.empty() && (arguments.import || checks || legalizes || probes))
    return wrongUsage("--write-target goes with none of --legalize, --import, --check and --probe");
  if (probes)
    return probe(arguments, machine);
  if (!arguments.base.empty())
    return wrongUsage("--extend goes only with --probe");
  const std::vector<std::string> inputs = arguments.inputs();
  if (checks)
    return arguments.check.run(inputs, arguments.output, machine);
  if (inputs.size() > 1)
    return wrongUsage("only --check takes several files");
  // Legalized IR is the same program, and so it alone may take the place of its input.
  const std::string &kept = legalizes ? arguments.legalize.getValue() : inputs[0];
  if (llvm::Error error = cli::requireDistinct({arguments.output, arguments.targetFile}, {kept}))
    return report(std::move(error), Status::Usage);
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(inputs[0]);
  if (!file)
    return report(llvm::createFileError(inputs[0], file.getError()));
  return report(cli::writeFile(arguments.output, inputs, [&](llvm::raw_ostream &out) {
    return arguments.import ? tool::importFile(out, **file)
           : legalizes      ? legalize(out, **file, machine, arguments)
                            : dump(**file, machine, arguments, out);
  }));
}

} // namespace

int main(int argc, char **argv) {
  Arguments arguments;
  cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "lanefit-llvm " LANEFIT_VERSION ", with LLVM " LLVM_VERSION_STRING "\n";
  });
  const std::optional<tool::Machine> machine = tool::readOptions(argc, argv, Overview);
  arguments.takeTargetWord();
  tool::failOnFatalErrors();
  // A file past its quota is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  const Status status = machine ? run(arguments, *machine) : Status::Usage;
  llvm::outs().flush();
  if (!llvm::outs().has_error())
    return static_cast<int>(status);
  const std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  return static_cast<int>(report(cli::cannotWrite("standard output", error)));
}
