// Which operations a subtarget has. It has those that its back end marks as legal or lowers itself.
#include "legalizer/bridge/subtarget/parts.h"

#include "dag/signature.h"
#include "legalizer/bridge/operations.h"
#include "legalizer/bridge/types.h"
#include "targets/feature_names.h"

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/IRBuilder.h"

#include <map>

namespace lanefit::subtarget {
namespace {

using llvm::MVT;
using llvm::TargetLowering;
namespace ISD = llvm::ISD;
namespace json = llvm::json;

/// LLVM's number for each of its generic opcodes, by the name in dumps.
llvm::StringMap<unsigned> opcodeNumbers() {
  const llvm::EVT chain = MVT::Other;
  struct Probe : llvm::SDNode {
    Probe(unsigned opcode, llvm::SDVTList types) : SDNode(opcode, 0, {}, types) {}
  };
  llvm::StringMap<unsigned> numbers;
  // The opcodes before this one are leaves and intrinsics, whose names depend on their contents.
  for (unsigned opcode = ISD::UNDEF; opcode < ISD::BUILTIN_OP_END; ++opcode)
    numbers.try_emplace(Probe(opcode, {&chain, 1}).getOperationName(), opcode);
  // The first has no name in dumps, and the second names whatever else has none.
  numbers["arith_fence"] = ISD::ARITH_FENCE;
  numbers.erase("<<Unknown DAG Node>>");
  return numbers;
}

bool worksOnVectorsOnly(Op op, Flags form) {
  const OpInfo &row = info(op);
  if (op == Op::Bitcast || op == Op::BuildPair || op == Op::ExtractElement || op == Op::VScale)
    return false;
  return has(form, Flags::Vp) || row.shape == Shape::Structure || row.shape == Shape::Reduction ||
         op == Op::VSelect || row.operands.find_first_of("ml") != std::string_view::npos;
}

/// Whether an operation can be asked of a type. LLVM calls legal whatever nobody has ruled out.
bool appliesTo(Op op, Flags form, Type type) {
  const OpInfo &row = info(op);
  const bool isForScalars = row.shape == Shape::Atomic || op == Op::BuildPair ||
                            op == Op::ExtractElement || op == Op::VScale || op == Op::SetCCCarry ||
                            op == Op::ShlParts || op == Op::SrlParts || op == Op::SraParts;
  if (type.isVector() ? isForScalars : worksOnVectorsOnly(op, form))
    return false;
  if (row.shape == Shape::Cast)
    return inDomain(type, row.domain) || inDomain(type, row.from);
  const bool goesByOperand = row.shape == Shape::Compare || row.shape == Shape::Reduction;
  return inDomain(type, goesByOperand ? row.from : row.domain);
}

/// Whether LLVM makes an operation only for a back end that asks for it, so that the others leave
/// it marked as legal.
bool isLegalByNeglect(Op op, Type type) {
  switch (op) {
  case Op::BuildPair:
  case Op::ExtractElement:
  case Op::ShlParts:
  case Op::SrlParts:
  case Op::SraParts:
  case Op::FpTruncRound:
  case Op::AtomicLoadClr:
  case Op::SplatVectorParts:
  case Op::ActiveLaneMask:
  case Op::PartialReduceSMLA:
  case Op::PartialReduceUMLA:
  case Op::PartialReduceSUMLA:
  case Op::PartialReduceFMLA:
    return true;
  case Op::StepVector:
  case Op::VectorReverse:
  case Op::VectorInterleave:
  case Op::VectorDeinterleave:
    return !type.isScalable();
  case Op::Fp16ToFp:
  case Op::FpToFp16:
  case Op::BF16ToFp:
  case Op::FpToBF16:
    return type.isVector() || (type.isFloat() && type.bits() <= 16);
  default:
    return false;
  }
}

class OperationDescriber {
public:
  OperationDescriber(const Subtarget &subtarget, llvm::ArrayRef<MVT> legal, unsigned atomicBits)
      : subtarget(subtarget), lowering(subtarget.lowering), legal(legal), atomicBits(atomicBits),
        numbers(opcodeNumbers()) {}

  json::Array run() {
    for (const MVT type : legal) {
      const Features required = requiredFeatures(typeOf(type), true) & ~dispensableFeatures();
      for (size_t i = 0; i < OpCount; ++i)
        describeForms(static_cast<Op>(i), type, required);
      describeConditions(type);
      describeAccesses(type);
    }
    // What is said of the same types makes one rule.
    std::map<std::tuple<bool, std::vector<std::string>, std::string>, json::Array> rules;
    for (const auto &[statement, types] : statements)
      rules[{std::get<bool>(statement), types, std::get<2>(statement)}].push_back(
          std::get<1>(statement));
    json::Array all;
    for (auto &[subject, names] : llvm::reverse(rules)) {
      const auto &[isHad, types, memory] = subject;
      json::Object rule{{isHad ? "has" : "lacks", std::move(names)}, {"types", types}};
      if (!memory.empty())
        rule["memory"] = memory;
      all.push_back(std::move(rule));
    }
    return all;
  }

private:
  static Type typeOf(MVT type) { return *Type::parse(nameOf(type)); }

