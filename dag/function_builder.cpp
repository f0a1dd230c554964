#include "lanefit/builder.h"

#include "dag/op_info.h"
#include "dag/verify.h"
#include "dag/verify_node.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

#include <optional>

namespace lanefit {
namespace {

/// What a block needs while it is being built.
struct OpenBlock {
  Value chain = NoValue;
  std::vector<Value> params;
  std::shared_ptr<Annotations> annotations = std::make_shared<Annotations>();
  llvm::StringMap<TextId> texts;
};

/// A node as the caller gave it: its operands are not checked, and it may lack its chain.
struct Request {
  Op op;
  llvm::ArrayRef<Type> types;
  llvm::ArrayRef<Ref> operands{};
  Payload payload{};
  Flags flags = Flags::None;
};

bool isOpcode(Op op) { return static_cast<size_t>(op) < OpCount; }

/// Whether a node needs more than an immediate to say what it is.
bool needsOwnMethod(Op op) {
  if (info(op).shape == Shape::Leaf)
    return op != Op::Undef && op != Op::Poison && op != Op::CarryFalse;
  return accessesMemory(op) || isTerminator(op) || op == Op::Opaque || op == Op::Call ||
         op == Op::Libcall || op == Op::VectorShuffle;
}

bool carriesImmediate(Op op) {
  return llvm::any_of(info(op).operands, isImmediate) || op == Op::AssertAlign ||
         op == Op::AddrSpaceCast;
}

const llvm::fltSemantics &formatOf(Type type) {
  switch (type.kind()) {
  case Kind::F16:
    return llvm::APFloat::IEEEhalf();
  case Kind::BF16:
    return llvm::APFloat::BFloat();
  case Kind::F32:
    return llvm::APFloat::IEEEsingle();
  case Kind::F80:
    return llvm::APFloat::x87DoubleExtended();
  case Kind::F128:
    return llvm::APFloat::IEEEquad();
  default:
    return llvm::APFloat::IEEEdouble();
  }
}

void nameParams(std::vector<Param> &params) {
  for (size_t i = 0; i < params.size(); ++i)
    if (params[i].name.empty())
      params[i].name = "arg" + std::to_string(i);
}

/// The legalizer has limits of its own, which its caller sets.
constexpr Limits NoLimits{.lanes = Type::MaxCount, .integerBits = Type::MaxCount};

} // namespace

struct FunctionBuilder::State {
  const DataModel &model;
  const Module *module;
  Function function;
  std::vector<OpenBlock> open{};
  uint32_t current = 0;
  int32_t slots = 0;
  std::optional<Diagnostic> error{};

  Graph &graph() { return function.blocks[current].graph; }

  Ref fail(const llvm::Twine &text) {
    if (!error)
      error.emplace(
          ("in block '" + function.blocks[current].name + "' of '" + function.name + "': " + text)
              .str());
    return {};
  }

  /// Whether `failure` is no error. Otherwise it is remembered.
  bool accept(llvm::Error failure) {
    llvm::handleAllErrors(std::move(failure), [&](const Diagnostic &cause) {
      if (error)
        return;
      fail(cause.text);
      if (error)
        error->note = cause.note;
    });
    return !error;
  }

  bool exists(Ref ref) const {
    return ref.block < function.blocks.size() &&
           ref.value < function.blocks[ref.block].graph.size();
  }

  bool checkAlign(uint64_t align) {
    if (!llvm::isPowerOf2_64(align))
      fail("the alignment " + llvm::Twine(align) + " is not a power of two");
    return !error;
  }

  bool checkOperands(const Request &request) {
    const llvm::StringRef opcode = name(request.op);
    for (size_t i = 0; i < request.operands.size() && !error; ++i) {
      const Ref operand = request.operands[i];
      if (!exists(operand))
        fail("operand " + llvm::Twine(i) + " of '" + opcode + "' is no value of this function");
      else if (operand.block != current)
        fail("operand " + llvm::Twine(i) + " of '" + opcode + "' belongs to block '" +
             function.blocks[operand.block].name + "'; pass it as a block parameter");
    }
    return !error;
  }

