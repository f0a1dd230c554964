#include "dag/builder/state.h"

#include "dag/signature.h"
#include "dag/verify.h"
#include "dag/verify_node.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

constexpr auto AllFlags = static_cast<Flags>((2 * static_cast<uint32_t>(Flags::Rounded)) - 1);

bool isConstantLeaf(Op op) {
  return info(op).shape == Shape::Leaf && op != Op::Result && op != Op::Param && op != Op::Shared;
}

/// Whether a value is the same wherever it stands, and so cheap that each block gets its own. The
/// rules then see that it is a constant.
bool isConstant(const Graph &graph, Value value) {
  if (graph[value].op != Op::BuildVector && graph[value].op != Op::SplatVector)
    return isConstantLeaf(graph[value].op);
  return llvm::all_of(graph.operands(value),
                      [&](Value lane) { return isConstantLeaf(graph[lane].op); });
}

} // namespace

Ref FunctionBuilder::State::fail(const llvm::Twine &text, const std::string &note) {
  if (error)
    return {};
  const std::string &block = function.blocks[current].name;
  const std::string place =
      function.name.empty() ? "" : "in block '" + block + "' of '" + function.name + "': ";
  error.emplace((place + text).str(), 0, 0, note).tag = tag;
  return {};
}

bool FunctionBuilder::State::checkAlign(uint64_t align) {
  if (!llvm::isPowerOf2_64(align))
    fail("the alignment " + llvm::Twine(align) + " is not a power of two");
  return !error;
}

TextId FunctionBuilder::State::intern(std::string_view text) {
  if (text.empty())
    return 0;
  OpenBlock &block = open[current];
  const auto [entry, isNew] = block.texts.try_emplace(text);
  if (isNew)
    entry->second = block.annotations->add(text);
  return entry->second;
}

Value FunctionBuilder::State::append(const NodeSpec &spec) {
  const Value node = GraphWriter(graph()).append(spec);
  if (tag != 0 || !location.empty()) {
    const Source source{.location = intern(location), .tag = tag};
    auto &sources = open[current].annotations->sources;
    sources.resize(node);
    sources.append(spec.types.size(), source);
  }
  return node;
}

Value FunctionBuilder::State::chain() {
  Value &chain = open[current].chain;
  if (chain == NoValue)
    chain = GraphWriter(graph()).append({Op::EntryToken, {Type::chain(), Type::glue()}});
  return chain;
}

/// Makes the block's chain come after `given`, a chain result of a node with these operands.
void FunctionBuilder::State::followChain(Value given, llvm::ArrayRef<Value> operands) {
  const Value before = open[current].chain;
  if (before != NoValue && !llvm::is_contained(operands, before))
    given = append({Op::TokenFactor, Type::chain(), {before, given}});
  open[current].chain = given;
}

Value FunctionBuilder::State::copyConstant(Ref ref) {
  const Graph &from = function.blocks[ref.block].graph;
  const Node &record = from[ref.value];
  llvm::SmallVector<Value, 8> lanes;
  for (const Value lane : from.operands(ref.value))
    lanes.push_back(local({lane, ref.block}));
  if (record.op != Op::Symbol)
    return append(
        {record.op, record.type, lanes, GraphWriter::payload(from, ref.value), record.flags});
  const Foreign text = from.foreign(ref.value);
  return append({Op::Symbol,
                 record.type,
                 {},
                 pack(Foreign{intern(from.text(text.name)), intern(from.text(text.detail))})});
}

Value FunctionBuilder::State::readShared(Ref ref) {
  llvm::SmallVectorImpl<Value> &roots = open[ref.block].roots;
  const auto [position, isNew] =
      sharedPositions.try_emplace({ref.block, ref.value}, static_cast<uint32_t>(roots.size() - 1));
  if (isNew)
    roots.push_back(ref.value);
  return append({Op::Shared, type(ref), {}, pack(SharedRef{ref.block, position->second})});
}

Value FunctionBuilder::State::local(Ref ref) {
  if (ref.block == current)
    return ref.value;
  const std::tuple key(current, ref.block, ref.value);
  if (const auto known = imports.find(key); known != imports.end())
    return known->second;
  const Value made =
      isConstant(function.blocks[ref.block].graph, ref.value) ? copyConstant(ref) : readShared(ref);
  imports[key] = made;
  return made;
}

bool FunctionBuilder::State::checkOperands(const Request &request) {
  const llvm::StringRef opcode = name(request.op);
  for (size_t i = 0; i < request.operands.size() && !error; ++i) {
    const Ref operand = request.operands[i];
    if (!exists(operand))
      fail("operand " + llvm::Twine(i) + " of '" + opcode + "' is no value of this function");
    else if (operand.block != current && !isValue(type(operand)))
      fail("operand " + llvm::Twine(i) + " of '" + opcode + "' is a chain or glue of block '" +
           function.blocks[operand.block].name + "', and cannot leave it");
  }
  return !error;
}

/// Whether a node is to take the block's chain, because it has effects and names no chain.
bool FunctionBuilder::State::needsChain(const Request &request, llvm::ArrayRef<Value> operands) {
  const auto isChain = [&](Value value) { return graph().type(value) == Type::chain(); };
  if (request.op == Op::Opaque)
    return llvm::is_contained(request.types, Type::chain()) &&
           llvm::none_of(operands, [&](Value value) {
             return isChain(value) && graph()[value].op != Op::Symbol;
           });
  return (has(request.flags, Flags::Strict) ||
          info(request.op).operands.starts_with(role::Chain)) &&
         (operands.empty() || !isChain(operands.front()));
}

Ref FunctionBuilder::State::add(const Request &request) {
  const OpInfo &row = info(request.op);
  if (error || !checkOperands(request))
    return {};
  if (open[current].roots.front() != NoValue)
    return fail("'" + llvm::StringRef(row.name) + "' follows the block's terminator");
  if (request.flags - AllFlags != Flags::None)
    return fail("'" + llvm::StringRef(row.name) + "' has a flag that does not exist");

  llvm::SmallVector<Value, 8> operands;
  for (const Ref operand : request.operands)
    operands.push_back(local(operand));
  if (needsChain(request, operands))
    operands.insert(operands.begin(), chain());

  llvm::SmallVector<Type, 4> types(request.types.begin(), request.types.end());
  if ((has(request.flags, Flags::Strict) || row.results.ends_with(role::Chain)) &&
      !llvm::is_contained(types, Type::chain()))
    types.push_back(Type::chain());
  if (types.empty() || types.size() > MaxResults)
    return fail("'" + llvm::StringRef(row.name) + "' cannot have " + llvm::Twine(types.size()) +
                " results");

  const NodeSpec spec{request.op, types, operands, request.payload, request.flags};
  llvm::handleAllErrors(verifyNode(graph(), spec, model, NoLimits),
                        [&](const Diagnostic &cause) { fail(cause.text, cause.note); });
  if (error)
    return {};
  const Value node = append(spec);
  if (const Type *given = llvm::find(types, Type::chain());
      given != types.end() && request.op != Op::Symbol && !isTerminator(request.op))
    followChain(node + static_cast<Value>(given - types.begin()), operands);
  return {node, current};
}

} // namespace lanefit
