// Turning scalable types into fixed ones, for a vscale that is known.
#include "dag/control.h"
#include "legalizer/combine/passes.h"

#include <cstdlib>
#include <utility>

namespace lanefit {
namespace {

/// Multiplies by vscale whatever is stated per unit of it: lane counts, positions and sizes.
class Scaler {
public:
  explicit Scaler(uint32_t vscale) : vscale(vscale) {}

  void scale(std::vector<Param> &params) {
    for (Param &param : params) {
      param.type = fixed(param.type);
      scale(param.piece);
    }
  }

  /// What replaces the node that is being visited.
  Match scaled(Rewriter &out) {
    const Graph &from = out.from;
    const Value node = out.current();
    llvm::SmallVector<Type, 4> types = resultTypes(from, node);
    for (Type &type : types)
      type = fixed(type);
    if (from[node].op == Op::VScale)
      return out.constant(llvm::APInt(64, from.immediate(node)).sextOrTrunc(types[0].bits()) *
                          vscale);
    return isOutOfRange(from, node) ? out.add(Op::Poison, types)
                                    : out.remake(types, payloadOf(from, node));
  }

  /// A type that has no fixed counterpart, if one was met.
  Type tooLong;

private:
  Type fixed(Type type) {
    if (!type.isScalable())
      return type;
    const uint64_t lanes = uint64_t{type.lanes()} * vscale;
    if (lanes > Type::MaxCount) {
      tooLong = type;
      return type;
    }
    return Type::vector(type, static_cast<uint32_t>(lanes));
  }

  void scale(Piece &piece) {
    if (!piece.whole.isScalable())
      return;
    piece.whole = fixed(piece.whole);
    piece.firstLane *= vscale;
    piece.lanes *= vscale;
  }

  /// The vector that an `insert_subvector` or `extract_subvector` moves; none for other nodes.
  static Type movedPart(Match node) {
    return (node.is(Op::InsertSubvector) ? node[1] : node.as(Op::ExtractSubvector)).type();
  }

  /// Whether a node names lanes that only a greater vscale has.
  bool isOutOfRange(const Graph &graph, Value node) {
    const uint64_t position = graph.immediate(node);
    if (const Type part = movedPart({graph, node}); part && !part.isScalable())
      return position + part.lanes() > fixed(graph.type(graph.operands(node)[0])).lanes();
    return (graph[node].op == Op::VectorSplice || graph[node].op == Op::VpSplice) &&
           std::abs(static_cast<int64_t>(position)) > int64_t{fixed(graph.type(node)).lanes()};
  }

  /// Whether a node's immediate counts lanes per unit of vscale.
  static bool hasScalablePosition(Match node) {
    return movedPart(node).isScalable() ||
           node.as(Op::LoopDependenceWar, Op::LoopDependenceRaw).type().isScalable();
  }

  Words payloadOf(const Graph &graph, Value node) {
    Words words(GraphWriter::payload(graph, node));
    const auto overwrite = [&](const auto &record) { llvm::copy(pack(record), words.begin()); };
    const Op op = graph[node].op;
    if (info(op).shape == Shape::Memory) {
      MemAccess access = graph.access(node);
      access.type = fixed(access.type);
      overwrite(access);
    } else if (op == Op::FrameIndex) {
      StackSlot slot = graph.slot(node);
      slot.size *= std::exchange(slot.scalable, false) ? vscale : 1;
      overwrite(slot);
    } else if (op == Op::Register) {
      RegisterRef reg = graph.registerRef(node);
      scale(reg.piece);
      overwrite(reg);
    } else if (isCall(op)) {
      // The signature comes first, and keeps its size.
      CallSite site = unpackCall(ownPayload(op, words));
      scale(site.params);
      scale(site.results);
      llvm::copy(packCall(site), words.begin());
    } else if (hasScalablePosition({graph, node})) {
      overwrite(graph.immediate(node) * vscale);
    }
    return words;
  }

  uint32_t vscale;
};

} // namespace

llvm::Error fixVScale(Draft &draft, uint32_t vscale) {
  Scaler scaler(vscale);
  Function &function = draft.edit();
  scaler.scale(function.params);
  scaler.scale(function.results);
  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    scaler.scale(function.blocks[block].params);
    Rewriter out(draft.graph(block));
    out.run([&](Value) { out.replace(scaler.scaled(out)); });
    draft.commit(block, out);
  }
  if (scaler.tooLong)
    return llvm::make_error<Diagnostic>(
        "at a vscale of " + std::to_string(vscale) + ", " + scaler.tooLong.str() +
        " has more lanes than the limit of " + std::to_string(Type::MaxCount));
  return llvm::Error::success();
}

} // namespace lanefit
