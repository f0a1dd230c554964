// Printing LLVM's DAGs.
#pragma once

#include "legalizer/bridge/tool/facts.h"
#include "legalizer/bridge/tool/routine_calls.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/CodeGen/SelectionDAG.h"

namespace lanefit::tool {

/// The number in the name of each node that has been printed.
struct Numbers {
  llvm::DenseMap<const void *, unsigned> known;
  unsigned next = 0;
};

/// What a dump can state beyond LLVM's own, for the checker.
struct Facts {
  Numbers &numbers; ///< So that a node keeps its name from one phase to the next.
  /// The slots from this one up were made for the block, and have their sizes stated. Earlier ones
  /// may hold something already, and be read later.
  int firstOwnSlot;
  const std::deque<RoutineCall> &calls; ///< Each is printed as one `libcall`.
  Accesses &accesses;
};

/// Prints a DAG as `-debug-only=isel` does, with exact floats and every attribute of an access.
void print(llvm::raw_ostream &out, const llvm::SelectionDAG &dag, llvm::StringRef phase,
           llvm::StringRef block);
/// Prints only the lines of its nodes.
void printNodes(llvm::raw_ostream &out, const llvm::SelectionDAG &dag, Facts *facts);

} // namespace lanefit::tool
