// Types, constants, and the values that are imported already.
#include "legalizer/bridge/import/importer.h"

#include "llvm/IR/Constants.h"

namespace lanefit::bridge {

Importer::Importer(Shapes &shapes, const DataModel &model, FunctionBuilder builder)
    : shapes(shapes), layout(shapes.layout), model(model), b(std::move(builder)),
      aggregates(shapes) {}

llvm::Expected<Function> Importer::finish(Reports &reports, const llvm::Function &function) {
  if (problem.empty() && b.failed())
    culprit = current;
  llvm::Expected<Function> built = b.finish();
  const std::string misuse = llvm::toString(built.takeError());
  if (!problem.empty() || !misuse.empty())
    return reports.refusal(function, culprit, problem.empty() ? misuse : problem);
  return std::move(*built);
}

void Importer::enter(uint32_t position) {
  currentBlock = position;
  b.setBlock(position);
}

Ref Importer::fail(const llvm::Twine &reason) {
  if (!failed()) {
    problem = reason.str();
    culprit = current;
  }
  return {};
}

Type Importer::typeOf(const llvm::Type *type) {
  const Type own = fromIR(type, layout);
  if (!own)
    fail("lanefit has no type for " + spelled(*type));
  else if (own.isPointer() && own.element() != model.pointer(own.addressSpace()))
    fail(spelled(*type->getScalarType()) + " has " + llvm::Twine(own.bits()) +
         " bits in the module, and " + llvm::Twine(model.pointer(own.addressSpace()).bits()) +
         " on the target");
  return own;
}

Types Importer::typesOf(llvm::Type *type) {
  Types types;
  if (shapes.count(type) > MostMembers)
    fail("an aggregate can have at most " + llvm::Twine(MostMembers) + " members");
  else
    for (const Member &member : shapes.members(type))
      types.push_back(typeOf(member.type));
  return types;
}

void Importer::addParams(std::vector<Param> &params, llvm::Type *type, Fill extension) {
  for (const Type member : typesOf(type))
    params.push_back({.type = member, .extension = extension});
}

void Importer::bindParams(const llvm::Value &value, uint32_t &position) {
  Refs params(typesOf(value.getType()).size());
  for (Ref &param : params)
    param = b.param(position++);
  bind(value, params);
}

void Importer::bind(const llvm::Value &value, llvm::ArrayRef<Ref> members, uint32_t onlyIn) {
  llvm::Type *type = value.getType();
  if (failed() || members.empty())
    return;
  if (type->isAggregateType())
    bound[&value] = {.tree = aggregates.build(type, members), .onlyIn = onlyIn};
  else
    bound[&value] = {.ref = members[0], .onlyIn = onlyIn};
}

const Importer::Binding *Importer::find(const llvm::Value *value) const {
  const auto found = bound.find(value);
  const bool holds = found != bound.end() &&
                     (found->second.onlyIn == NoBlock || found->second.onlyIn == currentBlock);
  return holds ? &found->second : nullptr;
}

/// A constant, or a value from outside, is made once in each block, as its first use need not
/// dominate the others.
Importer::Binding Importer::bindingOf(const llvm::Value *value) {
  if (const Binding *known = find(value))
    return *known;
  // Constant expressions may be nested far deeper than a recursion could follow.
  llvm::SmallVector<const llvm::Value *> pending{value};
  while (!pending.empty() && !failed()) {
    const llvm::Value *next = pending.back();
    const size_t waiting = pending.size();
    const bool isTakenApart = isa<llvm::Constant>(next) && !isOutside(*cast<llvm::Constant>(next));
    if (isTakenApart && !find(next))
      for (const llvm::Value *operand : llvm::reverse(cast<llvm::Constant>(next)->operands()))
        if (isa<llvm::ConstantExpr, llvm::ConstantVector>(operand) && !find(operand))
          pending.push_back(operand);
    if (pending.size() != waiting)
      continue;
    pending.pop_back();
    if (!find(next))
      bind(*next, isTakenApart ? constant(*cast<llvm::Constant>(next)) : outside(*next),
           currentBlock);
  }
  return bound.lookup(value);
}

bool Importer::isOutside(const llvm::Constant &value) {
  return !isa<llvm::ConstantData, llvm::ConstantAggregate, llvm::ConstantExpr>(value);
}

Refs Importer::members(const llvm::Value *value) {
  llvm::Type *type = value->getType();
  if (!type->isAggregateType())
    return shapes.isData(type) ? Refs{bindingOf(value).ref} : Refs();
  Refs all(typesOf(type).size());
  const Aggregates::Tree tree = all.empty() ? 0 : bindingOf(value).tree;
  return failed() ? all : aggregates.members(tree, type);
}

Ref Importer::operand(const llvm::Value *value) {
  llvm::Type *type = value->getType();
  return shapes.isData(type) && !type->isAggregateType()
             ? bindingOf(value).ref
             : fail("lanefit has no type for " + spelled(*type));
}

/// An `extractvalue` or `insertvalue`.
void Importer::moveMembers(const llvm::Instruction &instruction) {
  const auto treeOf = [&](const llvm::Value *value) -> Aggregates::Tree {
    if (shapes.count(value->getType()) == 0)
      return 0;
    const Binding known = bindingOf(value);
    return value->getType()->isAggregateType() ? known.tree : aggregates.leaf(known.ref);
  };
  llvm::Type *type = instruction.getOperand(0)->getType();
  const auto *insertion = dyn_cast<llvm::InsertValueInst>(&instruction);
  const Aggregates::Tree whole = treeOf(instruction.getOperand(0));
  const Aggregates::Tree inserted = insertion ? treeOf(instruction.getOperand(1)) : 0;
  if (failed() || shapes.count(instruction.getType()) == 0)
    return;
  const Aggregates::Tree made =
      insertion
          ? aggregates.insert(whole, type, insertion->getIndices(), inserted)
          : aggregates.extract(whole, type, cast<llvm::ExtractValueInst>(instruction).getIndices());
  if (instruction.getType()->isAggregateType())
    bound[&instruction] = {.tree = made};
  else
    bind(instruction, aggregates.members(made, instruction.getType()));
}

const llvm::Value *Importer::incomingValue(const llvm::PHINode &phi, const llvm::BasicBlock *from) {
  // To search a long phi for each edge would take quadratic time, so its entries are noted once.
  constexpr unsigned MostSearched = 16;
  if (phi.getNumIncomingValues() <= MostSearched)
    return phi.getIncomingValueForBlock(from);
  if (!incoming.lookup({&phi, from}))
    for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i)
      incoming[{&phi, phi.getIncomingBlock(i)}] = phi.getIncomingValue(i);
  return incoming[{&phi, from}];
}

