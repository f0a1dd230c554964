// Random IR, legalized and run on the host. What it must give comes from LLVM's constant folder,
// so neither side shares anything with lanefit's interpreter.
#include "tests/bridge/support.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/NoFolder.h"

#include <cstdlib>
#include <fstream>
#include <random>

namespace lanefit::test {
namespace {

using llvm::Instruction;
namespace Intrinsic = llvm::Intrinsic;

/// Writes functions that compute on globals and compare each result with what it must be.
class Generator {
public:
  Generator(llvm::Module &module, uint32_t seed)
      : module(module), ir(module.getContext()), random(seed) {}

  /// `main` prints the name of each function that finds a difference, and then `done`.
  void generate(unsigned functions) {
    llvm::SmallVector<llvm::Function *> cases;
    for (unsigned i = 0; i < functions; ++i)
      cases.push_back(generateCase("case" + std::to_string(i)));
    start(ir.getInt32Ty(), {}, "main");
    for (llvm::Function *each : cases)
      ir.CreateCall(each);
    ir.CreateCall(puts(), text("done"));
    ir.CreateRet(ir.getInt32(0));
  }

  unsigned comparisons = 0;

private:
  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  llvm::Type *anyInteger() {
    return ir.getIntNTy(
        oneOf({1U, 3U, 8U, 8U, 16U, 24U, 32U, 32U, 40U, 64U, 64U, 100U, 128U, 200U}));
  }
  llvm::Type *anyFloat() {
    return oneOf({ir.getHalfTy(), ir.getFloatTy(), ir.getFloatTy(), ir.getDoubleTy()});
  }
  llvm::Type *anyType() {
    llvm::Type *lane = random() % 3 == 0 ? anyFloat() : anyInteger();
    const unsigned lanes = oneOf({0U, 0U, 0U, 1U, 2U, 3U, 4U, 5U, 8U, 17U});
    return lanes == 0 ? lane : llvm::FixedVectorType::get(lane, lanes);
  }

  llvm::Constant *anyConstant(llvm::Type *type) {
    if (const auto *vector = dyn_cast<llvm::FixedVectorType>(type)) {
      llvm::SmallVector<llvm::Constant *> lanes(vector->getNumElements());
      for (llvm::Constant *&lane : lanes)
        lane = anyConstant(type->getScalarType());
      return llvm::ConstantVector::get(lanes);
    }
    if (type->isFloatingPointTy())
      return llvm::ConstantFP::get(type, oneOf({1.0, -1.0}) * static_cast<double>(random() % 5000) /
                                             oneOf({1.0, 2.0, 7.0, 1e3, 1e7}));
    const unsigned bits = type->getIntegerBitWidth();
    llvm::APInt noise(bits, 0);
    for (unsigned i = 0; i < bits; ++i)
      noise.setBitVal(i, random() % 2 != 0);
    return ir.getInt(
        oneOf({noise, noise, noise.ashr(random() % bits), llvm::APInt::getAllOnes(bits),
               llvm::APInt::getSignMask(bits), llvm::APInt(bits, 1)}));
  }

  llvm::Function *start(llvm::Type *result, llvm::ArrayRef<llvm::Type *> params,
                        const std::string &name) {
    llvm::Function *function =
        llvm::Function::Create(llvm::FunctionType::get(result, params, false),
                               llvm::Function::ExternalLinkage, name, module);
    ir.SetInsertPoint(llvm::BasicBlock::Create(ir.getContext(), "", function));
    return function;
  }
  llvm::FunctionCallee puts() {
    return module.getOrInsertFunction("puts", ir.getInt32Ty(), ir.getPtrTy());
  }
  llvm::GlobalVariable *global(llvm::Constant *value) {
    return new llvm::GlobalVariable(module, value->getType(), false,
                                    llvm::GlobalValue::InternalLinkage, value);
  }
  llvm::Value *text(const std::string &words) {
    return global(llvm::ConstantDataArray::getString(ir.getContext(), words));
  }

  /// The type with the same lanes in which a value lies in memory without padding.
  llvm::Type *inMemory(llvm::Type *type) {
    const uint64_t bits = std::max<uint64_t>(8, llvm::PowerOf2Ceil(type->getScalarSizeInBits()));
    return type->isFPOrFPVectorTy() ? type : type->getWithNewBitWidth(bits);
  }

