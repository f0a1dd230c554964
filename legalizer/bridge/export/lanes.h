// Moving lanes between vectors of different lengths.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace lanefit::bridge {

/// `count` lanes of a vector, from lane `first`. Those past its end are poison.
llvm::Value *takeLanes(llvm::IRBuilderBase &ir, llvm::Value *vector, uint32_t first,
                       llvm::ElementCount count);
/// A vector with the first `count` lanes of `source` in place of those from lane `first`.
llvm::Value *putLanes(llvm::IRBuilderBase &ir, llvm::Value *vector, llvm::Value *source,
                      uint32_t first, uint32_t count);
/// A scalar in every lane. Like the rest, it names lanes by `i32`, since a shader may lack `i64`.
llvm::Value *splat(llvm::IRBuilderBase &ir, llvm::ElementCount count, llvm::Value *lane);
/// The vector of some scalars.
llvm::Value *joinLanes(llvm::IRBuilderBase &ir, llvm::ArrayRef<llvm::Value *> lanes);
/// The first `lanes` lanes of some vectors of one type, laid end to end.
llvm::Value *joinVectors(llvm::IRBuilderBase &ir, llvm::ArrayRef<llvm::Value *> vectors,
                         uint32_t lanes);

} // namespace lanefit::bridge
