// An instruction is legal if the nodes that it would be imported as are. So the importer and the
// target's own tables decide, and this file adds only what IR can say and a graph cannot.
#include "legalizer/bridge/legality.h"

#include "dag/meanings/meanings.h"
#include "dag/signature.h"
#include "legalizer/bridge/export/exportable.h"
#include "legalizer/bridge/import/importer.h"
#include "legalizer/bridge/operations.h"
#include "targets/description.h"
#include "targets/support.h"

namespace lanefit::bridge {
namespace {

using llvm::Instruction;

/// Whether a value is one integer constant, or the same one in every lane.
bool isNumber(const llvm::Value *value) {
  const auto *constant = dyn_cast<llvm::Constant>(value);
  return constant && (isa<llvm::ConstantInt>(constant) ||
                      (constant->getType()->isVectorTy() &&
                       llvm::isa_and_nonnull<llvm::ConstantInt>(constant->getSplatValue())));
}

bool isScalarNumber(const llvm::Value *value) {
  return isa<llvm::ConstantInt>(value) && value->getType()->isIntegerTy();
}

/// How many bits hold an integer, sign included, as far as the cast that made it shows.
unsigned signedBits(const llvm::Value *value) {
  if (!isa<llvm::SExtInst, llvm::ZExtInst>(value))
    return value->getType()->getScalarSizeInBits();
  const unsigned bits = cast<llvm::CastInst>(value)->getSrcTy()->getScalarSizeInBits();
  return isa<llvm::SExtInst>(value) || has(flagsOf(*value), Flags::NonNeg) ? bits : bits + 1;
}

/// For `switch` and the operations on runs of bytes.
bool staysInIR(const TargetSpec &target, Op op, Type type) {
  return target.has(op, type) ||
         (target.description().irKeeps[feature::of(op)] && target.isLegal(type));
}

/// Imports one instruction into a function of its own.
class Trial final : Importer {
public:
  Trial(Shapes &shapes, const TargetSpec &target)
      : Importer(shapes, target.model, FunctionBuilder(target.model, "", {}, {})), target(target) {}

  /// How many operations the instruction takes; none if the target lacks one of them.
  std::optional<unsigned> run(const Instruction &instruction) {
    importInstruction(instruction);
    b.unreachable();
    const bool isImported = !failed();
    llvm::Expected<Function> made = b.finish();
    if (errorToBool(made.takeError()) || !isImported)
      return std::nullopt;
    const Graph &graph = made->blocks[0].graph;
    unsigned count = 0;
    for (Value node = 0; node != graph.roots()[0]; node = graph.next(node)) {
      const Op op = graph[node].op;
      if (info(op).shape == Shape::Leaf || op == Op::Opaque || op == Op::BuildVector ||
          op == Op::SplatVector)
        continue;
      if (!isSupported(graph, node))
        return std::nullopt;
      ++count;
    }
    return count;
  }

  bool isUnknown = false;

private:
  bool isSupported(const Graph &graph, Value node) const {
    const Op op = graph[node].op;
    if (isBulk(op))
      return staysInIR(target, op, model.indexType) &&
             target.isLegal(graph.type(graph.operands(node)[3]));
    return op == Op::Freeze && !target.hasFreeze ? false : supportsHere(target, graph, node);
  }

  Refs outside(const llvm::Value &value) override {
    const Types types = typesOf(value.getType());
    return results(b.opaque("operand", types, {}), types.size());
  }
  bool isOutside(const llvm::Constant &value) override { return !isNumber(&value); }
  Refs keep(const Instruction &) override {
    isUnknown = true;
    return {};
  }
  /// A pointer that is not legal goes by its integer, and a wide one by an ordinary pointer's.
  Type typeOf(const llvm::Type *type) override {
    Type own = fromIR(type, layout);
    if (!own.isPointer() || target.isLegal(own))
      return own;
    own = own.isVector() || target.isLegal(own.asInt()) ? own : model.pointer();
    return target.isLegal(own) ? own : own.asInt();
  }

