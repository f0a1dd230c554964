// One of the blocks that a block is cut into, while it is being filled.
#pragma once

#include "dag/interner.h"
#include "lanefit/function.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace lanefit::outline {

class Piece {
public:
  Piece(uint32_t position, std::string_view kind) : position(position), kind(kind) {}

  /// An edge that leaves a piece.
  struct Exit {
    uint32_t block = 0;
    llvm::SmallVector<Value, 4> args{};
  };

  const uint32_t position;     ///< In the function.
  const std::string_view kind; ///< Such as `loop`, for its name.
  /// How it ends, unless with the terminator of the whole block: a `jump` along one exit, or a
  /// `branch` on the condition along two.
  llvm::SmallVector<Exit, 2> exits;
  Value condition = NoValue;
  bool isNegated = false; ///< The first exit is taken if the condition is false.
  Value origin = NoValue; ///< Of that terminator.
  /// For values of the uncut graph that lie elsewhere, what stands for them here.
  llvm::DenseMap<Value, Value> imported;

  Value add(const NodeSpec &spec, Value nodeOrigin);
  Value entry(Value nodeOrigin);
  Value addParam(std::string_view name, Type type, Value nodeOrigin);
  /// Lets the pieces after this one read a value, and gives its position among those shared.
  uint32_t share(Value value);
  /// Ends the piece with the block's own terminator, and shares the block's values first.
  void endWith(llvm::ArrayRef<Value> roots) { ownRoots.assign(roots.begin(), roots.end()); }
  /// Moves the graph and the new parameters to a block.
  void finish(Block &block);

private:
  Value addTerminator();

  Interner nodes;
  Value entryChain = NoValue;
  std::vector<Param> params;
  llvm::SmallSetVector<Value, 4> chains; ///< Those that it gives, in order.
  llvm::DenseSet<Value> followed;        ///< The chains that a later node of it takes.
  llvm::SmallVector<Value, 2> ownRoots;
  llvm::SmallVector<Value, 8> shared;
  llvm::DenseMap<Value, uint32_t> sharedAt;
};

} // namespace lanefit::outline
