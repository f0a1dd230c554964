// WebAssembly has no goto. A `br` leaves an enclosing `block` or repeats an enclosing `loop`, so
// the code is nested along the dominator tree: a block that several edges reach follows a `block`
// that its dominator opens, and any other stands in place of the one edge to it.
#include "wasmcc.h"

#include <llvm/ADT/STLExtras.h>

using namespace lanefit;

namespace wasmcc {
namespace {

class BodyWriter {
public:
  BodyWriter(llvm::raw_ostream &out, Context &context)
      : out(out), context(context), blocks(context.function.blocks), places(blocks.size()) {}

  llvm::Error run() {
    number(0);
    std::reverse(order.begin(), order.end());
    for (size_t rank = 0; rank < order.size(); ++rank)
      places[order[rank]].rank = rank;
    // Where every loop has one entry, the forward edges alone settle the dominators.
    for (const uint32_t from : order) {
      places[from].isOwnLoop =
          llvm::any_of(edgesOf(from), [&](const Edge &edge) { return edge.block == from; });
      if (places[from].isJoin)
        places[places[from].dominator].joins.push_back(from);
      for (const Edge &edge : edgesOf(from))
        if (!noteEdge(from, edge.block))
          return llvm::make_error<Diagnostic>("@" + context.function.name +
                                              " has a loop with two entries");
    }
    return writeTree(0);
  }

private:
  struct Place {
    bool isSeen = false;
    bool isLoop = false; ///< Another block goes back to it.
    bool isOwnLoop =
        false;       ///< It goes back to itself. What follows it then stands outside the loop.
    size_t rank = 0; ///< The position in reverse postorder.
    bool isReached = false;
    bool isJoin =
        false; ///< Several forward edges reach it, or one that leaves a loop of one block.
    uint32_t dominator = 0;
    std::vector<uint32_t> joins; ///< The blocks that it dominates and that are joins.
  };

  Value terminator(uint32_t block) const {
    return blocks[block].graph.nodeOf(blocks[block].graph.roots()[0]);
  }
  llvm::SmallVector<Edge, 2> edgesOf(uint32_t block) const {
    return blocks[block].graph.edges(terminator(block));
  }
  bool goesBack(uint32_t from, uint32_t to) const { return places[to].rank <= places[from].rank; }

  void number(uint32_t block) {
    if (std::exchange(places[block].isSeen, true))
      return;
    for (const Edge &edge : edgesOf(block))
      number(edge.block);
    order.push_back(block);
  }

  uint32_t commonDominator(uint32_t x, uint32_t y) const {
    while (x != y) {
      uint32_t &later = places[x].rank > places[y].rank ? x : y;
      later = places[later].dominator;
    }
    return x;
  }

  /// False for an edge back to a block that does not dominate its source.
  bool noteEdge(uint32_t from, uint32_t to) {
    Place &place = places[to];
    if (goesBack(from, to)) {
      place.isLoop |= from != to;
      return commonDominator(from, to) == to;
    }
    place.isJoin = place.isReached || places[from].isOwnLoop;
    place.dominator =
        std::exchange(place.isReached, true) ? commonDominator(place.dominator, from) : from;
    return true;
  }

  llvm::Error writeTree(uint32_t block) {
    const Place &place = places[block];
    if (place.isLoop)
      out << "    loop $again" << block << '\n';
    for (const uint32_t join : llvm::reverse(place.joins))
      out << "    block $to" << join << '\n';
    const bool endsEarly = place.isOwnLoop && !place.isLoop;
    if (endsEarly)
      out << "    loop $again" << block << '\n';
    std::vector<uint32_t> uses = useCounts(blocks[block].graph);
    for (const Value value : blocks[block].graph.shared())
      ++uses[value];
    for (const Value node : blocks[block].graph.schedule())
      if (node != terminator(block))
        if (llvm::Error error = writeNode(out, context, block, node, uses[node] == 1))
          return error;
    if (llvm::Error error = writeTerminator(block))
      return error;
    if (endsEarly)
      out << "    end\n";
    for (const uint32_t join : place.joins) {
      out << "    end\n";
      if (llvm::Error error = writeTree(join))
        return error;
    }
    if (place.isLoop)
      out << "    end\n";
    return llvm::Error::success();
  }

  /// All arguments go on the stack first, so that one parameter cannot overwrite the next's.
  llvm::Error writeEdge(uint32_t from, const Edge &edge) {
    for (const Value arg : edge.args)
      out << "    " << read(context, from, arg) << '\n';
    for (size_t i = edge.args.size(); i-- > 0;)
      out << "    (local.set " << paramLocal(edge.block, i) << ")\n";
    if (!goesBack(from, edge.block) && !places[edge.block].isJoin)
      return writeTree(edge.block);
    out << (goesBack(from, edge.block) ? "    (br $again" : "    (br $to") << edge.block << ")\n";
    return llvm::Error::success();
  }

  llvm::Error writeTerminator(uint32_t block) {
    const Graph &graph = blocks[block].graph;
    const Value node = terminator(block);
    switch (graph[node].op) {
    case Op::Branch:
      out << "    " << read(context, block, graph.operands(node)[1], Type::integer(32)) << " if\n";
      if (llvm::Error error = writeEdge(block, edgesOf(block).front()))
        return error;
      out << "    end\n";
      [[fallthrough]];
    case Op::Jump:
      return writeEdge(block, edgesOf(block).back());
    case Op::Switch: {
      // The cases of a jump table count up from zero. Each edge follows the end of one block.
      const llvm::SmallVector<Edge, 2> edges = edgesOf(block);
      std::string depths;
      for (size_t i = 1; i <= edges.size(); ++i) {
        out << "    block\n";
        depths += ' ' + std::to_string(i % edges.size());
      }
      out << "    " << read(context, block, graph.operands(node)[1]) << " br_table" << depths
          << '\n';
      for (const Edge &edge : edges) {
        out << "    end\n";
        if (llvm::Error error = writeEdge(block, edge))
          return error;
      }
      return llvm::Error::success();
    }
    case Op::Return:
      if (context.frameBytes != 0)
        out << "    (global.set $stack (i32.add (local.get $frame) (i32.const "
            << context.frameBytes << ")))\n";
      out << "    (return";
      for (const Value result : graph.operands(node).drop_front())
        out << ' ' << read(context, block, result);
      out << ")\n";
      return llvm::Error::success();
    case Op::Unreachable:
      out << "    (unreachable)\n";
      return llvm::Error::success();
    default:
      return writeNode(out, context, block, node);
    }
  }

  llvm::raw_ostream &out;
  Context &context;
  const std::vector<Block> &blocks;
  std::vector<Place> places;
  std::vector<uint32_t> order;
};

} // namespace

llvm::Error writeBody(llvm::raw_ostream &out, Context &context) {
  return BodyWriter(out, context).run();
}

} // namespace wasmcc
