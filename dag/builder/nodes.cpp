// Building the nodes within a block.
#include "dag/builder/state.h"
#include "dag/formats.h"
#include "dag/signature.h"
#include "dag/symbols.h"
#include "dag/text/spelling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

bool isOpcode(Op op) { return static_cast<size_t>(op) < OpCount; }

/// Whether a node needs more than an immediate to say what it is.
bool needsOwnMethod(Op op) {
  if (info(op).shape == Shape::Leaf)
    return op != Op::Undef && op != Op::Poison && op != Op::CarryFalse;
  return accessesMemory(op) || isTerminator(op) || isCall(op) || isBulk(op) || op == Op::Opaque ||
         op == Op::Libcall || op == Op::VectorShuffle;
}

bool carriesImmediate(Op op) {
  return llvm::any_of(info(op).operands, isImmediate) || info(op).hasDetail;
}

Type stackPointer(const DataModel &model) { return model.pointer(model.stackSpace); }

} // namespace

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

Type FunctionBuilder::type(Ref value) const { return state->type(value); }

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
  if (!type.isFloat() || type.kind() > LastKind)
    return state->fail("a float cannot have the type " + type.str());
  return constant(type, floatBits(llvm::APFloat(value), type));
}

Ref FunctionBuilder::stackSlot(uint64_t bytes, uint64_t align, bool scalable, Lifetime lifetime) {
  if (!state->checkAlign(align) || bytes == 0)
    return state->fail("a stack slot cannot be empty");
  if (lifetime.last < lifetime.first)
    return state->fail("the lifetime of a stack slot cannot end before it starts");
  const StackSlot slot{.size = bytes,
                       .index = state->slots++,
                       .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(align)),
                       .scalable = scalable,
                       .lifetime = lifetime};
  return state->add({Op::FrameIndex, stackPointer(state->model), {}, pack(slot)});
}

Ref FunctionBuilder::symbol(Type type, std::string_view name) {
  if (name.empty() || name.find_first_of("'\r\n") != std::string_view::npos)
    return state->fail("a symbol needs a name with no quote or line end in it");
  const Foreign text{state->intern("ExternalSymbol"), state->intern("'" + std::string(name) + "'")};
  return state->add({Op::Symbol, type, {}, pack(text)});
}

Ref FunctionBuilder::global(Type type, std::string_view name) {
  if (name.empty())
    return state->fail("a global needs a name");
  const Foreign text{state->intern(GlobalLeaf), state->intern(globalDetail(name))};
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
  if (info(op).shape == Shape::Atomic && access.ordering == Ordering::None)
    described.ordering = Ordering::SeqCst;
  if (isCompareAndSwap(op) && access.failureOrdering == Ordering::None)
    described.failureOrdering = Ordering::SeqCst;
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

void FunctionBuilder::bulk(Op op, Ref destination, Ref source, Ref bytes, BulkAccess access) {
  if (!isBulk(op)) {
    state->fail("only memcpy, memmove and memset work on a run of bytes");
    return;
  }
  if (type(destination).isPointer())
    access.addressSpace = type(destination).addressSpace();
  if (type(source).isPointer())
    access.sourceAddressSpace = type(source).addressSpace();
  state->add({op, {}, {destination, source, bytes}, pack(access)});
}

void FunctionBuilder::fence(Ordering ordering) {
  node(Op::Fence, {}, {}, Flags::None, static_cast<uint64_t>(ordering));
}

void FunctionBuilder::trap() { node(Op::Trap, {}, {}); }

Ref FunctionBuilder::stackAlloc(Ref bytes, uint64_t align) {
  return node(Op::StackAlloc, stackPointer(state->model), bytes, Flags::None, align);
}

Ref FunctionBuilder::stackSave() { return node(Op::StackSave, stackPointer(state->model), {}); }

void FunctionBuilder::stackRestore(Ref saved) { node(Op::StackRestore, {}, saved); }

Ref FunctionBuilder::opaque(std::string_view name, llvm::ArrayRef<Type> results,
                            llvm::ArrayRef<Ref> operands) {
  if (name.empty() || name.find_first_of(" \t\r\n,;") != std::string_view::npos)
    return state->fail("an opaque node needs a name of one word");
  // The text would read back as that opcode. A node with the name of one of a function's effects
  // is told from the effect by its results and operands.
  if (const Op op = text::lookUp(name).op;
      op != Op::Opaque && (!info(op).onlyInFunctions || isCall(op) || isTerminator(op)))
    return state->fail("'" + llvm::StringRef(name) + "' is a known opcode, so it cannot be opaque");
  return state->add({Op::Opaque, results, operands, pack(Foreign{state->intern(name)})});
}

} // namespace lanefit
