#include "legalizer/cli/input.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

namespace lanefit::cli {
namespace {

/// The one function to run; says why if there is none, or more than one.
std::optional<size_t> chooseFunction(const Input &input, Invocation &call) {
  const std::vector<size_t> inPhase = input.inPhase(call.settings.phase);
  FunctionFilter filter(call.settings.functions);
  std::vector<size_t> chosen = filter.apply(input, inPhase);
  if (input.document.status.empty())
    input.print(call.console.err, "error", Diagnostic("the module has no function to run"));
  if (inPhase.empty() || !filter.allUsed(call.console))
    return std::nullopt;
  std::erase_if(chosen, [&](size_t index) {
    return input.function(index).blocks.empty() && !input.document.status[index].error;
  });
  if (chosen.size() == 1)
    return chosen[0];
  if (chosen.empty())
    input.print(call.console.err, "error", Diagnostic("a declaration cannot be run"));
  else
    input.print(
        call.console.err, "error",
        Diagnostic("there are " + std::to_string(chosen.size()) + " to run", 0, 0,
                   "choose one, as with --function " + shellWord(input.function(chosen[0]).name)));
  return std::nullopt;
}

void printResult(llvm::raw_ostream &out, const RunResult &result) {
  for (const Binding &value : result.results)
    out << printable(value.name) << " = " << value.value << '\n';
  for (const Binding &write : result.writes)
    out << "memory " << write.name << " = " << write.value << '\n';
  if (!result.exceptions.empty())
    out << "raised: " << result.exceptions << '\n';
  if (!result.trap.empty())
    out << "stopped: " << printable(result.trap) << '\n';
}

} // namespace

Status runCommand(Invocation &call) {
  const Settings &settings = call.settings;
  RunOptions options{.vscale = settings.vscale, .stepLimit = settings.check.stepLimit};
  std::optional<std::string> path;
  for (const llvm::StringRef word : settings.operands) {
    if (!path && (!word.contains('=') || llvm::sys::fs::exists(word)))
      path = word.str();
    else if (word.contains('='))
      options.inputs.push_back({word.split('=').first.str(), word.split('=').second.str()});
    else
      return wrongUsage(call.console, "'" + word.str() + "' is not an input; write NAME=VALUE");
  }
  const std::optional<Input> input = Input::read(path.value_or("-"), call);
  const std::optional<size_t> index = input ? chooseFunction(*input, call) : std::nullopt;
  if (!input || !index || input->reportReading(*index))
    return Status::Failed;
  // A callee with an error would pass for a declaration.
  const Module &module = input->document.module;
  std::vector<size_t> started{*index};
  for (size_t i = 0; i < module.functions.size(); ++i)
    for (const Initializer &constructor : module.constructors)
      if (i != *index && constructor.function == module.functions[i].name)
        started.push_back(i);
  for (const size_t other : input->calls.withCallees(started))
    if (other != *index && input->reportReading(other))
      return Status::Failed;
  llvm::Expected<RunResult> result =
      run(input->function(*index), call.target().model(), options, &module);
  if (!result)
    return complain(call.console, result.takeError());
  printResult(call.console.out, *result);
  return result->trap.empty() ? Status::Ok : Status::Failed;
}

} // namespace lanefit::cli
