// Turning the loops and branches that rules made into blocks.
#include "dag/sharing.h"
#include "legalizer/combine/passes.h"
#include "legalizer/combine/piece.h"
#include "legalizer/emit/marks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <deque>

namespace lanefit {
namespace outline {
namespace {

/// Whether the second arm of a branch does nothing, so that it needs no block.
bool isEmptyArm(const Graph &graph, Value opening) {
  Value node = graph.next(opening);
  while (traits(graph[node].op).shape == Shape::Leaf || markOf(graph, node) == Mark::Input)
    node = graph.next(node);
  return markOf(graph, node) == Mark::Join;
}

uint32_t countNewPieces(const Graph &graph) {
  uint32_t count = 0;
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (const Mark mark = markOf(graph, node); mark == Mark::LoopStart || mark == Mark::Then)
      count += 2;
    else if (mark == Mark::Else && !isEmptyArm(graph, node))
      count += 1;
  return count;
}

/// Whether a node is made again in each piece that uses it: a leaf, or a vector of constants.
/// Some operations take only a constant, and lanes that no scalar holds are spelled in parts.
bool isRemade(const Graph &graph, Value node) {
  const OpTraits row = traits(graph[node].op);
  if (row.shape == Shape::Leaf)
    return graph[node].op != Op::Param;
  const Value lanes = graph[node].op == Op::Bitcast ? graph.operands(node)[0] : node;
  const Op op = graph[lanes].op;
  return (op == Op::BuildVector || op == Op::SplatVector || op == Op::SplatVectorParts) &&
         all_of(graph.operands(lanes),
                [&](Value lane) { return traits(graph[lane].op).mayBeUniform; });
}

/// Whether glue holds the carry of a sum. Glue cannot leave its block, but such a sum can be done
/// again where the carry is needed.
bool isCarry(const Graph &graph, Value glue) {
  const Value node = graph.nodeOf(glue);
  const Op op = graph[node].op;
  if (op == Op::AddE || op == Op::SubE)
    return isCarry(graph, graph.operands(node).back());
  return op == Op::AddC || op == Op::SubC || op == Op::CarryFalse;
}

/// Deals the nodes of one block out to its pieces.
class Cutter {
public:
  /// New pieces get positions from `firstNew` on.
  Cutter(const Graph &graph, uint32_t block, uint32_t firstNew)
      : graph(graph), firstNew(firstNew), places(graph.size()) {
    open.push_back(&pieces.emplace_back(block, ""));
  }

  llvm::Error run() {
    const Value terminator = graph.roots().front();
    for (Value node = 0; node < graph.size(); node = graph.next(node)) {
      if (const Mark mark = markOf(graph, node); mark != Mark::None)
        cutAt(node, mark);
      else if (node != terminator && !isRemade(graph, node))
        if (llvm::Error error = place(node))
          return error;
    }
    assert(regions.empty());
    Piece &last = *open.back();
    for (const Value value : graph.shared())
      last.roots.push_back(use(last, value));
    for (Piece &piece : pieces)
      piece.roots[0] = &piece == &last ? copy(last, terminator) : piece.addTerminator();
    return llvm::Error::success();
  }

  /// Makes a part of a trace name the piece that its value went to.
  void follow(PartValue &part) const {
    const Place &home = places[part.value];
    part = {part.part, home.value, home.piece ? home.piece->position : part.block};
  }

  std::deque<Piece> pieces;

private:
  /// Where a value of the uncut graph went.
  struct Place {
    Piece *piece = nullptr; ///< Null for a value that is remade and has not been used yet.
    Value value = NoValue;  ///< `NoValue` for a chain that stands for the start of its piece.
    uint32_t depth = 0;     ///< How many regions it lies in.
    Value same = NoValue;   ///< If set, it is just another name for that value.
  };
  struct Region {
    Piece *before;
    Piece *first;
    llvm::SmallVector<Piece::Exit *, 2> ends{};
  };

