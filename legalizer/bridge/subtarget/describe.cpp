#include "legalizer/bridge/subtarget/subtarget.h"

#include "lanefit/function.h"
#include "legalizer/bridge/subtarget/parts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

#include <map>

using namespace llvm;

namespace lanefit::subtarget {
namespace {

const char *contentsName(TargetLowering::BooleanContent contents) {
  if (contents == TargetLowering::UndefinedBooleanContent)
    return "low-bit-only";
  return contents == TargetLowering::ZeroOrOneBooleanContent ? "zero-or-one" : "zero-or-all-ones";
}

/// Whether a back end has registers for a type, but LLVM 22 mishandles them.
bool isMishandled(MVT type, const Triple &triple) {
  return (type == MVT::v8f16 && triple.isSystemZ()) || // Its lanes are misplaced.
         (type == MVT::v1i128 && triple.isPPC()) ||    // Its halves are exchanged on POWER8.
         (type == MVT::v2i32 && triple.isSPARC());     // A cast to `f64` cannot be selected.
}

class Describer {
public:
  explicit Describer(const Subtarget &subtarget)
      : subtarget(subtarget), lowering(subtarget.lowering), layout(subtarget.layout),
        context(subtarget.function.getContext()) {
    append_range(types, MVT::integer_valuetypes());
    append_range(types, MVT::fp_valuetypes());
    append_range(types, MVT::vector_valuetypes());
    erase_if(types, [](MVT type) { return !lanefit::Type::parse(nameOf(type)); });
    erase_if(types, [&](MVT type) { return isMishandled(type, subtarget.triple); });
    copy_if(types, std::back_inserter(legal), [&](MVT type) { return lowering.isTypeLegal(type); });
  }

  json::Object description() const {
    const MVT pointer = lowering.getPointerTy(layout);
    const TargetFrameLowering &frame =
        *subtarget.machine.getSubtargetImpl(subtarget.function)->getFrameLowering();
    json::Object target{
        {"version", 1},
        {"name", subtarget.triple.str()},
        {"kind", "instructions"},
        {"irKeeps", json::Array{"opaque"}},
        {"endian", layout.isBigEndian() ? "big" : "little"},
        {"pointerBits", pointerBits()},
        {"stackSpace", layout.getAllocaAddrSpace()},
        {"legal", json::Array(map_range(legal, [](MVT type) { return nameOf(type); }))},
        {"prefer", preferences()},
        {"booleans",
         json::Object{{"scalar", contentsName(lowering.getBooleanContents(false, false))},
                      {"vector", contentsName(lowering.getBooleanContents(true, false))}}},
        {"compareResult", compareResults()},
        {"shiftAmount", legalInteger(lowering.getShiftAmountTy(pointer, layout))},
        {"index", legalInteger(lowering.getVectorIdxTy(layout))},
        {"align", json::Object{{"scalar", scalarAlign()},
                               {"vector", vectorAlign()},
                               {"stack", frame.getStackAlign().value()}}}};
    describeOperations(target);
    describeLibrary(target, subtarget);
    // A back end that has no strict arithmetic relies on routines for it.
    target["strictRoutines"] = hasStrictSum(MVT::f32) || hasStrictSum(MVT::f64) ? "math" : "all";
    if (any_of(legal, [](MVT type) { return type.isScalableVector(); }))
      target["vscale"] = vscale();
    return target;
  }

private:
  bool hasStrictSum(MVT type) const {
    return lowering.isStrictFPEnabled() &&
           lowering.isOperationLegalOrCustom(ISD::STRICT_FADD, type);
  }

  std::string legalInteger(EVT type) const {
    while (!lowering.isTypeLegal(type))
      type = lowering.getTypeToTransformTo(context, type);
    return nameOf(type);
  }

  json::Object pointerBits() const {
    constexpr unsigned UsualSpaces = 300;
    json::Object widths;
    for (unsigned space = 0; space < UsualSpaces; ++space) {
      const unsigned bits = layout.getPointerSizeInBits(space);
      const bool isInteger = lowering.isTypeLegal(EVT::getIntegerVT(context, bits));
      if (space == 0 || (bits != layout.getPointerSizeInBits(0) && (isInteger || bits > 64)))
        widths[std::to_string(space)] = bits;
    }
    return widths;
  }

  json::Array preferences() const {
    std::map<std::string, json::Array> byAction;
    for (const MVT type : types) {
      if (!type.isVector() || !type.isPow2VectorType() || lowering.isTypeLegal(type))
        continue;
      const auto action = lowering.getPreferredVectorAction(type);
      if (action == TargetLowering::TypeWidenVector)
        byAction["widen"].push_back(nameOf(type));
      else if (action == TargetLowering::TypeSplitVector)
        byAction["split"].push_back(nameOf(type));
    }
    json::Array entries;
    for (auto &[action, names] : byAction)
      entries.push_back(json::Object{{"action", action}, {"types", std::move(names)}});
    return entries;
  }

