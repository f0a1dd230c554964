// How LLVM's types and lanefit's correspond.
#pragma once

#include "lanefit/data_model.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/Attributes.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"

namespace lanefit::bridge {

/// A scalar or vector within an aggregate, and its offset in bytes.
struct Member {
  llvm::Type *type;
  uint64_t offset;
};

/// An aggregate with more members than this is refused.
constexpr uint64_t MostMembers = 65536;

/// A size or offset per unit of vscale. LLVM 16 gives a field's offset as a plain number.
inline uint64_t leastBytes(llvm::TypeSize size) { return size.getKnownMinValue(); }
inline uint64_t leastBytes(uint64_t size) { return size; }

/// How many elements an array or structure has.
uint64_t elementCount(const llvm::Type *aggregate);
/// The type of one of them.
llvm::Type *elementType(const llvm::Type *aggregate, uint64_t index);

/// What types consist of. Each aggregate is looked into once, however often it is nested.
class Shapes {
public:
  explicit Shapes(const llvm::DataLayout &layout) : layout(layout) {}

  /// Whether values of this type can go through a graph. Tokens, labels, metadata and a target's
  /// opaque types cannot.
  bool isData(const llvm::Type *type) { return shapeOf(type).isData; }
  /// How many scalars and vectors make up a type, or `MostMembers + 1` if there are more. What is
  /// no data has none.
  uint64_t count(const llvm::Type *type) { return shapeOf(type).count; }
  /// Those scalars and vectors, in order. A scalar or vector is its own only member.
  llvm::SmallVector<Member, 2> members(llvm::Type *type);

  const llvm::DataLayout &layout;

private:
  struct Shape {
    uint32_t count;
    bool isData;
  };
  Shape shapeOf(const llvm::Type *type);
  void addMembers(llvm::SmallVectorImpl<Member> &members, llvm::Type *type, uint64_t offset);

  llvm::DenseMap<const llvm::Type *, Shape> aggregates;
};

/// The type of a scalar or vector; none if lanefit cannot express it.
Type fromIR(const llvm::Type *type, const llvm::DataLayout &layout);

llvm::Type *toIR(Type type, llvm::LLVMContext &context);

/// What `signext` or `zeroext` demands.
Fill extensionOf(llvm::AttributeSet attributes);

} // namespace lanefit::bridge