  Piece::Exit *addExit(Piece &from, Value mark, uint32_t block = 0) const {
    from.origin = graph[mark].origin;
    return &from.exits.emplace_back(Piece::Exit{&from, block});
  }
  void pass(Piece::Exit *edge, Value value) { edge->args.push_back(use(*edge->from, value)); }
  Piece &addPiece(std::string_view kind) {
    return pieces.emplace_back(firstNew + pieces.size() - 1, kind);
  }
  void define(Value node, Value value) {
    places[node] = {open.back(), value, static_cast<uint32_t>(open.size() - 1)};
  }

  /// What stands for a value in a piece.
  Value use(Piece &piece, Value value) {
    while (places[value].same != NoValue)
      value = places[value].same;
    Place &home = places[value];
    if (home.piece == &piece && home.value != NoValue)
      return home.value;
    const Node &record = graph[value];
    if (record.type == Type::chain() && record.op != Op::Symbol)
      return piece.entry(record.origin);
    if (const auto known = piece.imported.find(value); known != piece.imported.end())
      return known->second;
    Value made = NoValue;
    if (record.type == Type::glue() && record.op == Op::Result) {
      const Value node = graph.nodeOf(value);
      made = copy(piece, node) + (value - node);
    } else if (isRemade(graph, value) && record.op != Op::Result) {
      made = copy(piece, value);
      home = home.piece ? home : Place{&piece, made};
    } else {
      made = piece.add({Op::Shared, record.type, {}, pack(home.piece->share(home.value))},
                       record.origin);
    }
    return piece.imported[value] = made;
  }

  Value copy(Piece &piece, Value node) {
    const Node &record = graph[node];
    llvm::SmallVector<Value, 8> operands;
    for (const Value operand : graph.operands(node))
      operands.push_back(use(piece, operand));
    return piece.add({record.op, resultTypes(graph, node), operands,
                      GraphWriter::payload(graph, node), record.flags},
                     record.origin);
  }

  /// Puts a node into the outermost piece in which all its operands are known.
  llvm::Error place(Value node) {
    uint32_t depth = 0;
    for (const Value operand : graph.operands(node))
      depth = std::max(depth, places[operand].depth);
    assert(depth < open.size() && "a value leaves its region only as a result");
    Piece &piece = graph[node].op == Op::Param ? pieces.front() : *open[depth];
    for (const Value operand : graph.operands(node))
      if (graph.type(operand) == Type::glue() && places[operand].piece != &piece &&
          !isCarry(graph, operand)) {
        const Source source = graph.source(node);
        return llvm::make_error<Diagnostic>(
            "a node that takes a loop stands between two nodes that are glued together",
            source.line, source.column, "move it before or after them");
      }
    if (graph[node].op == Op::TokenFactor) {
      placeJoin(piece, node, depth);
      return llvm::Error::success();
    }
    const Value made = copy(piece, node);
    for (uint32_t i = 0; i < graph[node].results; ++i)
      places[node + i] = {&piece, made + i, depth};
    return llvm::Error::success();
  }

  /// A `TokenFactor` need not wait for the chains of earlier pieces.
  void placeJoin(Piece &piece, Value node, uint32_t depth) {
    llvm::SmallSetVector<Value, 8> own;
    for (const Value chain : graph.operands(node))
      if (places[chain].piece == &piece && places[chain].value != NoValue)
        own.insert(places[chain].value);
    places[node] = {&piece, own.empty() ? NoValue : own[0], depth};
    if (own.size() > 1)
      places[node].value =
          piece.add({Op::TokenFactor, Type::chain(), own.getArrayRef(), {}, graph[node].flags},
                    graph[node].origin);
  }

  /// Starts the body or an arm of the innermost region.
  void enter(Value mark, std::string_view kind) {
    Region &region = regions.back();
    region.first = open.emplace_back(&addPiece(kind));
    addExit(*region.before, mark, region.first->position);
    define(mark, NoValue);
  }

  /// Starts the piece that follows the innermost region.
  void leave(Value mark, std::string_view kind) {
    closed = regions.pop_back_val();
    closed.ends.push_back(addExit(*open.pop_back_val(), mark));
    open.back() = &addPiece(kind);
    for (Piece::Exit *edge : closed.ends)
      edge->block = open.back()->position;
    define(mark, NoValue);
  }

