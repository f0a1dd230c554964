// Recognising patterns in a graph, and the one view of what is a constant.
#pragma once

#include "dag/op_traits.h"
#include "lanefit/graph.h"

#include <optional>
#include <vector>

namespace lanefit {

/// Whether an undefined lane may be taken to hold what the other lanes do. That is right for
/// choosing a value, but wrong for stating a fact about every lane.
enum class UndefLanes : bool { Differ, Agree };

/// The scalar in every lane of a `BUILD_VECTOR` or `splat_vector`, or `NoValue` if the lanes
/// differ. Any other value is given back as it is.
inline Value splatOf(const Graph &graph, Value value, UndefLanes undef = UndefLanes::Differ) {
  if (graph[value].op != Op::BuildVector && graph[value].op != Op::SplatVector)
    return value;
  const llvm::ArrayRef<Value> lanes = graph.operands(value);
  for (const Value other : lanes.drop_front())
    if (other != lanes[0] && (undef == UndefLanes::Differ || graph[other].op != Op::Undef))
      return NoValue;
  return lanes[0];
}

/// The lanes of a constant, or just one if all are alike by construction.
struct ConstantLanes {
  llvm::SmallVector<std::optional<llvm::APInt>, 4> lanes; ///< Nothing for an undefined one.
  Flags flags = Flags::None;                              ///< `Rounded`, if any lane is.
};

/// Whether a value is a scalar constant, or a vector of constants and undefined lanes.
bool isConstant(const Graph &graph, Value value);
/// The lanes of such a value.
std::optional<ConstantLanes> constantsOf(const Graph &graph, Value value);

/// Whether an access moves just a value of this type, is not atomic, and updates no address.
inline bool isOrdinary(const MemAccess &access, Type type) {
  return access.type == type && access.indexing == Indexing::None &&
         access.ordering == Ordering::None;
}

/// For each value with just one use, its user; `NoValue` for all others. A root counts as a use.
std::vector<Value> findOnlyUsers(const Graph &graph);

/// A value of a graph, or nothing. Every question to nothing is answered with no or with nothing,
/// so a pattern can be followed to its end and tested once: `x.as(Op::Srl)[0].as(Op::Add)`.
class Match {
public:
  Match() = default;
  Match(const Graph &graph, Value value) : graph(&graph), value(value) {}

  explicit operator bool() const { return graph != nullptr; }
  bool operator==(const Match &other) const { return value == other.value; }

  Value id() const { return value; }
  Type type() const { return graph ? graph->type(value) : Type(); }
  Flags flags() const { return graph ? (*graph)[value].flags : Flags::None; }
  /// `Op::Result` for nothing, and for a node with a mask or a chain, which no pattern means.
  [[gnu::always_inline]] Op op() const {
    return graph && !has(flags(), Modifiers) ? (*graph)[value].op : Op::Result;
  }
  /// Whether the opcode is one of these.
  [[gnu::always_inline]] bool is(auto... ops) const {
    const Op own = op();
    return ((own == ops) || ...);
  }
  /// The same value if so, and else nothing.
  Match as(auto... ops) const { return is(ops...) ? *this : Match(); }

  size_t operandCount() const { return graph ? graph->operands(value).size() : 0; }
  [[gnu::always_inline]] Match operator[](size_t position) const {
    return position < operandCount() ? Match(*graph, graph->operands(value)[position]) : Match();
  }
  llvm::SmallVector<Match, 4> operands() const;
  /// Whether the first two operands are these, in this order.
  bool takes(Match first, Match second) const {
    return (*this)[0] == first && (*this)[1] == second;
  }

  // These need a node of the right kind.
  Cond condition() const { return graph->condition(value); }
  llvm::ArrayRef<int32_t> shuffleMask() const { return graph->shuffleMask(value); }
  MemAccess access() const { return graph->access(value); }

  std::optional<ConstantLanes> constants() const {
    return graph ? constantsOf(*graph, value) : std::nullopt;
  }
  /// The constant in every lane, none of which is undefined.
  std::optional<llvm::APInt> constant() const;
  /// If this is `op` of some value and a constant, in either order where `op` commutes, it becomes
  /// that value and gives the constant.
  std::optional<llvm::APInt> peel(Op op);

private:
  const Graph *graph = nullptr;
  Value value = NoValue;
};

} // namespace lanefit
