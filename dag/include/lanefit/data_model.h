// The facts about a machine that give a graph its meaning.
#pragma once

#include "lanefit/opcode.h"
#include "lanefit/type.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lanefit {

class Meanings;
enum class NewBits : uint8_t;

/// What reading, writing and running a graph need to know of a target. `Target::model` has one.
struct DataModel {
  /// Whether the most significant byte comes first in memory.
  bool bigEndian = false;
  /// The width of pointers in each address space. Spaces that are not listed are like space 0.
  /// One that is wider than both 64 bits and space 0's is more than an address, and is only held
  /// and moved.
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
  /// A vector access must be aligned to this or to its size, whichever is less; if this is zero,
  /// to the size of its element. Each lane of a gather, scatter or strided access counts as a
  /// scalar access.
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
  /// The target's own nodes in which each result lane depends only on that lane of the operands,
  /// and how each of those operands is promoted.
  std::map<std::string, std::vector<NewBits>, std::less<>> lanewiseNodes;
  /// The address space of stack slots.
  uint32_t stackSpace = 0;
  /// What stands above a 32-bit argument or result of a library routine in a wider register,
  /// whether its C type is signed or not. If this is unset, the C type decides.
  std::optional<Fill> extend32{};
  /// The width of what soft-float comparisons such as `__ltsf2` return; zero for C's `int`.
  uint32_t compareBits = 0;
  /// What a compare-and-swap needs above an expected value that is narrower than its register.
  Fill atomicExpected = Fill::Zero;
  /// A plain access of fewer bytes than this may touch the whole aligned word around it.
  uint32_t wordBytes = 1;
  /// The same for an atomic access.
  uint32_t atomicBytes = 1;
  /// If not zero, a store to part of a word updates the aligned word of this many bytes atomically,
  /// unless no other thread can reach it.
  uint32_t mergeBytes = 0;
  /// What the target's own nodes mean, if its file says so.
  std::shared_ptr<const Meanings> meanings{};
  /// The width of the widest register that holds an address. All its bits count in an access, so
  /// those above a narrower pointer must be zero.
  uint32_t addressRegisterBits = 0;

  /// The pointer type of an address space.
  Type pointer(uint32_t addressSpace = 0) const {
    if (addressSpace > Type::MaxAddressSpace)
      addressSpace = 0;
    auto found = pointerBits.find(addressSpace);
    if (found == pointerBits.end())
      found = pointerBits.find(0);
    return Type::pointer(addressSpace, found == pointerBits.end() ? 64 : found->second);
  }
  /// Whether the pointers of a space are more than an address, as a GPU's buffer descriptors are.
  bool hasWidePointers(uint32_t addressSpace) const {
    return pointer(addressSpace).bits() > std::max(64U, pointer().bits());
  }
  /// The extension of a routine's argument or result, given the one that its C type implies.
  Fill routineExtension(Type type, Fill declared) const {
    return type == Type::integer(32) && declared != Fill::Any ? extend32.value_or(declared)
                                                              : declared;
  }
  /// The result type of the soft-float comparisons.
  Type softCompareType() const { return Type::integer(compareBits != 0 ? compareBits : intBits); }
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
    const uint64_t most = inMemory.isVector() ? vectorAlign : scalarAlign;
    // The lowest bit of the two is the greatest power of two that divides both.
    const uint64_t both = size | (most != 0 ? most : inMemory.element().storeBytes());
    return both & (~both + 1);
  }
};

} // namespace lanefit
