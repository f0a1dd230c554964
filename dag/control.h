// How calls and the edges of terminators lie in a node.
//
// A terminator's edges come last, both among its operands and in its payload. Code that only cares
// where control goes can therefore rewrite them without knowing the opcode.
#pragma once

#include "dag/graph_writer.h"
#include "lanefit/function.h"

#include "llvm/ADT/Sequence.h"

namespace lanefit {

using Words = llvm::SmallVector<uint32_t, 16>;

constexpr bool isCall(Op op) { return op == Op::Call || op == Op::Invoke || op == Op::TailCall; }

constexpr bool hasEdges(Op op) {
  return op == Op::Jump || op == Op::Branch || op == Op::Switch || op == Op::JumpIndirect ||
         op == Op::Invoke;
}

/// An edge in a payload. The arguments of all edges are the node's last operands, in order.
struct EdgeRecord {
  uint32_t block = 0;
  uint32_t argumentCount = 0;
  Tag tag = 0;
  uint64_t weight = 0;
};
constexpr size_t EdgeWords = sizeof(EdgeRecord) / 4;

/// The payload of a terminator with edges. `own` holds what else the opcode carries: the packed
/// constants of a `switch`, or the `packCall` of an `invoke`.
Words packEdges(llvm::ArrayRef<EdgeRecord> edges, Payload own = {});
/// The edges in such a payload, which are read as they are visited. An empty payload has none.
inline auto unpackEdges(Payload payload) {
  return llvm::map_range(llvm::seq<size_t>(0, payload.empty() ? 0 : payload.back()), [=](size_t i) {
    return unpack<EdgeRecord>(payload.take_back(((payload.back() - i) * EdgeWords) + 1));
  });
}
/// The edges of a node; none unless it is a terminator that has some.
inline auto unpackEdges(const Graph &graph, Value node) {
  return unpackEdges(hasEdges(graph[node].op) ? GraphWriter::payload(graph, node) : Payload());
}

/// What precedes the edges in a node's payload; all of it, if the opcode has none.
Payload ownPayload(Op op, Payload payload);
/// The operands of a node that are not arguments of its edges.
llvm::ArrayRef<Value> ownOperands(const Graph &graph, Value node);

/// A function without its blocks.
Function declarationOf(const Function &function);

/// The edges that leave a block; none for the block of a dump.
llvm::SmallVector<Edge, 2> edgesOf(const Block &block);

/// The payload of a call. For a direct call, `site.params` describes only the variadic arguments,
/// and the rest of the signature is left to the module. The address and arguments are operands.
Words packCall(const CallSite &site);
/// The reverse of `packCall`.
CallSite unpackCall(Payload payload);

} // namespace lanefit
