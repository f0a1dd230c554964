// Writes the function of a trial.
#pragma once

#include "legalizer/bridge/operations.h"
#include "legalizer/bridge/probe/trial.h"

#include "llvm/IR/IRBuilder.h"

namespace lanefit::probe {

class Writer {
public:
  /// Starts a function that takes five pointers, which is the most that BPF allows.
  Writer(llvm::Module &module, const Trial &trial);

  /// These end the function and give it, or else remove it and give null.
  llvm::Function *write();
  llvm::Function *writeArithmetic(unsigned steps);
  llvm::Function *writeReinterpretation();

private:
  using Values = llvm::SmallVector<llvm::Value *, 6>;

  // writer.cpp: operands, results, and the operations that have a row in the bridge's tables.
  llvm::Function *finish(bool isWritten);
  llvm::Type *irType(Type type) const;
  llvm::Align alignOf(llvm::Type *type) const;
  llvm::Value *address(llvm::Type *type);
  llvm::Value *input(Type type);
  void output(llvm::Value *value);
  bool writeFeature();
  bool writeOperation();
  bool writeInstruction(unsigned opcode);
  bool writeIntrinsic(const bridge::IntrinsicForm &form);
  Type typeIn(char letter) const;
  llvm::Value *argumentFor(char letter);
  llvm::Value *word(llvm::StringRef text) const;
  llvm::CallInst *call(llvm::Intrinsic::ID id, llvm::Type *result, const Values &args);

  // forms.cpp: what IR spells in several instructions.
  bool writeComposed();
  void writeMoves();
  void writeChoice();
  void writeSwitch();
  void writeLanes();
  void writeShuffles();
  bool writeAtomic();
  bool writeAccess(const bridge::IntrinsicForm &form);

  llvm::Module &module;
  llvm::IRBuilder<> ir;
  llvm::Function *function;
  Trial trial;
  llvm::SmallVector<llvm::Type *, 5> pointees;
  unsigned places = 0;
  unsigned outputs = 0;
};

} // namespace lanefit::probe
