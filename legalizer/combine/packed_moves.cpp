// Unpacking a `v96i1` into registers and packing it again takes many nodes for each register, and
// is needless if its lanes only move. So each such vector is also computed as the integer of its
// bits. A store, a bitcast to a scalar or an extracted lane takes that integer, and the vector
// dies.
#include "legalizer/combine/passes.h"

namespace lanefit {
namespace combine {
namespace {

using llvm::APInt;

/// Each move works on the whole integer, so a much longer vector is better left in chunks.
constexpr uint64_t MostBits = 4096;

Type bitsType(Type vector) { return Type::integer(static_cast<uint32_t>(vector.totalBits())); }

/// Whether a vector's lanes share bytes. Mask registers are loaded, stored and cut as they are.
bool isCandidate(Type type, TypeTable &types) {
  if (!type.isVector() || type.bits() % 8 == 0 || type.isScalable() ||
      type.totalBits() > MostBits || types.isLegal(type))
    return false;
  const Type part = types.findLayout(type).part;
  return !part.isVector() || !part.isBool();
}

class PackedMoves : public Rewriter {
public:
  PackedMoves(const Graph &from, TypeTable &types)
      : Rewriter(from), types(types), plans(from.size()) {
    if (plan())
      run([&](Value node) { visit({from, node}); });
  }

private:
  /// What is known of a value, and then what is asked of it.
  struct Plan {
    bool canBeBits = false;
    bool isWanted = false;
    bool isCut = false; ///< Poison in some of its lanes must leave the others as they are.
    Match bits;
  };

  // All of these take nodes of the old graph.

  Match bitsOf(Match vector) const { return plans[vector.id()].bits; }

  bool canBeBits(Match node) const {
    const auto allCan = [&] {
      return all_of(node.operands(), [&](Match x) { return plans[x.id()].canBeBits; });
    };
    if (node.is(Op::Load))
      return isOrdinary(node.access(), node.type());
    if (node.is(Op::Undef, Op::Poison) || isConstant(from, node.id()) ||
        node.as(Op::Bitcast)[0].type() == bitsType(node.type()))
      return true;
    return node.is(Op::Bitcast, Op::ExtractSubvector, Op::InsertSubvector, Op::ConcatVectors,
                   Op::And, Op::Or, Op::Xor, Op::Freeze) &&
           allCan();
  }

  /// The vector that a node would rather have as bits, if there is one.
  Match sinkOperand(Match node) const {
    const Match vector =
        node.is(Op::Store) ? node[1] : node.as(Op::Bitcast, Op::ExtractVectorElt)[0];
    if (!vector || !plans[vector.id()].canBeBits)
      return {};
    if (node.is(Op::ExtractVectorElt))
      return node[1].constant().value_or(APInt::getMaxValue(32)).ult(vector.type().lanes())
                 ? vector
                 : Match();
    const bool fits = node.is(Op::Store) ? isOrdinary(node.access(), vector.type())
                                         : node.type() == bitsType(vector.type());
    return fits ? vector : Match();
  }

  /// Gives whether anything is to be done.
  bool plan() {
    for (Value node = 0; node < from.size(); node = from.next(node))
      plans[node].canBeBits = isCandidate(from.type(node), types) && canBeBits({from, node});
    bool hasSink = false;
    for (Value value = from.size(); value-- > 0;) {
      const Match node(from, value);
      if (!plans[value].isWanted && !sinkOperand(node))
        continue;
      hasSink = true;
      const bool cuts = plans[value].isCut || node.is(Op::ExtractSubvector, Op::ExtractVectorElt,
                                                      Op::InsertSubvector, Op::Freeze);
      for (const Value operand : from.operands(value)) {
        plans[operand].isWanted = plans[operand].canBeBits;
        plans[operand].isCut = plans[operand].isCut || cuts;
      }
    }
    return hasSink;
  }

  /// The bits below some lanes in the integer. The first lane is the highest on a big-endian
  /// target.
  uint32_t position(Type whole, uint64_t first, uint32_t lanes) const {
    const uint64_t below = types.model.bigEndian ? whole.lanes() - first - lanes : first;
    return static_cast<uint32_t>(below) * whole.bits();
  }

  Match resize(Match x, Type type) {
    return x.type() == type
               ? x
               : add(x.type().bits() < type.bits() ? Op::ZeroExtend : Op::Truncate, type, x);
  }

  Match shift(Op op, Match x, uint32_t amount) {
    return amount == 0 ? x : add(op, x.type(), {x, constant(APInt(x.type().bits(), amount))});
  }