  /// Works out what an instruction gives. It is dropped if that is not one exact value.
  llvm::Value *fold(llvm::Value *made) {
    auto *instruction = dyn_cast<Instruction>(made);
    if (!instruction || known.lookup(made))
      return made;
    llvm::SmallVector<llvm::Constant *> operands;
    for (llvm::Value *operand : instruction->operands())
      operands.push_back(valueOf(operand));
    llvm::Constant *result =
        ConstantFoldInstOperands(instruction, operands, module.getDataLayout());
    if (result && isExact(result))
      return known[made] = result, made;
    instruction->eraseFromParent();
    return nullptr;
  }
  llvm::Constant *valueOf(llvm::Value *value) {
    return isa<llvm::Constant>(value) ? cast<llvm::Constant>(value) : known.lookup(value);
  }
  static bool isExact(llvm::Constant *value) {
    if (isa<llvm::UndefValue, llvm::ConstantExpr>(value) || value->isNaN())
      return false;
    for (unsigned i = 0; llvm::Constant *element = elementOf(value, i); ++i)
      if (!isExact(element))
        return false;
    return true;
  }
  static llvm::Constant *elementOf(llvm::Constant *value, unsigned position) {
    const bool isScalar = !value->getType()->isVectorTy() && !value->getType()->isStructTy();
    return isScalar ? nullptr : value->getAggregateElement(position);
  }

  /// A value that the legalizer cannot know.
  llvm::Value *loaded(llvm::Constant *value) {
    llvm::Type *type = inMemory(value->getType());
    llvm::Constant *stored =
        ConstantFoldCastOperand(type == value->getType() ? Instruction::BitCast : Instruction::ZExt,
                                value, type, module.getDataLayout());
    llvm::Value *read =
        ir.CreateAlignedLoad(type, global(stored), llvm::Align(oneOf({1U, alignOf(type)})));
    known[read] = stored;
    return fold(ir.CreateTrunc(read, value->getType()));
  }
  unsigned alignOf(llvm::Type *type) const {
    return module.getDataLayout().getABITypeAlign(type).value();
  }
  llvm::Value *operand(llvm::Type *type) {
    return random() % 5 == 0 ? anyConstant(type) : loaded(anyConstant(type));
  }
  llvm::Value *amount(llvm::Type *type) {
    llvm::Constant *bits =
        llvm::ConstantInt::get(type, std::max(type->getScalarSizeInBits() - 1, 1U));
    return loaded(ConstantFoldBinaryOpOperands(Instruction::URem, anyConstant(type), bits,
                                               module.getDataLayout()));
  }

  llvm::Value *integerStep(llvm::Value *x) {
    llvm::Type *type = x->getType();
    switch (random() % 9) {
    case 0:
    case 1:
      // The folder gives a value for the `i1` quotient -1 / -1, though that overflows.
      if (type->isIntOrIntVectorTy(1))
        return ir.CreateBinOp(oneOf({Instruction::Add, Instruction::Mul, Instruction::UDiv}), x,
                              operand(type));
      return ir.CreateBinOp(
          oneOf({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::And,
                 Instruction::Or, Instruction::Xor, Instruction::UDiv, Instruction::SDiv,
                 Instruction::URem, Instruction::SRem}),
          x, operand(type));
    case 2: {
      const auto shift = oneOf({Instruction::Shl, Instruction::LShr, Instruction::AShr});
      return ir.CreateBinOp(shift, x, amount(type));
    }
    case 3: {
      const auto id = oneOf<Intrinsic::ID>({Intrinsic::smin, Intrinsic::umax, Intrinsic::sadd_sat,
                                            Intrinsic::usub_sat, Intrinsic::ssub_sat});
      return ir.CreateIntrinsic(id, type, {x, operand(type)});
    }
    case 4: {
      const auto id = oneOf<Intrinsic::ID>({Intrinsic::abs, Intrinsic::ctlz, Intrinsic::cttz});
      return random() % 3 == 0 ? ir.CreateIntrinsic(Intrinsic::ctpop, type, {x})
                               : ir.CreateIntrinsic(id, type, {x, ir.getFalse()});
    }
    case 5: {
      const auto id = oneOf<Intrinsic::ID>({Intrinsic::fshl, Intrinsic::fshr});
      return ir.CreateIntrinsic(id, type, {x, operand(type), operand(type)});
    }
    case 6: {
      const auto id =
          oneOf<Intrinsic::ID>({Intrinsic::sadd_with_overflow, Intrinsic::usub_with_overflow,
                                Intrinsic::smul_with_overflow, Intrinsic::umul_with_overflow});
      llvm::Value *pair = fold(ir.CreateIntrinsic(id, type, {x, operand(type)}));
      return pair ? ir.CreateExtractValue(pair, random() % 2) : x;
    }
    case 7: {
      llvm::Type *to = type->getWithNewType(anyInteger());
      return ir.CreateIntCast(x, to, random() % 2 == 0);
    }
    default: {
      const auto cast = oneOf({Instruction::SIToFP, Instruction::UIToFP});
      return ir.CreateCast(cast, x, type->getWithNewType(anyFloat()));
    }
    }
  }