Refs Importer::results(Ref node, size_t count) {
  Refs all(count);
  for (uint32_t i = 0; i < count; ++i)
    all[i] = b.result(node, i);
  return all;
}

Refs Importer::constant(const llvm::Constant &value) {
  if (isa<llvm::ConstantExpr>(value))
    return compute(cast<llvm::Operator>(value));
  if (value.getType()->isAggregateType()) {
    Refs all;
    const size_t count = typesOf(value.getType()).size();
    for (unsigned i = 0; all.size() < count && !failed(); ++i)
      all.append(members(value.getAggregateElement(i)));
    return all;
  }

  const Type type = typeOf(value.getType());
  if (isa<llvm::UndefValue>(value))
    return {b.node(isa<llvm::PoisonValue>(value) ? Op::Poison : Op::Undef, type, {})};
  if (type.isPointer() && value.isNullValue())
    return {b.node(Op::IntToPtr, type, b.integer(type.asInt(), 0))};
  if (const auto *number = dyn_cast<llvm::ConstantInt>(&value))
    return {b.constant(type, number->getValue())};
  if (const auto *number = dyn_cast<llvm::ConstantFP>(&value))
    return {b.constant(type, number->getValueAPF().bitcastToAPInt())};
  return type.isVector() ? Refs{vectorConstant(value, type)} : outside(value);
}

Ref Importer::vectorConstant(const llvm::Constant &value, Type type) {
  if (const llvm::Constant *lane = value.getSplatValue())
    return splat(type, operand(lane));
  llvm::SmallVector<Ref, 16> lanes;
  for (unsigned i = 0; i < type.lanes(); ++i)
    lanes.push_back(operand(value.getAggregateElement(i)));
  return b.node(Op::BuildVector, type, lanes);
}

Ref Importer::splat(Type type, Ref lane) {
  if (type.isScalable())
    return b.node(Op::SplatVector, type, lane);
  return b.node(Op::BuildVector, type, llvm::SmallVector<Ref, 16>(type.lanes(), lane));
}

Ref Importer::resize(Ref value, uint32_t bits, Fill fill) {
  const Type type = b.type(value);
  if (type.bits() == bits)
    return value;
  const Op widen = fill == Fill::Sign ? Op::SignExtend : Op::ZeroExtend;
  return b.node(bits < type.bits() ? Op::Truncate : widen, type.withBits(bits), value);
}

Ref Importer::scaled(Type type, uint64_t count, bool byVScale) {
  if (!byVScale)
    return b.integer(type, static_cast<int64_t>(count));
  const Ref product = b.node(Op::VScale, type.element(), {}, Flags::None, count);
  return type.isVector() ? splat(type, product) : product;
}

} // namespace lanefit::bridge
