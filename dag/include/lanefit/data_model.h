// The facts about a machine that give a graph its meaning.
#pragma once

#include "lanefit/opcode.h"
#include "lanefit/type.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace lanefit {

/// What reading, writing and running a graph need to know of a target. `Target::model` has one.
struct DataModel {
  /// Whether the most significant byte comes first in memory.
  bool bigEndian = false;
  /// The width of pointers in each address space. Spaces that are not listed are like space 0.
  std::map<uint32_t, uint32_t> pointerBits{{0, 64}};
  /// The bits above the lowest in a scalar boolean wider than `i1`: `Zero` for zero-or-one,
  /// `Sign` for zero-or-all-ones, `Any` if only the low bit counts.
  Fill scalarBooleans = Fill::Zero;
  /// The same for each lane of a vector.
  Fill vectorBooleans = Fill::Sign;
  /// The type of lane indices.
  Type indexType = Type::integer(64);
  /// The least vscale. It is always a power of two.
  uint32_t minVScale = 1;
  /// The greatest vscale.
  uint32_t maxVScale = 1;
  /// A scalar access must be aligned to this or to its size, whichever is less.
  uint32_t scalarAlign = 1;
  /// A vector access must be aligned to this or to its size, whichever is less. Each lane of a
  /// gather, scatter or strided access counts as a scalar access.
  uint32_t vectorAlign = 1;
  /// The alignment of the stack, and so the most that a new stack slot asks for.
  uint32_t stackAlign = 16;
  /// The width of C's `int`, in the signatures of library routines.
  uint32_t intBits = 32;
  /// The width of C's `long`.
  uint32_t longBits = 64;
  /// C's `long double`, which routines such as `sinl` take.
  Type longDouble = Type::f128();
  /// For each library routine that the target renames, its usual name by its name there.
  std::map<std::string, std::string, std::less<>> usualRoutineNames;
  /// The target's own nodes in which each result lane depends only on that lane of the operands.
  std::vector<std::string> lanewiseNodes;

  /// The pointer type of an address space.
  Type pointer(uint32_t addressSpace = 0) const {
    auto found = pointerBits.find(addressSpace);
    if (found == pointerBits.end())
      found = pointerBits.find(0);
    return Type::pointer(addressSpace, found == pointerBits.end() ? 64 : found->second);
  }
  /// As `Type::parse`, and gives pointers their width.
  std::optional<Type> parseType(std::string_view text) const {
    const std::optional<Type> type = Type::parse(text);
    return type && type->isPointer() ? type->withElement(pointer(type->addressSpace())) : type;
  }
  /// The boolean contents for a condition or compare result of this type.
  Fill booleans(Type type) const { return type.isVector() ? vectorBooleans : scalarBooleans; }
  /// The least alignment of an access to this type in memory: no more than the largest power of
  /// two that divides its size.
  uint64_t leastAlign(Type inMemory) const {
    const uint64_t size = inMemory.storeBytes();
    return std::min<uint64_t>(inMemory.isVector() ? vectorAlign : scalarAlign, size & (~size + 1));
  }
};

} // namespace lanefit
