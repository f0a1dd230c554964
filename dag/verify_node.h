// The checks on one node: those that its roles state, and those particular to its opcode.
#pragma once

#include "dag/formats.h"
#include "dag/graph_writer.h"
#include "dag/signature.h"
#include "lanefit/data_model.h"
#include "lanefit/function.h"

#include "llvm/ADT/Twine.h"

namespace lanefit {

/// No alignment is above two to this power.
constexpr unsigned MaxAlignLog2 = 32;

/// Whether values of a type can be passed between blocks and functions, unlike chains and glue.
constexpr bool isValue(Type type) { return type.isData() || type.kind() == Kind::Opaque; }

/// Whether a value can have this type, within the limits.
inline bool isValidType(Type type, const DataModel &model, const Limits &limits) {
  if (!type.isData())
    return type && !type.isVector() && !type.isScalable();
  return type.lanes() <= limits.lanes && type.bits() != 0 && type.kind() <= LastKind &&
         (type.isVector() || !type.isScalable()) &&
         (!type.isInt() || type.bits() <= limits.integerBits) &&
         (!type.isPointer() || type.element() == model.pointer(type.addressSpace()));
}

/// Why `isValidType` refuses a type.
std::string typeProblem(Type type, const DataModel &model, const Limits &limits);

/// The spelling of an opcode with its modifiers.
std::string_view spelling(Op op, Flags flags);

class NodeVerifier {
public:
  NodeVerifier(const Graph &graph, const DataModel &model, const Limits &limits)
      : graph(graph), model(model), limits(limits) {}

  /// Whether a node is well-typed. If not, `problem` says why.
  bool run(const NodeSpec &spec);
  std::string problem;

private:
  bool checkTypes();
  bool checkModifiers();
  bool checkPayload();
  bool checkRoles();
  bool failRole(char letter, Type type, const char *what, size_t position);
  std::string expectation(char letter) const;
  bool fits(char letter, Type type) const;

  bool checkOpcode();
  bool checkLeaf();
  bool checkPlumbing();
  bool checkLibcall();
  bool checkEffect();
  bool checkControl();
  bool checkSwitch(Payload cases, size_t edges);
  bool checkLanewise();
  bool checkCast();
  bool checkReduction();
  bool checkStructure();
  bool checkSubvector(Type whole, Type part);
  bool checkAccess();
  bool checkAttributes(const MemAccess &access);
  bool checkAlignment(uint64_t bytes);
  bool checkAddressSpace(uint64_t space);

  /// Sets `problem` to the opcode's name followed by the message. Always false.
  bool fail(const llvm::Twine &message);
  bool require(bool holds, const char *message) { return holds || fail(message); }
  /// As `require`, and adds the types of the operand and the result.
  bool requireTypes(bool holds, const char *message);

  Type operand(size_t position) const { return graph.type(node.operands[position]); }
  Op operandOp(size_t position) const { return graph[node.operands[position]].op; }
  Type result() const { return node.types.front(); }
  template <typename T>
  T payload() const {
    T record{};
    if (node.payload.size() * 4 >= sizeof(T))
      std::memcpy(static_cast<void *>(&record), node.payload.data(), sizeof(T));
    return record;
  }
  uint64_t immediate() const { return payload<uint64_t>(); }

  const Graph &graph;
  const DataModel &model;
  const Limits &limits;
  NodeSpec node{};
  const OpInfo *row = nullptr;
  const Signature *form = nullptr;
  Type same;  // The type of the role `Same`.
  Type other; // The type of the role `Other`.
  Type lanes; // What masks, amounts and elements go with.
};

/// Whether a piece lies within its whole, and fits the part that carries it.
bool isValidPiece(const Piece &piece, Type part, const DataModel &model, const Limits &limits);

} // namespace lanefit
