// A code generator for RV64G and the lp64d ABI. select.cpp turns a legal function into instructions
// on variables, and allocate.cpp gives each variable a place and prints them.
#pragma once

#include <lanefit/assembly.h>
#include <lanefit/codegen.h>

#include <llvm/Support/FormatVariadic.h>

namespace rvcc {

/// A variable, or below `Virtual` a register: x0 to x31, and then f0 to f31.
using Var = uint32_t;
using Vars = llvm::SmallVector<Var, 4>;
constexpr Var Zero = 0, Sp = 2, T0 = 5, T1 = 6, T2 = 7, S0 = 8, A0 = 10, F0 = 32, Virtual = 64;

/// A few lines of assembly. They may use t5 and t6, and must read their inputs before they write
/// their result, since the two may share a register.
struct Inst {
  /// `Pure` and `Result` write their first variable, and a `Pure` one may be dropped. `Copies` sets
  /// each even variable to the next, all at once; `Edge` does so for another block's parameters.
  enum Kind : uint8_t { Pure, Result, Effect, Call, Copies, Edge } kind;
  /// `$0` is the first variable, `$m` the memory at the last plus `offset`, `$a` that sum as the
  /// operands of `addi`, `$e` the epilogue, and `$$` a dollar.
  std::string text;
  Vars vars{};
  int64_t offset = 0;
  bool isSlot = false; ///< The offset counts from the lowest stack slot.

  bool writes(size_t i) const { return kind >= Copies ? i % 2 == 0 : i == 0 && kind <= Result; }
};

struct Code {
  struct Block {
    uint32_t loopDepth;
    std::vector<Var> liveOut{};
    std::vector<Inst> insts{};
  };
  std::vector<Block> blocks;
  std::vector<bool> isFloat;              ///< By variable.
  int64_t slotBytes = 0, varargBytes = 0; ///< Variadic arguments are saved from s0 up.
  bool callsSetjmp = false;
};

Code select(const lanefit::Module &, const lanefit::AssemblyWriter &, const lanefit::Function &);
void allocateAndPrint(Code code);

} // namespace rvcc
