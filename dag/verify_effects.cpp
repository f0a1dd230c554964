// The checks on single nodes that access memory, have other effects, call or end a block.
#include "dag/control.h"
#include "dag/verify_node.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

/// LLVM has 24 bits for an address space.
constexpr uint64_t HighestAddressSpace = (1U << 24) - 1;

bool hasEdgeCount(Op op, size_t count) {
  if (op == Op::Jump)
    return count == 1;
  return op == Op::Branch || op == Op::Invoke ? count == 2 : count >= 1;
}

} // namespace

bool NodeVerifier::checkAlignment(uint64_t bytes) {
  return require(llvm::isPowerOf2_64(bytes), "needs an alignment that is a power of two") &&
         require(llvm::Log2_64(bytes) <= MaxAlignLog2, "is aligned too strictly");
}

bool NodeVerifier::checkAddressSpace(uint64_t space) {
  return space <= HighestAddressSpace ||
         fail("names address space " + llvm::Twine(space) + ", but the highest is " +
              llvm::Twine(HighestAddressSpace));
}

bool NodeVerifier::checkAttributes(const MemAccess &access) {
  const bool contiguous = row->operands.find("Om") != std::string_view::npos;
  return require(std::max(access.alignLog2, access.baseAlignLog2) <= MaxAlignLog2,
                 "is aligned too strictly") &&
         checkAddressSpace(access.addressSpace) &&
         require(access.scale != 0, "needs a scale of at least 1") &&
         require(!access.compressed || contiguous, "cannot expand or compress") &&
         require(access.extension <= Fill::Sign && access.indexing <= Indexing::PostDec &&
                     std::max(access.ordering, access.failureOrdering) <= Ordering::SeqCst,
                 "has an extension, indexing or ordering that does not exist");
}

bool NodeVerifier::checkAccess() {
  const auto access = payload<MemAccess>();
  const Type value = node.op == Op::Histogram ? operand(1) : wholeValue(node.op, same);
  const Type stored = node.op == Op::Histogram ? access.type.element() : access.type;
  const bool narrower =
      stored.sameShape(value) && stored.bits() < value.bits() && !isAtomicPair(node.op) &&
      ((stored.isInt() && value.isInt()) || (stored.isFloat() && value.isFloat()));
  if (!isValidType(access.type, model, limits) || (stored != value && !narrower))
    return fail("cannot hold " + value.str() + " in memory as " + access.type.str());
  if (!checkAttributes(access))
    return false;
  if (access.indexing != Indexing::None &&
      node.types[node.types.size() - 2] != operand(row->operands.find(role::Address)))
    return fail("must give an address of the type that it takes");

  const bool isAtomic = row->shape == Shape::Atomic || access.ordering != Ordering::None;
  if (isAtomic && row->shape != Shape::Atomic && node.op != Op::Load && node.op != Op::Store)
    return fail("cannot be atomic, so it takes no ordering");
  if (node.op == Op::LoadIf || node.op == Op::StoreIf || isAtomicPair(node.op))
    return require(!same.isVector(), "works on scalars");
  if (node.op == Op::TransferRead || node.op == Op::TransferWrite)
    return require(same.isVector(), "works on vectors") &&
           require(node.operands.size() >= 7 && node.operands.size() % 3 == 1,
                   "takes an offset, and a size, a stride and an index for each dimension");
  return !isAtomic || require(!same.isScalable(), "cannot work on a scalable vector atomically");
}

bool NodeVerifier::checkEffect() {
  if (node.op == Op::Fence)
    return require(immediate() >= static_cast<uint64_t>(Ordering::Acquire) &&
                       immediate() <= static_cast<uint64_t>(Ordering::SeqCst),
                   "needs the ordering acquire, release, acq_rel or seq_cst");
  if (node.op == Op::StackAlloc)
    return checkAlignment(immediate());
  if (!isBulk(node.op))
    return true;
  const auto access = payload<BulkAccess>();
  return require(std::max(access.alignLog2, access.sourceAlignLog2) <= MaxAlignLog2,
                 "is aligned too strictly") &&
         checkAddressSpace(access.addressSpace) && checkAddressSpace(access.sourceAddressSpace) &&
         require(node.op != Op::MemSet || operand(2).bits() >= 8,
                 "needs a value of at least eight bits");
}

bool NodeVerifier::checkSwitch(Payload cases, size_t edges) {
  const uint32_t bits = operand(1).bits();
  const size_t words = size_t{llvm::APInt::getNumWords(bits)} * 2;
  if (cases.size() != words * (edges - 1))
    return fail("needs a value of type " + operand(1).str() + " for each case");
  llvm::DenseSet<Payload> seen;
  for (; !cases.empty(); cases = cases.drop_front(words)) {
    if (seen.insert(cases.take_front(words)).second)
      continue;
    llvm::SmallVector<uint64_t, 2> wide(words / 2);
    std::memcpy(wide.data(), cases.data(), words * 4);
    return fail("has two cases for " + llvm::toString(llvm::APInt(bits, wide), 10, bits > 1));
  }
  return true;
}

bool NodeVerifier::checkControl() {
  if (!llvm::all_of(node.operands.drop_front(),
                    [&](Value value) { return isValue(graph.type(value)); }))
    return fail("cannot pass a chain or glue as a value");
  if (node.op == Op::Call &&
      (node.types.back() != Type::chain() || !llvm::all_of(node.types.drop_back(), isValue)))
    return fail("must give its results and then a chain");
  if ((hasEdges(node.op) || isCall(node.op)) && node.payload.empty())
    return fail("lacks its attributes");

  const Payload own = ownPayload(node.op, node.payload);
  const bool isIndirect = isCall(node.op) && immediate() == NoFunction;
  size_t needed = form->operands.least() + (isIndirect ? 1 : 0);
  if (hasEdges(node.op)) {
    const auto edges = llvm::to_vector<2>(unpackEdges(node.payload));
    if (!hasEdgeCount(node.op, edges.size()))
      return fail("cannot have " + llvm::Twine(edges.size()) + " edges");
    if (node.op == Op::Switch && !checkSwitch(own, edges.size()))
      return false;
    for (const EdgeRecord &edge : edges)
      needed += edge.argumentCount;
  }
  if (node.operands.size() < needed)
    return fail("has too few arguments");
  if (node.operands.size() > needed && hasEdges(node.op) && node.op != Op::Invoke)
    return fail("has an operand too many; arguments go in parentheses after their block");
  return !isIndirect || fits(role::Address, operand(1)) ||
         failRole(role::Address, operand(1), "operand", 1);
}

} // namespace lanefit
