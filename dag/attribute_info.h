// The table of attributes: their spellings, their values, and where they may stand.
#pragma once

#include "lanefit/attributes.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace lanefit {

enum AttributePlace : uint8_t {
  OnFunction = 1,
  OnGlobal = 2,
  OnAlias = 4,
  OnParam = 8,
  OnCall = 16,
  OnBlock = 32,
  OnSymbol = OnFunction | OnGlobal | OnAlias,
};

struct AttributeInfo {
  enum class Value : uint8_t { Flag, Number, Alignment, Text };
  enum class Group : uint8_t { Once, Many, Linkage, Visibility, Passing };

  const char *name;
  Value value;
  unsigned places;
  Group group;
};

/// Whether an attribute of a function holds for each direct call of it.
constexpr bool isOfCalls(Attr kind) {
  return kind == Attr::Convention || kind == Attr::ReturnsTwice || kind == Attr::NoReturn;
}

const AttributeInfo &info(Attr kind);
std::optional<Attr> attributeNamed(llvm::StringRef name);

/// Checks that each attribute may stand in a place, with its value and beside the others.
llvm::Error verifyAttributes(const Attributes &attributes, AttributePlace place);

} // namespace lanefit
