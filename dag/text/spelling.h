// The words of the text: opcodes, leaves, flags and conditions.
#pragma once

#include "dag/text/scan.h"
#include "lanefit/opcode.h"

#include <utility>

namespace lanefit::text {

/// What the name of a node or leaf stands for.
struct Spelling {
  Op op = Op::Opaque;
  Flags modifiers = Flags::None;
  bool known = false; ///< One of LLVM's generic nodes, even if it is opaque.
};

/// The meaning of a name, which may also be written in lower case.
Spelling lookUp(StringRef name);

/// The opcode or leaf that an unknown name is probably a slip for, or nothing.
StringRef nearestName(StringRef name);

std::optional<Cond> parseCondition(StringRef name);

/// The flags that dumps print, in their order.
constexpr std::array<std::pair<Flags, std::string_view>, 16> FlagNames = {{
    {Flags::Nuw, "nuw"},
    {Flags::Nsw, "nsw"},
    {Flags::Exact, "exact"},
    {Flags::Disjoint, "disjoint"},
    {Flags::SameSign, "samesign"},
    {Flags::InBounds, "inbounds"},
    {Flags::NonNeg, "nneg"},
    {Flags::NoNaNs, "nnan"},
    {Flags::NoInfs, "ninf"},
    {Flags::NoSignedZeros, "nsz"},
    {Flags::AllowReciprocal, "arcp"},
    {Flags::Contract, "contract"},
    {Flags::ApproxFunc, "afn"},
    {Flags::Reassoc, "reassoc"},
    {Flags::NoFpExcept, "nofpexcept"},
    {Flags::Unpredictable, "unpredictable"},
}};

/// The flag with a name, or `Flags::None`.
Flags parseFlag(StringRef name);

} // namespace lanefit::text
