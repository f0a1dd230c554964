#include "dag/semantics/hints.h"

#include "dag/formats.h"
#include "dag/signature.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace lanefit::eval {
namespace {

/// Carries hints from users back to operands.
class HintFinder {
public:
  HintFinder(const Graph &graph, const DataModel &model)
      : graph(graph), model(model), hints(graph.size()) {}

  std::vector<Hint> run(llvm::ArrayRef<std::pair<Value, Hint>> passed) && {
    for (const auto &[value, hint] : passed)
      add(value, hint);
    for (Value node = graph.size(); node-- > 0;) {
      if (graph[node].op == Op::Result)
        continue;
      if (!hints[node].element && graph.type(node).isData())
        hints[node].element = graph.type(node).element();
      fromRoles(node);
      fromOpcode(node);
      passThrough(node);
    }
    return std::move(hints);
  }

private:
  void add(Value value, const Hint &hint) {
    Hint &known = hints[value];
    const bool tellsMore = !known.element || hint.use > known.use ||
                           (known.use == Use::Data && hint.element.isFloat());
    if (hint.element && tellsMore) {
      known.element = hint.element;
      known.firstBit = hint.firstBit;
    }
    if (hint.use > known.use || (hint.use == known.use && hint.bound < known.bound)) {
      known.use = hint.use;
      known.bound = hint.bound;
      known.scalable = hint.scalable;
    }
    if (hint.alignLog2 > known.alignLog2) {
      known.alignLog2 = hint.alignLog2;
      known.residue = hint.residue;
    }
    if (hint.fill != Fill::Any && (known.fill == Fill::Any || hint.assertedBits != 0)) {
      known.fill = hint.fill;
      known.assertedBits = hint.assertedBits;
    }
    if (hint.roundedTo)
      known.roundedTo = hint.roundedTo;
    known.excludedClasses |= hint.excludedClasses;
  }

  void use(Value value, Hint hint) {
    hint.element = graph.type(value).element();
    add(value, hint);
  }

  /// A position in, or a length of, the first vector that the node gives or takes.
  Hint boundedByLanes(Value node, Use kind) const {
    Type vector = graph.type(node);
    for (const Value operand : graph.operands(node))
      if (!vector.isVector())
        vector = graph.type(operand);
    return {.use = kind, .bound = vector.lanes(), .scalable = vector.isScalable()};
  }

  Hint addressOf(Value node) const {
    if (isBulk(graph[node].op)) {
      const BulkAccess access = graph.bulkAccess(node);
      return {.use = Use::Address, .alignLog2 = std::max(access.alignLog2, access.sourceAlignLog2)};
    }
    if (!accessesMemory(graph[node].op))
      return {.use = Use::Address, .alignLog2 = 3};
    const MemAccess access = graph.access(node);
    if (access.baseAlignLog2 <= access.alignLog2)
      return {.use = Use::Address, .alignLog2 = access.alignLog2};
    return {.use = Use::Address,
            .alignLog2 = access.baseAlignLog2,
            .residue = static_cast<uint64_t>(access.offset)};
  }

  static Hint offsetInUnits(unsigned alignLog2, unsigned unitLog2) {
    return {.use = Use::Offset,
            .alignLog2 = static_cast<uint8_t>(alignLog2 - std::min(alignLog2, unitLog2))};
  }

  void fromRoles(Value node) {
    const auto roles = operandRoles(graph, node);
    for (const auto [operand, letter] : llvm::zip(graph.operands(node), roles)) {
      switch (letter) {
      case role::Bool:
      case role::Condition:
      case role::Mask:
        if (!graph.type(operand).isBool())
          use(operand, {.use = Use::Boolean, .fill = model.booleans(graph.type(operand))});
        break;
      case role::Length:
        use(operand, boundedByLanes(node, Use::Length));
        break;
      case role::Address:
        use(operand, addressOf(node));
        break;
      case role::Index:
        use(operand, offsetInUnits(graph.access(node).alignLog2,
                                   llvm::Log2_32(std::max(graph.access(node).scale, 1U))));
        break;
      case role::Stride:
        use(operand, offsetInUnits(graph.access(node).alignLog2, 0));
        break;
      default:
        if (graph.type(operand).isFloat())
          use(operand, {});
      }
    }
  }

