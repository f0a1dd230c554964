#include "legalizer/bridge/types.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <array>

namespace lanefit::bridge {
namespace {

struct FloatRow {
  llvm::Type::TypeID id;
  Type type;
};

constexpr auto Floats = std::to_array<FloatRow>({
    {llvm::Type::FloatTyID, Type::f32()},
    {llvm::Type::DoubleTyID, Type::f64()},
    {llvm::Type::HalfTyID, Type::f16()},
    {llvm::Type::BFloatTyID, Type::bf16()},
    {llvm::Type::X86_FP80TyID, Type::f80()},
    {llvm::Type::FP128TyID, Type::f128()},
    {llvm::Type::PPC_FP128TyID, Type::floating(Kind::PPCF128, 128)},
});

} // namespace

uint64_t elementCount(const llvm::Type *aggregate) {
  return aggregate->isArrayTy() ? aggregate->getArrayNumElements()
                                : aggregate->getStructNumElements();
}

llvm::Type *elementType(const llvm::Type *aggregate, uint64_t index) {
  return aggregate->getContainedType(aggregate->isArrayTy() ? 0 : index);
}

Shapes::Shape Shapes::shapeOf(const llvm::Type *type) {
  if (!type->isAggregateType()) {
    const bool isData = type->getScalarType()->isIntOrPtrTy() || type->isFPOrFPVectorTy();
    return {isData ? 1U : 0U, isData};
  }
  if (const auto known = aggregates.find(type); known != aggregates.end())
    return known->second;
  uint64_t count = 0;
  for (const llvm::Type *element : type->subtypes()) {
    const Shape inner = shapeOf(element);
    if (!inner.isData)
      return aggregates[type] = inner;
    count += inner.count;
  }
  if (type->isArrayTy())
    count *= std::min(type->getArrayNumElements(), MostMembers + 1);
  return aggregates[type] = {static_cast<uint32_t>(std::min(count, MostMembers + 1)), true};
}

void Shapes::addMembers(llvm::SmallVectorImpl<Member> &members, llvm::Type *type, uint64_t offset) {
  if (count(type) == 0)
    return;
  if (auto *record = dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      addMembers(members, record->getElementType(i),
                 offset + leastBytes(layout.getStructLayout(record)->getElementOffset(i)));
  } else if (auto *array = dyn_cast<llvm::ArrayType>(type)) {
    const uint64_t stride = leastBytes(layout.getTypeAllocSize(array->getElementType()));
    for (uint64_t i = 0; i < array->getNumElements(); ++i)
      addMembers(members, array->getElementType(), offset + (i * stride));
  } else {
    members.push_back({type, offset});
  }
}

llvm::SmallVector<Member, 2> Shapes::members(llvm::Type *type) {
  assert(count(type) <= MostMembers);
  llvm::SmallVector<Member, 2> members;
  addMembers(members, type, 0);
  return members;
}

Type fromIR(const llvm::Type *type, const llvm::DataLayout &layout) {
  if (type->isIntegerTy())
    return Type::integer(type->getIntegerBitWidth());
  if (type->isPointerTy()) {
    const unsigned space = type->getPointerAddressSpace();
    return space > Type::MaxAddressSpace ? Type()
                                         : Type::pointer(space, layout.getPointerSizeInBits(space));
  }
  if (const auto *vector = dyn_cast<llvm::VectorType>(type)) {
    const Type lane = fromIR(vector->getElementType(), layout);
    const llvm::ElementCount lanes = vector->getElementCount();
    return !lane || lanes.getKnownMinValue() > Type::MaxCount
               ? Type()
               : Type::vector(lane, lanes.getKnownMinValue(), lanes.isScalable());
  }
  const auto row = std::ranges::find(Floats, type->getTypeID(), &FloatRow::id);
  return row == Floats.end() ? Type() : row->type;
}

llvm::Type *toIR(Type type, llvm::LLVMContext &context) {
  if (type.isVector())
    return llvm::VectorType::get(toIR(type.element(), context), type.lanes(), type.isScalable());
  if (type.isPointer())
    return llvm::PointerType::get(context, type.addressSpace());
  if (type.isInt())
    return llvm::IntegerType::get(context, type.bits());
  const auto row = std::ranges::find(Floats, type, &FloatRow::type);
  assert(row != Floats.end() && "a float format that no IR has cannot arise from IR");
  return llvm::Type::getPrimitiveType(context, row->id);
}

Fill extensionOf(llvm::AttributeSet attributes) {
  if (attributes.hasAttribute(llvm::Attribute::SExt))
    return Fill::Sign;
  return attributes.hasAttribute(llvm::Attribute::ZExt) ? Fill::Zero : Fill::Any;
}

} // namespace lanefit::bridge
