// The operands of calls and terminators, among which stand callees and labels.
#pragma once

#include "dag/text/syntax.h"

namespace lanefit::text {

/// A callee or a label with its arguments: `@f(a, b)`, or `loop(a, b) [weight=20] [tag=7]`.
struct Destination {
  StringRef text;
  StringRef name;      ///< As it is written; empty for a call through an address.
  StringRef arguments; ///< What stands between the parentheses.
  Tag tag = 0;
  uint64_t weight = 0;
  StringRef caseValue{}; ///< For an edge of a `switch` but the first.
};

struct ControlSyntax {
  std::optional<Destination> callee;
  llvm::SmallVector<Destination, 2> edges;
};

/// The opcode of a line in a function. A node that has the name of one of a function's effects or
/// terminators, but not its results and operands, is opaque.
Op opcodeInFunction(const NodeSyntax &node);

/// Takes the callee and the edges off the operands of a node, which keeps those before them: its
/// chain, and a condition, value or address. A callee without `@` that is none of `functions` is
/// the name of an address.
bool parseControl(Context &context, Op op, const llvm::StringMap<uint32_t> &functions,
                  NodeSyntax &node, ControlSyntax &control);

} // namespace lanefit::text