  TextId intern(std::string_view text) {
    OpenBlock &block = open[current];
    const auto [entry, isNew] = block.texts.try_emplace(text);
    if (isNew)
      entry->second = block.annotations->add(text);
    return entry->second;
  }

  Value chain() {
    Value &chain = open[current].chain;
    if (chain == NoValue)
      chain = GraphWriter(graph()).append({Op::EntryToken, {Type::chain(), Type::glue()}});
    return chain;
  }

  /// Makes the block's chain come after `given`, a chain result of a node with these operands.
  void followChain(Value given, llvm::ArrayRef<Value> operands) {
    const Value before = open[current].chain;
    if (before != NoValue && !llvm::is_contained(operands, before))
      given = GraphWriter(graph()).append({Op::TokenFactor, Type::chain(), {before, given}});
    open[current].chain = given;
  }

  Ref add(const Request &request) {
    if (error || !checkOperands(request))
      return {};
    if (!graph().roots().empty())
      return fail("'" + llvm::StringRef(name(request.op)) + "' follows the block's terminator");

    const OpInfo &row = info(request.op);
    const bool strict = has(request.flags, Flags::Strict);
    llvm::SmallVector<Value, 8> operands;
    for (const Ref operand : request.operands)
      operands.push_back(operand.value);
    if ((strict || row.operands.starts_with(role::Chain)) &&
        (operands.empty() || graph().type(operands[0]) != Type::chain()))
      operands.insert(operands.begin(), chain());

    llvm::SmallVector<Type, 4> types(request.types.begin(), request.types.end());
    if ((strict || row.results.ends_with(role::Chain)) && !llvm::is_contained(types, Type::chain()))
      types.push_back(Type::chain());
    if (types.empty() || types.size() > MaxResults)
      return fail("'" + llvm::StringRef(row.name) + "' cannot have " + llvm::Twine(types.size()) +
                  " results");

    const NodeSpec spec{request.op, types, operands, request.payload, request.flags};
    if (!accept(verifyNode(graph(), spec, model, NoLimits)))
      return {};
    const Value node = GraphWriter(graph()).append(spec);
    if (const Type *given = llvm::find(types, Type::chain()); given != types.end())
      followChain(node + static_cast<Value>(given - types.begin()), operands);
    return {node, current};
  }