  void fromTransfer(Value node) {
    const llvm::ArrayRef<Value> numbers = graph.operands(node).drop_front(3);
    for (const Value number : numbers)
      use(number, {.use = Use::Offset});
    for (size_t size = 1; size + 3 < numbers.size(); size += 3)
      hints[numbers[size + 2]] = {.use = Use::Position, .bound = 2};
  }

  void fromOpcode(Value node) {
    const llvm::ArrayRef<Value> in = graph.operands(node);
    const Type type = graph.type(node);
    const Op op = graph[node].op;
    if (info(op).newLanes[1] == Pad::One)
      use(in[1], {.use = Use::Divisor});
    switch (op) {
    case Op::Shl:
    case Op::Srl:
    case Op::Sra:
    case Op::SShlSat:
    case Op::UShlSat:
      return use(in[1], {.use = Use::Position, .bound = type.bits()});
    case Op::ShlParts:
    case Op::SrlParts:
    case Op::SraParts:
      return use(in[2], {.use = Use::Position, .bound = 2 * type.bits()});
    case Op::ExtractVectorElt:
    case Op::InsertVectorElt:
    case Op::VectorSpliceLeft:
    case Op::VectorSpliceRight:
      return use(in.back(), boundedByLanes(node, Use::Position));
    case Op::VpSplice:
      return use(in[3], boundedByLanes(node, Use::Length));
    case Op::SetRounding:
      return use(in[1], {.use = Use::Length, .bound = 3});
    case Op::MemCopy:
    case Op::MemMove:
    case Op::MemSet:
    case Op::StackAlloc:
      return use(in.back(), {.use = Use::Length, .bound = 70});
    case Op::TransferRead:
    case Op::TransferWrite:
      return fromTransfer(node);
    case Op::FpRound:
    case Op::FpTruncRound:
    case Op::SIntToFp:
    case Op::UIntToFp:
      return use(in[has(graph[node].flags, Flags::Strict) ? 1 : 0], {.roundedTo = type.element()});
    case Op::Fp16ToFp:
    case Op::BF16ToFp:
      return add(in.back(), {.element = op == Op::Fp16ToFp ? Type::f16() : Type::bf16()});
    default:
      return;
    }
  }

  /// The hint of an assertion's operand.
  Hint asserted(Value node) const {
    Hint hint = hints[node];
    const Op op = graph[node].op;
    if (op == Op::AssertNoFPClass) {
      hint.excludedClasses |= graph.immediate(node);
    } else if (op == Op::AssertAlign) {
      const auto alignLog2 = llvm::Log2_64(std::max<uint64_t>(graph.immediate(node), 1));
      hint.use = Use::Address;
      hint.alignLog2 = std::max<uint8_t>(hint.alignLog2, alignLog2);
    } else if (hint.assertedBits == 0 || graph.typeOperand(node).bits() < hint.assertedBits) {
      hint.fill = op == Op::AssertSext ? Fill::Sign : Fill::Zero;
      hint.assertedBits = graph.typeOperand(node).bits();
    }
    return hint;
  }

  void throughSum(Value node) {
    Hint hint = hints[node];
    const llvm::ArrayRef<Value> in = graph.operands(node);
    if (hint.use < Use::Offset)
      return;
    hint.fill = Fill::Any;
    if (graph[in[1]].op == Op::Constant) {
      const uint64_t term = graph.immediate(in[1]);
      hint.residue += graph[node].op == Op::Sub ? term : 0 - term;
    }
    use(in[0], hint);
    use(in[1], {.use = hint.use, .alignLog2 = hint.alignLog2});
  }

