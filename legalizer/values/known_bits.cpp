// What is known about the top bits of a value, from a short look at the nodes behind it.
#include "dag/match.h"
#include "legalizer/values/builder.h"

namespace lanefit {
namespace {

constexpr unsigned Depth = 4;

/// How many top bits of each lane are zeros, and how many equal the sign bit.
struct Top {
  uint32_t zeros = 0;
  uint32_t signs = 1;

  static Top ofZeros(uint32_t zeros) { return {zeros, std::max(zeros, 1U)}; }
  /// Of a value that was extended by `added` bits.
  Top extended(Fill fill, uint32_t added) const {
    if (fill == Fill::Zero || (fill == Fill::Sign && zeros > 0))
      return ofZeros(zeros + added);
    return fill == Fill::Sign ? Top{0, signs + added} : Top{};
  }
  Top truncated(uint32_t dropped) const {
    return {zeros > dropped ? zeros - dropped : 0, signs > dropped ? signs - dropped : 1};
  }
  /// Of a value that is one of two.
  Top orElse(Top other) const {
    return {std::min(zeros, other.zeros), std::min(signs, other.signs)};
  }
};

Top topOfBits(const llvm::APInt &bits) {
  return {bits.getBitWidth() - bits.getActiveBits(), bits.getNumSignBits()};
}

/// The constant in every lane of a value, with no undefined lane among them.
std::optional<uint64_t> uniformConstant(const Graph &graph, Value value) {
  const Value lane = splatOf(graph, value);
  if (lane == NoValue || graph[lane].op != Op::Constant || graph.type(lane).bits() > 64)
    return std::nullopt;
  return graph.immediate(lane);
}

Top topOfNode(const Builder &b, Value value, unsigned depth) {
  const Graph &graph = b.graph();
  const Node &node = graph[value];
  const uint32_t bits = node.type.bits();
  if (node.op == Op::Constant)
    return topOfBits(bits <= 64 ? llvm::APInt(bits, graph.immediate(value))
                                : graph.constant(value));
  if (depth == 0 || !node.type.isInt() || lanefit::has(node.flags, Modifiers))
    return {};
  const llvm::ArrayRef<Value> operands = graph.operands(value);
  const auto operand = [&](size_t i) { return topOfNode(b, operands[i], depth - 1); };
  const auto widthOf = [&](size_t i) { return graph.type(operands[i]).bits(); };
  switch (node.op) {
  case Op::BuildVector:
  case Op::SplatVector:
    return uniformConstant(graph, value) ? operand(0).truncated(widthOf(0) - bits) : Top{};
  case Op::Load: {
    const MemAccess access = graph.access(value);
    return access.type.bits() < bits ? Top{}.extended(access.extension, bits - access.type.bits())
                                     : Top{};
  }
  case Op::AssertZext:
    return Top::ofZeros(bits - std::min(bits, graph.typeOperand(value).bits()));
  case Op::AssertSext:
  case Op::SignExtendInReg:
    return Top{}.extended(Fill::Sign, bits - std::min(bits, graph.typeOperand(value).bits()));
  case Op::SetCC:
    return Top{}.extended(b.model.booleans(node.type), bits - 1);
  case Op::ZeroExtend:
    return operand(0).extended(Fill::Zero, bits - widthOf(0));
  case Op::SignExtend:
    return operand(0).extended(Fill::Sign, bits - widthOf(0));
  case Op::ZExtLow:
  case Op::ZExtHigh:
    return operand(0).extended(Fill::Zero, bits / 2);
  case Op::SExtLow:
  case Op::SExtHigh:
    return operand(0).extended(Fill::Sign, bits / 2);
  case Op::Truncate:
    return operand(0).truncated(widthOf(0) - bits);
  case Op::And: {
    const Top x = operand(0);
    const Top y = operand(1);
    const uint32_t zeros = std::max(x.zeros, y.zeros);
    return {zeros, std::max(zeros, std::min(x.signs, y.signs))};
  }
  case Op::Or:
  case Op::Xor:
  case Op::SMin:
  case Op::SMax:
    return operand(0).orElse(operand(1));
  case Op::UMin:
    return Top::ofZeros(std::max(operand(0).zeros, operand(1).zeros));
  case Op::Add: {
    const Top first = operand(1);
    return first.signs > 1 ? first.orElse(operand(0)).truncated(1) : Top{};
  }
  case Op::Select:
  case Op::VSelect:
    return operand(1).orElse(operand(2));
  case Op::Shl:
  case Op::Srl:
  case Op::Sra:
  case Op::ShlScalar:
  case Op::SrlScalar:
  case Op::SraScalar: {
    const Op shift = info(node.op).pattern == LanePattern::None ? node.op : info(node.op).combine;
    const std::optional<uint64_t> amount = uniformConstant(graph, operands[1]);
    if (!amount || *amount >= bits)
      return {};
    const auto by = static_cast<uint32_t>(*amount);
    if (shift == Op::Shl)
      return operand(0).truncated(by);
    const Top top = operand(0).extended(shift == Op::Srl ? Fill::Zero : Fill::Sign, by);
    return top.orElse({bits, bits});
  }
  default:
    return {};
  }
}

Top topOf(Builder &b, Val x);

/// The top of a value of `bits` bits in the low end of `reg`, given the value's own fill.
Top topWithin(Builder &b, Val reg, uint32_t bits) {
  return topOf(b, reg).truncated(reg.type.bits() - bits);
}

Top topOfLimbs(Builder &b, Val x) {
  uint32_t index = poolOf(b).memberCount(x) - 1;
  Val limb = poolOf(b).member(x, index);
  const uint32_t width = limb.type.bits();
  const uint32_t topBits = x.type.bits() - index * width;
  Top top = topWithin(b, limb, topBits);
  for (uint32_t seen = topBits; index > 0 && top.signs == seen; seen += width) {
    const Val above = std::exchange(limb, poolOf(b).member(x, --index));
    const Top next = topOf(b, limb);
    // A limb is the sign of the one below if it was shifted out of it, or if they are the same.
    const bool isItsSign =
        above == limb ||
        (above.isWhole() && b.graph()[above.id()].op == Op::Sra &&
         b.held(b.graph().operands(above.id())[0]) == limb &&
         uniformConstant(b.graph(), b.graph().operands(above.id())[1]) == width - 1);
    if (top.zeros == seen)
      top = Top::ofZeros(seen + next.zeros);
    else if (isItsSign && (above != limb || next.signs == width))
      top.signs = seen + next.signs;
  }
  return top;
}

Top topOf(Builder &b, Val x) {
  switch (x.form()) {
  case Form::Legal:
    return topOfNode(b, x.id(), Depth);
  case Form::Carried:
    return topWithin(b, b.held(x.id()), x.type.bits());
  case Form::Limbs:
    return topOfLimbs(b, x);
  case Form::Constant:
    return topOfBits(poolOf(b).constantBits(x));
  case Form::Splat:
    return topOf(b, poolOf(b).member(x, 0));
  default:
    return {};
  }
}

} // namespace

uint32_t Builder::leadingZeros(Val x) { return topOf(*this, x).zeros; }
uint32_t Builder::signBits(Val x) { return topOf(*this, x).signs; }

bool Builder::isFilled(Val x, Fill fill) {
  if (fill == Fill::Any || x.hasFill(fill))
    return true;
  Val reg;
  uint32_t bits = x.type.bits();
  if (x.form() == Form::Carried) {
    reg = held(x.id());
  } else if (x.form() == Form::Limbs) {
    const uint32_t top = pool.memberCount(x) - 1;
    reg = pool.member(x, top);
    bits -= top * reg.type.bits();
  } else {
    return (!x.isChunked() && x.form() != Form::Splat) || isFilled(pool.member(x, 0), fill);
  }
  const uint32_t above = reg.type.bits() - bits;
  return above == 0 || (fill == Fill::Zero ? leadingZeros(reg) >= above : signBits(reg) > above);
}

} // namespace lanefit
