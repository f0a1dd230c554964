#include "legalizer/bridge/probe/compiler.h"

#include "lanefit/function.h"
#include "legalizer/cli/process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/StringSaver.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <numeric>

namespace lanefit::probe {
namespace {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

/// A failure costs another reading of its batch, and a success the start of a process.
constexpr size_t BatchSize = 48;
/// Enters a folder, sets limits of time and of 2 GiB, and becomes the command. The command's words
/// are only passed on, so nothing in them is expanded. Not every system limits memory. A crashing
/// LLVM would take far longer to name the functions on its stack than to compile.
constexpr const char *Launcher = R"(cd "$0" || exit; ulimit -S -t "$1"; ulimit -c 0; shift
ulimit -d 2097152 2>/dev/null; LLVM_DISABLE_SYMBOLIZATION=1 exec "$@")";
constexpr llvm::StringLiteral Stem = "lanefit_trial_";
constexpr llvm::StringLiteral InputName = "trial.ll";

std::atomic<bool> interrupted;

struct FolderRemover {
  StringRef folder;
  ~FolderRemover() { llvm::consumeError(llvm::errorCodeToError(fs::remove_directories(folder))); }
};

std::string absolute(StringRef path) {
  llvm::SmallString<128> whole(path);
  return fs::make_absolute(whole) ? path.str() : whole.str().str();
}

/// Each run has a folder of its own, so the files that a command reads need their whole paths.
llvm::Expected<std::vector<std::string>> wordsOf(StringRef command) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char *> split;
  llvm::cl::TokenizeGNUCommandLine(command, saver, split);
  if (split.empty() || !command.contains("{}"))
    return llvm::make_error<Diagnostic>("the command needs {} where the file of IR goes", 0, 0,
                                        "for example --probe='llc -mcpu=v3 {} -o out'");
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(split[0]);
  if (!program)
    return llvm::make_error<Diagnostic>("cannot find the program '" + std::string(split[0]) + "'");
  std::vector<std::string> words{absolute(*program)};
  for (const StringRef word : llvm::drop_begin(split))
    words.push_back(words.back() != "-o" && fs::exists(word) ? absolute(word) : word.str());
  return words;
}

/// The first line of a command's output that speaks of an error, if any does.
StringRef errorIn(StringRef printed) {
  for (const StringRef line : llvm::split(printed, '\n'))
    if (line.contains_insensitive("error"))
      return line.trim();
  return {};
}

/// Why a command failed, without what differs from run to run.
std::string faultOf(const cli::Ending &ending, StringRef folder) {
  constexpr size_t Longest = 160;
  if (ending.timedOut || ending.signal == SIGXCPU)
    return "it does not end in time";
  StringRef error = errorIn(ending.printed);
  if (error.empty() && ending.signal != 0)
    return "it ends with signal " + std::to_string(ending.signal);
  if (error.empty())
    error = StringRef(ending.printed).trim().split('\n').first;
  if (error.empty())
    return "it ends with status " + std::to_string(ending.status);
  std::string line = llvm::join(llvm::split(error, (folder + "/").str()), "");
  static const llvm::Regex Noise("0x[0-9a-f]{9,}:? ?| \\(in function.*|<unknown>:0:0: |"
                                 "in function lanefit_trial_[^:]*: ");
  while (Noise.match(line))
    line = Noise.sub("", line);
  line.resize(std::min(line.size(), Longest));
  std::ranges::replace_if(line, [](char c) { return !llvm::isPrint(c); }, '?');
  return line;
}

std::vector<size_t> namedIn(StringRef text, size_t functions) {
  std::vector<size_t> named;
  for (text = text.split(Stem).second; !text.empty(); text = text.split(Stem).second)
    if (size_t number = 0; !text.consumeInteger(10, number) && number < functions &&
                           !llvm::is_contained(named, number))
      named.push_back(number);
  llvm::sort(named);
  return named;
}

uint64_t sizeOfOutputs(StringRef folder) {
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    if (const auto status = entry->status();
        status && llvm::sys::path::filename(entry->path()) != InputName)
      total += status->getSize();
  return total;
}

} // namespace

struct Compiler::Trouble {
  std::mutex lock;
  std::string text;
  std::atomic<bool> hasHappened = false;
};

llvm::Expected<Compiler> Compiler::create(StringRef command, std::string triple,
                                          std::string layout) {
  Compiler made;
  if (llvm::Error error = wordsOf(command).moveInto(made.words))
    return error;
  made.triple = std::move(triple);
  made.layout = std::move(layout);
  made.trouble = std::make_shared<Trouble>();
  // The runs in progress then get to remove their folders.
  llvm::sys::SetInterruptFunction([] { interrupted = true; });

  const auto start = std::chrono::steady_clock::now();
  const Outcome empty = made.compile({[](llvm::Module &module) {
    llvm::LLVMContext &context = module.getContext();
    auto *type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), false);
    auto *function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "", module);
    llvm::ReturnInst::Create(context, llvm::BasicBlock::Create(context, "", function));
    return function;
  }});
  if (llvm::Error error = made.takeError())
    return error;
  if (empty.fault)
    return llvm::make_error<Diagnostic>("the command fails on an empty function for " +
                                        made.triple + ": " + *empty.fault);
  const auto startUp = std::chrono::steady_clock::now() - start;
  made.patience = std::chrono::ceil<std::chrono::seconds>(std::chrono::seconds(2) + 4 * startUp);
  return made;
}