  void terminate(Op op, llvm::ArrayRef<Ref> operands, Payload payload = {}) {
    const Ref node = add({op, {}, operands, payload});
    if (!error)
      GraphWriter(graph()).setRoots(open[node.block].chain);
  }
};

FunctionBuilder::FunctionBuilder(const DataModel &model, std::string name,
                                 std::vector<Param> params, std::vector<Param> results,
                                 const Module *module)
    : state(std::make_unique<State>(State{
          model,
          module,
          {.name = std::move(name), .params = std::move(params), .results = std::move(results)}})) {
  nameParams(state->function.params);
  addBlock("entry");
}

FunctionBuilder::~FunctionBuilder() = default;
FunctionBuilder::FunctionBuilder(FunctionBuilder &&) noexcept = default;
FunctionBuilder &FunctionBuilder::operator=(FunctionBuilder &&) noexcept = default;

uint32_t FunctionBuilder::addBlock(std::string name, std::vector<Param> params) {
  const auto position = static_cast<uint32_t>(state->open.size());
  if (name.empty())
    name = "block" + std::to_string(position);
  nameParams(params);
  Block &block = state->function.blocks.emplace_back(Block{std::move(name), std::move(params), {}});
  OpenBlock &open = state->open.emplace_back();
  open.params.assign(state->function.paramsOf(position).size(), NoValue);
  GraphWriter(block.graph).setAnnotations(open.annotations);
  return position;
}

void FunctionBuilder::setBlock(uint32_t block) {
  if (block < state->open.size())
    state->current = block;
  else
    state->fail("there is no block " + llvm::Twine(block));
}

Ref FunctionBuilder::param(uint32_t index) {
  std::vector<Value> &leaves = state->open[state->current].params;
  if (failed() || index >= leaves.size())
    return state->fail("there is no parameter " + llvm::Twine(index));
  if (leaves[index] == NoValue) {
    const Type type = state->function.paramsOf(state->current)[index].type;
    leaves[index] = state->add({Op::Param, type, {}, pack(uint64_t{index})}).value;
  }
  return {leaves[index], state->current};
}

Ref FunctionBuilder::chain() { return failed() ? Ref{} : Ref{state->chain(), state->current}; }

Ref FunctionBuilder::result(Ref node, uint32_t index) {
  if (failed() || !state->exists(node))
    return state->fail("a result is asked of something that is no value of this function");
  const Graph &graph = state->function.blocks[node.block].graph;
  const Value first = graph.nodeOf(node.value);
  if (index >= graph[first].results)
    return state->fail("'" + llvm::StringRef(name(graph[first].op)) + "' has no result " +
                       llvm::Twine(index));
  return {first + index, node.block};
}

Type FunctionBuilder::type(Ref value) const {
  return state->exists(value) ? state->function.blocks[value.block].graph.type(value.value)
                              : Type();
}

Ref FunctionBuilder::constant(Type type, const llvm::APInt &bits) {
  if (!type.isInt() && !type.isFloat())
    return state->fail("a constant cannot have the type " + type.str());
  if (bits.getBitWidth() != type.bits())
    return state->fail("a constant of " + llvm::Twine(bits.getBitWidth()) +
                       " bits does not have the type " + type.str());
  const Ref lane = state->add(
      {type.isInt() ? Op::Constant : Op::ConstantFP, type.element(), {}, packConstant(bits)});
  if (!type.isVector())
    return lane;
  return type.isScalable() ? node(Op::SplatVector, type, lane)
                           : node(Op::BuildVector, type, std::vector<Ref>(type.lanes(), lane));
}

Ref FunctionBuilder::integer(Type type, int64_t value) {
  if (!type.isInt() || type.bits() == 0)
    return state->fail("an integer cannot have the type " + type.str());
  return constant(type, llvm::APInt(64, static_cast<uint64_t>(value)).sextOrTrunc(type.bits()));
}

Ref FunctionBuilder::real(Type type, double value) {
  if (!type.isFloat())
    return state->fail("a float cannot have the type " + type.str());
  llvm::APFloat number(value);
  bool inexact = false;
  number.convert(formatOf(type), llvm::APFloat::rmNearestTiesToEven, &inexact);
  return constant(type, number.bitcastToAPInt());
}

Ref FunctionBuilder::stackSlot(uint64_t bytes, uint64_t align) {
  if (!state->checkAlign(align) || bytes == 0)
    return state->fail("a stack slot cannot be empty");
  const StackSlot slot{.size = bytes,
                       .index = state->slots++,
                       .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(align))};
  return state->add({Op::FrameIndex, state->model.pointer(), {}, pack(slot)});
}

Ref FunctionBuilder::symbol(Type type, std::string_view name) {
  if (name.empty() || name.find_first_of("'\r\n") != std::string_view::npos)
    return state->fail("a symbol needs a name with no quote or line end in it");
  const Foreign text{state->intern("ExternalSymbol"), state->intern("'" + std::string(name) + "'")};
  return state->add({Op::Symbol, type, {}, pack(text)});
}

Ref FunctionBuilder::node(Op op, llvm::ArrayRef<Type> results, llvm::ArrayRef<Ref> operands,
                          Flags flags, uint64_t immediate) {
  if (!isOpcode(op))
    return state->fail("there is no opcode " + llvm::Twine(static_cast<unsigned>(op)));
  if (needsOwnMethod(op))
    return state->fail("'" + llvm::StringRef(name(op)) + "' cannot be built as a plain node");
  if (!carriesImmediate(op))
    return immediate == 0 ? state->add({op, results, operands, {}, flags})
                          : state->fail("'" + llvm::StringRef(name(op)) + "' has no immediate");
  if (op == Op::AddrSpaceCast && !results.empty() && results[0].isPointer() && !operands.empty())
    immediate = uint64_t{type(operands[0]).addressSpace()} << 32 | results[0].addressSpace();
  return state->add({op, results, operands, pack(immediate), flags});
}

Ref FunctionBuilder::binary(Op op, Ref left, Ref right, Flags flags) {
  return node(op, type(left), {left, right}, flags);
}

Ref FunctionBuilder::compare(Cond cond, Ref left, Ref right) {
  return node(Op::SetCC, type(left).asBool(), {left, right}, Flags::None,
              static_cast<uint64_t>(cond));
}