  Match extract(Match vector, uint64_t first, uint32_t lanes, Type type) {
    const Match low = shift(Op::Srl, bitsOf(vector), position(vector.type(), first, lanes));
    return type.isInt() ? resize(low, type) : add(Op::Bitcast, type, resize(low, type.asInt()));
  }

  /// The bits of `part` at lane `first` of `node`, with zeros around them. An integer is poison as
  /// a whole, which is right only if it is then used as a whole.
  Match place(Match node, Match part, uint64_t first) {
    Match bits = bitsOf(part);
    if (plans[node.id()].isCut)
      bits = add(Op::Freeze, bits.type(), bits);
    return shift(Op::Shl, resize(bits, bitsType(node.type())),
                 position(node.type(), first, part.type().lanes()));
  }

  Match constantBits(Match node) {
    const Type type = node.type();
    APInt bits(bitsType(type).bits(), 0);
    if (const std::optional<ConstantLanes> known = node.constants())
      for (uint32_t i = 0; i < type.lanes(); ++i)
        if (const std::optional<APInt> &lane = known->lanes[known->lanes.size() == 1 ? 0 : i])
          bits.insertBits(*lane, position(type, i, 1));
    return constant(bits);
  }

  Match makeBits(Match node) {
    const Type type = bitsType(node.type());
    const uint64_t first = from.immediate(node.id());
    switch (node.op()) {
    case Op::Load: {
      MemAccess access = node.access();
      access.type = type;
      const Match bits = remake({type, Type::chain()}, pack(access));
      replace(node.id(), add(Op::Bitcast, node.type(), bits));
      replace(node.id() + 1, result(bits, 1));
      return bits;
    }
    case Op::Bitcast:
      return plans[node[0].id()].canBeBits ? bitsOf(node[0]) : (*this)[node[0].id()];
    case Op::ExtractSubvector:
      return extract(node[0], first, node.type().lanes(), type);
    case Op::InsertSubvector: {
      const uint32_t below = position(node.type(), first, node[1].type().lanes());
      const APInt hole =
          APInt::getBitsSet(type.bits(), below, below + bitsType(node[1].type()).bits());
      // What is replaced may be poison even where the result is not cut.
      const Match rest =
          add(Op::And, type, {add(Op::Freeze, type, bitsOf(node[0])), constant(~hole)});
      return add(Op::Or, type, {rest, place(node, node[1], first)});
    }
    case Op::ConcatVectors: {
      Match bits = place(node, node[0], 0);
      for (size_t i = 1; i < node.operandCount(); ++i)
        bits = add(Op::Or, type, {bits, place(node, node[i], i * node[i].type().lanes())});
      return bits;
    }
    case Op::And:
    case Op::Or:
    case Op::Xor:
      return add(node.op(), type, {bitsOf(node[0]), bitsOf(node[1])});
    case Op::Freeze:
      return add(Op::Freeze, type, bitsOf(node[0]));
    default:
      return constantBits(node);
    }
  }

  void visit(Match node) {
    const Match vector = sinkOperand(node);
    if (!vector) {
      if (plans[node.id()].isWanted)
        plans[node.id()].bits = makeBits(node);
    } else if (node.is(Op::Store)) {
      MemAccess access = node.access();
      access.type = bitsType(access.type);
      const Match copy = (*this)[node.id()];
      replace(add(Op::Store, Type::chain(), {copy[0], bitsOf(vector), copy[2]}, pack(access)));
    } else {
      replace(node.is(Op::Bitcast) ? bitsOf(vector)
                                   : extract(vector, from.immediate(node[1].id()), 1, node.type()));
    }
  }

  TypeTable &types;
  std::vector<Plan> plans;
};

/// Whether some vector could be the first to stay an integer.
bool hasPackedSource(const Graph &graph, TypeTable &types) {
  return any_of(GraphWriter::records(graph), [&](const Node &node) {
    return node.type.bits() % 8 != 0 &&
           (node.op == Op::Load || node.op == Op::Bitcast || traits(node.op).mayBeUniform) &&
           isCandidate(node.type, types);
  });
}

} // namespace
} // namespace combine

void keepPackedBits(Draft &draft, TypeTable &types) {
  for (uint32_t block = 0; block < draft.blockCount(); ++block)
    if (combine::hasPackedSource(draft.graph(block), types)) {
      combine::PackedMoves out(draft.graph(block), types);
      draft.commit(block, out);
    }
}

} // namespace lanefit
