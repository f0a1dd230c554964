#include "legalizer/cli/program.h"

#include "legalizer/cli/commands.h"
#include "legalizer/cli/output.h"
#include "targets/description.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Format.h"

#include <array>

namespace lanefit::cli {
namespace {

struct Command {
  std::string_view name;
  CommandBit bit;
  Status (*run)(Invocation &);
  std::string_view summary;
  std::string_view usage;
  std::string_view details;
  std::string_view example;
};

constexpr std::array<Command, 5> Commands = {{
    {.name = "legalize",
     .bit = Legalize,
     .run = legalizeCommand,
     .summary = "Rewrite DAGs or functions in a target's own types",
     .usage = "-t TARGET [OPTION...] [FILE...]",
     .details = "Reads LLVM's DAG dumps or lanefit's functions. No file, or -, is standard input.\n"
                "A block that fails is left out, and the others go on.",
     .example = "-t aarch64-sve --verify --explain blur.dag"},
    {.name = "check",
     .bit = Check,
     .run = checkCommand,
     .summary = "Test whether one DAG means what another did",
     .usage = "-t TARGET [OPTION...] BEFORE [AFTER]",
     .details = "Runs both on the same inputs. Blocks are paired by name, else by position.\n"
                "One file alone is a log that holds both phases.",
     .example = "-t riscv64-v isel.log"},
    {.name = "run",
     .bit = Run,
     .run = runCommand,
     .summary = "Evaluate a DAG or a function",
     .usage = "-t TARGET [OPTION...] [FILE] [NAME=VALUE...]",
     .details = "NAME is a parameter, a register such as %0, a node such as t5, or memory such as\n"
                "v4i32@0x1000. A vector is its lanes with commas between. The rest is zero.",
     .example = "-t x86-sse2 sum.dag %0=0x1000 v3i32@0x1000=1,2,3"},
    {.name = "types",
     .bit = Types,
     .run = typesCommand,
     .summary = "Show what targets do with types, and why",
     .usage = "-t TARGET... [OPTION...] TYPE...",
     .details = "A type is spelled v4f32 or '<4 x float>'. Several targets stand side by side.",
     .example = "-t aarch64-sve -t x86-avx2 v17f32 i96"},
    {.name = "targets",
     .bit = Targets,
     .run = targetsCommand,
     .summary = "List the built-in targets, or print one",
     .usage = "[TARGET]",
     .details = "A printed target is a starting point for your own. A file is checked first.",
     .example = "dsp64 > my-chip.json"},
}};

void printOverview(llvm::raw_ostream &out) {
  out << "lanefit rewrites SelectionDAG-style graphs so that they use only a target's types.\n\n"
         "Usage: lanefit COMMAND [OPTION...]\n\nCommands:\n";
  for (const Command &command : Commands)
    out << "  " << llvm::left_justify(command.name, 10) << command.summary << '\n';
  out << "\n'lanefit COMMAND --help' shows a command's options, and 'lanefit --version' the "
         "version.\n"
         "Exit status: 0 all well; 1 bad input, a failed block or a counterexample; 2 wrong "
         "usage;\n"
         "3 nothing wrong but something undecided.\n";
}

void printHelp(llvm::raw_ostream &out, const Command &command) {
  out << command.summary << ".\n\nUsage: lanefit " << command.name << ' ' << command.usage << "\n\n"
      << command.details << "\n\nOptions:\n";
  printOptions(out, command.bit);
  out << "\nExample:\n  lanefit " << command.name << ' ' << command.example << '\n';
}

Status loadTargets(Invocation &call, const Command &command) {
  const std::vector<std::string> &names = call.settings.targets;
  if (names.empty() && command.bit != Targets)
    return wrongUsage(call.console, "no target; name one with -t", "'lanefit targets' lists them");
  if (names.size() > 1 && command.bit != Types)
    return wrongUsage(call.console, std::string(command.name) + " takes one target");
  for (const std::string &name : names) {
    llvm::Expected<TargetFile> file = openTarget(name);
    if (!file)
      return complain(call.console, file.takeError(), Status::Usage);
    llvm::Expected<Target> target = Target::parse(file->text, file->name);
    if (!target)
      return complain(call.console, target.takeError());
    call.targets.push_back(std::move(*target));
  }
  return Status::Ok;
}

Status invoke(const Command &command, llvm::ArrayRef<std::string> args, Console &console) {
  llvm::Expected<Settings> settings = parseSettings(args, command.bit);
  if (!settings)
    return wrongUsage(console, llvm::toString(settings.takeError()),
                      "'lanefit " + std::string(command.name) + " --help' lists the options");
  if (settings->help) {
    printHelp(console.out, command);
    return Status::Ok;
  }
  Invocation call{.console = console, .settings = std::move(*settings)};
  const Status status = loadTargets(call, command);
  return status == Status::Ok ? command.run(call) : status;
}

Status dispatch(llvm::ArrayRef<std::string> args, Console &console) {
  if (args.empty()) {
    printOverview(console.err);
    return Status::Usage;
  }
  if (args[0] == "--version") {
    console.out << "lanefit " LANEFIT_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
    return Status::Ok;
  }
  const bool help = args[0] == "help" || args[0] == "--help" || args[0] == "-h";
  if (help && args.size() == 1) {
    printOverview(console.out);
    return Status::Ok;
  }
  const std::string &word = args[help ? 1 : 0];
  std::vector<std::string_view> names = {"--help", "--version"};
  for (const Command &command : Commands) {
    if (command.name == word)
      return help ? invoke(command, std::string("--help"), console)
                  : invoke(command, args.drop_front(), console);
    names.push_back(command.name);
  }
  const std::string advice = word.size() > 2 ? didYouMean(word, names) : "";
  return wrongUsage(console, "unknown command '" + word + "'" + advice,
                    "the command comes first; 'lanefit --help' lists them");
}

} // namespace

Status runProgram(llvm::ArrayRef<std::string> args, Console &console) {
  const Status status = dispatch(args, console);
  console.out.flush();
  if (console.outFile == nullptr || !console.outFile->has_error())
    return status;
  const std::error_code error = console.outFile->error();
  console.outFile->clear_error();
  // Whoever closed the pipe has seen enough, and needs no message.
  if (error == std::errc::broken_pipe)
    return Status::Failed;
  return complain(console, cannotWrite("standard output", error));
}

Diagnostic toDiagnostic(llvm::Error error) {
  Diagnostic result("");
  llvm::handleAllErrors(
      std::move(error), [&](const Diagnostic &diagnostic) { result = diagnostic; },
      [&](const llvm::ErrorInfoBase &other) { result.text = other.message(); });
  return result;
}

Status complain(Console &console, const Diagnostic &diagnostic, Status status) {
  console.err << "lanefit: error: " + printable(diagnostic.text) + "\n";
  if (!diagnostic.note.empty())
    console.err << "note: " + printable(diagnostic.note) + "\n";
  return status;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  for (char &c : safe)
    if ((static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') || c == '\x7f')
      c = '?';
  return safe;
}

std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

} // namespace lanefit::cli
