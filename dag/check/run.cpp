// Runs a function on inputs that are given as text.
#include "dag/check/report.h"
#include "dag/control.h"
#include "dag/semantics/access.h"
#include "dag/semantics/pieces.h"
#include "dag/semantics/refinement.h"
#include "lanefit/check.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace eval {
namespace {

using llvm::StringRef;

llvm::Error problem(const llvm::Twine &text, std::string note = {}) {
  return llvm::make_error<Diagnostic>(text.str(), 0, 0, std::move(note));
}

std::optional<APInt> parseInteger(StringRef text, unsigned width) {
  const bool negative = text.consume_front("-");
  const unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  APInt magnitude;
  if (text.getAsInteger(radix, magnitude) || !magnitude.isIntN(width))
    return std::nullopt;
  magnitude = magnitude.zextOrTrunc(width);
  if (negative && magnitude.ugt(APInt::getSignMask(width)))
    return std::nullopt;
  return negative ? -magnitude : magnitude;
}

std::optional<APInt> parseFloat(StringRef text, Type type) {
  bool isNumber = true;
  const auto read = [&](APFloat &value, llvm::RoundingMode mode) {
    const auto status = llvm::expectedToOptional(value.convertFromString(text, mode));
    isNumber = status.has_value();
    return status.value_or(APFloat::opOK);
  };
  const APInt bits = roundFloat(type, APFloat::rmNearestTiesToEven, read).bits;
  return isNumber ? std::optional(bits) : std::nullopt;
}

std::optional<Lane> parseLane(StringRef text, Type type, bool bigEndian) {
  const unsigned width = type.bits();
  if (text == "poison" || text == "undef")
    return Lane(Bits::of(width, 0), Bits::ones(width), text == "poison");
  // A hexadecimal float has an exponent, as in `0x1.8p3`.
  const bool givesBits = !type.isFloat() || (text.take_front(2).equals_insensitive("0x") &&
                                             !text.contains_insensitive('p'));
  const std::optional<APInt> bits = givesBits ? parseInteger(text, width) : parseFloat(text, type);
  return bits ? std::optional(Lane(inByteOrder(*bits, type, bigEndian && !givesBits)))
              : std::nullopt;
}

llvm::Expected<Datum> parseValue(const Binding &binding, Type type, const Machine &machine) {
  const size_t count = machine.lanes(type);
  StringRef text = StringRef(binding.value).trim();
  if (text.consume_front("<"))
    text.consume_back(">");
  SmallVector<StringRef> words;
  text.split(words, ',');
  if (words.size() != 1 && words.size() != count)
    return problem("'" + binding.name + "' has " + llvm::Twine(count) +
                   (count == 1 ? " lane" : " lanes") + ", and " + llvm::Twine(words.size()) +
                   " are given");
  Datum datum{type};
  for (const StringRef word : words) {
    const std::optional<Lane> lane = parseLane(word.trim(), type, machine.model.bigEndian);
    if (!lane)
      return problem("'" + word.trim() + "' is not a value of type " + type.element().str() +
                     ", which '" + binding.name + "' needs");
    datum.lanes.append(count / words.size(), *lane);
  }
  return datum;
}

bool runsBody(const Program &program, const CallSite &site) {
  const Function *callee = program.callee(site);
  return callee != nullptr && program.follows(*callee);
}

/// The type of each input, by name.
std::map<std::string, Type> findInputs(const Program &program) {
  std::map<std::string, Type> inputs;
  for (const ArrayRef<Param> parts : groupParts(program.entry.params))
    inputs[std::string(wholeName(parts[0]))] = wholeType(parts[0]);
  program.forEachNode([&](const Function &, const Plan &plan, Value node) {
    const Graph &graph = plan.graph;
    const Op op = graph[node].op;
    if (!graph.type(node).isData() || plan.isSilent(node) || plan.onlyNames(node))
      return;
    if (const Value leaf = op == Op::CopyFromReg ? graph.operands(node)[1] : node;
        graph[leaf].op == Op::Register) {
      const RegisterRef source = graph.registerRef(leaf);
      inputs[std::string(graph.text(source.name))] =
          source.piece.whole ? source.piece.whole : graph.type(node);
    } else if (op == Op::Symbol && !isPool(graph, node)) {
      if (program.globals.find(graph.symbolName(node)) == nullptr)
        inputs[symbolName(graph, node)] = graph.type(node);
    } else if (op == Op::Opaque || (op == Op::Call && !runsBody(program, plan.call(node)))) {
      inputs[std::string(graph.text(graph.source(node).name))] = graph.type(node);
    }
  });
  inputs.erase("");
  return inputs;
}

llvm::Error bindMemory(Machine &machine, SparseMemory &memory, const Binding &binding) {
  const auto [spelling, place] = StringRef(binding.name).split('@');
  const std::optional<Type> type = machine.model.parseType(spelling.trim());
  const std::optional<APInt> address = parseInteger(place.trim(), 64);
  if (!type || !type->isData() || !address)
    return problem("'" + binding.name + "' is not a type and an address",
                   "memory is named like v4i32@0x1000");
  if (machine.scaled(type->totalBits(), *type) > Type::MaxCount)
    return problem("'" + binding.name + "' is more than " + llvm::Twine(Type::MaxCount) + " bits");
  llvm::Expected<Datum> datum = parseValue(binding, *type, machine);
  if (!datum)
    return datum.takeError();
  memory.preset(0, address->getZExtValue(), toBytes(datum->lanes, machine.model.bigEndian));
  return llvm::Error::success();
}

llvm::Error bind(Machine &machine, SparseMemory &memory, ArrayRef<Binding> bindings,
                 llvm::StringMap<Datum> &given) {
  const std::map<std::string, Type> inputs = findInputs(machine.program);
  // Backward, so that where two overlap the later one holds.
  for (const Binding &binding : llvm::reverse(bindings)) {
    const auto found = inputs.find(binding.name);
    if (found != inputs.end()) {
      llvm::Expected<Datum> datum = parseValue(binding, found->second, machine);
      if (!datum)
        return datum.takeError();
      given.try_emplace(binding.name, std::move(*datum));
    } else if (const size_t at = binding.name.find('@'); at == 0 || at == std::string::npos) {
      return problem("there is no input named '" + binding.name + "'",
                     inputs.empty()
                         ? "there are no inputs but memory"
                         : "the inputs are " + llvm::join(llvm::make_first_range(inputs), ", "));
    } else if (llvm::Error error = bindMemory(machine, memory, binding)) {
      return error;
    }
  }
  return llvm::Error::success();
}

RunResult summarize(const Machine &machine) {
  RunResult result{.writes = writtenStretches(machine),
                   .exceptions = exceptionNames(machine.raised),
                   .trap = machine.reason};
  for (const Event &event : machine.record.events)
    for (const Datum &operand : event.operands)
      result.results.push_back({event.name, format(operand, machine.model.bigEndian)});
  for (const auto &[key, output] : machine.outputs)
    result.results.push_back({output.name, format(output.datum, machine.model.bigEndian)});
  return result;
}

} // namespace
} // namespace eval

