// Unpacking a `v96i1` into registers and packing it again takes many nodes for each register, and
// is needless if its lanes only move. Each such vector gets a *twin*, the integer of its bits. A
// store, a bitcast to a scalar or an extracted lane then takes the twin, and the vector dies.
#include "legalizer/combine/packed_moves.h"

#include "dag/op_traits.h"
#include "legalizer/combine/rewrites.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::combine {
namespace {

using llvm::APInt;

/// Each move of a twin works on all of it, so a much longer vector is better left in chunks.
constexpr uint64_t MostBits = 4096;

Type twinType(Type vector) { return Type::integer(static_cast<uint32_t>(vector.totalBits())); }

bool isOrdinary(const MemAccess &access, Type type) {
  return access.type == type && access.indexing == Indexing::None &&
         access.ordering == Ordering::None;
}

/// What is known of a value, and then what is asked of it.
struct Plan {
  bool canBeBits = false;
  bool isWanted = false;
  bool isCut = false; ///< Poison in some of its lanes must leave the others as they are.
};

class Rewriter {
public:
  Rewriter(const Graph &from, const TargetSpec &target)
      : from(from), target(target), plans(from.size()) {}

  /// Gives whether anything is to be done.
  bool plan();
  Graph run(llvm::SmallVectorImpl<Value> &renumbered);

private:
  bool canBeBits(Value node) const;
  Value sinkOperand(Value node) const;

  Value load(Value node, llvm::ArrayRef<Value> renumbered);
  Value twin(Replacer &out, Value node, llvm::ArrayRef<Value> renumbered);
  Value sink(Replacer &out, Value node, llvm::ArrayRef<Value> renumbered);

  uint32_t position(Type whole, uint64_t first, uint32_t lanes) const;
  Value resize(Replacer &out, Value x, Type type) const;
  Value extract(Replacer &out, Value vector, uint64_t first, uint32_t lanes, Type type) const;
  Value place(Replacer &out, Value node, Value part, uint64_t first) const;
  Value guarded(Replacer &out, Value node, Value operand) const;
  APInt constantBits(Type type, const ConstantLanes &constants) const;