  llvm::Value *floatStep(llvm::Value *x) {
    llvm::Type *type = x->getType();
    switch (random() % 5) {
    case 0:
    case 1: {
      const auto op =
          oneOf({Instruction::FAdd, Instruction::FSub, Instruction::FMul, Instruction::FDiv});
      return ir.CreateBinOp(op, x, operand(type));
    }
    case 2:
      return ir.CreateIntrinsic(oneOf<Intrinsic::ID>({Intrinsic::fabs, Intrinsic::floor,
                                                      Intrinsic::round, Intrinsic::trunc}),
                                type, {x});
    case 3:
      return ir.CreateFPCast(x, type->getWithNewType(anyFloat()));
    default: {
      llvm::Type *to = type->getWithNewType(anyInteger());
      if (random() % 2 == 0)
        return ir.CreateFPToSI(x, to);
      return ir.CreateIntrinsic(
          oneOf<Intrinsic::ID>({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}), {to, type}, {x});
    }
    }
  }

  llvm::Value *laneStep(llvm::Value *x) {
    llvm::Type *type = x->getType();
    const unsigned lanes = cast<llvm::FixedVectorType>(type)->getNumElements();
    llvm::Constant *number = ir.getInt32(random() % lanes);
    llvm::Value *position = random() % 2 == 0 ? number : loaded(number);
    switch (random() % 5) {
    case 0:
      return ir.CreateExtractElement(x, position);
    case 1:
      return ir.CreateInsertElement(x, operand(type->getScalarType()), position);
    case 2:
      return ir.CreateBitCast(x, ir.getIntNTy(type->getPrimitiveSizeInBits()));
    case 3:
      if (type->isIntOrIntVectorTy())
        return ir.CreateIntrinsic(
            oneOf<Intrinsic::ID>({Intrinsic::vector_reduce_add, Intrinsic::vector_reduce_smax,
                                  Intrinsic::vector_reduce_xor, Intrinsic::vector_reduce_umin}),
            type, {x});
      [[fallthrough]];
    default:
      llvm::SmallVector<int> mask(1 + (random() % 12));
      for (int &lane : mask)
        lane = static_cast<int>(random() % (2 * uint64_t{lanes}));
      return ir.CreateShuffleVector(x, operand(type), mask);
    }
  }

  llvm::Value *choice(llvm::Value *x) {
    using llvm::CmpInst;
    llvm::Value *other = operand(x->getType());
    const CmpInst::Predicate predicate =
        x->getType()->isFPOrFPVectorTy()
            ? oneOf({CmpInst::FCMP_OLT, CmpInst::FCMP_UGE, CmpInst::FCMP_ONE})
            : oneOf({CmpInst::ICMP_SLT, CmpInst::ICMP_UGE, CmpInst::ICMP_NE});
    llvm::Value *condition = fold(ir.CreateCmp(predicate, x, other));
    return random() % 3 == 0 ? condition : ir.CreateSelect(condition, x, other);
  }

  /// The same value, after a phi or a call.
  llvm::Value *carried(llvm::Value *x) {
    llvm::Type *type = x->getType();
    llvm::BasicBlock *from = ir.GetInsertBlock();
    llvm::Value *same = nullptr;
    if (random() % 2 == 0) {
      llvm::Function *identity = start(type, type, "identity");
      identity->setLinkage(llvm::Function::InternalLinkage);
      ir.CreateRet(identity->getArg(0));
      ir.SetInsertPoint(from);
      same = ir.CreateCall(identity, x);
    } else {
      ir.SetInsertPoint(
          ir.CreateBr(llvm::BasicBlock::Create(ir.getContext(), "", from->getParent()))
              ->getSuccessor(0));
      llvm::PHINode *phi = ir.CreatePHI(type, 1);
      phi->addIncoming(x, from);
      same = phi;
    }
    known[same] = valueOf(x);
    return same;
  }