  /// Notes where a type differs from what a target file assumes.
  void state(std::string_view name, MVT type, bool isHad, bool isAssumed, std::string memory = {}) {
    if (isHad != isAssumed)
      statements[{isHad, std::string(name), std::move(memory)}].push_back(nameOf(type));
  }

  bool isDone(unsigned opcode, MVT type) const {
    return lowering.isOperationLegalOrCustom(opcode, type);
  }

  /// A conversion between integers and floats has its action on only one of its types.
  bool hasCast(Op op, unsigned opcode, MVT type) const {
    const OpInfo &row = info(op);
    const bool goesByOperand =
        llvm::is_contained({Op::SIntToFp, Op::UIntToFp, Op::LRound, Op::LLRound, Op::LRint,
                            Op::LLRint, Op::FpToFp16, Op::FpToBF16},
                           op);
    const Domain counts = goesByOperand ? row.from : row.domain;
    const auto hasTypeIn = [&](Domain domain) {
      return llvm::any_of(legal, [&](MVT other) { return inDomain(typeOf(other), domain); });
    };
    if (inDomain(typeOf(type), counts))
      return isDone(opcode, type) && hasTypeIn(row.domain) && hasTypeIn(row.from);
    const bool isNative = type.isInteger() || isDone(ISD::FADD, type);
    return isNative && llvm::any_of(legal, [&](MVT other) {
             return typeOf(other).sameShape(typeOf(type)) && inDomain(typeOf(other), counts) &&
                    hasOperation(op, opcode, other);
           });
  }

  /// Updates are ruled out on IR, before there is a DAG, so the back end is shown one.
  bool hasUpdate(llvm::AtomicRMWInst::BinOp update, MVT type) const {
    auto &function = const_cast<llvm::Function &>(subtarget.function);
    llvm::BasicBlock *scratch = llvm::BasicBlock::Create(function.getContext(), "", &function);
    llvm::IRBuilder<> ir(scratch);
    llvm::AtomicRMWInst *probe =
        ir.CreateAtomicRMW(update, llvm::PoisonValue::get(ir.getPtrTy()),
                           llvm::PoisonValue::get(bridge::toIR(typeOf(type), ir.getContext())),
                           llvm::Align(llvm::PowerOf2Ceil(typeOf(type).storeBytes())),
                           llvm::AtomicOrdering::Monotonic);
    ir.CreateRet(probe); // Some updates are cheaper if nothing reads their result.
    const auto expansion = lowering.shouldExpandAtomicRMWInIR(probe);
    scratch->dropAllReferences();
    scratch->eraseFromParent();
    return expansion == TargetLowering::AtomicExpansionKind::None;
  }

  bool hasAtomic(Op op, unsigned opcode, MVT type) const {
    const uint32_t bits = typeOf(type).bits();
    if (bits < 8 || bits > atomicBits)
      return false;
    if (const auto update = bridge::updateFor(op))
      return (type.isInteger() || op != Op::AtomicSwap) && isDone(opcode, type) &&
             hasUpdate(*update, type);
    // LLVM turns these into what the machine has, such as a plain load or a loop.
    return type.isInteger() && (op == Op::AtomicLoad || op == Op::AtomicStore ||
                                op == Op::AtomicCmpSwap || isDone(opcode, type));
  }

  bool hasOperation(Op op, unsigned opcode, MVT type) const {
    const OpInfo &row = info(op);
    const auto action = lowering.getOperationAction(opcode, type);
    if (action == TargetLowering::Legal && isLegalByNeglect(op, typeOf(type)))
      return false;
    if (row.shape == Shape::Cast)
      return hasCast(op, opcode, type);
    if (row.shape == Shape::Atomic)
      return hasAtomic(op, opcode, type);
    // A back end with no masks does not trouble to rule out masked accesses.
    if (row.shape == Shape::Memory && action == TargetLowering::Legal)
      return lowering.isTypeLegal(llvm::EVT::getVectorVT(subtarget.function.getContext(), MVT::i1,
                                                         type.getVectorElementCount()));
    switch (opcode) {
    case ISD::SDIV:
    case ISD::SREM:
      // BPF lowers these itself only to report that it cannot.
      return subtarget.triple.isBPF() ? action == TargetLowering::Legal : isDone(opcode, type);
    case ISD::FREM:
      // AMDGPU has no routine for it, so LLVM expands it on IR.
      return isDone(opcode, type) ||
             (subtarget.triple.isAMDGPU() && isDone(ISD::FADD, type) && !type.isVector());
    case ISD::MUL:
      return isDone(opcode, type) || (!type.isVector() && isDone(ISD::UMUL_LOHI, type));
    case ISD::SETCC:
      return isDone(opcode, type) || (!type.isVector() && isDone(ISD::SELECT_CC, type));
    case ISD::SELECT:
      return !type.isVector() || action != TargetLowering::Expand;
    case ISD::AND:
    case ISD::OR:
    case ISD::XOR:
    case ISD::VSELECT:
    case ISD::VECTOR_SHUFFLE:
      // To promote these only reads the register as another type.
      return isDone(opcode, type) || action == TargetLowering::Promote;
    default:
      return isDone(opcode, type);
    }
  }

