#include "legalizer/rules/plumbing.h"
#include "dag/control.h"
#include "dag/signature.h"

namespace lanefit {
namespace {

/// One register for each part of the virtual register that a copy names.
Vals partRegisters(Builder &b, const InputNode &input, const Target &target, Type type) {
  const InputValue leaf = input.graph.operand(input.node, 1);
  if (input.graph[leaf].op != Op::Register)
    b.refuse("it does not name a register");
  RegisterRef ref = input.graph.whole().registerRef(positionOf(leaf));
  const std::string_view name = input.graph.whole().text(ref.name);
  if (!name.starts_with('%') || ref.piece.whole)
    b.refuse("the register " + llvm::Twine(name) + " is fixed, and its type is not legal",
             "a dump can be legalized for another target only where its physical registers allow");
  Vals registers;
  for (const Part &part : partsOf(b, target, type)) {
    ref.piece = part.piece;
    registers.push_back(b.node(Op::Register, part.type, {}, pack(ref)));
  }
  return registers;
}

/// A run of copies, each glued to the last if the input's copy had glue.
class CopyRun {
public:
  CopyRun(Builder &b, const InputNode &input)
      : b(b), op(input.graph[input.node].op), chain(input.args[0]),
        glue(input.args.back().type == Type::glue() ? input.args.back() : Val{}),
        givesGlue(input.types.back() == Type::glue()) {}