  void cutAt(Value node, Mark mark) {
    const llvm::ArrayRef<Value> operands = graph.operands(node);
    Piece &piece = *open.back();
    if (mark == Mark::LoopEnd || mark == Mark::Then) {
      piece.condition = use(piece, operands[1]);
      piece.isNegated = (graph.immediate(node) & NegatedMark) != 0;
    }
    switch (mark) {
    case Mark::LoopStart:
    case Mark::Then:
      regions.push_back({&piece, nullptr});
      return enter(node, mark == Mark::Then ? "then" : "loop");
    case Mark::State:
      pass(&regions.back().before->exits.front(), operands[1]);
      return define(node, piece.addParam("state", graph.type(node), graph[node].origin));
    case Mark::LoopEnd: {
      Piece::Exit *const back = addExit(piece, node, regions.back().first->position);
      for (const Value next : operands.take_back((operands.size() - 2) / 2))
        pass(back, next);
      return leave(node, "done");
    }
    case Mark::Else:
      regions.back().ends.push_back(addExit(*open.pop_back_val(), node));
      if (!isEmptyArm(graph, node))
        return enter(node, "else");
      // The arm is then the second edge of the branch itself.
      open.push_back(regions.back().before);
      return define(node, NoValue);
    case Mark::Join:
      return leave(node, "join");
    case Mark::Input:
      define(node, NoValue);
      places[node].same = operands[1];
      return;
    default:
      for (const auto [edge, value] : llvm::zip_equal(closed.ends, operands.drop_front()))
        pass(edge, value);
      return define(node, piece.addParam("result", graph.type(node), graph[node].origin));
    }
  }

  const Graph &graph;
  uint32_t firstNew;
  std::vector<Place> places;
  /// The piece that takes the nodes of each depth. All but the last lead into a region.
  llvm::SmallVector<Piece *, 4> open;
  llvm::SmallVector<Region, 4> regions;
  Region closed{}; ///< The one whose results are being named.
};

} // namespace
} // namespace outline

llvm::Error outlineRegions(Draft &draft) {
  Function &function = draft.edit();
  const auto blocks = static_cast<uint32_t>(function.blocks.size());
  std::vector<uint32_t> lastPiece; // It shares what its block did.
  llvm::StringSet<> names;
  uint32_t total = blocks;
  for (uint32_t i = 0; i < blocks; ++i) {
    const uint32_t added = outline::countNewPieces(function.blocks[i].graph);
    total += added;
    lastPiece.push_back(added == 0 ? i : total - 1);
    names.insert(function.blocks[i].name);
  }
  function.blocks.resize(total);

  for (uint32_t i = 0, firstNew = blocks; i < blocks; ++i) {
    Block &block = function.blocks[i];
    redirectShared(block.graph, [&](SharedRef &ref) { ref.block = lastPiece[ref.block]; });
    if (lastPiece[i] == i)
      continue;
    const Graph whole = std::exchange(block.graph, {});
    outline::Cutter cutter(whole, i, firstNew);
    if (llvm::Error error = cutter.run())
      return error;
    for (outline::Piece &piece : cutter.pieces) {
      Block &filled = function.blocks[piece.position];
      filled.graph = piece.nodes.graph();
      llvm::append_range(filled.params, piece.params);
      GraphWriter(filled.graph).setRoots(piece.roots);
      GraphWriter(filled.graph).setAnnotations(GraphWriter::annotations(whole));
      if (&filled == &block)
        continue;
      // `body.loop`, or with a number if that is taken.
      filled.name = (block.name.empty() ? "" : block.name + ".") + std::string(piece.kind);
      while (!names.insert(filled.name).second)
        filled.name += std::to_string(piece.position);
      filled.origin = block.origin != NoBlock ? block.origin : i;
      ++firstNew;
    }
    draft.follow(i, [&](PartValue &part) { cutter.follow(part); });
    for (const outline::Piece &piece : cutter.pieces)
      draft.sweep(piece.position);
  }
  return llvm::Error::success();
}

} // namespace lanefit
