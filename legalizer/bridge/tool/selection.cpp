#include "legalizer/bridge/tool/selection.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetOpcodes.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Target/TargetMachine.h"

#include <functional>
#include <map>

namespace lanefit::tool {
namespace {

using llvm::MVT;
using llvm::SDValue;
namespace ISD = llvm::ISD;

struct CastKind {
  unsigned opcode;
  const char *name;
  const char *instruction;
  bool fromFloat;
  bool toFloat;
  int growth; ///< The sign of the change in width that it needs; zero for any.
};

constexpr std::array<CastKind, 9> CastKinds{{
    {ISD::SIGN_EXTEND, "sign_extend", "sext", false, false, 1},
    {ISD::ZERO_EXTEND, "zero_extend", "zext", false, false, 1},
    {ISD::TRUNCATE, "truncate", "trunc", false, false, -1},
    {ISD::FP_EXTEND, "fp_extend", "fpext", true, true, 1},
    {ISD::FP_ROUND, "fp_round", "fptrunc", true, true, -1},
    {ISD::FP_TO_SINT, "fp_to_sint", "fptosi", true, false, 0},
    {ISD::FP_TO_UINT, "fp_to_uint", "fptoui", true, false, 0},
    {ISD::SINT_TO_FP, "sint_to_fp", "sitofp", false, true, 0},
    {ISD::UINT_TO_FP, "uint_to_fp", "uitofp", false, true, 0},
}};

const CastKind *kindOf(unsigned opcode) {
  const auto *kind =
      llvm::find_if(CastKinds, [&](const CastKind &k) { return k.opcode == opcode; });
  return kind == CastKinds.end() ? nullptr : kind;
}

std::string nameOf(MVT type) { return llvm::EVT(type).getEVTString(); }

/// Rarer elements are left out, since a back end may abort on a cast that no program asked for.
bool isUsual(MVT type) {
  constexpr std::array Elements{MVT::i8, MVT::i16, MVT::i32, MVT::i64, MVT::f32, MVT::f64};
  return !type.isScalableVector() && llvm::is_contained(Elements, type.getScalarType().SimpleTy);
}

unsigned lanesOf(MVT type) { return type.isVector() ? type.getVectorNumElements() : 0; }

bool isValid(const CastKind &kind, MVT from, MVT to) {
  const auto change = static_cast<int>(to.getScalarSizeInBits() - from.getScalarSizeInBits());
  return lanesOf(from) == lanesOf(to) && from.isFloatingPoint() == kind.fromFloat &&
         to.isFloatingPoint() == kind.toFloat && (kind.growth == 0 || change * kind.growth > 0);
}

/// An instruction with its constant operands. One that is generic only moves or renames a register.
struct Instruction {
  std::string text;
  bool isGeneric = false;

  bool operator==(const Instruction &) const = default;
};
/// Instructions of which each takes the result of the one before.
using Sequence = std::vector<Instruction>;

/// The instructions that lead from `source` to `result`; nothing if any has another input.
std::optional<Sequence> sequenceBetween(SDValue source, SDValue result) {
  Sequence sequence;
  while (result != source) {
    if (!result.isMachineOpcode())
      return std::nullopt;
    Instruction instruction{llvm::formatv("{0}:{1}", result.getMachineOpcode(), result.getResNo()),
                            result.getMachineOpcode() <= llvm::TargetOpcode::GENERIC_OP_END};
    SDValue input;
    for (const SDValue operand : result->ops()) {
      if (const auto *constant = llvm::dyn_cast<llvm::ConstantSDNode>(operand)) {
        instruction.text += " " + llvm::toString(constant->getAPIntValue(), 16, false);
      } else if (operand.isMachineOpcode() &&
                 operand.getMachineOpcode() == llvm::TargetOpcode::IMPLICIT_DEF) {
        instruction.text += " undef";
      } else if (!input || input == operand) {
        instruction.text += " input";
        input = operand;
      } else {
        return std::nullopt;
      }
    }
    if (!input)
      return std::nullopt;
    sequence.insert(sequence.begin(), std::move(instruction));
    result = input;
  }
  return sequence;
}

/// The one node of a kind in a DAG, or null.
template <typename Kind>
Kind *onlyNode(llvm::SelectionDAG &dag) {
  Kind *found = nullptr;
  for (llvm::SDNode &node : dag.allnodes())
    if (auto *candidate = llvm::dyn_cast<Kind>(&node))
      if (std::exchange(found, candidate) != nullptr)
        return nullptr;
  return found;
}

using Sequences = std::map<Conversion, Sequence>;

/// Watches functions that each load, convert and store, and notes what is selected in between.
class Prober {
public:
  explicit Prober(llvm::ArrayRef<Conversion> conversions) : conversions(conversions) {}