  void throughProduct(Value node) {
    const Hint &hint = hints[node];
    const llvm::ArrayRef<Value> in = graph.operands(node);
    if (hint.use < Use::Offset)
      return;
    const bool isShift = graph[node].op == Op::Shl;
    unsigned unitLog2 = 0;
    if (graph[in[1]].op == Op::Constant) {
      const uint64_t factor = graph.immediate(in[1]);
      unitLog2 = isShift ? factor : llvm::Log2_64(factor & (0 - factor));
    }
    for (const Value operand : in.take_front(isShift ? 1 : 2))
      use(operand, offsetInUnits(hint.alignLog2, unitLog2));
  }

  /// Operands that are laid side by side each get their own stretch of a wider element.
  void throughJoin(Value node) {
    Hint hint = hints[node];
    const uint32_t width = hint.element.bits();
    const bool reversed = graph[node].op == Op::BuildVector
                              ? model.bigEndian
                              : hasLowHead(graph.type(node), model.bigEndian);
    hint.fill = hint.use == Use::Boolean ? hint.fill : Fill::Any;
    uint32_t position = hint.firstBit;
    for (const Value operand : graph.operands(node)) {
      const uint32_t step = std::min(graph.type(operand).bits(), graph.type(node).bits());
      hint.firstBit = position % width;
      if (reversed && hint.firstBit + step <= width)
        hint.firstBit = width - step - hint.firstBit;
      add(operand, hint);
      position += step;
    }
  }

  void passThrough(Value node) {
    const llvm::ArrayRef<Value> in = graph.operands(node);
    Hint hint = hints[node];
    switch (graph[node].op) {
    case Op::AssertSext:
    case Op::AssertZext:
    case Op::AssertAlign:
    case Op::AssertNoFPClass:
      return add(in[0], asserted(node));
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::PtrAdd:
      return throughSum(node);
    case Op::Shl:
    case Op::Mul:
      return throughProduct(node);
    case Op::BuildPair:
    case Op::BuildVector:
      return throughJoin(node);
    case Op::And:
    case Op::AnyExtend:
    case Op::ZeroExtend:
    case Op::SignExtend:
    case Op::PtrToInt:
    case Op::IntToPtr:
    case Op::AddrSpaceCast:
      if (hint.use != Use::Data && hint.use != Use::Boolean)
        use(in[0], hint);
      return;
    case Op::Select:
    case Op::VSelect:
      add(in[1], hint);
      return add(in[2], hint);
    case Op::ConcatVectors:
    case Op::VectorShuffle:
    case Op::InsertSubvector:
      for (const Value operand : in)
        add(operand, hint);
      return;
    case Op::InsertVectorElt:
      add(in[1], hint);
      [[fallthrough]];
    case Op::Bitcast:
    case Op::Truncate:
    case Op::Freeze:
    case Op::SplatVector:
    case Op::ScalarToVector:
    case Op::ExtractSubvector:
    case Op::ExtractVectorElt:
      return add(in[0], hint);
    default:
      return;
    }
  }

  const Graph &graph;
  const DataModel &model;
  std::vector<Hint> hints;
};

} // namespace

std::vector<Hint> findHints(const Graph &graph, const DataModel &model,
                            llvm::ArrayRef<std::pair<Value, Hint>> passed) {
  return HintFinder(graph, model).run(passed);
}

llvm::SmallVector<char, 8> operandRoles(const Graph &graph, Value node) {
  const Flags flags = graph[node].flags;
  const size_t count = graph.operands(node).size();
  const OpInfo &row = info(graph[node].op);
  llvm::SmallVector<char, 8> roles;
  if (has(flags, Flags::Strict) && !row.strict.empty())
    roles.push_back(role::Chain);
  for (const char letter : row.operands)
    if (letter == '*')
      roles.resize(count, roles.back());
    else if (!isImmediate(letter))
      roles.push_back(letter);
  roles.resize(count, role::Free);
  if (has(flags, Flags::Vp)) {
    roles[count - 2] = role::Mask;
    roles[count - 1] = role::Length;
  }
  return roles;
}

} // namespace lanefit::eval
