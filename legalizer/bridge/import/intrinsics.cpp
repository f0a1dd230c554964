// Intrinsics: those of the table, those that take a few nodes, and the rest, which are kept.
#include "legalizer/bridge/import/importer.h"

#include "dag/signature.h"

namespace lanefit::bridge {
namespace {

namespace Intrinsic = llvm::Intrinsic;

Cond conditionOf(const llvm::CallBase &call) {
  if (const auto *predicated = dyn_cast<llvm::VPCmpIntrinsic>(&call))
    return conditionFor(predicated->getPredicate());
  return conditionFor(cast<llvm::ConstrainedFPCmpIntrinsic>(call).getPredicate());
}

/// The value of an immediate argument. LLVM numbers rounding modes as lanefit does.
uint64_t immediateOf(const llvm::Value *argument) {
  if (const auto *number = dyn_cast<llvm::ConstantInt>(argument))
    return static_cast<uint64_t>(number->getSExtValue());
  const llvm::Metadata *mode = cast<llvm::MetadataAsValue>(argument)->getMetadata();
  return uint64_t(*llvm::convertStrToRoundingMode(cast<llvm::MDString>(mode)->getString()));
}

bool saysPoison(const llvm::CallBase &call) {
  const auto *flag =
      call.arg_size() > 1 ? dyn_cast<llvm::ConstantInt>(call.getArgOperand(1)) : nullptr;
  return flag && flag->isOne();
}

} // namespace

Refs Importer::intrinsic(const llvm::IntrinsicInst &call) {
  if (isa<llvm::DbgInfoIntrinsic>(call))
    return {};
  if (std::optional<Refs> made = composed(call))
    return std::move(*made);
  const IntrinsicForm *form = intrinsicForm(call.getIntrinsicID(), saysPoison(call));
  if (!form)
    return keep(call);
  return form->arguments.empty() ? tabulated(call, *form) : accessIntrinsic(call, *form);
}

Refs Importer::tabulated(const llvm::CallBase &call, const IntrinsicForm &form) {
  const Types types = typesOf(call.getType());
  llvm::SmallVector<Ref, 6> operands;
  uint64_t immediate = 0;
  unsigned position = 0;
  for (const char letter : printedRoles(form.op, form.modifier).view()) {
    if (letter == role::Chain || letter == role::Unchanged)
      continue;
    if (letter == role::ValueType || letter == role::Factor) {
      immediate = letter == role::Factor ? 1 : types[0].element().raw();
      continue;
    }
    if (form.poisonFlag && position == 1)
      ++position;
    const llvm::Value *argument = call.getArgOperand(position++);
    if (letter == role::CondCode)
      immediate = uint64_t(conditionOf(call));
    else if (isImmediate(letter))
      immediate = immediateOf(argument);
    else
      operands.push_back(operand(argument));
  }

  Flags flags = form.modifier | flagsOf(call);
  if (const auto *constrained = dyn_cast<llvm::ConstrainedFPIntrinsic>(&call))
    if (constrained->getExceptionBehavior() == llvm::fp::ebIgnore)
      flags |= Flags::NoFpExcept;
  const bool isOrdered = form.op == Op::ReduceSeqFAdd || form.op == Op::ReduceSeqFMul;
  if (!isOrdered || !has(flags, Flags::Reassoc))
    return results(b.node(form.op, types, operands, flags, immediate), types.size());

  const Op unordered = form.op == Op::ReduceSeqFAdd ? Op::ReduceFAdd : Op::ReduceFMul;
  if (has(flags, Flags::Vp))
    return {b.node(unordered, types, operands, flags)};
  const Ref lanes = b.node(unordered, types, operands[1], flags);
  return {b.binary(info(unordered).combine, operands[0], lanes, flags)};
}

std::optional<Refs> Importer::composed(const llvm::IntrinsicInst &call) {
  const auto at = [&](unsigned position) { return operand(call.getArgOperand(position)); };
  switch (call.getIntrinsicID()) {
  case Intrinsic::assume:
  case Intrinsic::donothing:
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::experimental_noalias_scope_decl:
    return Refs();
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
  case Intrinsic::ssa_copy:
    return members(call.getArgOperand(0));
  case Intrinsic::is_constant:
    return Refs{b.integer(Type::integer(1), isa<llvm::ConstantData>(call.getArgOperand(0)))};
  case Intrinsic::memcpy:
  case Intrinsic::memcpy_inline:
    bulk(cast<llvm::MemIntrinsic>(call), Op::MemCopy);
    return Refs();
  case Intrinsic::memmove:
    bulk(cast<llvm::MemIntrinsic>(call), Op::MemMove);
    return Refs();
  case Intrinsic::memset:
  case Intrinsic::memset_inline:
    bulk(cast<llvm::MemIntrinsic>(call), Op::MemSet);
    return Refs();
  case Intrinsic::experimental_constrained_fmuladd: {
    const Flags flags = Flags::Strict | flagsOf(call);
    return Refs{b.binary(Op::FAdd, b.binary(Op::FMul, at(0), at(1), flags), at(2), flags)};
  }
  case Intrinsic::ptrmask: {
    // What the mask takes away is subtracted, so that the pointer keeps its provenance.
    const Ref bits = b.node(Op::PtrToInt, b.type(at(1)), at(0));
    const Ref change = b.binary(Op::Sub, b.binary(Op::And, bits, at(1)), bits);
    return Refs{b.binary(Op::PtrAdd, at(0), change)};
  }
  default:
    return composedByName(call);
  }
}

/// These came, or were renamed, after LLVM 16.
std::optional<Refs> Importer::composedByName(const llvm::IntrinsicInst &call) {
  llvm::StringRef name = Intrinsic::getBaseName(call.getIntrinsicID());
  name.consume_front("llvm.");
  name.consume_front("experimental.");
  const auto at = [&](unsigned position) { return operand(call.getArgOperand(position)); };
  if (name.starts_with("vector.interleave"))
    return interleave(call);
  if (name.starts_with("vector.deinterleave"))
    return deinterleave(call);
  if (name.starts_with("vector.partial.reduce."))
    return Refs{partialReduction(call)};
  if (name == "vector.extract.last.active")
    return Refs{lastActive(call)};
  if (name == "vector.match")
    return Refs{match(call)};
  if (name == "cttz.elts") {
    const Type lanes = b.type(at(0));
    const Ref length = scaled(Type::integer(32), lanes.lanes(), lanes.isScalable());
    return Refs{b.node(Op::VpCttzElts, typeOf(call.getType()),
                       {at(0), b.integer(lanes.asBool(), 1), length})};
  }
  if (name == "get.vector.length") {
    const uint32_t bits = std::max(b.type(at(0)).bits(), 32U);
    const Ref most = scaled(Type::integer(bits), immediateOf(call.getArgOperand(1)),
                            immediateOf(call.getArgOperand(2)) != 0);
    return Refs{resize(b.binary(Op::UMin, resize(at(0), bits, Fill::Zero), most), 32, Fill::Zero)};
  }
  if (name.starts_with("loop.dependence.")) {
    const Type number = b.type(at(0)).asInt();
    return Refs{
        b.node(name.contains("war") ? Op::LoopDependenceWar : Op::LoopDependenceRaw,
               typeOf(call.getType()),
               {b.node(Op::PtrToInt, number, at(0)), b.node(Op::PtrToInt, number, at(1)), at(2)})};
  }
  return std::nullopt;
}

Refs Importer::interleave(const llvm::CallBase &call) {
  Refs inputs;
  for (const llvm::Value *argument : call.args())
    inputs.push_back(operand(argument));
  const Ref mixed = b.node(Op::VectorInterleave, Types(inputs.size(), b.type(inputs[0])), inputs);
  return {b.node(Op::ConcatVectors, typeOf(call.getType()), results(mixed, inputs.size()))};
}

Refs Importer::deinterleave(const llvm::CallBase &call) {
  const Types types = typesOf(call.getType());
  Refs shares;
  for (const Type type : types)
    shares.push_back(b.node(Op::ExtractSubvector, type, operand(call.getArgOperand(0)), Flags::None,
                            shares.size() * type.lanes()));
  return results(b.node(Op::VectorDeinterleave, types, shares), types.size());
}

/// The node multiplies as well, here by one.
Ref Importer::partialReduction(const llvm::CallBase &call) {
  const Ref sums = operand(call.getArgOperand(0));
  const Ref lanes = operand(call.getArgOperand(1));
  const Type type = b.type(lanes);
  return b.node(type.isInt() ? Op::PartialReduceUMLA : Op::PartialReduceFMLA, b.type(sums),
                {sums, lanes, type.isInt() ? b.integer(type, 1) : b.real(type, 1)});
}

Ref Importer::lastActive(const llvm::CallBase &call) {
  const Type type = typeOf(call.getType());
  const Ref mask = operand(call.getArgOperand(1));
  const Ref position = b.node(Op::FindLastActive, countingType(), mask);
  const Ref lane = b.node(Op::ExtractVectorElt, type, {operand(call.getArgOperand(0)), position});
  const Ref any = b.node(Op::ReduceOr, Type::integer(1), mask);
  return b.node(Op::Select, type, {any, lane, operand(call.getArgOperand(2))});
}

/// The enabled lanes of the first vector that equal any lane of the second.
Ref Importer::match(const llvm::CallBase &call) {
  const Ref lanes = operand(call.getArgOperand(0));
  const Ref needles = operand(call.getArgOperand(1));
  const Type type = b.type(lanes);
  Ref found = b.integer(type.asBool(), 0);
  for (uint32_t i = 0; i < b.type(needles).lanes(); ++i) {
    const Ref needle =
        b.node(Op::ExtractVectorElt, type.element(), {needles, b.integer(countingType(), i)});
    found = b.binary(Op::Or, found, b.compare(Cond::EQ, lanes, splat(type, needle)));
  }
  return b.binary(Op::And, found, operand(call.getArgOperand(2)));
}

} // namespace lanefit::bridge
