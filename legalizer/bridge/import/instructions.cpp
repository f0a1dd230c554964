// Instructions without effects, and the constant expressions that mirror them.
#include "legalizer/bridge/import/importer.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

#include <bit>

namespace lanefit::bridge {
namespace {

using llvm::Instruction;

llvm::CmpInst::Predicate predicateOf(const llvm::Operator &comparison) {
#if LLVM_VERSION_MAJOR < 19
  if (const auto *constant = dyn_cast<llvm::ConstantExpr>(&comparison))
    return static_cast<llvm::CmpInst::Predicate>(constant->getPredicate());
#endif
  return cast<llvm::CmpInst>(comparison).getPredicate();
}

/// The scalar that was inserted as lane 0 of a vector; null if that is not how it was made.
const llvm::Value *firstLaneOf(const llvm::Value *vector) {
  const auto *insertion = dyn_cast<llvm::Operator>(vector);
  if (!insertion || insertion->getOpcode() != Instruction::InsertElement)
    return nullptr;
  const auto *position = dyn_cast<llvm::ConstantInt>(insertion->getOperand(2));
  return position && position->isZero() ? insertion->getOperand(1) : nullptr;
}

} // namespace

void Importer::importInstruction(const Instruction &instruction) {
  current = &instruction;
  const auto isData = [&](const llvm::Value *value) { return shapes.isData(value->getType()); };
  switch (instruction.getOpcode()) {
  case Instruction::Load:
    return bind(instruction,
                isData(&instruction) ? load(cast<llvm::LoadInst>(instruction)) : keep(instruction));
  case Instruction::Store:
    return bind(instruction, isData(instruction.getOperand(0))
                                 ? store(cast<llvm::StoreInst>(instruction))
                                 : keep(instruction));
  case Instruction::AtomicRMW:
    return bind(instruction, update(cast<llvm::AtomicRMWInst>(instruction)));
  case Instruction::AtomicCmpXchg:
    return bind(instruction, exchange(cast<llvm::AtomicCmpXchgInst>(instruction)));
  case Instruction::Call:
    if (const auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction))
      return bind(instruction, intrinsic(*call));
    [[fallthrough]];
  case Instruction::Alloca:
  case Instruction::Fence:
  case Instruction::VAArg:
    return bind(instruction, keep(instruction));
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
    if (!isData(instruction.getOperand(0)))
      return bind(instruction, keep(instruction));
    return moveMembers(instruction);
  default:
    return bind(instruction, isData(&instruction) ? compute(cast<llvm::Operator>(instruction))
                                                  : keep(instruction));
  }
}

Refs Importer::compute(const llvm::Operator &operation) {
  const auto at = [&](unsigned position) { return operation.getOperand(position); };
  switch (const unsigned opcode = operation.getOpcode()) {
  case Instruction::GetElementPtr:
    return {address(cast<llvm::GEPOperator>(operation))};
  case Instruction::ICmp:
  case Instruction::FCmp:
    return {b.node(Op::SetCC, typeOf(operation.getType()), {operand(at(0)), operand(at(1))},
                   flagsOf(operation), uint64_t(conditionFor(predicateOf(operation))))};
  case Instruction::Select:
    return select(operation);
  case Instruction::Freeze: {
    Refs frozen = members(at(0));
    for (Ref &member : frozen)
      member = b.node(Op::Freeze, b.type(member), member);
    return frozen;
  }
  case Instruction::ExtractElement:
    return {plain(Op::ExtractVectorElt, operation)};
  case Instruction::InsertElement:
    return {plain(Op::InsertVectorElt, operation)};
  case Instruction::ShuffleVector:
    return {shuffle(operation)};
  default: {
    const std::optional<Op> op = opFor(opcode);
    return {op ? plain(*op, operation) : fail("lanefit does not know this instruction")};
  }
  }
}

