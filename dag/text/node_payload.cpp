// Reads what a node carries besides its operands: immediates and details.
#include "dag/text/attributes.h"
#include "dag/text/node_reader.h"
#include "dag/text/numbers.h"

namespace lanefit::text {

/// Gives the syntax of an immediate, which is an inline leaf, the name of a leaf on a line of its
/// own, or a bare word such as `7`. A bare word has no type.
bool NodeReader::immediateLeaf(const Operand &operand, LeafSyntax &leaf) {
  if (operand.form == Operand::Form::Leaf)
    return parseLeaf(context, operand, leaf);
  leaf = {operand.text, Type(), operand.text};
  if (const NodeLine *const line = operand.line) {
    NodeSyntax own;
    if (!parseNode(context, *line, own))
      return false;
    leaf = {own.opcode, own.types.front(), own.detail};
  }
  return true;
}

bool NodeReader::readImmediate(const Operand &operand, char letter) {
  if (letter == role::Offset) {
    offset = &operand;
    return true;
  }
  LeafSyntax leaf;
  if (!immediateLeaf(operand, leaf))
    return false;
  if (letter == role::CondCode) {
    const std::optional<Cond> cond = parseCondition(leaf.name);
    if (!cond || (leaf.type && !leaf.detail.empty()))
      return context.expected(operand.text, "a condition such as setlt:ch");
    immediate = static_cast<uint64_t>(*cond);
    return true;
  }
  if (letter == role::ValueType) {
    Type type;
    if (leaf.type && !leaf.detail.consume_front(":"))
      return context.expected(operand.text, "a type such as ValueType:ch:i8");
    if (!context.takeType(leaf.detail, type))
      return false;
    immediate = type.element().raw();
    return leaf.detail.empty() || context.expected(trimmed(leaf.detail), "',' after the type");
  }

  const Op kind = leaf.type ? lookUp(leaf.name).op : Op::Constant;
  const uint32_t width = leaf.type.isInt() ? leaf.type.bits() : 64;
  const std::optional<llvm::APInt> bits = parseInteger(constantText(leaf.detail), width);
  if ((kind != Op::Constant && kind != Op::TargetConstant) || !bits || !bits->isSignedIntN(64))
    return context.expected(operand.text, "a constant of at most 64 bits");
  immediate = static_cast<uint64_t>(bits->getSExtValue());
  return true;
}

bool NodeReader::readAddressSpaces() {
  uint32_t from = typeOfRole(role::Other).addressSpace();
  uint32_t to = node.types.front().addressSpace();
  StringRef rest = node.detail;
  if (!rest.empty() && !(take(rest, "[") && takeNumber(rest, from) && take(rest, "->") &&
                         takeNumber(rest, to) && rest == "]"))
    return context.expected(rest, "address spaces such as '[3 -> 0]'");
  return carry(uint64_t{from} << 32 | to);
}

bool NodeReader::readMemory() {
  const auto typeAt = [&](size_t position) { return block.graph->type(values[position]); };
  MemAccess access;
  const auto read = [&] {
    access = {};
    access.addressSpace = impliedSpace(*block.graph, op, node.flags, values);
    const bool loads = info(op).results.front() == role::Same;
    return readAccess(context, node.detail, op, loads ? node.types.front() : typeAt(1), access);
  };
  if (!read())
    return false;

  // LLVM 16 and 17 put an atomic store's address first.
  const auto isAddress = [&](Type type) {
    return type.isPointer() || type == context.model.pointer(access.addressSpace).asInt();
  };
  if (op == Op::AtomicStore && isAddress(typeAt(1)) && !isAddress(typeAt(2))) {
    std::swap(values[1], values[2]);
    if (!read())
      return false;
  } else if (op == Op::AtomicStore && block.scope == nullptr && isAddress(typeAt(1)) &&
             typeAt(1) == typeAt(2)) {
    context.warn(node.opcode,
                 "the types do not tell which operand is the address; it is taken to be the last",
                 "LLVM 16 and 17 print the address first: swap the two in a dump of theirs");
  }

  if (immediate.value_or(1) > UINT32_MAX)
    return context.fail(node.opcode, "the scale of the index is out of range");
  access.scale = static_cast<uint32_t>(immediate.value_or(1));
  if (access.guessedIndex &&
      typeOfRole(role::Index).bits() < context.model.pointer(access.addressSpace).bits())
    context.warn(node.opcode,
                 "the text does not say whether the index is signed; it is taken to be",
                 "add 'signed scaled offset' or 'unsigned scaled offset' to the details");

  if (offset != nullptr && access.indexing != Indexing::None) {
    Value &last = values.emplace_back(NoValue);
    if (!resolve(*offset, last) || (last == NoValue && !readUntyped(*offset, role::Number, last)))
      return false;
  } else if (LeafSyntax leaf; offset != nullptr) {
    if (!immediateLeaf(*offset, leaf))
      return false;
    if ((leaf.name != "undef" && leaf.name != "poison") || (leaf.type && !leaf.detail.empty()))
      return context.expected(offset->text, "undef as the offset of an access that is not indexed");
  }
  return carry(access);
}

bool NodeReader::readBulk() {
  BulkAccess access{.addressSpace = block.graph->type(values[1]).addressSpace(),
                    .sourceAddressSpace = block.graph->type(values[2]).addressSpace()};
  return readBulkAccess(context, node.detail, access) && carry(access);
}

bool NodeReader::readFence() {
  const StringRef word = node.detail.empty() ? OrderingNames.back() : constantText(node.detail);
  const auto *const found = llvm::find(OrderingNames, word);
  return found != OrderingNames.end()
             ? carry(static_cast<uint64_t>(found - OrderingNames.begin()))
             : context.expected(word, "an ordering, as in 'fence<acquire>'");
}

bool NodeReader::readStackAlloc() {
  if (node.detail.empty())
    return carry(uint64_t{context.model.stackAlign});
  StringRef rest = constantText(node.detail);
  uint8_t log2 = 0;
  if (!takeKeyword(rest, "align"))
    return context.expected(rest, "an alignment, as in 'stack_alloc<align 16>'");
  return takeAlignment(context, rest, log2) && (rest.empty() || context.expected(rest, "'>'")) &&
         carry(uint64_t{1} << log2);
}

bool NodeReader::checkNoDetail() {
  return node.detail.empty() ||
         context.fail(node.detail, quoted(node.opcode) + " takes no details in brackets");
}

bool NodeReader::readPayload() {
  payload.clear();
  if (accessesMemory(op))
    return readMemory();
  if (isCall(op) || hasEdges(op))
    return readControlPayload();
  if (isBulk(op))
    return readBulk();
  switch (op) {
  case Op::Opaque:
    return carry(Foreign{context.intern(node.opcode), context.intern(node.detail)});
  case Op::VectorShuffle:
    return readMask(context, node.detail.empty() ? node.opcode : node.detail, payload);
  case Op::AddrSpaceCast:
    return readAddressSpaces();
  case Op::AssertAlign: {
    StringRef bytes = node.detail.empty() ? node.opcode : constantText(node.detail);
    uint8_t log2 = 0;
    return takeAlignment(context, bytes, log2) && carry(uint64_t{1} << log2);
  }
  case Op::Libcall: {
    Callee routine;
    if (!readCallee(context, node.detail.empty() ? node.opcode : node.detail, routine))
      return false;
    payload = packCallee(routine);
    return true;
  }
  case Op::Fence:
    return readFence();
  case Op::StackAlloc:
    return readStackAlloc();
  default:
    if (immediate)
      carry(*immediate);
    return checkNoDetail();
  }
}

} // namespace lanefit::text