llvm::Expected<RunResult> run(const Function &function, const DataModel &model,
                              const RunOptions &options, const Module *module) {
  if (function.blocks.empty())
    return eval::problem("'" + function.name + "' is only declared, so there is nothing to run");
  const uint32_t vscale = options.vscale == 0 ? model.minVScale : options.vscale;
  if (vscale < model.minVScale || vscale > model.maxVScale || !llvm::isPowerOf2_32(vscale))
    return eval::problem("vscale must be a power of two from " + llvm::Twine(model.minVScale) +
                         " to " + llvm::Twine(model.maxVScale) + " on this target");
  const eval::Program program(function, module, model, /*followsCalls=*/true,
                              /*startsProgram=*/true);
  if (program.globals.knownBytes > eval::MostRunDataMiB << 20)
    return eval::problem("its globals hold more than " + llvm::Twine(eval::MostRunDataMiB) +
                         " MiB of data");
  if (!program.problem.empty())
    return eval::problem(program.problem);
  if (!program.fitsInMemory(vscale))
    return eval::problem("the values would take more than " + llvm::Twine(eval::MostValueMiB) +
                         " MiB");
  llvm::StringMap<eval::Datum> given;
  eval::Trial trial{.vscale = vscale, .isAlone = true, .given = &given};
  placeSlots(trial, program, /*isNew=*/false);
  std::deque<eval::Frame> frames;
  eval::Concrete domain(0, eval::Sampler(0, eval::Style::Zeros, vscale), model.bigEndian);
  eval::Machine machine(program, model, trial, domain, frames);
  if (llvm::Error error = eval::bind(machine, domain.bytes, options.inputs, given))
    return error;
  machine.run(options.stepLimit);
  return eval::summarize(machine);
}

} // namespace lanefit
