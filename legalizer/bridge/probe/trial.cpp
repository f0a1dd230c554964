// Which trials there are.
#include "legalizer/bridge/probe/trial.h"

#include "legalizer/bridge/probe/writer.h"
#include "legalizer/bridge/types.h"
#include "targets/feature_names.h"

#include "llvm/IR/Module.h"

namespace lanefit::probe {
namespace {

bool isResizingAccess(size_t feature) { return resizingAccesses()[feature]; }

bool isCondition(size_t feature) {
  return feature >= feature::of(Cond::False) && feature <= feature::of(Cond::True2);
}

bool appliesTo(const Trial &trial) {
  const Type type = trial.type;
  if (isCondition(trial.feature)) {
    // The conditions that ignore NaNs are written as the ordered ones, which have trials of their
    // own.
    const auto cond = static_cast<Cond>(trial.feature - feature::of(Cond::False));
    return type.isFloat()
               ? cond > Cond::False && cond < Cond::True
               : (cond >= Cond::UGT && cond <= Cond::ULE) || (cond >= Cond::EQ && cond <= Cond::NE);
  }
  const OpInfo &row = info(trial.op());
  if (trial.op() == Op::Result)
    return isResizingAccess(trial.feature) || trial.feature == feature::OddInReg ||
           trial.feature == feature::NarrowSaturation || type.isVector();
  const bool needsVector = (row.shape == Shape::Structure && trial.op() != Op::Bitcast) ||
                           row.shape == Shape::Reduction || trial.op() == Op::VSelect ||
                           row.operands.find_first_of("ml") != std::string_view::npos ||
                           trial.modifier() == Flags::Vp;
  const bool needsScalar = row.shape == Shape::Atomic ||
                           (row.shape == Shape::Plumbing && trial.op() != Op::Call) ||
                           trial.op() == Op::LoadIf || trial.op() == Op::StoreIf;
  const bool goesByOperand = row.shape == Shape::Compare || row.shape == Shape::Reduction;
  return !(type.isVector() ? needsScalar : needsVector) &&
         inDomain(type, goesByOperand ? row.from : row.domain);
}

/// Whether the feature takes a second type, and if so whether `trial.other` can be that.
std::optional<bool> fitsAsOther(const Trial &trial) {
  const Type type = trial.type;
  const Type other = trial.other;
  const bool isAlike = other.sameShape(type) && other != type;
  const bool isNarrower = other.bits() < type.bits();
  if (trial.feature == feature::NarrowSaturation)
    return isAlike && type.isInt() && other.isFloat();
  switch (trial.op()) {
  case Op::Bitcast:
    return other != type && other.totalBits() == type.totalBits() &&
           other.isScalable() == type.isScalable();
  case Op::ExtractSubvector:
    return other.isVector() && other.element() == type.element() && other.lanes() > type.lanes();
  case Op::InsertSubvector:
  case Op::ConcatVectors:
    return other.isVector() && other.element() == type.element() && other.lanes() < type.lanes();
  case Op::SCmp:
  case Op::UCmp:
    return other.sameShape(type) && other.isInt() && !other.isBool();
  case Op::Truncate:
  case Op::FpRound:
  case Op::FpTruncRound:
    return isAlike && other.bits() > type.bits() && other.isInt() == type.isInt();
  case Op::AnyExtend:
  case Op::ZeroExtend:
  case Op::SignExtend:
  case Op::FpExtend:
    return isAlike && isNarrower && other.isInt() == type.isInt();
  default:
    const OpInfo &row = info(trial.op());
    return row.shape == Shape::Cast ? std::optional(isAlike && inDomain(other, row.from))
                                    : std::nullopt;
  }
}

bool canBeWritten(const Trial &trial) {
  thread_local llvm::LLVMContext context;
  llvm::Module scratch("", context);
  return addTrial(scratch, trial) != nullptr;
}

} // namespace

Op Trial::op() const {
  return feature < feature::of(Cond::False) ? static_cast<Op>(feature % OpCount) : Op::Result;
}

Flags Trial::modifier() const {
  for (const Flags form : {Flags::Strict, Flags::Vp})
    if (op() != Op::Result && feature == feature::of(op(), form))
      return form;
  return Flags::None;
}

std::string_view Trial::name() const {
  static const std::vector<FeatureName> Names = featureNames();
  const auto named =
      llvm::find_if(Names, [&](const FeatureName &each) { return each.feature == feature; });
  return named == Names.end() ? "" : named->name;
}

std::string Trial::title() const {
  return std::string(name()) + " on " + type.str() + (other ? " with " + other.str() : "");
}

std::vector<Trial> trialsOf(size_t feature, Type type, llvm::ArrayRef<Type> partners) {
  const Trial alone{feature, type};
  if (type.isPointer() || feature == feature::of(Op::Result) || alone.op() == Op::VScale ||
      !appliesTo(alone) || alone.name().empty())
    return {};
  std::vector<Trial> trials;
  if (isResizingAccess(feature)) {
    for (const Type lane : {Type::integer(8), Type::integer(16), Type::integer(32),
                            Type::integer(64), Type::f16(), Type::f32(), Type::f64()})
      if (lane.isInt() == type.isInt() && lane.bits() < type.bits())
        trials.push_back({feature, type, type.withElement(lane)});
  } else if (!fitsAsOther({feature, type, type})) {
    trials.push_back(alone);
  } else {
    for (const Type other : partners)
      if (const Trial pair{feature, type, other}; !other.isPointer() && *fitsAsOther(pair))
        trials.push_back(pair);
  }
  std::erase_if(trials, [](const Trial &trial) { return !canBeWritten(trial); });
  return trials;
}

llvm::Function *addTrial(llvm::Module &module, const Trial &trial) {
  return Writer(module, trial).write();
}

llvm::Function *addArithmetic(llvm::Module &module, const Trial &trial, unsigned steps) {
  return Writer(module, trial).writeArithmetic(steps);
}

llvm::Function *addReinterpretation(llvm::Module &module) {
  return Writer(module, {.isAligned = true}).writeReinterpretation();
}

llvm::Function *addCall(llvm::Module &module, llvm::ArrayRef<Type> params,
                        llvm::ArrayRef<Type> results) {
  llvm::LLVMContext &context = module.getContext();
  const auto inIR = [&](llvm::ArrayRef<Type> types) {
    return llvm::to_vector(
        llvm::map_range(types, [&](Type type) { return bridge::toIR(type, context); }));
  };
  llvm::Type *result = results.empty()       ? llvm::Type::getVoidTy(context)
                       : results.size() == 1 ? inIR(results)[0]
                                             : llvm::StructType::get(context, inIR(results));
  auto *signature = llvm::FunctionType::get(result, inIR(params), false);
  auto *callee =
      llvm::Function::Create(signature, llvm::Function::ExternalLinkage, "outside", module);
  auto *caller = llvm::Function::Create(signature, llvm::Function::ExternalLinkage, "", module);
  llvm::IRBuilder<> ir(llvm::BasicBlock::Create(context, "", caller));
  llvm::SmallVector<llvm::Value *> args(llvm::make_pointer_range(caller->args()));
  llvm::Value *given = ir.CreateCall(callee, args);
  // Only a value that is changed in between has to be taken apart and put together.
  if (results.size() == 1 && params == results) {
    llvm::Type *bits = bridge::toIR(results[0].asInt(), context);
    given = ir.CreateBitCast(given, bits);
    given = ir.CreateBitCast(ir.CreateXor(given, ir.CreateBitCast(args[0], bits)), result);
  }
  ir.CreateRet(results.empty() ? nullptr : given);
  return caller;
}

} // namespace lanefit::probe
