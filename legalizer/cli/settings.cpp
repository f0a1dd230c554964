#include "legalizer/cli/settings.h"

#include "targets/pattern.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <array>
#include <limits>
#include <variant>

namespace lanefit::cli {
namespace {

using llvm::StringRef;

/// Where an option puts its value. A switch turns its `bool` away from the default.
using Slot =
    std::variant<bool *, uint32_t *, uint64_t *, std::string *, std::vector<std::string> *>;

struct Option {
  std::string_view name;
  std::string_view letter{};
  /// What to call its value, or the choices with `|` between; empty for a switch.
  std::string_view value{};
  unsigned commands = 0;
  std::string_view help;
  Slot slot;
  uint64_t least = 0;
  uint64_t most = std::numeric_limits<uint32_t>::max();
  bool replays = false; ///< It bears on what a check finds.
};

std::vector<Option> optionsFor(Settings &s) {
  constexpr unsigned Checking = Legalize | Check;
  constexpr unsigned Reading = Legalize | Check | Run;
  constexpr uint64_t Unbounded = std::numeric_limits<uint64_t>::max();
  Limits &limits = s.legalize.limits;
  // clang-format off
  return {
      {.name = "--target", .letter = "-t", .value = "TARGET", .commands = Reading | Types,
       .help = "A built-in name, or the path of a JSON file", .slot = &s.targets, .replays = true},
      {.name = "--output", .letter = "-o", .value = "FILE", .commands = Legalize,
       .help = "Write there, all at once", .slot = &s.output},
      {.name = "--format", .value = "text|dot|json", .commands = Legalize,
       .help = "Text that reads back, a Graphviz picture, or JSON lines", .slot = &s.format},
      {.name = "--format", .value = "text|tsv", .commands = Types,
       .help = "Every step, or type, action and next type", .slot = &s.format},
      {.name = "--function", .value = "NAME", .commands = Reading,
       .help = "Only this function or block; may repeat, and hold *", .slot = &s.functions},
      {.name = "--phase", .value = "PHASE", .commands = Reading,
       .help = "The phase to take from a log (Optimized lowered)", .slot = &s.phase,
       .replays = true},
      {.name = "--after-phase", .value = "PHASE", .commands = Check,
       .help = "The phase to check against it (Type-legalized)", .slot = &s.afterPhase,
       .replays = true},
      {.name = "--explain", .commands = Legalize,
       .help = "Note each node's origin and action, and the costly choices", .slot = &s.explain},
      {.name = "--stats", .commands = Legalize,
       .help = "Sum those up on standard error", .slot = &s.stats},
      {.name = "--report", .value = "FILE", .commands = Checking,
       .help = "Write a line of JSON for each block", .slot = &s.report},
      {.name = "--verify", .commands = Legalize,
       .help = "Check each result against its input", .slot = &s.verify, .replays = true},
      {.name = "--prove", .commands = Checking,
       .help = "Go on to prove each pass, with z3 or cvc5", .slot = &s.prove, .replays = true},
      {.name = "--solver", .value = "PATH", .commands = Checking,
       .help = "The solver for that (z3 or cvc5 from the PATH)", .slot = &s.solver,
       .replays = true},
      {.name = "--timeout", .value = "SECONDS", .commands = Checking,
       .help = "The time for each proof (10)", .slot = &s.timeout, .least = 1, .replays = true},
      {.name = "--smt", .value = "FILE", .commands = Checking,
       .help = "Save the queries of the proofs", .slot = &s.smt},
      {.name = "--seed", .value = "N", .commands = Checking,
       .help = "Chooses the inputs of a check (0)", .slot = &s.check.seed, .most = Unbounded,
       .replays = true},
      {.name = "--trials", .value = "N", .commands = Checking,
       .help = "How many inputs to try (suited to the block)", .slot = &s.check.trials, .least = 1,
       .replays = true},
      {.name = "--strict", .commands = Checking,
       .help = "Reject poison for undef, and an overstated alignment", .slot = &s.check.strict,
       .replays = true},
      {.name = "--jobs", .letter = "-j", .value = "N", .commands = Checking,
       .help = "Work on N functions at once (1; every core for checks)", .slot = &s.jobs, .least = 1,
       .most = 1024},
      {.name = "--vscale", .value = "N", .commands = Run,
       .help = "The factor of scalable vectors (the target's least)", .slot = &s.vscale,
       .least = 1},
      {.name = "--vscale", .value = "N", .commands = Check,
       .help = "Try only this factor of scalable vectors", .slot = &s.vscale, .least = 1,
       .most = Type::MaxCount, .replays = true},
      {.name = "--vscale", .value = "N", .commands = Legalize,
       .help = "Make scalable types the fixed ones of this vscale", .slot = &s.legalize.vscale,
       .least = 1, .most = Type::MaxCount, .replays = true},
      {.name = "--unroll-limit", .value = "N", .commands = Legalize,
       .help = "Use a loop for an operation of over N nodes; 0 for no limit",
       .slot = &s.legalize.unrollLimit, .replays = true},
      {.name = "--share-values", .commands = Reading,
       .help = "Let blocks use each other's values, without parameters",
       .slot = &s.legalize.shareValues, .replays = true},
      {.name = "--no-fold-splat-casts", .commands = Legalize,
       .help = "Keep casts of constant vectors", .slot = &s.legalize.foldSplatCasts,
       .replays = true},
      {.name = "--no-narrow-floats", .commands = Legalize,
       .help = "Keep float arithmetic in the wider format", .slot = &s.legalize.narrowFloats,
       .replays = true},
      {.name = "--no-narrow-shuffle-phis", .commands = Legalize,
       .help = "Keep widening shuffles before a phi", .slot = &s.legalize.narrowShufflePhis,
       .replays = true},
      {.name = "--no-private-functions", .commands = Legalize,
       .help = "Expand a long operation wherever it stands", .slot = &s.legalize.privateFunctions,
       .replays = true},
      {.name = "--max-lanes", .value = "N", .commands = Reading | Types,
       .help = "The most lanes in a vector (65536)", .slot = &limits.lanes, .least = 1,
       .most = Type::MaxCount, .replays = true},
      {.name = "--max-integer-bits", .value = "N", .commands = Reading | Types,
       .help = "The most bits in an integer (65536)", .slot = &limits.integerBits, .least = 1,
       .most = Type::MaxCount, .replays = true},
      {.name = "--max-nodes", .value = "N", .commands = Legalize,
       .help = "The most nodes to make for one block (6000000)", .slot = &limits.nodes, .least = 1,
       .replays = true},
      {.name = "--max-steps", .value = "N", .commands = Reading,
       .help = "The most steps in a run; wide nodes take more (200000)", .slot = &s.check.stepLimit,
       .least = 1, .most = Unbounded, .replays = true},
      {.name = "--vocabulary", .commands = Targets,
       .help = "List the operations that a back end must implement", .slot = &s.vocabulary},
      {.name = "--help", .letter = "-h", .commands = Reading | Types | Targets,
       .help = "Show this text", .slot = &s.help},
  };
  // clang-format on
}

llvm::Error wrong(const std::string &message) { return llvm::make_error<Diagnostic>(message); }

llvm::Error checkChoice(const Option &option, StringRef word) {
  llvm::SmallVector<StringRef> choices;
  StringRef(option.value).split(choices, '|');
  if (choices.size() == 1 || llvm::is_contained(choices, word))
    return llvm::Error::success();
  const std::vector<std::string_view> names(choices.begin(), choices.end());
  return wrong(std::string(option.name) + " is one of " + llvm::join(choices, ", ") + ", not '" +
               word.str() + "'" + didYouMean(word, names));
}

llvm::Error store(const Option &option, StringRef word) {
  if (auto *const *list = std::get_if<std::vector<std::string> *>(&option.slot)) {
    (*list)->push_back(word.str());
  } else if (auto *const *text = std::get_if<std::string *>(&option.slot)) {
    **text = word.str();
    return checkChoice(option, word);
  } else if (uint64_t n = 0; word.getAsInteger(10, n) || n < option.least || n > option.most) {
    return wrong(std::string(option.name) + " takes a number from " + std::to_string(option.least) +
                 " to " + std::to_string(option.most) + ", not '" + word.str() + "'");
  } else if (auto *const *narrow = std::get_if<uint32_t *>(&option.slot)) {
    **narrow = static_cast<uint32_t>(n);
  } else {
    *std::get<uint64_t *>(option.slot) = n;
  }
  return llvm::Error::success();
}

bool switchedTo(const Option &option) { return !option.name.starts_with("--no-"); }

llvm::Error unknownOption(StringRef typed, llvm::ArrayRef<Option> options, CommandBit command) {
  std::vector<std::string_view> names;
  for (const Option &option : options) {
    if ((option.commands & command) != 0)
      names.push_back(option.name);
    else if (typed == StringRef(option.name) || typed == StringRef(option.letter))
      return wrong("this command has no option '" + typed.str() + "'");
  }
  return wrong("unknown option '" + typed.str() + "'" + didYouMean(typed, names));
}

/// An option as typed, and the value that is joined to it: `--seed=3`, `-j=4` or `-j4`.
std::pair<StringRef, std::optional<StringRef>> splitOption(StringRef word) {
  if (word.contains('='))
    return word.split('=');
  if (word.size() > 2 && word[1] != '-' && llvm::isDigit(word[2]))
    return {word.take_front(2), word.drop_front(2)};
  return {word, std::nullopt};
}

/// The values of an option as words; a switch that is on has one empty word.
std::vector<std::string> wordsOf(const Option &option) {
  return std::visit(
      [&]<typename T>(T *value) -> std::vector<std::string> {
        if constexpr (std::is_same_v<T, bool>)
          return std::vector<std::string>(*value == switchedTo(option) ? 1 : 0);
        else if constexpr (std::is_integral_v<T>)
          return {std::to_string(*value)};
        else
          return {*value};
      },
      option.slot);
}

} // namespace

llvm::Expected<Settings> parseSettings(llvm::ArrayRef<std::string> args, CommandBit command) {
  Settings settings;
  const std::vector<Option> options = optionsFor(settings);
  for (const auto *arg = args.begin(); arg != args.end(); ++arg) {
    if (*arg == "--") {
      settings.operands.insert(settings.operands.end(), arg + 1, args.end());
      break;
    }
    if (arg->size() < 2 || arg->front() != '-') {
      settings.operands.push_back(*arg);
      continue;
    }
    const auto typed = splitOption(*arg);
    const auto option = llvm::find_if(options, [&](const Option &o) {
      return (o.commands & command) != 0 &&
             (typed.first == StringRef(o.name) ||
              (!o.letter.empty() && typed.first == StringRef(o.letter)));
    });
    if (option == options.end())
      return unknownOption(typed.first, options, command);
    if (option->value.empty()) {
      if (typed.second)
        return wrong(typed.first.str() + " takes no value");
      *std::get<bool *>(option->slot) = switchedTo(*option);
      continue;
    }
    const StringRef value = typed.second            ? *typed.second
                            : arg + 1 == args.end() ? ""
                                                    : StringRef(*++arg);
    if (value.empty())
      return wrong(typed.first.str() + " needs a value: " + std::string(option->value));
    if (llvm::Error error = store(*option, value))
      return error;
  }
  settings.verify |= settings.prove && command == Legalize;
  return settings;
}

void printOptions(llvm::raw_ostream &out, CommandBit command) {
  Settings unused;
  for (const Option &option : optionsFor(unused)) {
    if ((option.commands & command) == 0)
      continue;
    const std::string usage = (option.letter.empty() ? "    " : std::string(option.letter) + ", ") +
                              std::string(option.name) + " " + std::string(option.value);
    out << "  " << llvm::left_justify(usage, 30) << option.help << '\n';
  }
}

std::string replayOptions(const Settings &settings) {
  Settings given = settings;
  Settings defaults;
  const std::vector<Option> usual = optionsFor(defaults);
  std::string text;
  for (const auto &[option, fallback] : llvm::zip(optionsFor(given), usual)) {
    if (!option.replays || wordsOf(option) == wordsOf(fallback))
      continue;
    for (const std::string &word : wordsOf(option))
      text += " " + std::string(option.letter.empty() ? option.name : option.letter) +
              (option.value.empty() ? "" : " " + shellWord(word));
  }
  return text;
}

std::string shellWord(std::string_view word) {
  const auto isPlain = [](char c) {
    return llvm::isAlnum(c) || StringRef("%+,-./:=@_").contains(c);
  };
  if (!word.empty() && llvm::all_of(word, isPlain))
    return std::string(word);
  if (word.find_first_of("\"$`\\!") == std::string_view::npos)
    return '"' + std::string(word) + '"';
  std::string quoted = "'";
  for (const char c : word)
    quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

} // namespace lanefit::cli
