#include "targets/vocabulary.h"

#include "dag/op_traits.h"
#include "targets/feature_names.h"
#include "targets/operand_forms.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

bool needsVector(Op op, Flags modifiers) {
  const OpInfo &row = info(op);
  if (op == Op::Bitcast || op == Op::BuildPair || op == Op::ExtractElement || op == Op::VScale)
    return false;
  return row.shape == Shape::Structure || row.shape == Shape::Reduction || op == Op::VSelect ||
         modifiers == Flags::Vp || row.operands.find_first_of("ml") != std::string_view::npos;
}

bool needsScalar(Op op) {
  return op == Op::LoadIf || op == Op::StoreIf || op == Op::BuildPair || op == Op::ExtractElement ||
         op == Op::VScale || info(op).shape == Shape::Plumbing;
}

/// Whether another legal type could stand on the other side of a cast.
bool hasPartner(const TargetSpec &target, Op op, Flags modifiers, Type type) {
  const OpInfo &row = info(op);
  const bool resizes = row.domain == row.from && row.domain != Domain::Any;
  return llvm::any_of(target.legalTypes, [&](Type other) {
    const bool fits = (inDomain(type, row.domain) && inDomain(other, row.from)) ||
                      (inDomain(type, row.from) && inDomain(other, row.domain));
    return fits && other.sameShape(type) && target.has(op, other, modifiers) &&
           (!resizes || other.bits() != type.bits());
  });
}

/// Whether a node can have `type` as the type that `TargetSpec::has` is asked about.
bool occursOn(const TargetSpec &target, Op op, Flags modifiers, Type type) {
  const OpInfo &row = info(op);
  if (type.isVector() ? needsScalar(op) : needsVector(op, modifiers))
    return false;
  if (type.isScalable() && (op == Op::BuildVector || op == Op::VectorShuffle))
    return false;
  if (op == Op::PtrAdd || op == Op::PtrToInt || op == Op::IntToPtr || op == Op::AddrSpaceCast)
    return !type.isFloat();
  if (row.shape == Shape::Cast)
    return hasPartner(target, op, modifiers, type);
  if (modifiers == Flags::Strict)
    return type.isFloat();
  const bool goesByOperand = row.shape == Shape::Compare || traits(op).yieldsElement;
  return inDomain(type, goesByOperand ? row.from : row.domain);
}

/// Functions have parameters, edges and carries as values in place of these.
bool isOnlyInDumps(Op op) {
  return llvm::is_contained({Op::Register, Op::TargetConstant, Op::CopyToReg, Op::CopyFromReg,
                             Op::BrCond, Op::BrCC, Op::CarryFalse, Op::AddC, Op::SubC, Op::AddE,
                             Op::SubE},
                            op);
}

bool comparesIntegers(Cond cond) {
  return (cond >= Cond::UGT && cond <= Cond::ULE) || cond >= Cond::True || cond == Cond::False;
}

/// The operations that a form qualifies.
llvm::SmallVector<Op, 4> subjectsOf(size_t form) {
  if (form == feature::IndexedAccess)
    return {Op::Load};
  // Compressed accesses are masked ones, like those that resize.
  const size_t row = form == feature::CompressedAccess ? feature::MaskedResize : form;
  llvm::SmallVector<Op, 4> ops(llvm::ArrayRef<Op>(
      llvm::find_if(OperandForms, [&](const OperandForm &x) { return x.feature == row; })->ops));
  llvm::erase_if(ops, [](Op op) { return op == Op::Result; });
  return ops;
}

class Lister {
public:
  explicit Lister(const TargetSpec &target) : target(target) {}

  void add(const FeatureName &named) {
    if (named.feature < feature::of(Cond::False))
      addOperation(named);
    else if (named.feature <= feature::of(Cond::True2))
      addCondition(named);
    else if (named.feature <= feature::TruncatingStore)
      addAccesses(named);
    else if (named.feature == feature::JumpTable)
      addWhere(named.name, [&](Type type) { return target.hasJumpTable(type); });
    else
      addWhere(named.name, [&](Type type) {
        return target.features(type)[named.feature] &&
               llvm::any_of(subjectsOf(named.feature), [&](Op op) { return uses(op, type); });
      });
  }

  std::vector<VocabularyEntry> entries;

private:
  bool uses(Op op, Type type, Flags modifiers = Flags::None) const {
    return target.has(op, type, modifiers) && occursOn(target, op, modifiers, type);
  }

  template <typename Test>
  void addWhere(std::string_view name, Test test) {
    VocabularyEntry entry{std::string(name), {}};
    llvm::copy_if(target.legalTypes, std::back_inserter(entry.types), test);
    // The two orders of a float reduction share the name of their `vp_` form.
    const auto isListed = [&](const VocabularyEntry &old) { return old.name == entry.name; };
    if (!entry.types.empty() && llvm::none_of(entries, isListed))
      entries.push_back(std::move(entry));
  }

  void addOperation(const FeatureName &named) {
    const auto op = static_cast<Op>(named.feature % OpCount);
    const Flags modifiers = named.feature == feature::of(op)                  ? Flags::None
                            : named.feature == feature::of(op, Flags::Strict) ? Flags::Strict
                                                                              : Flags::Vp;
    const OpInfo &row = info(op);
    if (op == Op::Result || op == Op::Mark || named.name == row.alias)
      return;
    if (row.shape <= Shape::Opaque && !row.optIn)
      entries.push_back({std::string(named.name), {}, isOnlyInDumps(op)});
    else
      addWhere(named.name, [&](Type type) { return uses(op, type, modifiers); });
  }

  void addCondition(const FeatureName &named) {
    const auto cond = static_cast<Cond>(named.feature - feature::of(Cond::False));
    addWhere(named.name, [&](Type type) {
      return uses(Op::SetCC, type) && target.hasCondition(cond, type) &&
             (type.isFloat() || comparesIntegers(cond));
    });
  }

  /// One entry for the types that have the access with anything in memory, and one for each width
  /// that the others have it with.
  void addAccesses(const FeatureName &named) {
    const auto isUnlimited = [&](Type type) { return target.features(type)[named.feature]; };
    addWhere(named.name, isUnlimited);
    const bool isStore = named.feature == feature::TruncatingStore;
    const auto fill = static_cast<Fill>(named.feature - feature::extendingLoad(Fill::Any));
    for (uint32_t bits = 8; bits <= 128; bits *= 2)
      addWhere(std::string(named.name) + ":i" + std::to_string(bits), [&](Type type) {
        return type.isInt() && type.bits() > bits && !isUnlimited(type) &&
               (isStore ? target.hasTruncatingStore(type, type.withBits(bits))
                        : target.hasExtendingLoad(fill, type, type.withBits(bits)));
      });
  }

  const TargetSpec &target;
};

} // namespace

std::vector<VocabularyEntry> vocabulary(const TargetSpec &target) {
  const std::vector<FeatureName> names = featureNames();
  Lister lister(target);
  for (const bool opcodes : {true, false})
    for (const FeatureName &named : names)
      if ((named.feature < feature::of(Cond::False)) == opcodes)
        lister.add(named);
  return std::move(lister.entries);
}

} // namespace lanefit