  /// The functions, each named by its position.
  std::string text(const std::string &triple, const std::string &attributes,
                   unsigned addressSpace) const {
    llvm::LLVMContext context;
    const auto spelled = [&](MVT type) {
      return llvm::formatv("{0}", *llvm::EVT(type).getTypeForEVT(context)).str();
    };
    std::string module = "target triple = \"" + triple + "\"\n";
    for (const auto [i, cast] : llvm::enumerate(conversions))
      module +=
          llvm::formatv("define void @probe{0}({5} %p, {5} %q) {1} {{\n"
                        "  %x = load volatile {2}, {5} %p\n"
                        "  %y = {3} {2} %x to {4}\n"
                        "  store volatile {4} %y, {5} %q\n"
                        "  ret void\n}\n",
                        i, attributes, spelled(cast.from), kindOf(cast.opcode)->instruction,
                        spelled(cast.to), "ptr addrspace(" + std::to_string(addressSpace) + ")");
    return module;
  }

  void observe(llvm::SelectionDAG &dag, Phase phase, llvm::function_ref<void()> run) {
    if (phase == Phase::Scheduled && result) {
      if (auto sequence = sequenceBetween(source->getValue(), result->getValue()))
        sequences.emplace(conversionOf(dag), std::move(*sequence));
      source.reset();
      result.reset();
    }
    run();
    if (phase == Phase::LegalCombined)
      hold(dag);
  }

  Sequences sequences;

private:
  Conversion conversionOf(const llvm::SelectionDAG &dag) const {
    const llvm::StringRef name = dag.getMachineFunction().getName();
    return conversions[std::stoul(name.drop_front(llvm::StringRef("probe").size()).str())];
  }

  /// Handles follow the two values through selection, and keep the accesses from being folded.
  void hold(llvm::SelectionDAG &dag) {
    auto *const load = onlyNode<llvm::LoadSDNode>(dag);
    auto *const store = onlyNode<llvm::StoreSDNode>(dag);
    const Conversion cast = conversionOf(dag);
    if (!load || !store || !ISD::isNormalLoad(load) || !ISD::isNormalStore(store) ||
        load->getMemoryVT() != MVT(cast.from) || store->getMemoryVT() != MVT(cast.to))
      return;
    source.emplace(SDValue(load, 0));
    result.emplace(store->getValue());
  }

