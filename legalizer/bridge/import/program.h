// A whole module as lanefit's functions: its signatures and symbols, and the importer of a body.
#pragma once

#include "legalizer/bridge/import/importer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"

namespace lanefit::bridge {

/// An IR module as lanefit sees it from inside one function.
class Program {
public:
  Program(const llvm::Module &module, const DataModel &model);

  /// The position in `declarations` of the function that a call names, if the call can be direct.
  std::optional<uint32_t> directCallee(const llvm::CallBase &call);
  /// The position of a function; none for an intrinsic, or if its signature cannot be expressed.
  std::optional<uint32_t> positionOf(const llvm::Function &function) const;
  /// The name of the symbol for an address that only the linker knows: a global, or a block's.
  llvm::StringRef symbolFor(const llvm::Constant &address);

  const llvm::Module &module;
  const DataModel &model;
  Shapes shapes;
  Reports reports;
  Module declarations;

private:
  bool declare(std::vector<Param> &params, llvm::Type *type, llvm::AttributeSet attributes);

  llvm::DenseMap<const llvm::Function *, uint32_t> positions;
  llvm::DenseMap<const llvm::Constant *, llvm::StringRef> symbols;
  llvm::StringSet<> names;
};

/// Imports all of one function. Blocks get their names, and nodes their source locations.
class FunctionImporter final : Importer {
public:
  FunctionImporter(Program &program, const llvm::Function &function);

  llvm::Expected<Function> run();

private:
  // function.cpp: blocks, terminators and the stack.
  Refs outside(const llvm::Value &value) override;
  Refs keep(const llvm::Instruction &instruction) override;
  uint32_t positionOf(const llvm::BasicBlock *block);
  uint32_t addBlock(const llvm::BasicBlock *block, std::vector<Param> params);
  void importBlock(const llvm::BasicBlock &block);
  Refs edgeArguments(const llvm::BasicBlock *from, const llvm::BasicBlock *to);
  void terminate(const llvm::Instruction &terminator);
  void importInvoke(const llvm::InvokeInst &invoke);
  Refs allocate(const llvm::AllocaInst &instruction);

  // calls.cpp: calls, and instructions that have no node, which stand as calls.
  struct Site {
    CallTarget target;
    llvm::SmallVector<Ref, 8> args;
  };
  Site siteOf(const llvm::Instruction &instruction);
  Refs call(const llvm::Instruction &instruction);

  Program &program;
  const llvm::Function &function;
  std::vector<const llvm::BasicBlock *> blocks; ///< Null for the block that follows an `invoke`.
  llvm::DenseMap<const llvm::BasicBlock *, uint32_t> positions;
};

} // namespace lanefit::bridge
