// What a graph does with each of its values, so that inputs can be chosen to suit.
#pragma once

#include "lanefit/data_model.h"
#include "lanefit/graph.h"

#include <vector>

namespace lanefit::eval {

/// The uses that rule out most values. A later one overrides an earlier one. The last is of the
/// bits that say which lanes of an input are poison.
enum class Use : uint8_t { Data, Divisor, Position, Boolean, Length, Offset, Address, Poison };

struct Hint {
  /// What the bits are read as in the end, if known. It may be narrower or wider than a lane.
  Type element;
  Type roundedTo;        ///< The float type that an element is converted to.
  uint32_t firstBit = 0; ///< Where a scalar lies within a wider element.
  Use use = Use::Data;
  uint32_t bound = 0;    ///< A position is below it, and a length does not exceed it.
  bool scalable = false; ///< The bound is multiplied by vscale.
  uint8_t alignLog2 = 0; ///< An address or offset is `residue` past a multiple of this.
  uint64_t residue = 0;
  /// The value is asserted to be an extension of its low `assertedBits`; or, for a boolean, these
  /// are its contents.
  Fill fill = Fill::Any;
  uint32_t assertedBits = 0;
  uint32_t excludedClasses = 0; ///< As in `is_fpclass`.
  uint64_t least = 0;           ///< See `AccessFacts`.
  uint64_t count = 0;
};

/// A hint for each value of a graph. `passed` has those of the values that go to other blocks.
std::vector<Hint> findHints(const Graph &graph, const DataModel &model,
                            llvm::ArrayRef<std::pair<Value, Hint>> passed);

/// The role letter of each operand of a node; see `OpInfo::operands`.
llvm::SmallVector<char, 8> operandRoles(const Graph &graph, Value node);

} // namespace lanefit::eval
