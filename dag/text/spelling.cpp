#include "dag/text/spelling.h"

#include "dag/op_info.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

namespace lanefit::text {
namespace {

/// LLVM's leaves that lanefit only carries.
constexpr StringRef SymbolNames =
    "GlobalAddress GlobalTLSAddress ExternalSymbol BlockAddress ConstantPool JumpTable "
    "TargetGlobalAddress TargetGlobalTLSAddress TargetExternalSymbol TargetBlockAddress "
    "TargetConstantPool TargetJumpTable TargetConstantFP TargetIndex BasicBlock RegisterMask "
    "SrcValue MDNode MCSymbol ValueType";

/// Generic nodes that are opaque, and whose names would otherwise pass for slips.
constexpr StringRef OpaqueNames = "br br_jt brind CALL RETURN";

class Names {
public:
  Names() {
    for (size_t i = 0; i < OpCount; ++i) {
      const auto op = static_cast<Op>(i);
      if (op == Op::Result || op == Op::Mark || op == Op::Symbol || op == Op::Param ||
          op == Op::Opaque || op == Op::Shared)
        continue;
      add(info(op).name, {op, Flags::None, true});
      add(info(op).alias, {op, Flags::None, true});
      add(info(op).vp, {op, Flags::Vp, true});
      add(info(op).strict, {op, Flags::Strict, true});
    }
    for (unsigned i = 0; i <= static_cast<unsigned>(Cond::True2); ++i)
      add(name(static_cast<Cond>(i)), {Op::Symbol, Flags::None, true});
    addEach(SymbolNames, Op::Symbol);
    addEach(OpaqueNames, Op::Opaque);
  }

  Spelling find(StringRef name) const { return meanings.lookup(name); }
  llvm::ArrayRef<StringRef> all() const { return names; }

private:
  void add(StringRef name, Spelling meaning) {
    if (name.empty())
      return;
    names.push_back(name);
    meanings.try_emplace(name, meaning);
    meanings.try_emplace(name.lower(), meaning);
  }

  void addEach(StringRef list, Op op) {
    while (!list.empty())
      add(takeWord(list), {op, Flags::None, true});
  }

  llvm::StringMap<Spelling> meanings;
  llvm::SmallVector<StringRef, 0> names;
};

const Names &names() {
  static const Names Table;
  return Table;
}

} // namespace

Spelling lookUp(StringRef name) { return names().find(name); }

StringRef nearestName(StringRef name) {
  if (name.contains("::") || name.contains('.'))
    return {};
  for (const StringRef known : names().all())
    if (known.equals_insensitive(name))
      return known;
  // Targets spell their own nodes in capitals, and short names are all near each other.
  if (name.size() < 4 || name.upper() == name)
    return {};
  const unsigned most = name.size() < 8 ? 1 : 2;
  for (unsigned distance = 1; distance <= most; ++distance)
    for (const StringRef known : names().all())
      if (known.edit_distance(name, true, distance) <= distance)
        return known;
  return {};
}

std::optional<Cond> parseCondition(StringRef name) {
  for (unsigned i = 0; i <= static_cast<unsigned>(Cond::True2); ++i)
    if (name.equals_insensitive(lanefit::name(static_cast<Cond>(i))))
      return static_cast<Cond>(i);
  return std::nullopt;
}

Flags parseFlag(StringRef name) {
  for (const auto &[flag, spelled] : FlagNames)
    if (name == StringRef(spelled))
      return flag;
  return Flags::None;
}

} // namespace lanefit::text
