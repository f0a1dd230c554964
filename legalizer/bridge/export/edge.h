// The edge between legal code and the outside, where whole values are split and parts are joined.
#pragma once

#include "lanefit/target.h"

#include "llvm/IR/IRBuilder.h"

namespace lanefit::bridge {

/// `count` lanes of a vector, from lane `first`. Those past its end are poison.
llvm::Value *takeLanes(llvm::IRBuilderBase &ir, llvm::Value *vector, uint32_t first,
                       llvm::ElementCount count);
/// A vector with the first `count` lanes of `source` in place of those from lane `first`.
llvm::Value *putLanes(llvm::IRBuilderBase &ir, llvm::Value *vector, llvm::Value *source,
                      uint32_t first, uint32_t count);

/// The IR type of a part. It is a pointer if it carries a whole pointer.
llvm::Type *carrierOf(Type part, const Piece &piece, llvm::LLVMContext &context);

class Edges {
public:
  /// Unless `vscale` is zero, scalable vectors are carried as the fixed ones that they then are.
  Edges(Target target, const llvm::DataLayout &layout, uint32_t vscale)
      : target(std::move(target)), layout(layout), vscale(vscale) {}

  const TargetSpec &spec() const { return target.spec(); }
  /// The IR types of the parts of all members of a type, which the target must be able to hold.
  llvm::SmallVector<llvm::Type *, 4> carriersOf(llvm::Type *type);
  /// The value that `parts` carry. They have the types that `carriersOf` gives.
  llvm::Value *join(llvm::IRBuilderBase &ir, llvm::Type *type, llvm::ArrayRef<llvm::Value *> parts);
  /// Appends the parts of a value.
  void split(llvm::IRBuilderBase &ir, llvm::Value *whole, Fill extension,
             llvm::SmallVectorImpl<llvm::Value *> &parts);

private:
  llvm::Type *atVScale(llvm::Type *member) const;
  llvm::ArrayRef<Part> partsOf(llvm::Type *member);
  llvm::Value *joinNext(llvm::IRBuilderBase &ir, llvm::Type *type,
                        llvm::ArrayRef<llvm::Value *> &parts);

  Target target;
  const llvm::DataLayout &layout;
  uint32_t vscale;
  llvm::DenseMap<llvm::Type *, std::vector<Part>> known;
};

} // namespace lanefit::bridge
