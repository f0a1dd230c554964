// Holds output against what its target says that it has.
#include "tests/property/audit.h"

#include "dag/signature.h"
#include "lanefit/text.h"
#include "targets/support.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

namespace lanefit::property {
namespace {

/// The type of the first operand that is data, or of the first that is a vector.
Type operandType(const Graph &graph, Value node, bool wantsVector = false) {
  for (const Value operand : graph.operands(node))
    if (const Type type = graph.type(operand); wantsVector ? type.isVector() : type.isData())
      return type;
  return {};
}

/// The address that an indexed store gives is not the value that it is about.
bool givesValue(const Graph &graph, Value node) {
  return graph.type(node).isData() && info(graph[node].op).results.front() != role::Chain;
}

/// The type on which the target must have the node's operation; see `TargetSpec::has`.
Type keyType(const Graph &graph, Value node) {
  const Op op = graph[node].op;
  const Shape shape = info(op).shape;
  if (op == Op::Histogram)
    return graph.type(graph.operands(node)[4]);
  if (shape == Shape::Reduction || op == Op::ExtractVectorElt)
    return operandType(graph, node, true);
  return shape == Shape::Compare || !givesValue(graph, node) ? operandType(graph, node)
                                                             : graph.type(node);
}

std::string_view atomicFault(Op op, uint64_t bits, const TargetSpec &spec) {
  if (isAtomicPair(op))
    return bits == spec.pairAtomicBits ? "" : "the target has no atomic pair of this width";
  if (bits < spec.minAtomicBits && op != Op::AtomicLoad && op != Op::AtomicStore)
    return "an atomic update is too narrow";
  return bits > spec.maxAtomicBits ? "an atomic access is too wide" : "";
}

/// Only a target that names them has `switch` and the bulk accesses.
std::string_view plumbingFault(const Graph &graph, Value node, const TargetSpec &spec) {
  const Op op = graph[node].op;
  if (op == Op::FrameIndex &&
      graph.type(node).bits() != spec.addressType(spec.model.stackSpace).bits())
    return "a slot's address is not one of the stack's space";
  // The routines for `_BitInt` have a chain for their memory, and serve no strict node.
  if (op == Op::Libcall && has(graph[node].flags, Flags::Strict) &&
      !llvm::StringRef(graph.callee(node).name).contains("bitint") &&
      spec.strictRoutines != StrictRoutines::All &&
      llvm::Regex("^__(add|sub|mul|div|eq|ne|lt|le|gt|ge|unord|extend|trunc|fix|float).*[hbsdxt]f(["
                  "sdt]i|[23])?$")
          .match(graph.callee(node).name))
    return "a strict node calls a routine that ignores the environment";
  if (!info(op).optIn)
    return "";
  if (op == Op::Switch && spec.hasJumpTable(operandType(graph, node)) &&
      llvm::all_of(llvm::enumerate(graph.cases(node)),
                   [](const auto &each) { return each.value() == each.index(); }))
    return "";
  return spec.has(op, op == Op::Switch ? operandType(graph, node) : spec.model.indexType)
             ? ""
             : "the target lacks this operation";
}

std::string_view accessFault(const Graph &graph, Value node, const TargetSpec &spec) {
  const OpInfo &row = info(graph[node].op);
  const MemAccess access = graph.access(node);
  const Type value = keyType(graph, node);
  const bool byLane = access.compressed || row.operands.find_first_of("id") != std::string::npos;
  if (access.align() < spec.model.leastAlign(byLane ? access.type.element() : access.type))
    return "an access is less aligned than the target allows";
  if (row.shape == Shape::Atomic)
    return atomicFault(graph[node].op, access.type.totalBits(), spec);
  if (access.compressed && !spec.hasCompressedAccess(value))
    return "the target lacks this compressed access";
  if (access.indexing != Indexing::None && !spec.hasIndexedAccess(value))
    return "the target lacks this indexed access";
  if (access.type == value || graph[node].op == Op::Histogram)
    return "";
  if (llvm::is_contained(row.operands, role::Mask) && !spec.hasMaskedResize(value))
    return "the target lacks masked accesses that extend or truncate";
  if (givesValue(graph, node))
    return spec.hasExtendingLoad(access.extension, value, access.type)
               ? ""
               : "the target lacks this extending load";
  return spec.hasTruncatingStore(value, access.type) ? ""
                                                     : "the target lacks this truncating store";
}

std::string_view fault(const Graph &graph, Value node, const TargetSpec &spec) {
  const Op op = graph[node].op;
  const OpInfo &row = info(op);
  for (Value result = node; result < graph.next(node); ++result)
    if (op != Op::TargetConstant && !spec.isLegal(graph.type(result)))
      return "a type is illegal";
  if (llvm::is_contained(row.operands, role::CondCode) &&
      !spec.hasCondition(graph.condition(node), operandType(graph, node)))
    return "the target lacks this condition";
  if (row.shape == Shape::Leaf || row.shape == Shape::Plumbing || row.shape == Shape::Opaque)
    return plumbingFault(graph, node, spec);
  const Flags modifiers = graph[node].flags & Modifiers;
  if (isAtomicPair(op))
    return accessFault(graph, node, spec);
  if (!spec.has(op, keyType(graph, node), modifiers) ||
      (row.shape == Shape::Cast && !spec.has(op, operandType(graph, node), modifiers)))
    return "the target lacks this operation";
  if (row.shape == Shape::Memory || row.shape == Shape::Atomic)
    return accessFault(graph, node, spec);
  // All the above is worked out here, apart from the legalizer's own answer. That is asked only
  // about the forms of operands, which catches the rules that make a node without asking.
  return supports(spec, graph, node) ? "" : "the target lacks this form of the operation";
}

} // namespace

std::string nonconformity(const Function &function, const Target &target) {
  const auto isIllegal = [&](const Param &param) { return !target.isLegal(param.type); };
  if (llvm::any_of(function.params, isIllegal) || llvm::any_of(function.results, isIllegal))
    return "the signature has an illegal type";
  for (const Block &block : function.blocks) {
    if (llvm::any_of(block.params, isIllegal))
      return "a block has a parameter of an illegal type";
    const Graph &graph = block.graph;
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      if (const std::string_view found = fault(graph, node, target.spec()); !found.empty())
        return std::string(found) + ", in '" + std::string(name(graph[node].op)) + "'\n" +
               nodeText(graph, node, target.model()) + "\n";
  }
  return {};
}

} // namespace lanefit::property