  json::Object compareResults() const {
    const auto resultOf = [&](MVT type) {
      return lowering.getSetCCResultType(layout, context, type);
    };
    json::Object results{{"scalar", legalInteger(resultOf(lowering.getPointerTy(layout)))}};
    for (const MVT type : legal) {
      const char *key = type.isScalableVector() ? "scalable" : "fixed";
      // Where types differ, the last vector of integers that can be compared decides.
      const bool decides = type.isInteger() && lowering.isOperationLegalOrCustom(ISD::SETCC, type);
      if (type.isVector() && type.getScalarSizeInBits() > 1 && (decides || !results.get(key)))
        results[key] = resultOf(type).getScalarSizeInBits() == 1 ? "i1" : "same-width";
    }
    return results;
  }

  /// The least alignment with which a type can be accessed.
  uint64_t leastAlign(MVT type) const {
    Align least;
    while (least < type.getStoreSize().getKnownMinValue() &&
           !lowering.allowsMemoryAccess(context, layout, type, 0, least))
      least = Align(least.value() * 2);
    return least.value();
  }

  uint64_t scalarAlign() const {
    uint64_t most = 1;
    for (const MVT type : legal)
      if (!type.isVector())
        most = std::max(most, leastAlign(type));
    return most;
  }

  json::Value vectorAlign() const {
    uint64_t most = 1;
    bool goesByElement = true;
    // Vectors of `i1` do not count. PowerPC's are accumulators, with a far greater alignment.
    for (const MVT type : legal)
      if (type.isVector() && type.getScalarSizeInBits() > 1) {
        most = std::max(most, leastAlign(type));
        goesByElement &= leastAlign(type) <= type.getScalarStoreSize();
      }
    return most > 1 && goesByElement ? json::Value("element") : json::Value(most);
  }

  void describeOperations(json::Object &target) const {
    unsigned widest = 0;
    for (const MVT type : legal)
      if (type.isScalarInteger())
        widest = std::max<unsigned>(widest, type.getFixedSizeInBits());
    const unsigned most = lowering.getMaxAtomicSizeInBitsSupported();
    const ISD::NodeType extension = lowering.getExtendForAtomicCmpSwapArg();
    target["maxAtomicBits"] = std::min(most, widest);
    target["minAtomicBits"] = std::max(std::min(lowering.getMinCmpXchgSizeInBits(), most), 8U);
    target["atomicExpected"] = extension == ISD::SIGN_EXTEND   ? "sign"
                               : extension == ISD::ZERO_EXTEND ? "zero"
                                                               : "any";
    json::Array rules = operationsOf(subtarget, legal, std::min(most, widest));
    // A back end that says nothing is taken to have atomics of any width.
    if (most == 2 * widest) {
      target["pairAtomicBits"] = most;
      rules.push_back(json::Object{{"has", "AtomicCmpSwapPair"}, {"types", "i" + utostr(widest)}});
    }
    rules.push_back(json::Object{{"has", "switch"}});
    // Those of unknown length become calls, or else loops, but on BPF an error.
    if (!subtarget.triple.isBPF())
      rules.push_back(json::Object{{"has", json::Array{"memcpy", "memmove", "memset"}}});
    target["operations"] = std::move(rules);
  }

  json::Object vscale() const {
    const auto range = subtarget.function.getFnAttribute(llvm::Attribute::VScaleRange);
    const bool isRiscV = subtarget.triple.isRISCV();
    const unsigned usualMost = isRiscV ? 1024 : 16;
    if (!range.isValid())
      return json::Object{{"min", isRiscV ? 2 : 1}, {"max", usualMost}};
    return json::Object{{"min", range.getVScaleRangeMin()},
                        {"max", range.getVScaleRangeMax().value_or(usualMost)}};
  }

  const Subtarget &subtarget;
  const TargetLowering &lowering;
  const DataLayout &layout;
  LLVMContext &context;
  std::vector<MVT> types;
  std::vector<MVT> legal;
};

} // namespace

Expected<json::Object> describe(const TargetMachine &machine, const llvm::Function &function) {
  const TargetLowering *lowering = machine.getSubtargetImpl(function)->getTargetLowering();
  const Triple &triple = machine.getTargetTriple();
  // A back end that never builds a DAG does not fill in the tables that are read here.
  if (!lowering || triple.isSPIRV() || triple.isDXIL())
    return make_error<Diagnostic>("LLVM has no description of " + triple.str(), 0, 0,
                                  "name a built-in target, or make a target file with --probe");
  return Describer({machine, function, triple, *lowering, machine.createDataLayout()})
      .description();
}

void write(raw_ostream &out, const json::Object &description) {
  std::map<StringRef, const json::Value *> sorted;
  for (const auto &[key, value] : description)
    sorted[key] = &value;
  ListSeparator keys(",");
  out << '{';
  for (const auto &[key, value] : sorted) {
    out << keys << "\n  \"" << key << "\": ";
    const json::Array *rules = value->getAsArray();
    if (!rules || rules->empty() || !rules->front().getAsObject()) {
      out << *value;
      continue;
    }
    ListSeparator lines(",");
    out << '[';
    for (const json::Value &rule : *rules)
      out << lines << "\n    " << rule;
    out << "\n  ]";
  }
  out << "\n}\n";
}

} // namespace lanefit::subtarget