Ref FunctionBuilder::shuffle(Ref left, Ref right, llvm::ArrayRef<int32_t> mask) {
  if (mask.empty() || mask.size() > Type::MaxCount)
    return state->fail("a shuffle cannot have " + llvm::Twine(mask.size()) + " lanes");
  const Type result = type(left).withLanes(static_cast<uint32_t>(mask.size()));
  return state->add({Op::VectorShuffle, result, {left, right}, packMask(mask)});
}

Ref FunctionBuilder::access(Op op, llvm::ArrayRef<Type> results, llvm::ArrayRef<Ref> operands,
                            const MemAccess &access) {
  if (!isOpcode(op) || !accessesMemory(op))
    return state->fail("only a memory or atomic opcode has an access");
  if (access.object != 0 || access.qualifiers != 0 || access.metadata != 0)
    return state->fail("an access that is built cannot refer to texts");
  MemAccess described = access;
  described.baseAlignLog2 = std::max(access.baseAlignLog2, access.alignLog2);
  return state->add({op, results, operands, pack(described)});
}

Ref FunctionBuilder::load(Type type, Ref address, uint64_t align) {
  if (!state->checkAlign(align))
    return {};
  return access(Op::Load, type, address,
                {.type = type,
                 .addressSpace = this->type(address).addressSpace(),
                 .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(align))});
}

void FunctionBuilder::store(Ref value, Ref address, uint64_t align) {
  if (state->checkAlign(align))
    access(Op::Store, {}, {value, address},
           {.type = type(value),
            .addressSpace = type(address).addressSpace(),
            .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(align))});
}

Ref FunctionBuilder::opaque(std::string_view name, llvm::ArrayRef<Type> results,
                            llvm::ArrayRef<Ref> operands) {
  if (name.empty() || name.find_first_of(" \t\r\n,;") != std::string_view::npos)
    return state->fail("an opaque node needs a name of one word");
  return state->add({Op::Opaque, results, operands, pack(Foreign{state->intern(name)})});
}

Ref FunctionBuilder::call(uint32_t callee, llvm::ArrayRef<Ref> args) {
  if (!state->module || callee >= state->module->functions.size())
    return state->fail("the module has no function " + llvm::Twine(callee));
  llvm::SmallVector<Type, 4> types;
  for (const Param &result : state->module->functions[callee].results)
    types.push_back(result.type);
  types.push_back(Type::chain());
  return state->add({Op::Call, types, args, pack(uint64_t{callee})});
}

void FunctionBuilder::jump(uint32_t block, llvm::ArrayRef<Ref> args) {
  state->terminate(
      Op::Jump, args,
      pack(Successors{.taken = block, .takenArgs = static_cast<uint32_t>(args.size())}));
}

void FunctionBuilder::branch(Ref condition, uint32_t taken, llvm::ArrayRef<Ref> takenArgs,
                             uint32_t notTaken, llvm::ArrayRef<Ref> notTakenArgs) {
  llvm::SmallVector<Ref, 8> operands{condition};
  llvm::append_range(operands, takenArgs);
  llvm::append_range(operands, notTakenArgs);
  state->terminate(Op::Branch, operands,
                   pack(Successors{taken, notTaken, static_cast<uint32_t>(takenArgs.size())}));
}

void FunctionBuilder::ret(llvm::ArrayRef<Ref> values) { state->terminate(Op::Return, values); }

void FunctionBuilder::unreachable() { state->terminate(Op::Unreachable, {}); }

bool FunctionBuilder::failed() const { return state->error.has_value(); }

llvm::Expected<Function> FunctionBuilder::finish() {
  for (uint32_t block = 0; block < state->open.size() && !failed(); ++block) {
    setBlock(block);
    if (state->graph().roots().empty())
      state->fail("the block has no terminator");
  }
  if (state->error)
    return llvm::make_error<Diagnostic>(*state->error);
  if (llvm::Error error = verifyFunction(state->function, state->module, state->model, NoLimits))
    return error;

  Function finished = std::move(state->function);
  *this = FunctionBuilder(state->model, finished.name, {}, {});
  state->fail("the function is finished");
  return finished;
}

} // namespace lanefit
