// Writes a legalized excerpt back as IR, in place of the instructions that it came from.
#pragma once

#include "lanefit/legalize.h"
#include "legalizer/bridge/export/crossings.h"
#include "legalizer/bridge/export/cursor.h"
#include "legalizer/bridge/import/excerpt.h"
#include "legalizer/bridge/operations.h"
#include "targets/spec.h"

#include "llvm/ADT/SetVector.h"

namespace lanefit::bridge {

/// What the exporter has done to memory, for the steps that follow it.
struct NewMemory {
  std::vector<llvm::AllocaInst *> slots;     ///< They are arrays of bytes so far.
  std::vector<llvm::Instruction *> accesses; ///< The loads and stores, at offsets in bytes so far.
  /// The objects in which an access touches whole words, where the input's touched less.
  llvm::SetVector<llvm::Value *> overreached;
};

/// The IR that stands for a value. Where the graph has only integers, IR has pointers and `i1` as
/// well, so a value starts in the form that made it and gets the others when they are first needed.
struct Held {
  llvm::Value *plain = nullptr;   ///< In the value's own type.
  llvm::Value *pointer = nullptr; ///< As a pointer.
  llvm::Value *flag = nullptr;    ///< A boolean as `i1`.

  static Held of(llvm::Value *value) {
    return value->getType()->isPtrOrPtrVectorTy() ? Held{.pointer = value} : Held{.plain = value};
  }
};

/// Exports the functions of one module, one after another.
class Exporter {
public:
  Exporter(llvm::Module &module, const Target &target, Crossings &crossings, NewMemory &memory);

  /// Why a legalized excerpt cannot be written as IR, if that is so.
  llvm::Error check(const llvm::Function &original, const Excerpt &source, const Function &legal,
                    Reports &reports) const;
  /// Replaces the instructions of an excerpt that has passed `check`. `trace` serves the debug
  /// records, and may be null.
  llvm::Error run(llvm::Function &original, const Excerpt &source, const Function &legal,
                  const Trace *trace, Reports &reports);

private:
  using Parts = llvm::ArrayRef<Value>;

  /// What has been made for a block of the legal function.
  struct BlockState {
    llvm::BasicBlock *start = nullptr;
    llvm::SmallVector<llvm::PHINode *, 2> phis;
    size_t firstValue = 0; ///< In `held`.
    /// These serve a block of the excerpt, and all that were cut from it.
    Cursor cursor;
    Tag reached = 0;
  };

  // function.cpp: blocks and terminators.
  llvm::BasicBlock *newBlock();
  void exportBlock(uint32_t position);
  void exportNode(Value node);
  BlockState &reach(uint32_t position);
  void passArguments(const Edge &edge, llvm::BasicBlock *from);
  llvm::BasicBlock *follow(const Edge &edge);
  void terminate(Value node);
  void branch(Value node);
  void leave(Value node);
  void describeVariables(const Trace &trace);

  // edges.cpp: the nodes that stand for the code that stays.
  void opaque(Value node);
  void advance(Value node);
  void sink(const Sink &to, Parts &parts);
  Values carriers(llvm::Type *type, Parts &parts);
  void takeParts(Value node, llvm::ArrayRef<llvm::Value *> parts);
  void ownIntrinsic(Value node);

  // values.cpp: leaves, and the forms of a value.
  llvm::Value *fail(Value node);
  llvm::Type *irType(Type type);
  Held &at(Value value) { return held[firstValue + value]; }
  Held leaf(Value node);
  llvm::Value *slot(const StackSlot &wanted);
  llvm::Value *plain(Value value);
  llvm::Value *pointer(Value value, unsigned space);
  llvm::Value *flag(Value value);
  llvm::Value *as(Value value, llvm::Type *type);
  llvm::Value *resized(Value value, llvm::Type *type);
  llvm::Value *frozen(llvm::Value *value);

