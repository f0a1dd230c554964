// The illegal instructions of a function, as a function of their own.
//
// Its blocks stand for the IR blocks that hold such instructions or lead to illegal phis. It has
// the real edges into those phis, and otherwise only edges that keep each block below its
// dominators. All these leave through a `jump_indirect` or `return`, which is never exported. An
// illegal `switch` is a real one, in a further block.
//
// The code that stays is reached through opaque nodes, whose values the legalizer cuts into parts.
// A source gives a value that stays. A gap stands in the chain where code with effects stays, and
// takes the new values that the staying code needs.
#pragma once

#include "lanefit/builder.h"
#include "legalizer/bridge/funclets.h"
#include "legalizer/bridge/legality.h"
#include "legalizer/bridge/reports.h"

namespace lanefit::bridge {

/// Where a new value goes: to all users of an instruction, or else to one operand.
struct Sink {
  llvm::Instruction *replaced;
  llvm::Use *use;
};

/// What the nodes with one tag were made for.
struct Occasion {
  enum class Kind : uint8_t {
    Instruction,
    Source,
    Gap,
    Number, ///< The node passes on an address, which then points into nothing.
  };
  Kind kind;
  llvm::Instruction *origin;
  /// For a source or gap, the instruction before which the nodes after it belong.
  llvm::Instruction *place = nullptr;
  llvm::Value *source = nullptr;
  llvm::Type *member = nullptr; ///< The scalar or vector that is accessed in memory, if any.
  uint32_t firstSink = 0;
  uint32_t sinks = 0;
};

/// The IR that a block stands for.
struct Home {
  llvm::BasicBlock *block = nullptr;
  /// Before which its first nodes belong. Null if it only names a successor of a `switch`.
  llvm::Instruction *place = nullptr;
};

struct Excerpt {
  Function function;
  std::vector<Occasion> occasions; ///< Tag 1 has the first.
  std::vector<Sink> sinks;
  std::vector<Home> homes;
  /// The first stack slots stand for these addresses, which no other thread can know.
  std::vector<llvm::Value *> privateAddresses;
  /// The values of instructions that debug records refer to.
  std::vector<std::pair<llvm::Instruction *, Ref>> described;
  std::vector<llvm::Instruction *> rewritten;
  std::vector<llvm::BasicBlock *> unreachable;
  Funclets funclets;

  const Occasion *occasion(Tag tag) const { return tag == 0 ? nullptr : &occasions[tag - 1]; }
  /// The IR block that holds a block of the legal form.
  llvm::BasicBlock *homeOf(const Function &legal, uint32_t position) const {
    return homes[position < homes.size() ? position : legal.blocks[position].origin].block;
  }
};

/// `findings` are in the function's order. The edges that need detours must have them: those of
/// rewritten switches, and those of each `invoke` or `callbr` whose result comes in parts.
llvm::Expected<Excerpt> importExcerpt(llvm::Function &function, llvm::ArrayRef<Finding> findings,
                                      Legality &legality, const Target &target, Reports &reports);

} // namespace lanefit::bridge
