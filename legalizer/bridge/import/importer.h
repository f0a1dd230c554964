// Turns IR instructions into nodes, through the public builder.
#pragma once

#include "lanefit/builder.h"
#include "legalizer/bridge/import/aggregates.h"
#include "legalizer/bridge/operations.h"
#include "legalizer/bridge/reports.h"
#include "legalizer/bridge/types.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace lanefit::bridge {

using Types = llvm::SmallVector<Type, 2>;

/// What all importers share. They differ in which instructions they take: a whole function, its
/// illegal instructions, or one instruction on trial. Like the builder an importer remembers the
/// first failure, so its steps need no checks between them.
class Importer {
protected:
  Importer(Shapes &shapes, const DataModel &model, FunctionBuilder builder);
  virtual ~Importer() = default;

  /// The members of a value that was not imported, such as the address of a global.
  virtual Refs outside(const llvm::Value &value) = 0;
  /// Whether a constant goes to `outside`, rather than become nodes.
  virtual bool isOutside(const llvm::Constant &value);
  /// Takes an instruction that computes nothing that lanefit knows, such as a call.
  virtual Refs keep(const llvm::Instruction &instruction) = 0;
  virtual Type typeOf(const llvm::Type *type);
  /// Says that the nodes from here on access a value of this type in memory.
  virtual void beginMember(llvm::Type *) {}
  /// The result of a `ptrtoint`, which in IR no longer points into anything.
  virtual Ref withoutProvenance(Ref address) { return address; }

  /// What an IR value stands for.
  struct Binding {
    Ref ref{};                 ///< For a scalar or vector.
    Aggregates::Tree tree = 0; ///< For an aggregate.
    uint32_t onlyIn = NoBlock; ///< If set, other blocks must make the value again.
  };

  // values.cpp: types, constants and the values made so far.
  /// The function, or an error that names the instruction at which something failed.
  llvm::Expected<Function> finish(Reports &reports, const llvm::Function &function);
  void enter(uint32_t position);
  Ref fail(const llvm::Twine &reason);
  bool failed() const { return !problem.empty() || b.failed(); }
  /// The target's type for lane indices, or `i32` if that is wider.
  Type countingType() const { return Type::integer(std::max(model.indexType.bits(), 32U)); }
  Types typesOf(llvm::Type *type);
  void addParams(std::vector<Param> &params, llvm::Type *type, Fill extension = Fill::Any);
  void bindParams(const llvm::Value &value, uint32_t &position);
  void bind(const llvm::Value &value, llvm::ArrayRef<Ref> members, uint32_t onlyIn = NoBlock);
  const Binding *find(const llvm::Value *value) const;
  Refs members(const llvm::Value *value);
  Ref operand(const llvm::Value *value);
  Refs results(Ref node, size_t count);
  Ref resize(Ref value, uint32_t bits, Fill fill);
  Ref scaled(Type type, uint64_t count, bool byVScale);
  /// What a phi takes on the edge from a block.
  const llvm::Value *incomingValue(const llvm::PHINode &phi, const llvm::BasicBlock *from);

  // instructions.cpp
  /// Any instruction but a phi, a landing pad or a terminator.
  void importInstruction(const llvm::Instruction &instruction);
  /// An instruction without effects, or the constant expression that mirrors one.
  Refs compute(const llvm::Operator &operation);

  Shapes &shapes;
  const llvm::DataLayout &layout;
  const DataModel &model;
  FunctionBuilder b;
  const llvm::Instruction *current = nullptr;
  uint32_t currentBlock = 0;

private:
  // values.cpp
  Binding bindingOf(const llvm::Value *value);
  void moveMembers(const llvm::Instruction &instruction);
  Refs constant(const llvm::Constant &value);
  Ref vectorConstant(const llvm::Constant &value, Type type);
  Ref splat(Type type, Ref lane);

  // instructions.cpp
  Ref plain(Op op, const llvm::Operator &operation);
  Ref address(const llvm::GEPOperator &element);
  Ref shuffle(const llvm::Operator &operation);
  Refs select(const llvm::Operator &operation);

  // memory.cpp
  MemAccess describe(const llvm::Instruction &instruction, Type type, Ref address,
                     llvm::Align align);
  Ref memberAddress(Ref base, const Member &member);
  Refs load(const llvm::LoadInst &instruction);
  Refs store(const llvm::StoreInst &instruction);
  Refs update(const llvm::AtomicRMWInst &instruction);
  Refs exchange(const llvm::AtomicCmpXchgInst &instruction);
  void bulk(const llvm::MemIntrinsic &call, Op op);
  Refs accessIntrinsic(const llvm::CallBase &call, const IntrinsicForm &form);

  // intrinsics.cpp
  Refs intrinsic(const llvm::IntrinsicInst &call);
  Refs tabulated(const llvm::CallBase &call, const IntrinsicForm &form);
  std::optional<Refs> composed(const llvm::IntrinsicInst &call);
  std::optional<Refs> composedByName(const llvm::IntrinsicInst &call);
  Refs interleave(const llvm::CallBase &call);
  Refs deinterleave(const llvm::CallBase &call);
  Ref partialReduction(const llvm::CallBase &call);
  Ref lastActive(const llvm::CallBase &call);
  Ref match(const llvm::CallBase &call);

  std::string problem;
  const llvm::Instruction *culprit = nullptr; ///< Where the first failure happened.
  Aggregates aggregates;
  llvm::DenseMap<const llvm::Value *, Binding> bound;
  llvm::DenseMap<std::pair<const llvm::PHINode *, const llvm::BasicBlock *>, const llvm::Value *>
      incoming;
};

} // namespace lanefit::bridge
