#include "legalizer/bridge/export/crossings.h"

#include "legalizer/bridge/detour.h"
#include "legalizer/bridge/export/debug.h"
#include "legalizer/bridge/export/lanes.h"
#include "legalizer/bridge/funclets.h"
#include "targets/spec.h"

namespace lanefit::bridge {
namespace {

llvm::Value *toBits(llvm::IRBuilderBase &ir, llvm::Value *value, uint32_t bits) {
  return ir.CreateBitOrPointerCast(value, value->getType()->getWithNewType(ir.getIntNTy(bits)));
}

/// The lanes that a run of limbs carries, with the element that they really have.
llvm::Value *joinLimbs(llvm::IRBuilderBase &ir, llvm::Type *element, llvm::ArrayRef<Part> limbs,
                       llvm::ArrayRef<llvm::Value *> values) {
  if (values[0]->getType()->getScalarType() == element)
    return values[0];
  llvm::Type *wide =
      values[0]->getType()->getWithNewType(ir.getIntNTy(limbs[0].piece.whole.bits()));
  llvm::Value *sum = nullptr;
  for (const auto &[limb, value] : llvm::zip(limbs, values)) {
    llvm::Value *bits = ir.CreateZExtOrTrunc(toBits(ir, value, limb.type.bits()), wide);
    sum = sum ? ir.CreateOr(sum, ir.CreateShl(bits, limb.piece.firstBit)) : bits;
  }
  return ir.CreateBitOrPointerCast(sum, wide->getWithNewType(element));
}

/// One limb of each of some lanes.
llvm::Value *limbOf(llvm::IRBuilderBase &ir, llvm::Value *lanes, const Part &limb, Fill extension) {
  llvm::Type *type = carrierOf(limb.type, limb.piece, ir.getContext());
  if (lanes->getType() == type)
    return lanes;
  llvm::Value *bits = toBits(ir, lanes, limb.piece.whole.bits());
  const bool isSigned = extension == Fill::Sign;
  if (const uint32_t below = limb.piece.firstBit; below != 0)
    bits = isSigned ? ir.CreateAShr(bits, below) : ir.CreateLShr(bits, below);
  bits = ir.CreateIntCast(bits, toIR(limb.type.asInt(), ir.getContext()), isSigned);
  return ir.CreateBitOrPointerCast(bits, type);
}

/// The bits of a `ppc_fp128`, by way of memory: LLVM 22 miscompiles a `bitcast` of one if only half
/// of the result is used. The load is volatile so that no optimizer turns it back into a `bitcast`.
llvm::Value *bitsOfPair(llvm::IRBuilderBase &ir, llvm::Value *pair) {
  llvm::BasicBlock &entry = ir.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::IRBuilder<> lasting(&entry, entry.begin()); // What `ir` makes is erased unless it is used.
  llvm::AllocaInst *slot = lasting.CreateAlloca(llvm::ArrayType::get(ir.getDoubleTy(), 2));
  lasting.SetInsertPoint(ir.GetInsertBlock(), ir.GetInsertPoint());
  lasting.CreateAlignedStore(pair, slot, slot->getAlign());
  return ir.CreateAlignedLoad(ir.getInt128Ty(), slot, slot->getAlign(), /*isVolatile=*/true);
}

} // namespace

llvm::Type *carrierOf(Type part, const Piece &piece, llvm::LLVMContext &context) {
  const bool isPointer =
      piece.whole.isPointer() && !part.isVector() && part.bits() == piece.whole.bits();
  return toIR(isPointer ? piece.whole.element() : part, context);
}

llvm::Type *resultOf(llvm::ArrayRef<llvm::Type *> results, llvm::LLVMContext &context) {
  if (results.size() > 1)
    return llvm::StructType::get(context, results);
  return results.empty() ? llvm::Type::getVoidTy(context) : results[0];
}

Crossings::Crossings(Legality &legality, llvm::LLVMContext &context)
    : legality(legality), ir(context, llvm::ConstantFolder(),
                             llvm::IRBuilderCallbackInserter(
                                 [this](llvm::Instruction *made) { doubtful.push_back(made); })) {}

/// Gives no part for a type that the target cannot hold.
llvm::ArrayRef<Part> Crossings::partsOf(llvm::Type *member) {
  const auto [entry, isNew] = layouts.try_emplace(member);
  if (const Type type = isNew ? fromIR(legality.atVScale(member), legality.shapes.layout) : Type())
    llvm::consumeError(legality.targetForIR().parts(type).moveInto(entry->second));
  return entry->second;
}

bool Crossings::canHold(llvm::Type *type) {
  Shapes &shapes = legality.shapes;
  const auto isHeld = [&](const Member &member) {
    return legality.isUsable(member.type) || !partsOf(member.type).empty();
  };
  return shapes.count(type) <= MostMembers && llvm::all_of(shapes.members(type), isHeld);
}

IRTypes Crossings::carriersOf(llvm::Type *type) {
  if (!type->isVoidTy() && !legality.shapes.isData(type))
    return {type};
  IRTypes carriers;
  for (const Member &member : legality.shapes.members(type)) {
    if (legality.isUsable(member.type))
      carriers.push_back(member.type);
    else
      for (const Part &part : partsOf(member.type))
        carriers.push_back(carrierOf(part.type, part.piece, type->getContext()));
  }
  return carriers;
}

void Crossings::moveTo(const llvm::IRBuilderBase &at) {
  ir.SetInsertPoint(at.GetInsertBlock(), at.GetInsertPoint());
  ir.SetCurrentDebugLocation(at.getCurrentDebugLocation());
}

void Crossings::moveBehind(llvm::Value *whole) {
  auto *maker = dyn_cast<llvm::Instruction>(whole);
  llvm::BasicBlock *block =
      maker ? maker->getParent() : &cast<llvm::Argument>(whole)->getParent()->getEntryBlock();
  const bool isAtStart = !maker || isa<llvm::PHINode, llvm::InvokeInst>(maker);
  if (auto *invoke = dyn_cast<llvm::InvokeInst>(whole)) {
    addDetour(*invoke);
    block = invoke->getNormalDest();
  }
  ir.SetInsertPoint(block, isAtStart ? firstPlace(*block) : std::next(maker->getIterator()));
  ir.SetCurrentDebugLocation(maker ? maker->getDebugLoc() : llvm::DebugLoc());
}

llvm::Value *Crossings::join(const llvm::IRBuilderBase &at, llvm::Type *type,
                             llvm::ArrayRef<llvm::Value *> parts) {
  if (parts.size() == 1 && parts[0]->getType() == type)
    return parts[0];
  moveTo(at);
  llvm::ArrayRef<llvm::Value *> rest = parts;
  llvm::Value *whole = joinNext(type, rest);
  assert(rest.empty());
  if (!isa<llvm::Constant>(whole))
    known[whole].assign(parts.begin(), parts.end());
  return whole;
}

llvm::Value *Crossings::joinNext(llvm::Type *type, llvm::ArrayRef<llvm::Value *> &parts) {
  if (!type->isAggregateType())
    return joinMember(type, parts);
  if (legality.shapes.count(type) == 0)
    return llvm::Constant::getNullValue(type);
  llvm::Value *whole = llvm::PoisonValue::get(type);
  // To fold these would copy the whole constant for each element.
  for (unsigned i = 0; i < elementCount(type); ++i)
    whole =
        ir.Insert(llvm::InsertValueInst::Create(whole, joinNext(elementType(type, i), parts), i));
  return whole;
}

llvm::Value *Crossings::joinMember(llvm::Type *type, llvm::ArrayRef<llvm::Value *> &parts) {
  llvm::Type *fixed = legality.atVScale(type);
  if (fixed != type)
    return ir.CreateInsertVector(type, llvm::PoisonValue::get(type), joinMember(fixed, parts),
                                 ir.getInt64(0));
  if (legality.isUsable(type))
    return ir.CreateBitOrPointerCast(std::exchange(parts, parts.drop_front()).front(), type);
  Values runs;
  for (llvm::ArrayRef<Part> rest = partsOf(type); !rest.empty();) {
    const uint32_t first = rest[0].piece.firstLane;
    const auto limbs =
        rest.take_while([&](const Part &part) { return part.piece.firstLane == first; });
    runs.push_back(joinLimbs(ir, type->getScalarType(), limbs, parts));
    rest = rest.drop_front(limbs.size());
    parts = parts.drop_front(limbs.size());
  }
  const auto *vector = dyn_cast<llvm::VectorType>(type);
  if (!vector)
    return runs[0];
  return runs[0]->getType()->isVectorTy()
             ? joinVectors(ir, runs, vector->getElementCount().getKnownMinValue())
             : joinLanes(ir, runs);
}

Values Crossings::split(const llvm::IRBuilderBase &at, llvm::Value *whole, Fill extension) {
  llvm::Type *type = whole->getType();
  if (type->isVoidTy())
    return {};
  if (!legality.shapes.isData(type) || (!type->isAggregateType() && legality.isUsable(type)))
    return {whole};
  if (const auto found = known.find(whole); found != known.end())
    return Values(found->second.begin(), found->second.end());
  // No one place follows the outputs of an `asm goto`, so those too are cut where they are used.
  const bool isCutOnce = !isa<llvm::Constant, llvm::CallBrInst>(whole);
  isCutOnce ? moveBehind(whole) : moveTo(at);
  Values parts;
  addParts(whole, extension, parts);
  if (isCutOnce)
    known[whole].assign(parts.begin(), parts.end());
  return parts;
}

void Crossings::addParts(llvm::Value *whole, Fill extension, Values &parts) {
  llvm::Type *type = whole->getType();
  if (type->isAggregateType()) {
    for (unsigned i = 0; legality.shapes.count(type) != 0 && i < elementCount(type); ++i)
      addParts(ir.CreateExtractValue(whole, i), extension, parts);
    return;
  }
  if (legality.isUsable(type))
    return parts.push_back(whole);
  if (llvm::Type *fixed = legality.atVScale(type); fixed != type)
    whole = ir.CreateExtractVector(fixed, whole, ir.getInt64(0));
  llvm::Value *lanes = whole;
  for (const Part &part : partsOf(type)) {
    if (type->isVectorTy() && part.piece.firstBit == 0)
      lanes = part.type.isVector()
                  ? takeLanes(ir, whole, part.piece.firstLane,
                              llvm::ElementCount::get(part.type.lanes(), part.type.isScalable()))
                  : ir.CreateExtractElement(whole, ir.getInt32(part.piece.firstLane));
    if (lanes->getType()->isPPC_FP128Ty() && !isa<llvm::Constant>(lanes))
      lanes = bitsOfPair(ir, lanes);
    llvm::Value *limb = limbOf(ir, lanes, part, extension);
    // Spare lanes may hold anything but poison, which a bitcast would spread.
    const bool isPadded = part.type.lanes() > part.piece.lanes && legality.target.spec().hasFreeze;
    parts.push_back(isPadded ? ir.CreateFreeze(limb) : limb);
  }
}

void Crossings::replace(const llvm::IRBuilderBase &at, llvm::Value *whole,
                        llvm::ArrayRef<llvm::Value *> parts) {
  llvm::Type *type = whole->getType();
  if (const auto found = known.find(whole); found != known.end()) {
    for (const auto &[old, part] : llvm::zip(found->second, parts))
      old->replaceAllUsesWith(part);
    known.erase(found);
  }
  if (whole->isUsedByMetadata() && !type->isAggregateType() && !legality.isUsable(type))
    describeInParts(*whole, partsOf(type), parts, legality.shapes.layout);
  if (!type->isVoidTy())
    whole->replaceAllUsesWith(join(at, type, parts));
}

llvm::Value *Crossings::mayBeUnused(llvm::Value *value) {
  if (auto *made = dyn_cast<llvm::Instruction>(value))
    doubtful.push_back(made);
  return value;
}

// An instruction is noted after its operands, unless `replace` gave it others.
void Crossings::sweep() {
  known.clear();
  for (size_t before = 0; before != doubtful.size(); std::erase(doubtful, nullptr)) {
    before = doubtful.size();
    for (llvm::Instruction *&each : llvm::reverse(doubtful))
      if (each->use_empty())
        std::exchange(each, nullptr)->eraseFromParent();
  }
}

} // namespace lanefit::bridge
