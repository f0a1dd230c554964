// Generic intrinsics that serve an optimizer or a tool, and what is left of each for a back end.
#include "legalizer/bridge/import/program.h"

#include <array>

namespace lanefit::bridge {
namespace {

enum class Expansion : uint8_t {
  None,
  Nothing,
  Operand,
  True,
  Null,
  Trap,
  UnknownSize,
  Relative,
  FromHalf,
  ToHalf
};

/// They go by name, since each LLVM has others.
Expansion expansionOf(llvm::StringRef name) {
  static constexpr std::array<std::pair<llvm::StringRef, Expansion>, 23> Table = {{
      {"codeview.annotation", Expansion::Nothing},
      {"fake.use", Expansion::Nothing},
      {"invariant.end", Expansion::Nothing},
      {"prefetch", Expansion::Nothing},
      {"pseudoprobe", Expansion::Nothing},
      {"sideeffect", Expansion::Nothing},
      {"var.annotation", Expansion::Nothing},
      {"annotation", Expansion::Operand},
      {"launder.invariant.group", Expansion::Operand},
      {"preserve.static.offset", Expansion::Operand},
      {"ptr.annotation", Expansion::Operand},
      {"strip.invariant.group", Expansion::Operand},
      {"threadlocal.address", Expansion::Operand},
      {"allow.runtime.check", Expansion::True},
      {"allow.ubsan.check", Expansion::True},
      {"experimental.widenable.condition", Expansion::True},
      {"public.type.test", Expansion::True},
      {"invariant.start", Expansion::Null},
      {"ubsantrap", Expansion::Trap},
      {"objectsize", Expansion::UnknownSize},
      {"load.relative", Expansion::Relative},
      {"convert.from.fp16", Expansion::FromHalf},
      {"convert.to.fp16", Expansion::ToHalf},
  }};
  name.consume_front("llvm.");
  for (const auto &[known, expansion] : Table)
    if (known == name)
      return expansion;
  return Expansion::None;
}

} // namespace

std::optional<Refs> FunctionImporter::expand(const llvm::IntrinsicInst &call) {
  const auto at = [&](unsigned position) { return operand(call.getArgOperand(position)); };
  const auto type = [&] { return typeOf(call.getType()); };
  const Type half = typeOf(llvm::Type::getHalfTy(call.getContext()));
  switch (expansionOf(llvm::Intrinsic::getBaseName(call.getIntrinsicID()))) {
  case Expansion::None:
    break;
  case Expansion::Nothing:
    return Refs();
  case Expansion::Operand:
    return Refs{at(0)};
  case Expansion::True:
    return Refs{b.integer(type(), 1)};
  case Expansion::Null:
    return members(llvm::Constant::getNullValue(call.getType()));
  case Expansion::Trap:
    b.trap();
    return Refs();
  case Expansion::UnknownSize: // The second argument asks for a lower bound.
    return Refs{
        b.integer(type(), cast<llvm::Constant>(call.getArgOperand(1))->isNullValue() ? -1 : 0)};
  case Expansion::Relative: {
    const Ref base = at(0);
    const uint32_t bits = b.type(base).bits();
    const Ref entry = b.binary(Op::PtrAdd, base, resize(at(1), bits, Fill::Sign));
    const Ref distance = b.load(Type::integer(32), entry, 4);
    return Refs{b.binary(Op::PtrAdd, base, resize(distance, bits, Fill::Sign))};
  }
  case Expansion::FromHalf:
    return Refs{b.node(Op::FpExtend, type(), b.node(Op::Bitcast, half, at(0)))};
  case Expansion::ToHalf:
    return Refs{b.node(Op::Bitcast, type(), b.node(Op::FpRound, half, at(0)))};
  }
  return std::nullopt;
}

} // namespace lanefit::bridge