  void describeForms(Op op, MVT type, const Features &required) {
    const OpInfo &row = info(op);
    if (row.shape <= Shape::Opaque || row.optIn)
      return;
    bool hasPlainForm = true;
    for (const auto &[name, form] :
         {std::pair(row.name, Flags::None), {row.strict, Flags::Strict}, {row.vp, Flags::Vp}}) {
      auto number = numbers.find(name);
      if (number == numbers.end() && form == Flags::None)
        number = numbers.find(row.alias);
      // The two kinds of float reduction share the name of their `vp_` form.
      const bool isRepeat = form == Flags::Vp && row.operands.starts_with(role::Element);
      if (number == numbers.end() || isRepeat || required[feature::of(op, form)] ||
          !appliesTo(op, form, typeOf(type)))
        continue;
      // A back end that knows nothing of strict nodes selects them as plain ones.
      const bool isHad = form != Flags::Strict
                             ? hasOperation(op, number->second, type)
                             : hasPlainForm && (!lowering.isStrictFPEnabled() ||
                                                hasOperation(op, number->second, type));
      if (form == Flags::None)
        hasPlainForm = isHad;
      state(name, type, isHad, row.core && form == Flags::None);
    }
  }

  // LLVM numbers conditions as lanefit does.
  void describeConditions(MVT type) {
    // A back end may leave every comparison of `i1` to logic, but a target must have some.
    if (type == MVT::i1)
      return;
    for (unsigned code = ISD::SETOEQ; code < ISD::SETTRUE2; ++code) {
      const auto cond = static_cast<Cond>(code);
      const bool isForIntegers = (cond >= Cond::UGT && cond <= Cond::ULE) || cond >= Cond::EQ;
      const auto action = lowering.getCondCodeAction(static_cast<ISD::CondCode>(code), type);
      if (cond != Cond::True && cond != Cond::False2 && (isForIntegers || !type.isInteger()))
        state(name(cond), type, action == TargetLowering::Legal || action == TargetLowering::Custom,
              true);
    }
  }

  void describeAccesses(MVT type) {
    state("indexed_access", type,
          lowering.isIndexedLoadLegal(ISD::PRE_INC, type) ||
              lowering.isIndexedLoadLegal(ISD::POST_INC, type),
          false);
    for (const MVT lane : {MVT::i8, MVT::i16, MVT::i32, MVT::f16, MVT::f32, MVT::f64}) {
      const MVT memory =
          type.isVector() ? MVT::getVectorVT(lane, type.getVectorElementCount()) : lane;
      if (!memory.isValid() || lane.isInteger() != type.isInteger() ||
          lane.getScalarSizeInBits() >= type.getScalarSizeInBits())
        continue;
      const auto loads = [&](ISD::LoadExtType kind) {
        return lowering.isLoadExtLegalOrCustom(kind, type, memory);
      };
      const bool isCore = type.isScalarInteger();
      if (type.isInteger()) {
        state("zextload", type, loads(ISD::ZEXTLOAD), isCore, nameOf(lane));
        state("sextload", type, loads(ISD::SEXTLOAD), isCore, nameOf(lane));
      }
      if (isCore)
        continue;
      state("extload", type, loads(ISD::EXTLOAD), false, nameOf(lane));
      state("truncstore", type, lowering.isTruncStoreLegalOrCustom(type, memory), false,
            nameOf(lane));
    }
  }

  const Subtarget &subtarget;
  const TargetLowering &lowering;
  llvm::ArrayRef<MVT> legal;
  unsigned atomicBits;
  llvm::StringMap<unsigned> numbers;
  /// The types that have, or lack, a feature with a name, on a type in memory.
  std::map<std::tuple<bool, std::string, std::string>, std::vector<std::string>> statements;
};

} // namespace

json::Array operationsOf(const Subtarget &subtarget, llvm::ArrayRef<MVT> legal,
                         unsigned atomicBits) {
  return OperationDescriber(subtarget, legal, atomicBits).run();
}

} // namespace lanefit::subtarget