  llvm::ArrayRef<Conversion> conversions;
  std::optional<llvm::HandleSDNode> source;
  std::optional<llvm::HandleSDNode> result;
};

size_t countWork(const Sequence &sequence) {
  return llvm::count_if(sequence, [](const Instruction &step) { return !step.isGeneric; });
}

/// Lists the ways to go on with a reading that has reached the type `from`, as far as they lead.
void readOn(Composition &composition, const Reading &start, MVT from,
            llvm::ArrayRef<Instruction> rest, const Sequences &known) {
  const size_t found = composition.readings.size();
  for (const auto &[cast, sequence] : known) {
    if (from != cast.from || cast == composition.whole || sequence.empty() ||
        rest.take_front(sequence.size()) != llvm::ArrayRef(sequence))
      continue;
    Reading longer = start;
    longer.steps.push_back(cast);
    readOn(composition, longer, cast.to, rest.drop_front(sequence.size()), known);
  }
  if (composition.readings.size() == found && !start.steps.empty())
    composition.readings.push_back({start.steps, rest.empty() && from == composition.whole.to});
}

std::string functionFor(const Conversion &whole, const std::string &body) {
  return llvm::formatv("function @selected(x: {0}) -> {1} {{\n{2}  return result\n}\n",
                       nameOf(whole.from), nameOf(whole.to), body);
}

std::string lineFor(const Conversion &cast, const std::string &name, const std::string &operand) {
  return llvm::formatv("  {0}: {1} = {2} {3}{4}\n", name, nameOf(cast.to),
                       kindOf(cast.opcode)->name, operand,
                       cast.opcode == ISD::FP_ROUND ? ", 0" : "");
}

} // namespace

std::string Conversion::str() const {
  return llvm::formatv("{0} from {1} to {2}", kindOf(opcode)->name, nameOf(from), nameOf(to));
}

std::string Reading::str() const {
  llvm::SmallVector<std::string, 2> words;
  for (const Conversion &step : steps)
    words.push_back(std::string(kindOf(step.opcode)->name) + " to " + nameOf(step.to));
  return "as " + llvm::join(words, ", then ") + (isComplete ? "" : " and more");
}

std::string Composition::meaning() const {
  return functionFor(whole, lineFor(whole, "result", "x"));
}

std::string Composition::meaning(const Reading &reading) const {
  std::string body;
  std::string last = "x";
  for (const auto [i, step] : llvm::enumerate(reading.steps)) {
    const bool ends = reading.isComplete && i + 1 == reading.steps.size();
    const std::string operand = std::exchange(last, ends ? "result" : "step" + std::to_string(i));
    body += lineFor(step, last, operand);
  }
  if (reading.isComplete)
    return functionFor(whole, body);
  // A select passes on the poison of its condition, and here nothing else.
  const unsigned lanes = lanesOf(whole.to);
  body += lineFor(whole, "right", "x");
  body +=
      llvm::formatv("  flag: {0} = setcc {1}, {1}, seteq\n  result: {2} = {3} flag, right, right\n",
                    lanes != 0 ? "v" + std::to_string(lanes) + "i1" : "i1", last, nameOf(whole.to),
                    lanes != 0 ? "vselect" : "select");
  return functionFor(whole, body);
}

void Conversions::collect(const llvm::SelectionDAG &dag) {
  for (const llvm::SDNode &node : dag.allnodes()) {
    if (const auto *store = llvm::dyn_cast<llvm::StoreSDNode>(&node))
      addressSpace = store->getAddressSpace();
    if (kindOf(node.getOpcode()) == nullptr)
      continue;
    const MVT from = node.getOperand(0).getSimpleValueType();
    const MVT to = node.getSimpleValueType(0);
    if (isUsual(from) && isUsual(to))
      seen.try_emplace({node.getOpcode(), from.SimpleTy, to.SimpleTy},
                       dag.getMachineFunction().getName());
  }
  if (!triple.empty())
    return;
  triple = dag.getTarget().getTargetTriple().str();
  for (const MVT type : MVT::all_valuetypes())
    if (isUsual(type) && dag.getTargetLoweringInfo().isTypeLegal(type))
      legalTypes.insert(type.SimpleTy);
  const llvm::Function &function = dag.getMachineFunction().getFunction();
  for (const char *name : {"target-cpu", "target-features", "use-soft-float"})
    attributes += " " + function.getFnAttribute(name).getAsString();
}

std::vector<Composition> Conversions::decompose(const Machine &machine) const {
  // A line for each conversion, with its instructions. A generic one starts with `=`.
  const auto select =
      [&](const std::vector<Conversion> &conversions) -> std::optional<std::string> {
    Prober prober(conversions);
    const std::string module = prober.text(triple, attributes, addressSpace);
    const auto observer = [&](llvm::SelectionDAG &dag, const std::string &, Phase phase,
                              llvm::function_ref<void()> run) { prober.observe(dag, phase, run); };
    if (llvm::errorToBool(compile({module, "conversions"}, machine, observer)))
      return std::nullopt;
    std::string lines;
    for (const Conversion &cast : conversions) {
      for (const Instruction &instruction : prober.sequences[cast])
        lines += (instruction.isGeneric ? "=" : "") + instruction.text + ";";
      lines += '\n';
    }
    return lines;
  };
  const auto probe = [&](const std::vector<Conversion> &conversions) {
    const std::string lines =
        conversions.empty() ? "" : runAside([&] { return select(conversions); }).value_or("");
    Sequences sequences;
    llvm::SmallVector<llvm::StringRef> each;
    llvm::StringRef(lines).split(each, '\n');
    for (const auto &[cast, line] : llvm::zip(conversions, each))
      for (const llvm::StringRef text : llvm::split(line, ';'))
        if (!text.empty())
          sequences[cast].push_back({text.ltrim('=').str(), text.starts_with("=")});
    return sequences;
  };
  const auto casts = llvm::make_first_range(seen);
  Sequences wholes = probe({casts.begin(), casts.end()});
  std::erase_if(wholes, [](const auto &entry) { return countWork(entry.second) < 2; });

  std::set<unsigned> lanes;
  for (const auto &[whole, sequence] : wholes)
    lanes.insert(lanesOf(whole.to));
  std::vector<Conversion> candidates;
  for (const MVT::SimpleValueType from : legalTypes)
    for (const MVT::SimpleValueType to : legalTypes)
      for (const CastKind &kind : CastKinds)
        if (lanes.contains(lanesOf(to)) && isValid(kind, from, to))
          candidates.push_back({kind.opcode, from, to});
  const Sequences known = probe(candidates);

  std::vector<Composition> compositions;
  for (const auto &[whole, sequence] : wholes) {
    Composition composition{whole, {}};
    readOn(composition, {}, whole.from, sequence, known);
    if (llvm::any_of(composition.readings, std::mem_fn(&Reading::isComplete)))
      std::erase_if(composition.readings, std::not_fn(&Reading::isComplete));
    if (!composition.readings.empty())
      compositions.push_back(std::move(composition));
  }
  return compositions;
}

} // namespace lanefit::tool
