// The trials of what IR spells in several instructions, as the exporter does.
#include "legalizer/bridge/probe/writer.h"

#include "legalizer/bridge/export/lanes.h"
#include "targets/feature_names.h"

#include "llvm/IR/Module.h"

namespace lanefit::probe {
namespace {

namespace Intrinsic = llvm::Intrinsic;

constexpr auto Ordered = llvm::AtomicOrdering::SequentiallyConsistent;

} // namespace

/// The features that are no opcode.
bool Writer::writeFeature() {
  const Type type = trial.type;
  if (trial.feature <= feature::of(Cond::True2)) {
    const auto cond = static_cast<Cond>(trial.feature - feature::of(Cond::False));
    llvm::Value *x = input(type);
    output(ir.CreateCmp(bridge::predicateFor(cond, type.isFloat()), x, input(type)));
    return true;
  }
  switch (trial.feature) {
  case feature::extendingLoad(Fill::Any):
    output(type.isFloat() ? ir.CreateFPExt(input(trial.other), irType(type))
                          : ir.CreateZExt(input(trial.other), irType(type)));
    return true;
  case feature::extendingLoad(Fill::Zero):
  case feature::extendingLoad(Fill::Sign):
    if (type.isInt())
      output(ir.CreateIntCast(input(trial.other), irType(type),
                              trial.feature == feature::extendingLoad(Fill::Sign)));
    return type.isInt();
  case feature::TruncatingStore:
    output(type.isFloat() ? ir.CreateFPTrunc(input(type), irType(trial.other))
                          : ir.CreateTrunc(input(type), irType(trial.other)));
    return true;
  case feature::CompressedAccess:
    return writeAccess(*bridge::intrinsicFor(Op::MaskedLoad, Flags::None, true)) &&
           writeAccess(*bridge::intrinsicFor(Op::MaskedStore, Flags::None, true));
  case feature::VariableLane: {
    llvm::Value *vector = input(type);
    llvm::Value *lane = input(Type::integer(32));
    output(ir.CreateInsertElement(vector, input(type.element()), lane));
    output(ir.CreateExtractElement(vector, lane));
    return true;
  }
  case feature::OddInReg:
    if (type.isInt() && type.bits() > 3)
      output(ir.CreateAShr(ir.CreateShl(input(type), 3), 3));
    return outputs != 0;
  case feature::NarrowSaturation:
    if (type.bits() > 3)
      output(ir.CreateSExt(
          call(Intrinsic::fptosi_sat, irType(type.withBits(type.bits() - 3)), {input(trial.other)}),
          irType(type)));
    return outputs != 0;
  default:
    return false;
  }
}

bool Writer::writeComposed() {
  const Type type = trial.type;
  switch (const Op op = trial.op()) {
  case Op::Load:
    writeMoves();
    return true;
  case Op::Freeze:
    output(ir.CreateFreeze(input(type)));
    return true;
  case Op::Call: {
    auto *signature = llvm::FunctionType::get(irType(type), {irType(type)}, false);
    output(
        ir.CreateCall(module.getOrInsertFunction("outside_" + type.str(), signature), input(type)));
    return true;
  }
  case Op::Select:
  case Op::VSelect:
    writeChoice();
    return true;
  case Op::SetCC: {
    llvm::Value *x = input(type);
    output(ir.CreateCmp(bridge::predicateFor(Cond::EQ, type.isFloat()), x, input(type)));
    return true;
  }
  case Op::SDivRem:
  case Op::UDivRem: {
    const Values x{input(type), input(type)};
    output(op == Op::SDivRem ? ir.CreateSDiv(x[0], x[1]) : ir.CreateUDiv(x[0], x[1]));
    output(op == Op::SDivRem ? ir.CreateSRem(x[0], x[1]) : ir.CreateURem(x[0], x[1]));
    return true;
  }
  case Op::Rotl:
  case Op::Rotr: {
    llvm::Value *x = input(type);
    for (llvm::Value *amount : Values{input(type), llvm::ConstantInt::get(irType(type), 1)})
      output(
          call(op == Op::Rotl ? Intrinsic::fshl : Intrinsic::fshr, irType(type), {x, x, amount}));
    return true;
  }
  case Op::SignExtendInReg:
    if (type.bits() > 8)
      output(ir.CreateAShr(ir.CreateShl(input(type), type.bits() - 8), type.bits() - 8));
    return outputs != 0;
  case Op::Switch:
    if (type.isInt() && type.bits() >= 8)
      writeSwitch();
    return outputs != 0;
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet: {
    if (!type.isInt())
      return false;
    const Values x{address(ir.getInt8Ty()), address(ir.getInt8Ty()),
                   input(Type::integer(module.getDataLayout().getPointerSizeInBits()))};
    op == Op::MemSet    ? ir.CreateMemSet(x[0], ir.getInt8(5), x[2], {})
    : op == Op::MemCopy ? ir.CreateMemCpy(x[0], {}, x[1], {}, x[2])
                        : ir.CreateMemMove(x[0], {}, x[1], {}, x[2]);
    return true;
  }
  default:
    if (info(op).shape == Shape::Structure && !type.isScalable() && !trial.other.isScalable())
      writeLanes();
    return info(op).shape == Shape::Atomic ? writeAtomic() : outputs != 0;
  }
}

/// What every legal type needs: accesses, constants, and a phi.
void Writer::writeMoves() {
  const Type type = trial.type;
  llvm::Type *own = irType(type);
  llvm::Value *first = input(type);
  llvm::BasicBlock *entry = ir.GetInsertBlock();
  llvm::BasicBlock *detour = llvm::BasicBlock::Create(ir.getContext(), "", function);
  llvm::BasicBlock *end = llvm::BasicBlock::Create(ir.getContext(), "", function);
  ir.CreateCondBr(input(Type::integer(1)), detour, end);
  ir.SetInsertPoint(detour);
  output(llvm::Constant::getNullValue(own));
  output(type.isInt() ? llvm::ConstantInt::getAllOnesValue(own)
                      : llvm::ConstantFP::get(own, 0.375));
  llvm::Value *second = type.isBool() ? input(type) : ir.CreateLoad(own, address(own));
  ir.CreateBr(end);
  ir.SetInsertPoint(end);
  llvm::PHINode *either = ir.CreatePHI(own, 2);
  either->addIncoming(first, entry);
  either->addIncoming(second, detour);
  output(either);
}

/// A condition comes straight from a comparison, or from the lowest bit of a wide boolean.
void Writer::writeChoice() {
  const Type type = trial.type;
  const Type wide = trial.op() == Op::Select ? Type::integer(32) : type.asInt();
  const Values x{input(type), input(type)};
  output(ir.CreateSelect(input(wide.asBool()), x[0], x[1]));
  output(ir.CreateSelect(ir.CreateTrunc(input(wide), irType(wide.asBool())), x[1], x[0]));
}

/// There are enough cases for a table of jumps.
void Writer::writeSwitch() {
  constexpr unsigned Cases = 16;
  llvm::BasicBlock *end = llvm::BasicBlock::Create(ir.getContext());
  llvm::SwitchInst *made = ir.CreateSwitch(input(trial.type), end);
  for (unsigned number = 0; number < Cases; ++number) {
    ir.SetInsertPoint(llvm::BasicBlock::Create(ir.getContext(), "", function));
    made->addCase(ir.getIntN(trial.type.bits(), number), ir.GetInsertBlock());
    output(ir.getInt32(number * number));
    ir.CreateBr(end);
  }
  end->insertInto(function);
  ir.SetInsertPoint(end);
}

/// Writes nothing for an operation that IR lacks.
void Writer::writeLanes() {
  const Type type = trial.type;
  const uint32_t lanes = type.lanes();
  llvm::Value *vector = llvm::PoisonValue::get(irType(type));
  switch (trial.op()) {
  case Op::BuildVector:
    for (uint32_t lane = 0; lane < lanes; ++lane)
      vector = ir.CreateInsertElement(
          vector,
          lane == 1 ? llvm::Constant::getNullValue(irType(type.element())) : input(type.element()),
          lane);
    output(vector);
    [[fallthrough]];
  case Op::SplatVector:
    return output(ir.CreateVectorSplat(lanes, input(type.element())));
  case Op::ScalarToVector:
    return output(ir.CreateInsertElement(vector, input(type.element()), uint64_t{0}));
  case Op::InsertVectorElt:
    vector = input(type);
    return output(ir.CreateInsertElement(vector, input(type.element()), lanes - 1));
  case Op::ExtractVectorElt:
    vector = input(type);
    output(ir.CreateExtractElement(vector, uint64_t{0}));
    output(ir.CreateExtractElement(vector, lanes - 1));
    return output(vector);
  case Op::ExtractSubvector:
    vector = input(trial.other);
    for (const uint32_t first : {0U, (trial.other.lanes() / lanes - 1) * lanes})
      output(bridge::takeLanes(ir, vector, first, llvm::ElementCount::getFixed(lanes)));
    return output(vector);
  case Op::InsertSubvector:
    vector = input(type);
    return output(bridge::putLanes(ir, vector, input(trial.other), 0, trial.other.lanes()));
  case Op::ConcatVectors:
    if (const uint32_t each = trial.other.lanes(); lanes % each == 0) {
      for (uint32_t first = 0; first < lanes; first += each)
        vector = bridge::putLanes(ir, vector, input(trial.other), first, each);
      output(vector);
    }
    return;
  case Op::VectorShuffle:
    return writeShuffles();
  default:
    return;
  }
}

/// A reversal, a zip, and an order that is no one instruction.
void Writer::writeShuffles() {
  const auto lanes = static_cast<int>(trial.type.lanes());
  const Values x{input(trial.type), input(trial.type)};
  std::array<llvm::SmallVector<int>, 3> masks;
  for (int lane = 0; lane < lanes; ++lane) {
    masks[0].push_back(lanes - 1 - lane);
    masks[1].push_back((lane / 2) + (lane % 2 * lanes));
    masks[2].push_back(((lane * lane) + (2 * lane) + 3) % (2 * lanes));
  }
  for (const llvm::SmallVector<int> &mask : masks)
    output(ir.CreateShuffleVector(x[0], x[1], mask));
}

bool Writer::writeAtomic() {
  const Op op = trial.op();
  const Type type = trial.type;
  if (type.bits() < 8 || !llvm::isPowerOf2_32(type.bits()))
    return false;
  const llvm::Align align(type.storeBytes());
  llvm::Value *place = address(irType(type));
  if (const auto update = bridge::updateFor(op)) {
    output(ir.CreateAtomicRMW(*update, place, input(type), align, Ordered));
  } else if (op == Op::AtomicLoad) {
    llvm::LoadInst *made = ir.CreateAlignedLoad(irType(type), place, align);
    made->setAtomic(llvm::AtomicOrdering::Acquire);
    output(made);
  } else if (op == Op::AtomicStore) {
    ir.CreateAlignedStore(input(type), place, align)->setAtomic(Ordered);
  } else if ((op == Op::AtomicCmpSwap || op == Op::AtomicCmpSwapWithSuccess) && type.isInt()) {
    const Values x{input(type), input(type)};
    llvm::Value *both = ir.CreateAtomicCmpXchg(place, x[0], x[1], align, Ordered, Ordered);
    output(op == Op::AtomicCmpSwap ? ir.CreateExtractValue(both, 0) : both);
  } else {
    return false;
  }
  return true;
}

bool Writer::writeAccess(const bridge::IntrinsicForm &form) {
  const Type type = trial.type;
  if (type.isBool() || form.op == Op::VpLoadFF || (form.op == Op::Histogram && !type.isInt()))
    return false;
  Values args;
  for (const char letter : form.arguments) {
    const Type offsets = type.withBits(module.getDataLayout().getPointerSizeInBits());
    if (letter == role::Address || letter == role::Index)
      args.push_back(address(irType(letter == role::Index ? type.element() : type)));
    else
      args.push_back(input(letter == role::Number ? type.element() : typeIn(letter)));
    if (letter == role::Index)
      args.back() = ir.CreateGEP(ir.getInt8Ty(), args.back(), input(offsets));
  }
  const bool loads = info(form.op).results[0] == role::Same;
  llvm::Type *result = loads ? irType(type) : ir.getVoidTy();
  llvm::CallInst *made = call(form.id, result, args);
  if (!made) {
    // Until LLVM 22, the alignment follows the address.
    args.insert(args.begin() + form.arguments.find_first_of("pi") + 1, ir.getInt32(1));
    made = call(form.id, result, args);
  }
  if (made && loads)
    output(made);
  return made != nullptr;
}

} // namespace lanefit::probe
