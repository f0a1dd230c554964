// What LLVM knows and relies on, though its dumps do not say it.
#pragma once

#include "lanefit/data_model.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/CodeGen/SelectionDAG.h"

#include <optional>
#include <string>
#include <vector>

namespace lanefit::tool {

/// The accesses of one block, through all phases.
class Accesses {
public:
  /// The metadata for the checker, each item after a comma; see `eval::AccessFacts`.
  std::string factsOf(const llvm::MemSDNode &node);

private:
  struct Access {
    llvm::MachineMemOperand operand;
    llvm::TypeSize bytes;
    std::string text;
  };
  static bool areApart(const Access &one, const Access &other);

  std::vector<Access> all;
  llvm::DenseMap<const llvm::MachineMemOperand *, size_t> positions;
};

/// The fast-math flags that options and attributes give every float operation, each after a space.
std::string impliedFlags(const llvm::SelectionDAG &dag);
/// Whether the first result of a node is zero as far as the checker is concerned: a register that
/// always is, or the thread pointer.
bool countsAsZero(const llvm::SDNode &node, const llvm::SelectionDAG &dag);
/// The symbol whose address a node loads from the global offset table, or null.
const llvm::SDNode *symbolLoadedBy(const llvm::SDNode &node);
/// The contents of the global that a leaf names, if that is a small table of constant words. LLVM
/// may compute those instead of loading them.
const llvm::Constant *tableAt(const llvm::SDNode &leaf);
/// How many bits count of a node's second result, if that is an exponent which LLVM has promoted.
std::optional<unsigned> exponentBits(const llvm::SDNode &node, const llvm::SelectionDAG &dag);
/// Narrows the range of vscale to what the options and features of a subtarget promise.
void boundVScale(DataModel &model, const llvm::SelectionDAG &dag);

} // namespace lanefit::tool
