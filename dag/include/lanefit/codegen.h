// The small analyses that a code generator needs, on legal or other well-typed functions.
#pragma once

#include "lanefit/function.h"

#include <map>
#include <vector>

namespace lanefit {

/// For each value of a graph, how many operands and roots name it.
std::vector<uint32_t> useCounts(const Graph &graph);

/// The blocks that can be reached, each after all that dominate it, with the entry first. Where it
/// can, a block is followed by its successor of the greatest weight, or else by its first.
std::vector<uint32_t> blockOrder(const Function &function);

/// For each block, an estimate of how many loops it lies in: those that span it in `blockOrder`.
std::vector<uint32_t> loopDepths(const Function &function);

/// Numbers the values of a whole function as variables, and finds the blocks that each must
/// survive.
class Liveness {
public:
  /// Takes time in proportion to the function and to the lists that it gives.
  explicit Liveness(const Function &function);

  /// One more than the last variable.
  uint32_t size() const { return static_cast<uint32_t>(variables.size()); }
  /// The variable of a value. A `Param` or `Shared` leaf has that of what it reads.
  uint32_t variable(uint32_t block, Value value) const {
    return variables[blocks[block].firstValue + value];
  }
  /// The variable of a block's parameter; for block 0, of the function's.
  uint32_t param(uint32_t block, uint32_t index) const { return blocks[block].firstParam + index; }
  /// The variables of other blocks that this one or a later one may read, in ascending order.
  llvm::ArrayRef<uint32_t> liveIn(uint32_t block) const { return blocks[block].in; }
  /// Those that are live into a successor. The arguments of edges count as read by the terminator.
  llvm::ArrayRef<uint32_t> liveOut(uint32_t block) const { return blocks[block].out; }

private:
  struct BlockFacts {
    uint32_t firstParam = 0;
    uint32_t firstValue = 0;
    std::vector<uint32_t> in{};
    std::vector<uint32_t> out{};
  };
  void number(const Function &function);

  std::vector<BlockFacts> blocks;
  std::vector<uint32_t> variables;
};

/// Where the stack slots of a function lie.
struct FrameLayout {
  std::map<int32_t, uint64_t> offsets; ///< From the low end of the frame, by `StackSlot::index`.
  uint64_t size = 0;                   ///< In bytes; a multiple of `align`.
  uint64_t align = 1;                  ///< What the low end needs.
};

/// Gives each slot its place. Slots with disjoint lifetimes share memory, and the size of a
/// scalable one is multiplied by `vscale`. It fails if the frame would take 2^62 bytes or more.
llvm::Expected<FrameLayout> layOutFrame(const Function &function, uint32_t vscale = 1);

/// A move between two places, such as registers, that the host has numbered below 2^32 - 2.
struct Copy {
  uint32_t to;   ///< The place that is written.
  uint32_t from; ///< The place that is read.
};

/// Orders copies that are to happen at once, as the arguments of an edge do, so that they can run
/// one after another. No two may have one destination. Each cycle takes one more copy, through
/// `spare`, and a copy of a place to itself is left out.
std::vector<Copy> orderCopies(llvm::ArrayRef<Copy> copies, uint32_t spare);

} // namespace lanefit
