#include "legalizer/bridge/probe/writer.h"

#include "dag/signature.h"
#include "legalizer/bridge/types.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

namespace lanefit::probe {
namespace {

namespace Intrinsic = llvm::Intrinsic;
using llvm::Instruction;

constexpr unsigned Pointers = 5;
constexpr Type I32 = Type::integer(32);

llvm::Function *declareIntrinsic(llvm::Module &module, Intrinsic::ID id, llvm::FunctionType *type) {
  llvm::SmallVector<Intrinsic::IITDescriptor, 8> table;
  Intrinsic::getIntrinsicInfoTableEntries(id, table);
  llvm::ArrayRef<Intrinsic::IITDescriptor> rest = table;
  llvm::SmallVector<llvm::Type *, 4> overloads;
  if (Intrinsic::matchIntrinsicSignature(type, rest, overloads) !=
          Intrinsic::MatchIntrinsicTypes_Match ||
      !rest.empty())
    return nullptr;
#if LLVM_VERSION_MAJOR >= 20
  return Intrinsic::getOrInsertDeclaration(&module, id, overloads);
#else
  return Intrinsic::getDeclaration(&module, id, overloads);
#endif
}

} // namespace

Writer::Writer(llvm::Module &module, const Trial &trial)
    : module(module), ir(module.getContext()), trial(trial) {
  llvm::Type *pointer = ir.getPtrTy(module.getDataLayout().getDefaultGlobalsAddressSpace());
  const llvm::SmallVector<llvm::Type *> params(Pointers, pointer);
  function = llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), params, false),
                                    llvm::Function::ExternalLinkage, "", module);
  ir.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
}

llvm::Function *Writer::write() {
  return finish(trial.op() == Op::Result ? writeFeature() : writeOperation());
}

llvm::Function *Writer::writeArithmetic(unsigned steps) {
  const Type type = trial.type;
  llvm::Value *x = input(type);
  llvm::Value *y = input(type);
  for (unsigned step = 0; step < steps; step += 2) {
    x = ir.CreateBinOp(type.isInt() ? Instruction::Add : Instruction::FAdd, x, y);
    y = ir.CreateBinOp(type.isInt() ? Instruction::Xor : Instruction::FMul, y, x);
  }
  output(y);
  return finish(true);
}

llvm::Function *Writer::writeReinterpretation() {
  llvm::Value *place = address(ir.getInt32Ty());
  llvm::Value *high = ir.CreateLShr(ir.CreateLoad(ir.getInt32Ty(), place), 24);
  ir.CreateStore(ir.CreateTrunc(high, ir.getInt8Ty()), place);
  return finish(true);
}

llvm::Function *Writer::finish(bool isWritten) {
  ir.CreateRetVoid();
  // The verifier knows which types each intrinsic takes.
  if (isWritten && !verifyFunction(*function))
    return function;
  function->eraseFromParent();
  return nullptr;
}

llvm::Type *Writer::irType(Type type) const { return bridge::toIR(type, module.getContext()); }

llvm::Align Writer::alignOf(llvm::Type *type) const {
  const uint64_t size = module.getDataLayout().getTypeStoreSize(type).getKnownMinValue();
  return llvm::Align(trial.isAligned ? llvm::PowerOf2Ceil(size) : 1);
}

/// A new place for a value. While there are enough, each parameter points to an array of one type,
/// since a shader cannot read memory as another type than it has.
llvm::Value *Writer::address(llvm::Type *type) {
  constexpr unsigned Elements = 128;
  const size_t position = llvm::find(pointees, type) - pointees.begin();
  if (position == pointees.size())
    pointees.push_back(type);
  return ir.CreateConstInBoundsGEP2_32(llvm::ArrayType::get(type, Elements),
                                       function->getArg(position % Pointers), 0,
                                       places++ % Elements);
}

/// Booleans come from a comparison, as they do in legalized code.
llvm::Value *Writer::input(Type type) {
  if (!type.isBool())
    return ir.CreateAlignedLoad(irType(type), address(irType(type)), alignOf(irType(type)));
  const bool hasLanes = type.isVector() && !trial.type.isBool();
  llvm::Value *number = input(hasLanes ? type.withBits(trial.type.bits()) : type.withElement(I32));
  return ir.CreateICmpEQ(number, llvm::ConstantInt::get(number->getType(), 5));
}

void Writer::output(llvm::Value *value) {
  llvm::Type *type = value->getType();
  if (type->isStructTy()) {
    for (unsigned i = 0; i < type->getStructNumElements(); ++i)
      output(ir.CreateExtractValue(value, i));
    return;
  }
  if (type->isIntOrIntVectorTy(1)) {
    const bool hasLanes = type->isVectorTy() && !trial.type.isBool();
    value = ir.CreateIntCast(value, type->getWithNewBitWidth(hasLanes ? trial.type.bits() : 32),
                             type->isVectorTy());
  }
  ir.CreateAlignedStore(value, address(value->getType()), alignOf(value->getType()));
  ++outputs;
}

bool Writer::writeOperation() {
  const Op op = trial.op();
  if (const bridge::IntrinsicForm *form = bridge::intrinsicFor(op, trial.modifier()))
    return form->arguments.empty() ? writeIntrinsic(*form) : writeAccess(*form);
  if (trial.modifier() != Flags::None)
    return false;
  const unsigned opcode = bridge::instructionFor(op);
  return opcode != 0 ? writeInstruction(opcode) : writeComposed();
}