  /// Copies `value` to the register, or with none copies from it.
  Val copy(Val reg, Val value = {}) {
    Vals args{chain, reg};
    llvm::SmallVector<Type, 3> types;
    value ? args.push_back(value) : types.push_back(reg.type);
    types.push_back(Type::chain());
    if (glue)
      args.push_back(glue);
    if (glue || givesGlue)
      types.push_back(Type::glue());
    const Val first = b.node(op, types, args);
    chain = b.result(first, value ? 0 : 1);
    glue = glue || givesGlue ? b.result(first, value ? 1 : 2) : Val{};
    return first;
  }
  Vals effects() const { return {chain, glue}; }

private:
  Builder &b;
  Op op;
  Val chain;
  Val glue;
  bool givesGlue;
};

Vals copyToRegister(Builder &b, const InputNode &input, const Target &target) {
  const Type type = input.graph.type(input.graph.operand(input.node, 2));
  if (b.isLegal(input.args[2].type) && b.isLegal(input.args[1].type))
    return remake(b, input, input.types, input.args);
  const Vals registers = partRegisters(b, input, target, type);
  const Vals parts = b.parts(input.args[2]);
  CopyRun run(b, input);
  for (size_t i = 0; i < parts.size(); ++i)
    run.copy(registers[i], parts[i]);
  return run.effects();
}

Vals copyFromRegister(Builder &b, const InputNode &input, const Target &target) {
  if (b.isLegal(input.types[0]) && b.isLegal(input.args[1].type))
    return remake(b, input, input.types, input.args);
  CopyRun run(b, input);
  Vals parts;
  for (const Val &reg : partRegisters(b, input, target, input.graph.type(input.node)))
    parts.push_back(run.copy(reg));
  Vals results{b.fromParts(input.types[0], parts)};
  results.append(run.effects());
  return results;
}

Vals compareAndBranch(Builder &b, const InputNode &input) {
  const llvm::ArrayRef<Val> args = input.args;
  const Val flag = b.compare(input.graph.condition(input.node), args[1], args[2]);
  const Val condition = b.condition(flag, b.model.indexType);
  const Graph &graph = b.graph();
  if (graph[condition.id()].op != Op::SetCC ||
      !b.target.has(Op::BrCC, graph.type(graph.operands(condition.id())[0])))
    return {b.node(Op::BrCond, Type::chain(), {args[0], condition, args[3]})};
  const llvm::ArrayRef<Value> compared = graph.operands(condition.id());
  return {b.node(Op::BrCC, Type::chain(),
                 {args[0], b.held(compared[0]), b.held(compared[1]), args[3]},
                 pack(graph.immediate(condition.id())))};
}

/// A library call that was legalized for a target with other registers.
Vals lowerLibcall(Builder &b, const InputNode &input) {
  if (!all_of(input.args, [&](Val arg) { return b.isLegal(arg.type); }) ||
      !all_of(input.types, [&](Type type) { return b.isLegal(type); }))
    b.refuse("its parts are those of another target", "legalize the original graph instead");
  return remake(b, input, input.types, input.args);
}

/// The carry leaves glue and becomes a boolean, which then stands in for the glue.
Vals lowerGluedCarry(Builder &b, const InputNode &input) {
  const Op op = input.graph[input.node].op;
  const bool adds = op == Op::AddC || op == Op::AddE;
  const Out out = input.args.size() == 2
                      ? b.twoResults(adds ? Op::UAddO : Op::USubO, input.args)
                      : b.twoResults(adds ? Op::UAddOCarry : Op::USubOCarry, input.args);
  return {out.value, out.second};
}

/// The carry as a boolean. One that stayed in glue is read out by adding it to nothing.
Val carryOutOfGlue(Builder &b, Val glue) {
  if (glue.type != Type::glue())
    return glue;
  const Value producer = b.graph().nodeOf(glue.id());
  const Op op = b.graph()[producer].op;
  if (op != Op::AddC && op != Op::AddE && op != Op::SubC && op != Op::SubE)
    b.refuse("its carry comes from a node that only the target understands");
  const Val zero = b.constant(b.graph().type(producer), 0);
  const Op reader = op == Op::AddC || op == Op::AddE ? Op::AddE : Op::SubE;
  return b.narrow(b.node(reader, {zero.type, Type::glue()}, {zero, zero, glue}), 1);
}

} // namespace

Vals remake(Builder &b, const InputNode &input, llvm::ArrayRef<Type> types,
            llvm::ArrayRef<Val> args, std::optional<Payload> payload) {
  if (types.size() > MaxResults)
    b.refuse("it would have more than " + llvm::Twine(MaxResults) + " results");
  const Node &record = input.graph[input.node];
  return b.results(b.node(record.op, types, args, payload.value_or(input.graph.payload(input.node)),
                          record.flags));
}

Vals remakeInParts(Builder &b, const InputNode &input, llvm::ArrayRef<Val> args,
                   llvm::function_ref<Fill(size_t)> fillOf, std::optional<Payload> payload) {
  llvm::SmallVector<Type, 8> types;
  llvm::SmallVector<uint32_t, 4> counts;
  for (const Type type : input.types) {
    const Layout layout = type.isData() ? b.target.layout(type) : Layout{type};
    if (!layout.part)
      b.refuse("no register of the target can hold " + type.str());
    counts.push_back(layout.groups * layout.limbs);
    types.append(counts.back(), layout.part);
  }
  const Vals made = remake(b, input, types, args, payload);
  llvm::ArrayRef<Val> parts = made;
  Vals results;
  for (size_t i = 0; i < input.types.size(); ++i) {
    results.push_back(b.fromParts(input.types[i], parts.take_front(counts[i]), fillOf(i)));
    parts = parts.drop_front(counts[i]);
  }
  return results;
}

Vals lowerPlumbing(Builder &b, const InputNode &input, const Surroundings &around) {
  const llvm::ArrayRef<Val> args = input.args;
  const Op op = input.graph[input.node].op;
  if (isCall(op) || isTerminator(op))
    return lowerControl(b, input, around);
  switch (op) {
  case Op::MergeValues:
    return {args.begin(), args.end()};
  case Op::CopyToReg:
    return copyToRegister(b, input, around.target);
  case Op::CopyFromReg:
    return copyFromRegister(b, input, around.target);
  case Op::BrCC:
    return compareAndBranch(b, input);
  case Op::GetRounding: {
    const Vals got = remake(b, input, {b.model.indexType, Type::chain()}, args);
    return {b.sext(got[0], input.types[0].bits()), got[1]};
  }
  case Op::SetRounding:
    return remake(b, input, input.types, {args[0], b.zext(args[1], b.model.indexType.bits())});
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return {lowerBulk(b, input)};
  case Op::StackAlloc:
  case Op::StackSave:
  case Op::StackRestore:
  case Op::VaStart:
  case Op::VaEnd:
  case Op::VaCopy:
    return lowerFrameNode(b, input);
  case Op::AddE:
  case Op::SubE:
    return lowerGluedCarry(
        b, {input.graph, input.node, input.types, {args[0], args[1], carryOutOfGlue(b, args[2])}});
  case Op::AddC:
  case Op::SubC:
    return lowerGluedCarry(b, input);
  default:
    return lowerLibcall(b, input);
  }
}

std::vector<Part> partsOf(Builder &b, const Target &target, Type type) {
  llvm::Expected<std::vector<Part>> parts = target.parts(type);
  if (!parts)
    b.refuse(llvm::toString(parts.takeError()));
  return std::move(*parts);
}

} // namespace lanefit