  const Graph &from;
  const TargetSpec &target;
  std::vector<Plan> plans;
  std::vector<Value> twins;
  Graph to;
};

Value constant(Replacer &out, const APInt &bits) {
  return out.add(Op::Constant, Type::integer(bits.getBitWidth()), {}, packConstant(bits));
}

// Mask registers are loaded, stored and cut as they are.
bool isCandidate(Type type, const TargetSpec &target) {
  if (type.totalBits() > MostBits || target.isLegal(type))
    return false;
  const Type part = target.layout(type).part;
  return !part.isVector() || !part.isBool();
}

bool Rewriter::canBeBits(Value node) const {
  const Type type = from.type(node);
  if (!isPacked(type) || has(from[node].flags, Modifiers))
    return false;
  const llvm::ArrayRef<Value> operands = from.operands(node);
  const auto allCan = [&] {
    return llvm::all_of(operands, [&](Value x) { return plans[x].canBeBits; });
  };
  switch (from[node].op) {
  case Op::Load:
    return isOrdinary(from.access(node), type);
  case Op::Undef:
  case Op::Poison:
    return true;
  case Op::BuildVector:
  case Op::SplatVector:
    return constantsOf(from, node).has_value();
  case Op::Bitcast:
    return from.type(operands[0]) == twinType(type) || allCan();
  case Op::ExtractSubvector:
  case Op::InsertSubvector:
  case Op::ConcatVectors:
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::Freeze:
    return allCan();
  default:
    return false;
  }
}

/// The vector that a node would rather have as bits; `NoValue` if there is none.
Value Rewriter::sinkOperand(Value node) const {
  const Op op = from[node].op;
  if (op != Op::Store && op != Op::Bitcast && op != Op::ExtractVectorElt)
    return NoValue;
  const llvm::ArrayRef<Value> operands = from.operands(node);
  const Value vector = operands[op == Op::Store ? 1 : 0];
  if (!plans[vector].canBeBits)
    return NoValue;
  const Type type = from.type(vector);
  if (op == Op::ExtractVectorElt)
    return from[operands[1]].op == Op::Constant && from.constant(operands[1]).ult(type.lanes())
               ? vector
               : NoValue;
  const bool fits =
      op == Op::Store ? isOrdinary(from.access(node), type) : from.type(node) == twinType(type);
  return fits ? vector : NoValue;
}

bool Rewriter::plan() {
  for (Value node = 0; node < from.size(); node = from.next(node))
    plans[node].canBeBits = canBeBits(node) && isCandidate(from.type(node), target);
  bool hasSink = false;
  for (Value node = from.size(); node-- > 0;) {
    const Op op = from[node].op;
    const bool cuts = plans[node].isCut || op == Op::ExtractSubvector ||
                      op == Op::ExtractVectorElt || op == Op::InsertSubvector || op == Op::Freeze;
    const bool isSink = sinkOperand(node) != NoValue;
    hasSink = hasSink || isSink;
    if (!isSink && !plans[node].isWanted)
      continue;
    for (const Value operand : from.operands(node)) {
      plans[operand].isWanted = plans[operand].canBeBits;
      plans[operand].isCut = plans[operand].isCut || cuts;
    }
  }
  return hasSink;
}

/// The bits below some lanes in the twin. The first lane is the highest on a big-endian target.
uint32_t Rewriter::position(Type whole, uint64_t first, uint32_t lanes) const {
  const uint64_t below = target.model.bigEndian ? whole.lanes() - first - lanes : first;
  return static_cast<uint32_t>(below) * whole.bits();
}

Value Rewriter::resize(Replacer &out, Value x, Type type) const {
  if (to.type(x) == type)
    return x;
  return out.add(to.type(x).bits() < type.bits() ? Op::ZeroExtend : Op::Truncate, type, x);
}

Value Rewriter::extract(Replacer &out, Value vector, uint64_t first, uint32_t lanes,
                        Type type) const {
  const Type whole = twinType(from.type(vector));
  Value bits = twins[vector];
  if (const uint32_t below = position(from.type(vector), first, lanes); below != 0)
    bits = out.add(Op::Srl, whole, {bits, constant(out, APInt(whole.bits(), below))});
  return resize(out, bits, type);
}

/// The twin of an operand that `node` merges with others. An integer is poison as a whole, which
/// is right only if it is then used as a whole.
Value Rewriter::guarded(Replacer &out, Value node, Value operand) const {
  const Value bits = twins[operand];
  return plans[node].isCut ? out.add(Op::Freeze, to.type(bits), bits) : bits;
}

/// The twin of `part` at lane `first` of `node`, with zeros around it.
Value Rewriter::place(Replacer &out, Value node, Value part, uint64_t first) const {
  const Type type = twinType(from.type(node));
  const Value wide = resize(out, guarded(out, node, part), type);
  const uint32_t below = position(from.type(node), first, from.type(part).lanes());
  return below == 0 ? wide
                    : out.add(Op::Shl, type, {wide, constant(out, APInt(type.bits(), below))});
}

APInt Rewriter::constantBits(Type type, const ConstantLanes &constants) const {
  APInt bits(twinType(type).bits(), 0);
  for (uint32_t i = 0; i < type.lanes(); ++i)
    if (const std::optional<APInt> &lane = constants.lanes[constants.lanes.size() == 1 ? 0 : i])
      bits.insertBits(lane->zextOrTrunc(type.bits()), position(type, i, 1));
  return bits;
}

Value Rewriter::twin(Replacer &out, Value node, llvm::ArrayRef<Value> renumbered) {
  const Type vector = from.type(node);
  const Type type = twinType(vector);
  const llvm::ArrayRef<Value> operands = from.operands(node);
  switch (const Op op = from[node].op) {
  case Op::Bitcast:
    return plans[operands[0]].canBeBits ? twins[operands[0]] : renumbered[operands[0]];
  case Op::ExtractSubvector:
    return extract(out, operands[0], from.immediate(node), vector.lanes(), type);
  case Op::InsertSubvector: {
    const Type part = from.type(operands[1]);
    const uint32_t below = position(vector, from.immediate(node), part.lanes());
    const APInt hole = APInt::getBitsSet(type.bits(), below, below + twinType(part).bits());
    // What is replaced may be poison even where the result is not cut.
    const Value whole = out.add(Op::Freeze, type, twins[operands[0]]);
    const Value rest = out.add(Op::And, type, {whole, constant(out, ~hole)});
    return out.add(Op::Or, type, {rest, place(out, node, operands[1], from.immediate(node))});
  }
  case Op::ConcatVectors: {
    Value bits = place(out, node, operands[0], 0);
    for (size_t i = 1; i < operands.size(); ++i)
      bits = out.add(Op::Or, type,
                     {bits, place(out, node, operands[i], i * from.type(operands[i]).lanes())});
    return bits;
  }
  case Op::And:
  case Op::Or:
  case Op::Xor:
    return out.add(op, type, {twins[operands[0]], twins[operands[1]]});
  case Op::Freeze:
    return out.add(op, type, twins[operands[0]]);
  default:
    const std::optional<ConstantLanes> constants = constantsOf(from, node);
    return constant(out, constants ? constantBits(vector, *constants) : APInt(type.bits(), 0));
  }
}

Value Rewriter::sink(Replacer &out, Value node, llvm::ArrayRef<Value> renumbered) {
  const Value vector = sinkOperand(node);
  const llvm::ArrayRef<Value> operands = from.operands(node);
  if (from[node].op == Op::Bitcast)
    return twins[vector];
  if (from[node].op == Op::ExtractVectorElt)
    return extract(out, vector, from.immediate(operands[1]), 1, from.type(node));
  MemAccess access = from.access(node);
  access.type = twinType(access.type);
  return out.add(Op::Store, Type::chain(),
                 {renumbered[operands[0]], twins[vector], renumbered[operands[2]]}, pack(access));
}

Value Rewriter::load(Value node, llvm::ArrayRef<Value> renumbered) {
  MemAccess access = from.access(node);
  access.type = twinType(access.type);
  const llvm::ArrayRef<Value> operands = from.operands(node);
  return GraphWriter(to).append({Op::Load,
                                 {access.type, Type::chain()},
                                 {renumbered[operands[0]], renumbered[operands[1]]},
                                 pack(access),
                                 from[node].flags},
                                from[node].origin);
}

Graph Rewriter::run(llvm::SmallVectorImpl<Value> &renumbered) {
  renumbered.resize(from.size());
  twins.assign(from.size(), NoValue);
  for (Value node = 0; node < from.size(); node = from.next(node)) {
    Replacer out(to, copyNode(from, node, to, renumbered));
    if (sinkOperand(node) != NoValue) {
      renumbered[node] = sink(out, node, renumbered);
    } else if (plans[node].isWanted && from[node].op == Op::Load) {
      twins[node] = load(node, renumbered);
      renumbered[node] = out.add(Op::Bitcast, from.type(node), twins[node]);
      renumbered[node + 1] = twins[node] + 1;
    } else if (plans[node].isWanted) {
      twins[node] = twin(out, node, renumbered);
    }
  }
  sweep(from, to, renumbered);
  return std::move(to);
}

} // namespace

bool mayStartPackedBits(const Node &node, const TargetSpec &target) {
  const bool isSource =
      node.op == Op::Load || node.op == Op::Bitcast || traits(node.op).mayBeUniform;
  return isSource && isCandidate(node.type, target);
}

std::optional<Graph> keepPackedBits(const Graph &graph, const TargetSpec &target,
                                    llvm::SmallVectorImpl<Value> &renumbered) {
  Rewriter rewriter(graph, target);
  if (!rewriter.plan())
    return std::nullopt;
  return rewriter.run(renumbered);
}

} // namespace lanefit::combine
