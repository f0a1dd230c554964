#include "legalizer/bridge/export/exportable.h"

#include "dag/op_info.h"
#include "legalizer/bridge/operations.h"
#include "targets/description.h"

namespace lanefit::bridge {
namespace {

/// What the exporter spells by itself, with no row in the tables.
constexpr auto Composed = std::to_array<Op>({Op::Freeze,
                                             Op::SetCC,
                                             Op::Select,
                                             Op::VSelect,
                                             Op::PtrAdd,
                                             Op::Rotl,
                                             Op::Rotr,
                                             Op::SignExtendInReg,
                                             Op::BuildVector,
                                             Op::SplatVector,
                                             Op::ScalarToVector,
                                             Op::InsertVectorElt,
                                             Op::ExtractVectorElt,
                                             Op::ConcatVectors,
                                             Op::VectorShuffle,
                                             Op::Load,
                                             Op::Store,
                                             Op::LoadIf,
                                             Op::StoreIf,
                                             Op::AtomicLoad,
                                             Op::AtomicStore,
                                             Op::AtomicCmpSwap,
                                             Op::AtomicLoadPair,
                                             Op::AtomicStorePair,
                                             Op::AtomicCmpSwapPair,
                                             Op::SDivRem,
                                             Op::UDivRem,
                                             Op::AtomicCmpSwapWithSuccess});

/// These have an intrinsic that takes less than the node does.
constexpr auto ImportedOnly = std::to_array<Op>({Op::VectorSpliceLeft, Op::VectorSpliceRight});

bool hasForm(Op op, Flags modifier) {
  if (llvm::is_contained(ImportedOnly, op))
    return false;
  if (intrinsicFor(op, modifier))
    return true;
  const bool isPlain = modifier == Flags::None || (modifier == Flags::Vp && info(op).vp.empty());
  return isPlain && (info(op).shape <= Shape::Opaque || intrinsicFor(op, Flags::None) ||
                     instructionFor(op) != 0 || updateFor(op) || llvm::is_contained(Composed, op));
}

/// `llvm.bswap` takes only an even number of bytes.
OperationRule noOddSwaps(const Target &target) {
  OperationRule rule{.has = false};
  for (const Type type : target.spec().legalTypes)
    if (type.bits() % 16 != 0 && target.has(Op::Bswap, type))
      if (const std::optional<TypePattern> exact = TypePattern::parse(type.str())) {
        rule.features.set(feature::of(Op::Bswap));
        rule.types.push_back(*exact);
      }
  return rule;
}

} // namespace

Target exportable(const Target &target, const llvm::DataLayout &layout) {
  Features lacking;
  lacking.set(feature::IndexedAccess).set(feature::MixedCopySign).set(feature::WidenedLoad);
  // The masked and `vp_` intrinsics cannot be volatile.
  lacking.set(feature::VolatileMask);
  // IR has no form for a table but the `switch`, which `irKeeps` decides on.
  lacking.set(feature::JumpTable);
  for (size_t i = 0; i < OpCount; ++i)
    for (const Flags modifier : {Flags::None, Flags::Strict, Flags::Vp})
      if (const auto op = static_cast<Op>(i); !hasForm(op, modifier))
        lacking.set(feature::of(op, modifier));
  llvm::SmallVector<Type> pointers;
  // A pointer stays one if IR has no integer for it, or the target has none of its width.
  constexpr unsigned UsualSpaces = 16;
  const DataModel &model = target.model();
  for (unsigned space = 0; space < Type::MaxAddressSpace; ++space) {
    const Type type = model.pointer(space);
    const bool stays = target.isLegal(type.asInt())
                           ? layout.isNonIntegralAddressSpace(space)
                           : space < UsualSpaces || model.pointerBits.contains(space);
    if (stays && !target.isLegal(type) && !model.hasWidePointers(space))
      pointers.push_back(type);
  }
  return target.spec().amended({{.has = false, .features = lacking}, noOddSwaps(target)}, pointers);
}

} // namespace lanefit::bridge