bool Writer::writeInstruction(unsigned opcode) {
  llvm::Type *type = irType(trial.type);
  if (Instruction::isCast(opcode)) {
    const auto cast = static_cast<Instruction::CastOps>(opcode);
    if (!llvm::CastInst::castIsValid(cast, irType(trial.other), type))
      return false;
    // A back end folds a cast into the load or the store next to it, so it is tried both ways.
    output(ir.CreateCast(cast, input(trial.other), type));
    const auto busy = [&](llvm::Value *value) {
      return value->getType()->isIntOrIntVectorTy()
                 ? ir.CreateXor(value,
                                input(bridge::fromIR(value->getType(), module.getDataLayout())))
                 : value;
    };
    output(busy(ir.CreateCast(cast, busy(input(trial.other)), type)));
    return true;
  }
  llvm::Value *x = input(trial.type);
  if (opcode == Instruction::FNeg) {
    output(ir.CreateFNeg(x));
    return true;
  }
  // Back ends turn an operation with a constant into others, which they may not have.
  const auto binary = static_cast<Instruction::BinaryOps>(opcode);
  output(ir.CreateBinOp(binary, x, input(trial.type)));
  output(ir.CreateBinOp(binary, x,
                        trial.type.isInt()
                            ? llvm::ConstantInt::get(type, trial.type.bits() > 3 ? 3 : 1)
                            : llvm::ConstantFP::get(type, 3)));
  return true;
}

/// The type of an operand or result with one of the roles of the opcode table.
Type Writer::typeIn(char letter) const {
  const Op op = trial.op();
  const Type type = trial.type;
  const Shape shape = info(op).shape;
  switch (letter) {
  case role::Same:
    if (shape == Shape::Reduction)
      return I32;
    return shape == Shape::Compare ? trial.other : type;
  case role::Other:
    return shape == Shape::Compare || !trial.other ? type : trial.other;
  case role::Amount:
    return type.isFloat() ? type.withElement(I32) : type;
  case role::Bool:
  case role::Mask:
    return type.asBool();
  case role::Element:
    return type.element();
  default:
    return I32;
  }
}

llvm::Value *Writer::word(llvm::StringRef text) const {
  llvm::LLVMContext &context = module.getContext();
  return llvm::MetadataAsValue::get(context, llvm::MDString::get(context, text));
}

/// Gives null for a role that is no argument.
llvm::Value *Writer::argumentFor(char letter) {
  if (letter == role::CondCode)
    return word(trial.type.isFloat() ? "olt" : "slt");
  if (letter == role::Immediate && trial.op() == Op::FpTruncRound)
    return word("round.upward");
  if (letter == role::Immediate && trial.op() == Op::IsFPClass)
    return ir.getInt32(0x10b); // Several unrelated classes.
  if (letter == role::Immediate || letter == role::Position)
    return ir.getInt32(trial.type.bits() > 1 ? 1 : 0);
  return isImmediate(letter) || letter == role::Chain ? nullptr : input(typeIn(letter));
}

bool Writer::writeIntrinsic(const bridge::IntrinsicForm &form) {
  const Op op = form.op;
  if (op == Op::InsertSubvector || op == Op::ExtractSubvector)
    return writeComposed();
  // The exporter writes these in other ways, or no target is asked about them.
  if (info(op).shape == Shape::Plumbing || llvm::is_contained({Op::Fp16ToFp, Op::FpToFp16}, op) ||
      (op == Op::ActiveLaneMask && !trial.type.isInt()))
    return false;
  const bool isUnordered = op == Op::ReduceFAdd || op == Op::ReduceFMul;
  Values args;
  if (isUnordered && form.modifier == Flags::None)
    args.push_back(
        llvm::ConstantFP::get(irType(trial.type.element()), op == Op::ReduceFAdd ? -0.0 : 1));
  for (const char letter : printedRoles(op, form.modifier).view())
    if (llvm::Value *argument = argumentFor(letter))
      args.push_back(argument);
  if (form.poisonFlag)
    args.insert(args.begin() + 1, ir.getInt1(*form.poisonFlag));
  llvm::SmallVector<llvm::Type *, 2> given;
  for (const char letter : resultRoles(op, Flags::None, false).view())
    given.push_back(irType(typeIn(letter)));
  llvm::Type *result = given.size() == 1 ? given[0] : llvm::StructType::get(ir.getContext(), given);

  const bool isStrict = form.modifier == Flags::Strict;
  const bool comparesIntegers = form.id == Intrinsic::vp_fcmp && trial.type.isInt();
  if (isStrict && !args[0]->getType()->isFPOrFPVectorTy() && !result->isFPOrFPVectorTy())
    return false;
  if (isStrict)
    args.push_back(word("fpexcept.strict"));
  llvm::CallInst *made = call(comparesIntegers ? Intrinsic::vp_icmp : form.id, result, args);
  if (!made && isStrict) {
    args.insert(args.end() - 1, word("round.dynamic"));
    made = call(form.id, result, args);
  }
  if (!made)
    return false;
  if (isStrict) {
    function->addFnAttr(llvm::Attribute::StrictFP);
    made->addFnAttr(llvm::Attribute::StrictFP);
  }
  if (isUnordered)
    made->setHasAllowReassoc(true);
  output(made);
  return true;
}

/// Gives null if the intrinsic has no such signature.
llvm::CallInst *Writer::call(Intrinsic::ID id, llvm::Type *result, const Values &args) {
  llvm::SmallVector<llvm::Type *, 6> taken;
  for (const llvm::Value *argument : args)
    taken.push_back(argument->getType());
  llvm::Function *callee =
      declareIntrinsic(module, id, llvm::FunctionType::get(result, taken, false));
  return callee ? ir.CreateCall(callee, args) : nullptr;
}

} // namespace lanefit::probe
