// The rewrites, each as a match that reads a graph and a step that adds the replacement.
#pragma once

#include "dag/graph_writer.h"
#include "lanefit/function.h"
#include "targets/spec.h"

#include <optional>

namespace lanefit::combine {

/// Adds the nodes that replace one node, whose origin they inherit.
class Emitter {
public:
  Emitter(Graph &graph, Value replaced)
      : graph(graph), origin(graph[replaced].origin),
        divergence(graph[replaced].flags & Flags::Divergent) {}

  Value add(Op op, Type type, llvm::ArrayRef<Value> operands = {}, Payload payload = {},
            Flags flags = Flags::None) {
    const Flags all = operands.empty() ? flags : flags | divergence;
    return GraphWriter(graph).append({op, type, operands, payload, all}, origin);
  }

  Graph &graph;

private:
  Value origin;
  Flags divergence;
};

// constants.cpp

/// The lanes of a constant, or just one if all are alike by construction.
struct Constants {
  llvm::SmallVector<std::optional<llvm::APInt>, 4> lanes; ///< Nothing for an undefined one.
  Flags flags = Flags::None;                              ///< `Rounded`, if any lane is.
};

/// The lanes of a scalar constant, or of a splat or `BUILD_VECTOR` of constants.
std::optional<Constants> constantsOf(const Graph &graph, Value value);
Value emit(Emitter &out, Type type, const Constants &constants);

// splat_casts.cpp

/// A lane-wise cast between vectors.
struct Cast {
  Op op;
  Type from;
  Type to;
  uint64_t immediate;
};

/// What a cast makes of constants; nothing if it depends on more than they do.
std::optional<Constants> apply(const Cast &cast, Constants constants);
/// The value of a node that is a lane-wise cast of a constant vector.
std::optional<Constants> foldCast(const Graph &graph, Value node);

// narrow_float.cpp

/// Arithmetic that can be done in the type that its result is rounded to.
struct NarrowArithmetic {
  /// A value of the narrow type, or else constants in it.
  struct Operand {
    Value value = NoValue;
    Constants constants{};
  };
  Op op;
  Flags flags;
  std::array<Operand, 2> operands;
};

/// `wide` is the operand of a plain `fp_round` to `narrow`.
std::optional<NarrowArithmetic> matchNarrowArithmetic(const Graph &graph, Value wide, Type narrow,
                                                      const TargetSpec &target);
Value emit(Emitter &out, Type type, const NarrowArithmetic &arithmetic);

// shuffle_phi.cpp

/// A node that narrowing a phi replaces: a shuffle before the phi, or the parameter that it is.
struct PhiEdit {
  Value node;
  Type narrow;
  /// For a shuffle, the operand that it reads; for a parameter, its position.
  uint32_t source;
  /// What to shuffle the narrow value by; empty to leave it as it is.
  llvm::SmallVector<int32_t, 8> mask;
};

/// The edits for each block, by node; none at all if no phi is worth narrowing.
std::vector<std::vector<PhiEdit>> planShufflePhis(const Function &function,
                                                  const TargetSpec &target);
/// Replaces `node`, a copy of the edit's own.
Value emit(Emitter &out, Value node, const PhiEdit &edit);

} // namespace lanefit::combine