  const TargetSpec &target;
};

} // namespace

const Target &Legality::targetForIR() {
  return forIR ? *forIR : forIR.emplace(exportable(target, shapes.layout));
}

Legality::Kind Legality::findKind(const llvm::Type *type) {
  if (type->isPointerTy() || !shapes.isData(type))
    return Kind::Legal;
  if (type->isAggregateType()) {
    Kind worst = Kind::Legal;
    for (const llvm::Type *element : type->subtypes())
      worst = std::max(worst, kindOf(element));
    return worst;
  }
  const Type own = fromIR(type, shapes.layout);
  if (!own || (own.isScalable() && vscale != 0))
    return Kind::Illegal;
  const bool isLowered = own.isPointer() && !targetForIR().isLegal(own.element());
  if (target.isLegal(isLowered ? own.asInt() : own))
    return Kind::Legal;
  return type->isIntegerTy(1) ? Kind::HoldsFlag : Kind::Illegal;
}

Legality::Kind Legality::kindOf(const llvm::Type *type) {
  if (const auto known = kinds.find(type); known != kinds.end())
    return known->second;
  const Kind kind = findKind(type);
  return kinds[type] = kind;
}

llvm::Type *Legality::firstIllegal(const llvm::FunctionType &signature) {
  const auto *found = llvm::find_if_not(signature.subtypes(), [&](auto *x) { return isLegal(x); });
  return found == signature.subtype_end() ? nullptr : *found;
}

llvm::Type *Legality::firstUnusable(const llvm::CallBase &call) {
  if (!isUsable(call.getType()))
    return call.getType();
  for (const llvm::Value *argument : call.args())
    if (!isUsable(argument->getType()) && !isScalarNumber(argument))
      return argument->getType();
  return nullptr;
}

llvm::IntegerType *Legality::offsetType(llvm::Type *pointer) const {
  const Type exact = Type::integer(shapes.layout.getIndexTypeSizeInBits(pointer));
  const Type held = target.spec().logicalPointers && !target.isLegal(exact)
                        ? target.model().indexType
                        : target.spec().layout(exact).part;
  return llvm::IntegerType::get(pointer->getContext(), held.bits());
}

bool Legality::fitsOffset(llvm::Type *pointer, unsigned bits) const {
  return target.spec().logicalPointers ||
         std::min(bits, shapes.layout.getIndexTypeSizeInBits(pointer)) <=
             offsetType(pointer)->getBitWidth();
}

llvm::APInt Legality::asIndex(llvm::Type *pointer, const llvm::APInt &number) const {
  const llvm::APInt exact = number.sextOrTrunc(shapes.layout.getIndexTypeSizeInBits(pointer));
  const unsigned bits = offsetType(pointer)->getBitWidth();
  return exact.isSignedIntN(bits) ? exact.sextOrTrunc(bits) : exact;
}

llvm::Type *Legality::atVScale(llvm::Type *type) const {
  const auto *vector = dyn_cast<llvm::ScalableVectorType>(type);
  if (!vector || vscale == 0)
    return type;
  return llvm::FixedVectorType::get(vector->getElementType(), vector->getMinNumElements() * vscale);
}

bool Legality::hasUsableTypes(const Instruction &instruction) {
  return isUsable(instruction.getType()) &&
         llvm::all_of(instruction.operand_values(), [&](const llvm::Value *operand) {
           return isUsable(operand->getType()) || isScalarNumber(operand);
         });
}

Fate Legality::fateOf(const Instruction &instruction) {
  const auto staysIf = [](bool stays) { return stays ? Fate::Stays : Fate::Rewritten; };
  const llvm::Type *type = instruction.getType();
  const auto first = [&] { return instruction.getOperand(0); };
  switch (instruction.getOpcode()) {
  case Instruction::GetElementPtr:
    return fateOfAddress(cast<llvm::GetElementPtrInst>(instruction));
  case Instruction::Call:
  case Instruction::Invoke:
  case Instruction::CallBr:
    return fateOfCall(cast<llvm::CallBase>(instruction));
  case Instruction::PHI:
  case Instruction::InsertValue:
    return staysIf(isLegal(type));
  case Instruction::BitCast:
    // One that changes nothing may have to stay between a `musttail` call and its `ret`.
    if (type == first()->getType() || !shapes.isData(type) || !shapes.isData(first()->getType()))
      return Fate::Stays;
    break;
  case Instruction::ExtractValue: {
    if (!shapes.isData(first()->getType()))
      return Fate::Stays;
    // A member of an aggregate that is taken apart is at hand, whatever its type.
    const auto *maker = dyn_cast<Instruction>(first());
    return staysIf(isUsable(first()->getType()) &&
                   (!maker || isa<llvm::ExtractValueInst>(maker) || fateOf(*maker) == Fate::Stays));
  }
  case Instruction::Switch:
    return staysIf(staysInIR(target.spec(), Op::Switch, fromIR(first()->getType(), shapes.layout)));
  case Instruction::Alloca:
    return fateOfSlot(cast<llvm::AllocaInst>(instruction));
  case Instruction::IntToPtr:
    if (type->isPointerTy())
      return fateOfPointerCast(cast<llvm::IntToPtrInst>(instruction));
    break;
  case Instruction::PtrToInt:
  case Instruction::AddrSpaceCast:
    if (!type->isVectorTy())
      return staysIf(isLegal(type));
    break;
  case Instruction::Fence:
  case Instruction::VAArg:
    return Fate::Stays;
  default:
    if (instruction.isTerminator() || instruction.isEHPad())
      return Fate::Stays;
  }

  // Accesses, `select` and `freeze` take aggregates member by member.
  const llvm::Type *moved = isa<llvm::StoreInst>(instruction) ? first()->getType() : type;
  if (moved->isAggregateType() && !isa<llvm::AtomicCmpXchgInst>(instruction))
    return staysIf(!shapes.isData(moved));
  if (hasUsableTypes(instruction))
    return isFlagCast(instruction) || isFreeShuffle(instruction) ? Fate::Stays
                                                                 : remembered(instruction);
  if (isa<llvm::CmpInst>(instruction))
    return staysIf(isRegisterMask(&instruction));
  return staysIf(isa<llvm::SelectInst, llvm::SExtInst>(instruction) && isRegisterMask(first()));
}

Fate Legality::fateOfAddress(const llvm::GetElementPtrInst &address) {
  if (address.getType()->isVectorTy())
    return hasUsableTypes(address) ? byTrial(address) : Fate::Rewritten;
  Fate fate = Fate::Stays;
  for (const llvm::Value *index : address.indices()) {
    if (isScalarNumber(index) || isLegal(index->getType()))
      continue;
    if (!fitsOffset(address.getType(), signedBits(index)))
      return Fate::Rewritten;
    fate = Fate::Resized;
  }
  return fate;
}

/// A count that no register holds has to stay as it is.
Fate Legality::fateOfSlot(const llvm::AllocaInst &slot) {
  constexpr unsigned AnyStack = 32; // A count of this many bits spans every stack.
  const llvm::Value *count = slot.getArraySize();
  if (isLegal(count->getType()) || isScalarNumber(count))
    return Fate::Stays;
  const unsigned bits = std::min(count->getType()->getIntegerBitWidth(), AnyStack);
  return fitsOffset(slot.getType(), bits) ? Fate::Resized : Fate::Stays;
}

Fate Legality::fateOfPointerCast(const llvm::IntToPtrInst &conversion) {
  if (isLegal(conversion.getSrcTy()))
    return Fate::Stays;
  const unsigned bits = std::min(conversion.getSrcTy()->getIntegerBitWidth(),
                                 shapes.layout.getPointerTypeSizeInBits(conversion.getType()));
  return bits <= offsetType(conversion.getType())->getBitWidth() ? Fate::Resized : Fate::Rewritten;
}

Fate Legality::fateOfCall(const llvm::CallBase &call) {
  if (isa<llvm::IntrinsicInst>(call))
    return isa<llvm::DbgInfoIntrinsic>(call) ? Fate::Stays : remembered(call);
  const llvm::Function *callee = call.getCalledFunction();
  const bool hasSignature = !call.isInlineAsm() && !(callee && callee->isIntrinsic());
  return hasSignature || !firstUnusable(call) ? Fate::Stays : Fate::Unknown;
}

/// Where `i1` is not legal, these two casts are how IR turns a condition into a number and back.
bool Legality::isFlagCast(const Instruction &instruction) {
  const bool fillsWithSign = target.model().scalarBooleans == Fill::Sign;
  if (isa<llvm::TruncInst>(instruction))
    return !isLegal(instruction.getType());
  return instruction.getOpcode() == (fillsWithSign ? Instruction::SExt : Instruction::ZExt) &&
         kindOf(instruction.getOperand(0)->getType()) == Kind::HoldsFlag;
}

/// A node cannot change the number of lanes, but a target that has every shuffle can.
bool Legality::isFreeShuffle(const Instruction &instruction) {
  if (!isa<llvm::ShuffleVectorInst>(instruction))
    return false;
  const Features &has = target.spec().features(fromIR(instruction.getType(), shapes.layout));
  return has[feature::of(Op::VectorShuffle)] && has[feature::TwoSourceShuffle];
}

/// Whether an illegal vector of `i1` is only IR's spelling of the mask that a legal comparison
/// leaves in a register: all its users choose lanes of that width by it, or extend it to them.
bool Legality::isRegisterMask(const llvm::Value *mask) {
  const auto *comparison = dyn_cast<llvm::CmpInst>(mask);
  if (!comparison || !mask->getType()->isVectorTy() || isLegal(mask->getType()) ||
      !isLegal(comparison->getOperand(0)->getType()))
    return false;
  if (const auto known = masks.find(mask); known != masks.end())
    return known->second;
  const Type held =
      target.spec().compareResult(fromIR(comparison->getOperand(0)->getType(), shapes.layout));
  const auto takesRegister = [&](const llvm::User *user) {
    const Type type = fromIR(user->getType(), shapes.layout);
    if (!target.isLegal(type) || type.asInt() != held)
      return false;
    return isa<llvm::SelectInst>(user)
               ? target.has(Op::VSelect, type)
               : isa<llvm::SExtInst>(user) && target.model().vectorBooleans == Fill::Sign;
  };
  return masks[mask] = target.isLegal(held) && llvm::all_of(mask->users(), takesRegister) &&
                       remembered(*comparison) == Fate::Stays;
}

/// `byTrial`, once for all instructions that differ in nothing that a target can depend on.
Fate Legality::remembered(const Instruction &instruction) {
  if (isa<llvm::ShuffleVectorInst>(instruction))
    return byTrial(instruction);
  llvm::SmallVector<uintptr_t, 12> key{instruction.getOpcode()};
  const auto add = [&](const void *item) { key.push_back(reinterpret_cast<uintptr_t>(item)); };
  const auto addAccess = [&](const auto &access, auto ordering) {
    key[0] |= Log2(access.getAlign()) << 8 | static_cast<unsigned>(ordering) << 16;
  };
  add(instruction.getType());
  const auto *call = dyn_cast<llvm::CallBase>(&instruction);
  for (const llvm::Value *operand : instruction.operand_values()) {
    // The callee, and the words and flags that an intrinsic takes, count as they are.
    const bool isExact =
        call && (isa<llvm::Function, llvm::MetadataAsValue>(operand) ||
                 (isScalarNumber(operand) && !isa<llvm::MemIntrinsic>(instruction)));
    add(isExact ? static_cast<const void *>(operand) : operand->getType());
    key.back() |= isNumber(operand) ? 1 : 0;
  }
  if (call) {
    add(call->getAttributes().getRawPointer());
    key.push_back(static_cast<uintptr_t>(flagsOf(*call)));
  } else if (const auto *load = dyn_cast<llvm::LoadInst>(&instruction)) {
    addAccess(*load, load->getOrdering());
  } else if (const auto *store = dyn_cast<llvm::StoreInst>(&instruction)) {
    addAccess(*store, store->getOrdering());
  } else if (const auto *comparison = dyn_cast<llvm::CmpInst>(&instruction)) {
    key[0] |= comparison->getPredicate() << 8;
  } else if (const auto *update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    addAccess(*update, update->getOperation());
  } else if (const auto *exchange = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    addAccess(*exchange, 0);
  }
  if (const auto known = trials.find(key); known != trials.end())
    return known->second;
  return trials[llvm::ArrayRef(key).copy(keys)] = byTrial(instruction);
}

Fate Legality::byTrial(const Instruction &instruction) {
  Trial trial(shapes, target.spec());
  const std::optional<unsigned> operations = trial.run(instruction);
  const auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (!call)
    return trial.isUnknown || operations ? Fate::Stays : Fate::Rewritten;

  const llvm::Intrinsic::ID id = call->getIntrinsicID();
  if (trial.isUnknown) {
    if (!firstUnusable(*call))
      return Fate::Stays;
    const llvm::StringRef name = llvm::Intrinsic::getBaseName(id);
    const bool isDescribed =
        target.spec().ownNode(name) != nullptr || hasMeaning(name, target.model());
    return isDescribed && call->doesNotAccessMemory() ? Fate::Rewritten : Fate::Unknown;
  }
  // A target that has the steps of an intrinsic need not know the intrinsic.
  const bool isOneOperation = operations && (*operations <= 1 || intrinsicForm(id, false) ||
                                             id == llvm::Intrinsic::ptrmask);
  // The exporter spells these as shuffles, so a target that has their nodes may not know them.
  if ((id == llvm::Intrinsic::vector_extract || id == llvm::Intrinsic::vector_insert) &&
      isa<llvm::FixedVectorType>(call->getArgOperand(0)->getType()))
    return Fate::Rewritten;
  const bool isKnownNumber = vscale != 0 && id == llvm::Intrinsic::vscale;
  return isOneOperation && !isKnownNumber && !firstUnusable(*call) ? Fate::Stays : Fate::Rewritten;
}

} // namespace lanefit::bridge
