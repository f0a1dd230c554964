#include "legalizer/emit/narrow_float.h"

#include "dag/formats.h"

namespace lanefit {
namespace {

/// Rounding a sum, product or quotient of p-bit numbers to 2p + 2 bits or more never moves it onto
/// a midpoint between p-bit numbers, so rounding that again gives the correctly rounded result.
bool roundsTwiceHarmlessly(Type wide, Type narrow) {
  return !isPair(wide) && floatFormat(wide).precision >= 2 * floatFormat(narrow).precision + 2;
}

/// Whether legalizing would only widen the narrow operation again.
bool lacksInRegisters(const TargetSpec &target, Op op, Type type) {
  const Type part = target.layout(type).part;
  return part.isFloat() && !target.has(op, part);
}

std::optional<NarrowArithmetic::Operand> narrowed(const Graph &graph, Value value, Type narrow) {
  if (graph[value].op == Op::FpExtend && !has(graph[value].flags, Modifiers)) {
    const Value source = graph.operands(value)[0];
    if (graph.type(source) != narrow)
      return std::nullopt;
    return NarrowArithmetic::Operand{source};
  }
  std::optional<ConstantLanes> constants = constantsOf(graph, value);
  if (!constants)
    return std::nullopt;
  for (std::optional<llvm::APInt> &lane : constants->lanes) {
    if (!lane)
      continue;
    const llvm::APFloat number = asFloat(*lane, graph.type(value));
    const llvm::APInt wide = std::exchange(*lane, floatBits(number, narrow));
    if (number.isNaN() || floatBits(asFloat(*lane, narrow), graph.type(value)) != wide)
      return std::nullopt;
  }
  return NarrowArithmetic::Operand{NoValue, std::move(*constants)};
}

} // namespace

std::optional<NarrowArithmetic> matchNarrowArithmetic(const Graph &graph, Value wide, Type narrow,
                                                      const TargetSpec &target) {
  const Op op = graph[wide].op;
  if ((op != Op::FAdd && op != Op::FSub && op != Op::FMul && op != Op::FDiv) ||
      has(graph[wide].flags, Modifiers) || !roundsTwiceHarmlessly(graph.type(wide), narrow))
    return std::nullopt;
  auto left = narrowed(graph, graph.operands(wide)[0], narrow);
  auto right = narrowed(graph, graph.operands(wide)[1], narrow);
  if (!left || !right || lacksInRegisters(target, op, narrow))
    return std::nullopt;
  // The narrow result can overflow, perhaps into a NaN, where the wide one was promised not to.
  const Flags broken =
      Flags::NoInfs | (floatFormat(narrow).hasInfinity() ? Flags::None : Flags::NoNaNs);
  return NarrowArithmetic{op, graph[wide].flags - broken, {std::move(*left), std::move(*right)}};
}

} // namespace lanefit