llvm::Error Compiler::takeError() const {
  if (!interrupted && !trouble->hasHappened)
    return llvm::Error::success();
  return llvm::make_error<Diagnostic>(interrupted ? "interrupted" : trouble->text);
}

std::unique_ptr<llvm::Module> Compiler::emptyModule(llvm::LLVMContext &context) const {
  struct Silence : llvm::DiagnosticHandler {
    bool handleDiagnostics(const llvm::DiagnosticInfo &) override { return true; }
  };
  context.setDiagnosticHandler(std::make_unique<Silence>());
  auto module = std::make_unique<llvm::Module>("", context);
#if LLVM_VERSION_MAJOR >= 21
  module->setTargetTriple(llvm::Triple(triple));
#else
  module->setTargetTriple(triple);
#endif
  module->setDataLayout(layout);
  return module;
}

Compiler::Outcome Compiler::compile(llvm::ArrayRef<Source> functions) const {
  if (interrupted || trouble->hasHappened)
    return {};
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = emptyModule(context);
  for (size_t i = 0; i < functions.size(); ++i)
    if (llvm::Function *added = functions[i](*module))
      added->setName(Stem + llvm::Twine(i));
  llvm::Expected<Outcome> outcome = run(*module, functions.size());
  if (outcome)
    return *outcome;
  const std::scoped_lock held(trouble->lock);
  trouble->text = toString(outcome.takeError());
  trouble->hasHappened = true;
  return {};
}

llvm::Expected<Compiler::Outcome> Compiler::run(const llvm::Module &module,
                                                size_t functions) const {
  llvm::SmallString<128> folder;
  if (const std::error_code error = fs::createUniqueDirectory("lanefit-probe", folder))
    return llvm::createFileError(folder, error);
  const FolderRemover remover{folder};
  const std::string input = (folder + "/" + InputName).str();
  std::error_code error;
  llvm::raw_fd_ostream file(input, error);
  if (!error) {
    module.print(file, nullptr);
    file.close();
    error = file.error();
    file.clear_error();
  }
  if (error)
    return llvm::createFileError(input, error);

  // Processor time is the limit that counts, so that a busy machine gives the same answers.
  const std::chrono::seconds time = patience + std::chrono::seconds(functions / 16);
  std::vector<std::string> line{"/bin/sh", "-c", Launcher, folder.str().str(),
                                std::to_string(time.count())};
  for (const std::string &word : words)
    line.push_back(llvm::join(llvm::split(word, "{}"), input));
  llvm::Expected<cli::Ending> ending = cli::runBounded(line, 15 * time);
  if (!ending)
    return ending.takeError();
  if (ending->isClean())
    return Outcome{.size = sizeOfOutputs(folder) + ending->printed.size()};
  Outcome failure{.fault = faultOf(*ending, folder), .named = namedIn(ending->printed, functions)};
  failure.isBlamed = failure.named.size() == 1 && errorIn(ending->printed).contains(Stem);
  return failure;
}

/// A function is cleared only by a run that succeeds.
void Compiler::settle(llvm::ArrayRef<Source> functions, std::vector<size_t> batch,
                      std::vector<Fault> &found) const {
  while (!batch.empty()) {
    std::vector<Source> chosen;
    chosen.reserve(batch.size());
    for (const size_t position : batch)
      chosen.push_back(functions[position]);
    const Outcome outcome = compile(chosen);
    if (!outcome.fault || batch.size() == 1) {
      found[batch[0]] = outcome.fault;
      return;
    }
    // A name may also stand in a warning, or be that of the function at hand when the whole module
    // was found at fault.
    bool isExplained = false;
    for (const size_t named : outcome.named) {
      if (outcome.isBlamed)
        found[batch[named]] = outcome.fault;
      else
        settle(functions, {batch[named]}, found);
      isExplained |= found[batch[named]].has_value();
    }
    if (!isExplained) {
      const auto middle = batch.begin() + static_cast<ptrdiff_t>(batch.size() / 2);
      settle(functions, {batch.begin(), middle}, found);
      batch.erase(batch.begin(), middle);
      continue;
    }
    // Those that the compiler has got past go last, so that the next failure comes sooner.
    std::vector<size_t> rest;
    for (size_t step = 0; step < batch.size(); ++step)
      if (const size_t i = (outcome.named[0] + step) % batch.size();
          !llvm::is_contained(outcome.named, i))
        rest.push_back(batch[i]);
    batch = std::move(rest);
  }
}

std::vector<Fault> Compiler::faults(llvm::ArrayRef<Source> functions) const {
  std::vector<Fault> found(functions.size());
  const size_t threads = cli::threadCount(0);
  const size_t each = std::clamp<size_t>(functions.size() / threads, 1, BatchSize);
  std::atomic<size_t> next = 0;
  std::mutex reporting;
  size_t done = 0;
  cli::onThreads(threads, [&](size_t) {
    for (size_t first = 0; (first = next.fetch_add(each)) < functions.size();) {
      std::vector<size_t> batch(std::min(each, functions.size() - first));
      std::iota(batch.begin(), batch.end(), first);
      settle(functions, batch, found);
      const std::scoped_lock held(reporting);
      if (progress)
        progress(done += batch.size(), functions.size());
    }
  });
  return found;
}

} // namespace lanefit::probe
