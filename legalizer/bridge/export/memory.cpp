// Loads, stores and atomics. Memory keeps its own types, which casts stand next to.
#include "legalizer/bridge/export/exporter.h"

#include "dag/signature.h"
#include "legalizer/bridge/storage.h"

namespace lanefit::bridge {
namespace {

/// An update cannot be `unordered`.
llvm::AtomicOrdering updateOrdering(Ordering ordering) {
  return orderingFor(std::max(ordering, Ordering::Monotonic));
}

/// What an instruction accesses; nothing for an intrinsic.
struct Extent {
  llvm::Value *address = nullptr;
  llvm::Type *type = nullptr;
  llvm::Align align{};
};

Extent extentOf(llvm::Instruction &access) {
  if (auto *load = dyn_cast<llvm::LoadInst>(&access))
    return {load->getPointerOperand(), load->getType(), load->getAlign()};
  if (auto *store = dyn_cast<llvm::StoreInst>(&access))
    return {store->getPointerOperand(), store->getOperand(0)->getType(), store->getAlign()};
  if (auto *update = dyn_cast<llvm::AtomicRMWInst>(&access))
    return {update->getPointerOperand(), update->getType(), update->getAlign()};
  if (auto *swap = dyn_cast<llvm::AtomicCmpXchgInst>(&access))
    return {swap->getPointerOperand(), swap->getOperand(1)->getType(), swap->getAlign()};
  return {};
}

/// Whether an instruction gives a vector, or takes one first.
bool hasLanes(const llvm::Instruction *instruction) {
  return instruction && (instruction->getType()->isVectorTy() ||
                         (instruction->getNumOperands() != 0 &&
                          instruction->getOperand(0)->getType()->isVectorTy()));
}

} // namespace

/// The first operand with a role; `NoValue` if there is none.
Value Exporter::operandIn(Value node, char letter) const {
  const Roles &roles = operandRoles((*graph)[node].op, (*graph)[node].flags, false);
  return roles.contains(letter) ? graph->operands(node)[roles.find(letter)] : NoValue;
}

llvm::SyncScope::ID Exporter::syncScope() const {
  return origin ? getAtomicSyncScopeID(origin).value_or(llvm::SyncScope::System)
                : llvm::SyncScope::ID{llvm::SyncScope::System};
}

/// What was moved as a pointer still is, so that it keeps its provenance.
llvm::Type *Exporter::movedType(Type value, const MemAccess &mem) {
  llvm::Type *was = occasion && occasion->member ? occasion->member->getScalarType() : nullptr;
  const bool isPointer = was && was->isPointerTy() && mem.type == value &&
                         value == model.pointer(was->getPointerAddressSpace()).asInt();
  return isPointer ? was : irType(mem.type);
}

/// A value in the type that it has in memory.
llvm::Value *Exporter::stored(Value value, const MemAccess &mem) {
  const bool isWhole = mem.type == graph->type(value);
  if (isWhole && at(value).pointer)
    return as(value, movedType(mem.type, mem));
  llvm::Value *data = plain(value);
  // Narrow lanes may be loaded again as one integer, which a single poison byte would spoil.
  if (!mem.type.isVector() && mem.type.bits() < 32 && hasLanes(origin))
    data = frozen(data);
  if (isWhole)
    return data;
  return mem.type.isFloat() ? ir.CreateFPTrunc(data, irType(mem.type))
                            : ir.CreateZExtOrTrunc(data, irType(mem.type));
}

llvm::Value *Exporter::loaded(llvm::Value *value, Type type, const MemAccess &mem) {
  if (type == mem.type)
    return value;
  return type.isFloat() ? ir.CreateFPExt(value, irType(type))
                        : ir.CreateIntCast(value, irType(type), mem.extension == Fill::Sign);
}

/// Whether an access of whole words may touch bytes that its origin did not.
bool Exporter::overreaches(const MemAccess &mem) const {
  const uint32_t word =
      std::max(model.wordBytes, mem.ordering == Ordering::None ? 1 : model.atomicBytes);
  if (word == 1 || mem.type.storeBytes() < word || !origin || !origin->mayReadOrWriteMemory())
    return false;
  const Extent was = extentOf(*origin);
  return !was.type || was.align < word ||
         module.getDataLayout().getTypeStoreSize(was.type).getKnownMinValue() % word != 0;
}

/// An object of the module's own is padded to whole words later. Any other may end within the word,
/// and IR lets only a volatile access go past the end.
bool Exporter::isVolatile(const MemAccess &mem) {
  if (!overreaches(mem))
    return mem.isVolatile;
  llvm::Value *address = extentOf(*origin).address;
  llvm::Value *object = address ? address->stripInBoundsOffsets() : nullptr;
  memory.overreached.insert(object);
  return mem.isVolatile || !canPad(object);
}

/// What the original says of aliasing holds of an access that touches no more than it did.
void Exporter::annotate(llvm::Instruction &made, const MemAccess &mem) {
  using llvm::LLVMContext;
  if (!origin || !origin->hasMetadataOtherThanDebugLoc() ||
      origin->getOpcode() != made.getOpcode() || overreaches(mem))
    return;
  constexpr auto Kept = std::to_array<unsigned>(
      {LLVMContext::MD_tbaa, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias,
       LLVMContext::MD_access_group, LLVMContext::MD_nontemporal, LLVMContext::MD_DIAssignID});
  llvm::SmallVector<std::pair<unsigned, llvm::MDNode *>, 4> notes;
  origin->getAllMetadataOtherThanDebugLoc(notes);
  for (const auto &[kind, note] : notes)
    if (llvm::is_contained(Kept, kind) || (kind == LLVMContext::MD_invariant_load && mem.invariant))
      made.setMetadata(kind, note);
}

/// Stores `data`, or if that is null loads a `type`.
llvm::Value *Exporter::move(const MemAccess &mem, llvm::Value *address, llvm::Value *data,
                            llvm::Type *type) {
  const llvm::Align align(mem.align());
  const auto finish = [&](auto *made) -> llvm::Value * {
    if (mem.ordering != Ordering::None)
      made->setAtomic(orderingFor(mem.ordering), syncScope());
    made->setVolatile(isVolatile(mem));
    annotate(*made, mem);
    memory.accesses.push_back(made);
    return made;
  };
  return data ? finish(ir.CreateAlignedStore(data, address, align))
              : finish(ir.CreateAlignedLoad(type, address, align));
}

void Exporter::access(Value node) {
  const MemAccess mem = graph->access(node);
  const auto address = [&] { return pointer(operandIn(node, role::Address), mem.addressSpace); };
  switch (const Op op = (*graph)[node].op) {
  case Op::Load:
  case Op::AtomicLoad:
    at(node) = Held::of(loaded(move(mem, address(), nullptr, movedType(graph->type(node), mem)),
                               graph->type(node), mem));
    return;
  case Op::Store:
  case Op::AtomicStore: {
    llvm::Value *data = stored(operandIn(node, role::Same), mem);
    move(mem, address(), data, nullptr);
    return;
  }
  case Op::LoadIf:
  case Op::StoreIf:
    return conditionalAccess(node, mem);
  case Op::AtomicLoadPair:
  case Op::AtomicStorePair:
  case Op::AtomicCmpSwapPair:
    return atomicPair(node, mem);
  default:
    return info(op).shape == Shape::Atomic ? atomicUpdate(node, mem) : vectorAccess(node, mem);
  }
}

void Exporter::conditionalAccess(Value node, const MemAccess &mem) {
  // The operands are converted first, since later nodes may use what that makes.
  const bool loads = (*graph)[node].op == Op::LoadIf;
  const Value operand = operandIn(node, role::Same);
  llvm::Value *data = loads ? plain(operand) : stored(operand, mem);
  llvm::Value *address = pointer(operandIn(node, role::Address), mem.addressSpace);
  llvm::Value *condition = flag(operandIn(node, role::Condition));
  home->cursor.open(ir);
  llvm::BasicBlock *before = ir.GetInsertBlock();
  llvm::BasicBlock *after = newBlock();
  llvm::BasicBlock *enabled = newBlock();
  ir.CreateCondBr(condition, enabled, after);

  ir.SetInsertPoint(enabled);
  llvm::Value *got = move(mem, address, loads ? nullptr : data, irType(mem.type));
  if (loads)
    got = loaded(got, graph->type(node), mem);
  ir.CreateBr(after);

  ir.SetInsertPoint(after);
  if (!loads)
    return;
  llvm::PHINode *either = ir.CreatePHI(data->getType(), 2);
  either->addIncoming(data, before);
  either->addIncoming(got, enabled);
  at(node) = Held::of(either);
}

llvm::Value *Exporter::exchange(const MemAccess &mem, llvm::Value *address, llvm::Value *expected,
                                llvm::Value *wanted) {
  llvm::AtomicCmpXchgInst *made = ir.CreateAtomicCmpXchg(
      address, expected, wanted, llvm::Align(mem.align()), updateOrdering(mem.ordering),
      updateOrdering(mem.failureOrdering), syncScope());
  made->setVolatile(isVolatile(mem));
  return made;
}

void Exporter::atomicUpdate(Value node, const MemAccess &mem) {
  const Op op = (*graph)[node].op;
  const Parts x = graph->operands(node);
  llvm::Value *address = pointer(x[1], mem.addressSpace);
  const auto update = updateFor(op);
  llvm::Type *type =
      update && op != Op::AtomicSwap ? irType(mem.type) : movedType(graph->type(node), mem);
  llvm::Value *operand = resized(x[2], type);
  if (update) {
    llvm::AtomicRMWInst *made =
        ir.CreateAtomicRMW(*update, address, operand, llvm::Align(mem.align()),
                           updateOrdering(mem.ordering), syncScope());
    made->setVolatile(isVolatile(mem));
    at(node) = Held::of(loaded(made, graph->type(node), mem));
    return;
  }
  llvm::Value *made = exchange(mem, address, operand, resized(x[3], type));
  at(node) = Held::of(loaded(ir.CreateExtractValue(made, 0), graph->type(node), mem));
  if (op == Op::AtomicCmpSwapWithSuccess)
    at(node + 1) = {.flag = ir.CreateExtractValue(made, 1)};
}

/// IR spells an access to a pair of registers in the wide type.
void Exporter::atomicPair(Value node, const MemAccess &mem) {
  const Op op = (*graph)[node].op;
  const Parts x = graph->operands(node);
  const uint32_t half = mem.type.bits() / 2;
  llvm::Type *wide = irType(mem.type);
  const auto whole = [&](size_t low) {
    llvm::Value *high = ir.CreateShl(ir.CreateZExt(plain(x[low + 1]), wide), half);
    return ir.CreateOr(ir.CreateZExt(plain(x[low]), wide), high);
  };
  llvm::Value *address = pointer(operandIn(node, role::Address), mem.addressSpace);
  if (op == Op::AtomicStorePair) {
    move(mem, address, whole(1), nullptr);
    return;
  }
  llvm::Value *expected = op == Op::AtomicCmpSwapPair ? whole(2) : nullptr;
  llvm::Value *old = expected ? ir.CreateExtractValue(exchange(mem, address, expected, whole(4)), 0)
                              : move(mem, address, nullptr, wide);
  at(node) = {ir.CreateTrunc(old, ir.getIntNTy(half))};
  at(node + 1) = {ir.CreateTrunc(ir.CreateLShr(old, half), ir.getIntNTy(half))};
}

/// The address of each lane of a gather or scatter.
llvm::Value *Exporter::laneAddresses(Value node, const MemAccess &mem) {
  const Value index = operandIn(node, role::Index);
  llvm::Value *base = pointer(operandIn(node, role::Address), mem.addressSpace);
  const Type wide = graph->type(index).withBits(model.pointer(mem.addressSpace).bits());
  if (isa<llvm::ConstantPointerNull>(base) && mem.scale == 1 && graph->type(index).asInt() == wide)
    return pointer(index, mem.addressSpace);
  llvm::Value *offsets = mem.signedIndex ? plain(index) : resized(index, irType(wide));
  return ir.CreateGEP(llvm::ArrayType::get(ir.getInt8Ty(), mem.scale), base, offsets);
}

llvm::Value *Exporter::accessArgument(Value node, const MemAccess &mem, char letter) {
  const Value operand = operandIn(node, letter);
  switch (letter) {
  case role::Address:
    return pointer(operand, mem.addressSpace);
  case role::Index:
    return laneAddresses(node, mem);
  case role::Mask:
    return flag(operand);
  case role::Length:
    return resized(operand, ir.getInt32Ty());
  case role::Number:
    return resized(operand, irType(mem.type.element()));
  case role::Same:
    // What an extending load keeps in its disabled lanes is put there afterwards.
    return graph->type(node).isData() && graph->type(node) != mem.type
               ? llvm::PoisonValue::get(irType(mem.type))
               : stored(operand, mem);
  default:
    return plain(operand);
  }
}

void Exporter::vectorAccess(Value node, const MemAccess &mem) {
  const Op op = (*graph)[node].op;
  const IntrinsicForm &form = *intrinsicFor(op, Flags::None, mem.compressed);
  const Type type = graph->type(node);
  Values args;
  for (const char letter : form.arguments)
    args.push_back(accessArgument(node, mem, letter));
  llvm::Type *result = type.isData() ? irType(mem.type) : ir.getVoidTy();
  if (op == Op::VpLoadFF)
    result = llvm::StructType::get(result, ir.getInt32Ty());

  const auto place = static_cast<unsigned>(form.arguments.find_first_of("pi"));
  const bool statesAlign = !declaration(form.id, result, args);
  if (statesAlign)
    args.insert(args.begin() + place + 1, ir.getInt32(mem.align()));
  llvm::Function *callee = declaration(form.id, result, args);
  if (!callee) {
    fail(node);
    return;
  }
  llvm::CallInst *made = ir.CreateCall(callee, args);
  if (!statesAlign && op != Op::Histogram)
    made->addParamAttr(place, llvm::Attribute::getWithAlignment(context, llvm::Align(mem.align())));
  if (!type.isData())
    return;

  llvm::Value *lanes =
      loaded(op == Op::VpLoadFF ? ir.CreateExtractValue(made, 0) : made, type, mem);
  if (op == Op::VpLoadFF)
    at(node +
       1) = {ir.CreateZExtOrTrunc(ir.CreateExtractValue(made, 1), irType(graph->type(node + 1)))};
  if (const Value kept = operandIn(node, role::Same); kept != NoValue && type != mem.type)
    lanes = ir.CreateSelect(flag(operandIn(node, role::Mask)), lanes, plain(kept));
  at(node) = Held::of(lanes);
}

} // namespace lanefit::bridge