  llvm::Value *step(llvm::Value *x) {
    const unsigned kind = random() % 10;
    if (kind == 0)
      return carried(x);
    if (kind == 1)
      return fold(choice(x));
    if (kind < 5 && x->getType()->isVectorTy())
      return fold(laneStep(x));
    return fold(x->getType()->isFPOrFPVectorTy() ? floatStep(x) : integerStep(x));
  }

  /// Whether a value is not what it must be. The C library compares, so nothing legalized does.
  llvm::Value *differs(llvm::Value *x) {
    ++comparisons;
    llvm::Value *wide = fold(ir.CreateZExt(x, inMemory(x->getType())));
    llvm::Value *place = global(llvm::Constant::getNullValue(wide->getType()));
    ir.CreateAlignedStore(wide, place, llvm::Align(oneOf({1U, alignOf(wide->getType())})));
    const llvm::FunctionCallee compare = module.getOrInsertFunction(
        "memcmp", ir.getInt32Ty(), ir.getPtrTy(), ir.getPtrTy(), ir.getInt64Ty());
    return ir.CreateCall(compare, {place, global(valueOf(wide)),
                                   ir.getInt64(wide->getType()->getPrimitiveSizeInBits() / 8)});
  }

  llvm::Function *generateCase(const std::string &name) {
    constexpr unsigned Steps = 5;
    llvm::Function *function = start(ir.getVoidTy(), {}, name);
    llvm::Value *x = loaded(anyConstant(anyType()));
    llvm::Value *wrong = ir.getInt32(0);
    for (unsigned i = 0; i < Steps && x->getType()->getScalarSizeInBits() <= 256; ++i)
      if (llvm::Value *next = step(x)) {
        x = next;
        wrong = ir.CreateOr(wrong, differs(x));
      }
    auto *report = llvm::BasicBlock::Create(ir.getContext(), "", function);
    auto *end = llvm::BasicBlock::Create(ir.getContext(), "", function);
    ir.CreateCondBr(ir.CreateIsNull(wrong), end, report);
    ir.SetInsertPoint(report);
    ir.CreateCall(puts(), text(name));
    ir.CreateBr(end);
    ir.SetInsertPoint(end);
    ir.CreateRetVoid();
    return function;
  }

  llvm::Module &module;
  llvm::IRBuilder<llvm::NoFolder> ir;
  std::mt19937 random;
  llvm::DenseMap<llvm::Value *, llvm::Constant *> known;
};

class Oracle : public ClangTest, public testing::WithParamInterface<const char *> {};

// LANEFIT_ORACLE_SEED draws other functions, and LANEFIT_ORACLE_KEEP names a file for their IR.
TEST_P(Oracle, RandomFunctionsGiveWhatLLVMFolds) {
  constexpr unsigned Functions = 60;
  const char *chosen = std::getenv("LANEFIT_ORACLE_SEED");
  const std::string name = GetParam() + std::string(chosen ? chosen : "");
  std::seed_seq seeds(name.begin(), name.end());
  const std::unique_ptr<llvm::Module> owner = parse(hostHeader());
  llvm::Module &module = *owner;
  Generator generator(module, std::mt19937(seeds)());
  generator.generate(Functions);
  EXPECT_GT(generator.comparisons, 3 * Functions);
  if (const char *keep = std::getenv("LANEFIT_ORACLE_KEEP"))
    std::ofstream(keep) << printed(module);

  legalize(module, targetNamed(GetParam()));
  EXPECT_EQ(outputOf(module), "done\n");

  // The optimizer may break whatever IR leaves undefined, though a machine would run it. It sees
  // the inputs first, and so folds much; then it does not, and so rewrites the code.
  EXPECT_EQ(outputOf(module, "-O2"), "done\n");
  for (llvm::GlobalVariable &global : module.globals())
    global.setLinkage(llvm::GlobalValue::ExternalLinkage);
  EXPECT_EQ(outputOf(module, "-O2"), "done\n");
  const Outcome linted =
      execute({LANEFIT_OPT, "-passes=lint", "-disable-output", write("legal.ll", printed(module))});
  EXPECT_EQ(linted.status, 0);
  EXPECT_EQ(linted.errors, "");
}

INSTANTIATE_TEST_SUITE_P(Targets, Oracle,
                         testing::Values("word64", "words", "small-vectors", "odd-registers",
                                         "x86-sse2", "x86-avx2", "aarch64-neon", "spirv64"));

} // namespace
} // namespace lanefit::test
