// The operations that are intrinsics. The roles in the opcode table say what each argument is.
#include "legalizer/bridge/export/exporter.h"

#include "dag/signature.h"

#include "llvm/Config/llvm-config.h"

namespace lanefit::bridge {
namespace {

namespace Intrinsic = llvm::Intrinsic;

llvm::Value *word(llvm::LLVMContext &context, llvm::StringRef text) {
  return llvm::MetadataAsValue::get(context, llvm::MDString::get(context, text));
}

bool isUnordered(Op op) { return op == Op::ReduceFAdd || op == Op::ReduceFMul; }

} // namespace

std::optional<IRTypes> overloadsOf(Intrinsic::ID id, llvm::FunctionType *type) {
  llvm::SmallVector<Intrinsic::IITDescriptor, 8> table;
  Intrinsic::getIntrinsicInfoTableEntries(id, table);
  llvm::ArrayRef<Intrinsic::IITDescriptor> rest = table;
  IRTypes overloads;
  const bool matches = Intrinsic::matchIntrinsicSignature(type, rest, overloads) ==
                       Intrinsic::MatchIntrinsicTypes_Match;
  return matches && rest.empty() ? std::optional(overloads) : std::nullopt;
}

/// Whether a plain node must be a constrained intrinsic, as all are in a `strictfp` function.
bool Exporter::isConstrained(Value node) const {
  const Node &record = (*graph)[node];
  return isStrict && !has(record.flags, Modifiers) && intrinsicFor(record.op, Flags::Strict) &&
         (record.op != Op::SetCC || graph->type(graph->operands(node)[0]).isFloat());
}

/// Gives null if the intrinsic has no such signature.
llvm::Function *Exporter::declaration(Intrinsic::ID id, llvm::Type *result,
                                      llvm::ArrayRef<llvm::Value *> args) {
  IRTypes taken;
  for (const llvm::Value *argument : args)
    taken.push_back(argument->getType());
  llvm::FunctionType *type = llvm::FunctionType::get(result, taken, false);
  const auto [entry, isNew] = intrinsics.try_emplace({id, type});
  if (const std::optional<IRTypes> overloads = isNew ? overloadsOf(id, type) : std::nullopt)
#if LLVM_VERSION_MAJOR >= 20
    entry->second = Intrinsic::getOrInsertDeclaration(&module, id, *overloads);
#else
    entry->second = Intrinsic::getDeclaration(&module, id, *overloads);
#endif
  return entry->second;
}

/// Back ends expect the exponent of a `powi` in an `int`, but one that was wider must not be cut.
/// The constrained intrinsic takes only `i32`.
unsigned Exporter::exponentBits(Value node, Value exponent) const {
  if (has((*graph)[node].flags, Flags::Strict) || isConstrained(node))
    return 32;
  const auto *call = llvm::dyn_cast_or_null<llvm::CallBase>(origin);
  const unsigned was =
      call && call->arg_size() > 1 ? call->getArgOperand(1)->getType()->getScalarSizeInBits() : 0;
  return std::max(model.intBits, std::min(was, graph->type(exponent).bits()));
}

llvm::Value *Exporter::intrinsicOperand(Value node, char letter, Value operand) {
  const Op op = (*graph)[node].op;
  switch (letter) {
  case role::Bool:
  case role::Mask:
    return flag(operand);
  case role::Amount:
    if (op != Op::FLdexp)
      return resized(operand, irType(graph->type(node)));
    // Back ends expect an `int` here, though the node takes any integer.
    if (const Type wide = graph->type(operand).withBits(model.intBits);
        graph->type(operand).bits() < wide.bits() && target.isLegal(wide))
      return ir.CreateSExt(plain(operand), irType(wide));
    return plain(operand);
  case role::Element:
    return resized(operand, intrinsicResult(node, 0)->getScalarType());
  case role::Number:
    if (op == Op::FPowI)
      return ir.CreateSExtOrTrunc(plain(operand), ir.getIntNTy(exponentBits(node, operand)));
    if (op == Op::ActiveLaneMask)
      return plain(operand);
    [[fallthrough]];
  case role::Length:
    return resized(operand, ir.getInt32Ty());
  default:
    return plain(operand);
  }
}

/// Gives null for an immediate that is no argument.
llvm::Value *Exporter::intrinsicImmediate(Value node, char letter) {
  if (letter == role::CondCode) {
    const bool onFloats = graph->type(operandIn(node, role::Other)).isFloat();
    return word(context,
                llvm::CmpInst::getPredicateName(predicateFor(graph->condition(node), onFloats)));
  }
  if ((*graph)[node].op == Op::FpTruncRound)
    return word(context, *llvm::convertRoundingModeToStr(
                             static_cast<llvm::RoundingMode>(graph->immediate(node))));
  const bool isArgument = letter == role::Immediate || letter == role::Position;
  return isArgument ? ir.getInt32(static_cast<uint32_t>(graph->immediate(node))) : nullptr;
}

Values Exporter::intrinsicArguments(Value node, const IntrinsicForm &form) {
  Values args;
  if (isUnordered(form.op) && form.modifier == Flags::None)
    args.push_back(
        llvm::ConstantFP::get(irType(graph->type(node)), form.op == Op::ReduceFAdd ? -0.0 : 1.0));
  Parts operands = graph->operands(node);
  for (const char letter : printedRoles(form.op, (*graph)[node].flags & Modifiers).view()) {
    if (isImmediate(letter)) {
      if (llvm::Value *immediate = intrinsicImmediate(node, letter))
        args.push_back(immediate);
      continue;
    }
    if (letter != role::Chain)
      args.push_back(intrinsicOperand(node, letter, operands.front()));
    operands = operands.drop_front();
  }
  if (form.poisonFlag)
    args.insert(args.begin() + 1, ir.getInt1(*form.poisonFlag));
  return args;
}

/// The type that the intrinsic gives for a result, which may be narrower than the node's.
llvm::Type *Exporter::intrinsicResult(Value node, uint32_t index) {
  const Op op = (*graph)[node].op;
  const Type type = graph->type(node + index);
  const char letter = resultRoles(op, Flags::None, false)[index];
  if (letter == role::Bool)
    return irType(type.asBool());
  if (letter == role::Element)
    return irType(graph->type(operandIn(node, role::Other)).element());
  if (op == Op::FpToSIntSat || op == Op::FpToUIntSat)
    return irType(type.withElement(graph->typeOperand(node)));
  if (op == Op::StepVector && type.bits() < 8)
    return irType(type.withBits(8));
  return op == Op::GetRounding ? ir.getInt32Ty() : irType(type);
}

void Exporter::takeResult(Value node, uint32_t index, llvm::Value *result) {
  const Op op = (*graph)[node].op;
  const Type type = graph->type(node + index);
  if (resultRoles(op, Flags::None, false)[index] == role::Bool) {
    at(node + index) = {.flag = result};
    return;
  }
  if (type.isInt())
    result = ir.CreateIntCast(result, irType(type), op == Op::FpToSIntSat || op == Op::GetRounding);
  if ((op == Op::VScale || op == Op::StepVector) && graph->immediate(node) != 1) {
    const llvm::APInt factor = llvm::APInt(64, graph->immediate(node)).sextOrTrunc(type.bits());
    result = ir.CreateMul(result, llvm::ConstantInt::get(result->getType(), factor));
  }
  at(node + index) = Held::of(result);
}

void Exporter::intrinsic(Value node) {
  const Node &record = (*graph)[node];
  const bool wasPlain = isConstrained(node);
  const IntrinsicForm *form = intrinsicFor(record.op, wasPlain ? Flags::Strict : record.flags);
  if (!form) {
    fail(node);
    return;
  }
  Values args = intrinsicArguments(node, *form);
  llvm::SmallVector<llvm::Type *, 2> given;
  for (uint32_t i = 0; i < record.results && graph->type(node + i).isData(); ++i)
    given.push_back(intrinsicResult(node, i));
  llvm::Type *result = resultOf(given, context);

  Intrinsic::ID id = form->id;
  if (id == Intrinsic::vp_fcmp && !args[0]->getType()->isFPOrFPVectorTy())
    id = Intrinsic::vp_icmp;
  if (form->modifier == Flags::Strict) {
    args.push_back(word(context, has(record.flags, Flags::NoFpExcept) ? "fpexcept.ignore"
                                 : wasPlain                           ? "fpexcept.maytrap"
                                                                      : "fpexcept.strict"));
    // Those that round take the mode as well.
    if (!declaration(id, result, args))
      args.insert(args.end() - 1, word(context, "round.dynamic"));
  }
  llvm::Function *callee = declaration(id, result, args);
  if (!callee) {
    fail(node);
    return;
  }
  llvm::CallInst *made = ir.CreateCall(callee, args);
  setFlags(*made, isUnordered(record.op) ? record.flags | Flags::Reassoc : record.flags);
  for (uint32_t i = 0; i < given.size(); ++i)
    takeResult(node, i, given.size() == 1 ? made : ir.CreateExtractValue(made, i));
}

} // namespace lanefit::bridge