Ref Importer::plain(Op op, const llvm::Operator &operation) {
  llvm::SmallVector<Ref, 3> operands;
  for (const llvm::Value *value : operation.operands())
    operands.push_back(operand(value));
  const Type type = typeOf(operation.getType());
  if (op == Op::Bitcast && type == b.type(operands[0]))
    return operands[0];
  const Ref made = b.node(op, type, operands, flagsOf(operation));
  return op == Op::PtrToInt ? withoutProvenance(made) : made;
}

Refs Importer::select(const llvm::Operator &operation) {
  const Ref condition = operand(operation.getOperand(0));
  const Op op = b.type(condition).isVector() ? Op::VSelect : Op::Select;
  Refs chosen = members(operation.getOperand(1));
  const Refs others = members(operation.getOperand(2));
  for (size_t i = 0; i < chosen.size() && !failed(); ++i)
    chosen[i] =
        b.node(op, b.type(chosen[i]), {condition, chosen[i], others[i]}, flagsOf(operation));
  return chosen;
}

Ref Importer::shuffle(const llvm::Operator &operation) {
  const auto *instruction = dyn_cast<llvm::ShuffleVectorInst>(&operation);
  const llvm::ArrayRef<int> mask = instruction
                                       ? instruction->getShuffleMask()
                                       : cast<llvm::ConstantExpr>(operation).getShuffleMask();
  const Type type = typeOf(operation.getType());
  const llvm::Value *left = operation.getOperand(0);
  if (llvm::all_of(mask, [](int lane) { return lane <= 0; }))
    if (const llvm::Value *lane = firstLaneOf(left))
      return splat(type, operand(lane));
  if (!type.isScalable())
    return b.shuffle(operand(left), operand(operation.getOperand(1)), mask);
  // A scalable shuffle can only repeat the first lane.
  return splat(type, b.node(Op::ExtractVectorElt, type.element(),
                            {operand(left), b.integer(model.indexType, 0)}));
}

Ref Importer::address(const llvm::GEPOperator &element) {
  const Type type = typeOf(element.getType());
  const uint32_t bits = layout.getIndexTypeSizeInBits(element.getType());
  const auto spread = [&](Ref x) {
    return type.isVector() && !b.type(x).isVector() ? splat(type.withElement(b.type(x)), x) : x;
  };

  llvm::SmallVector<Ref, 4> terms;
  llvm::APInt fixed(bits, 0);
  for (auto step = gep_type_begin(element); step != gep_type_end(element); ++step) {
    const llvm::Value *index = step.getOperand();
    if (llvm::StructType *record = step.getStructTypeOrNull()) {
      const uint64_t field = cast<llvm::Constant>(index)->getUniqueInteger().getZExtValue();
      fixed += leastBytes(layout.getStructLayout(record)->getElementOffset(field));
      continue;
    }
    const llvm::TypeSize size = layout.getTypeAllocSize(step.getIndexedType());
    const uint64_t stride = size.getKnownMinValue();
    if (const auto *number = dyn_cast<llvm::ConstantInt>(index); number && !size.isScalable()) {
      fixed += number->getValue().sextOrTrunc(bits) * stride;
      continue;
    }
    const Ref count = resize(operand(index), bits, Fill::Sign);
    const Type countType = b.type(count);
    if (size.isScalable() || !std::has_single_bit(stride) || std::bit_width(stride) > bits)
      terms.push_back(b.binary(Op::Mul, count, scaled(countType, stride, size.isScalable())));
    else if (stride == 1)
      terms.push_back(count);
    else
      terms.push_back(b.binary(Op::Shl, count, b.integer(countType, std::countr_zero(stride))));
  }
  if (!fixed.isZero())
    terms.push_back(b.constant(Type::integer(bits), fixed));

  // The terms are added in another order, so only a lone one is known to stay in bounds.
  const Flags flags = element.isInBounds() && terms.size() == 1 ? Flags::InBounds : Flags::None;
  Ref sum = spread(operand(element.getPointerOperand()));
  for (const Ref term : terms)
    sum = b.binary(Op::PtrAdd, sum, spread(term), flags);
  return sum;
}

} // namespace lanefit::bridge