  // operations.cpp
  Held operation(Value node);
  llvm::Value *instruction(Value node, unsigned opcode);
  llvm::Value *withFlags(llvm::Value *made, Value node);
  Held add(Value node);
  Held divide(Value node);
  Held select(Value node);
  Held compare(Value node);
  Held pointerCast(Value node);

  // structure.cpp
  llvm::Value *structure(Value node);
  llvm::Value *buildVector(Value node);
  llvm::Value *shuffle(Value node);

  // intrinsics.cpp
  bool isConstrained(Value node) const;
  llvm::Function *declaration(llvm::Intrinsic::ID id, llvm::Type *result,
                              llvm::ArrayRef<llvm::Value *> args);
  Values intrinsicArguments(Value node, const IntrinsicForm &form);
  unsigned exponentBits(Value node, Value exponent) const;
  llvm::Value *intrinsicOperand(Value node, char letter, Value operand);
  llvm::Value *intrinsicImmediate(Value node, char letter);
  llvm::Type *intrinsicResult(Value node, uint32_t index);
  void intrinsic(Value node);
  void takeResult(Value node, uint32_t index, llvm::Value *result);

  // memory.cpp
  void access(Value node);
  Value operandIn(Value node, char letter) const;
  llvm::Value *stored(Value value, const MemAccess &mem);
  llvm::Value *loaded(llvm::Value *value, Type type, const MemAccess &mem);
  llvm::Type *movedType(Type value, const MemAccess &mem);
  bool overreaches(const MemAccess &mem) const;
  bool isVolatile(const MemAccess &mem);
  void annotate(llvm::Instruction &made, const MemAccess &mem);
  llvm::Value *move(const MemAccess &mem, llvm::Value *address, llvm::Value *data,
                    llvm::Type *type);
  void conditionalAccess(Value node, const MemAccess &mem);
  llvm::Value *exchange(const MemAccess &mem, llvm::Value *address, llvm::Value *expected,
                        llvm::Value *wanted);
  void atomicUpdate(Value node, const MemAccess &mem);
  void atomicPair(Value node, const MemAccess &mem);
  llvm::Value *laneAddresses(Value node, const MemAccess &mem);
  llvm::Value *accessArgument(Value node, const MemAccess &mem, char letter);
  void vectorAccess(Value node, const MemAccess &mem);
  llvm::SyncScope::ID syncScope() const;

  // effects.cpp and routines.cpp
  void effect(Value node);
  void bulk(Value node);
  void libcall(Value node);

  llvm::Module &module;
  const TargetSpec &target;
  const DataModel &model;
  Crossings &crossings;
  NewMemory &memory;
  llvm::LLVMContext &context;
  llvm::IRBuilder<> ir;
  llvm::DenseMap<uint64_t, llvm::Type *> types;
  llvm::DenseMap<std::pair<unsigned, llvm::Type *>, llvm::Function *> intrinsics;

  // The function at hand.
  llvm::Function *function = nullptr;
  bool isStrict = false;
  const Excerpt *excerpt = nullptr;
  const Function *input = nullptr;
  std::vector<BlockState> blocks;
  std::vector<uint32_t> reached; ///< The blocks, each after those that dominate it.
  std::vector<Held> held;
  llvm::DenseMap<int32_t, llvm::AllocaInst *> newSlots;
  std::string problem;

  // The block and the node at hand.
  const Graph *graph = nullptr;
  size_t firstValue = 0;
  BlockState *block = nullptr;
  BlockState *home = nullptr;
  llvm::Value *funclet = nullptr; ///< The pad that a call must name here; see `Funclets`.
  const Occasion *occasion = nullptr;
  llvm::Instruction *origin = nullptr;
};

/// The types that an intrinsic is overloaded on when it has a signature; none if it cannot have it.
std::optional<IRTypes> overloadsOf(llvm::Intrinsic::ID id, llvm::FunctionType *type);

} // namespace lanefit::bridge
