// A whole module as lanefit's functions: its signatures and symbols, and the importer of a body.
#pragma once

#include "legalizer/bridge/import/importer.h"
#include "legalizer/bridge/import/lifetimes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"

namespace lanefit::bridge {

/// An IR module as lanefit sees it from inside one function.
class Program {
public:
  Program(const llvm::Module &module, const DataModel &model,
          std::vector<const llvm::Value *> *tagged);

  /// The position in `declarations` of the function that a call names, if the call can be direct.
  std::optional<uint32_t> directCallee(const llvm::CallBase &call);
  /// The position of a function; none if its signature cannot be expressed, and for an intrinsic
  /// that nothing has called yet.
  std::optional<uint32_t> positionOf(const llvm::Function &function) const;
  /// The name of the symbol for an address that only the linker knows: a global, or a block's.
  llvm::StringRef symbolFor(const llvm::Constant &address);
  /// A new tag that leads back to a value; zero if the host wants none.
  Tag tagFor(const llvm::Value &value);
  /// Appends a parameter for each member of a type, and says whether all could be expressed. What
  /// is no data has no parameter.
  bool declare(std::vector<Param> &params, llvm::Type *type, llvm::AttributeSet attributes);
  /// The linkage, section and so on of a function, global or alias.
  Attributes factsOf(const llvm::GlobalValue &symbol);

  const llvm::Module &module;
  const DataModel &model;
  Shapes shapes;
  Reports reports;
  Module declarations;

private:
  void declare(const llvm::Function &function);

  std::vector<const llvm::Value *> *tagged;
  llvm::SmallPtrSet<const llvm::GlobalValue *, 4> used;
  llvm::DenseMap<const llvm::Function *, uint32_t> positions;
  llvm::DenseMap<const llvm::Constant *, llvm::StringRef> symbols;
  llvm::StringSet<> names;
};

/// Adds all of the module but its functions to `imported`. There is an error for each global that
/// cannot be written down.
llvm::Error importData(Program &program, Module &imported);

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
  Attributes factsOf(const llvm::BasicBlock &block);
  Refs allocate(const llvm::AllocaInst &instruction);

  // calls.cpp: calls, and instructions that have no node, which stand as calls.
  struct Site {
    CallTarget target;
    llvm::SmallVector<Ref, 8> args;
  };
  Site siteOf(const llvm::Instruction &instruction);
  Refs call(const llvm::Instruction &instruction);

  // expansions.cpp: intrinsics that mean little or nothing to a back end.
  std::optional<Refs> expand(const llvm::IntrinsicInst &call);

  Program &program;
  const llvm::Function &function;
  std::vector<const llvm::BasicBlock *> blocks; ///< Null for the block that follows an `invoke`.
  llvm::DenseMap<const llvm::BasicBlock *, uint32_t> positions;
  Lifetimes lifetimes;
};

} // namespace lanefit::bridge
