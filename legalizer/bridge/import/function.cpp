// The blocks, phis, terminators and stack of a whole function.
#include "legalizer/bridge/import/program.h"

#include "legalizer/bridge/import/facts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/ProfDataUtils.h"

namespace lanefit::bridge {
namespace {

/// The name of a value or block, if function text can hold it.
std::string labelOf(const llvm::Value &value) {
  const llvm::StringRef name = value.getName();
  const auto fits = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
  return !name.empty() && llvm::isAlpha(name[0]) && llvm::all_of(name, fits) ? name.str() : "";
}

FunctionBuilder builderFor(const Program &program, const llvm::Function &function) {
  const std::optional<uint32_t> position = program.positionOf(function);
  Function declared = position ? program.declarations.functions[*position] : Function();
  if (declared.params.size() == function.arg_size())
    for (const llvm::Argument &argument : function.args())
      declared.params[argument.getArgNo()].name = labelOf(argument);
  FunctionBuilder builder(program.model, declared.name, declared.params, declared.results,
                          &program.declarations);
  builder.setAttributes(std::move(declared.attributes));
  if (declared.isVariadic)
    builder.setVariadic();
  return builder;
}

std::string locationOf(const llvm::Instruction &instruction) {
  const llvm::DILocation *place = instruction.getDebugLoc();
  if (!place || place->getLine() == 0)
    return {};
  return (place->getFilename() + ":" + llvm::Twine(place->getLine()) + ":" +
          llvm::Twine(place->getColumn()))
      .str();
}

/// One for each successor; zeros if they are not known.
llvm::SmallVector<uint32_t> weightsOf(const llvm::Instruction &terminator) {
  llvm::SmallVector<uint32_t> weights;
  if (!extractBranchWeights(terminator, weights) || weights.size() != terminator.getNumSuccessors())
    weights.assign(terminator.getNumSuccessors(), 0);
  return weights;
}

} // namespace

FunctionImporter::FunctionImporter(Program &program, const llvm::Function &function)
    : Importer(program.shapes, program.model, builderFor(program, function)), program(program),
      function(function), lifetimes(lifetimesOf(function)) {}

llvm::Expected<Function> FunctionImporter::run() {
  // These name the type that is to blame if the signature has no declaration.
  for (llvm::Type *type : function.getFunctionType()->subtypes())
    typesOf(type);
  if (const llvm::StringRef refused = refusedAttribute(function.getAttributes()); !refused.empty())
    fail("lanefit cannot express '" + refused + "'");
  if (function.hasPrefixData() || function.hasPrologueData())
    fail("lanefit cannot express data before a function's code");
  blocks.push_back(&function.getEntryBlock());
  uint32_t position = 0;
  for (const llvm::Argument &argument : function.args())
    bindParams(argument, position);

  // A block is added when the first edge to it is seen, so it follows all that dominate it.
  for (uint32_t i = 0; i < blocks.size() && !failed(); ++i) {
    enter(i);
    if (blocks[i])
      importBlock(*blocks[i]);
  }
  // The address of a block resolves even if nothing goes there.
  for (const llvm::BasicBlock &block : function)
    if (block.hasAddressTaken() && positions.lookup(&block) == 0 && !failed()) {
      enter(addBlock(&block, {}));
      b.unreachable();
    }
  llvm::Expected<Function> made = finish(program.reports, function);
  if (made) {
    made->tag = program.declarations.functions[*program.positionOf(function)].tag;
    made->blocks.front().tag = program.tagFor(function.getEntryBlock());
  }
  return made;
}

Refs FunctionImporter::outside(const llvm::Value &value) {
  if (!isSymbol(value))
    return {fail("lanefit cannot express " + spelled(value))};
  return {b.global(typeOf(value.getType()), program.symbolFor(cast<llvm::Constant>(value)))};
}

Refs FunctionImporter::keep(const llvm::Instruction &instruction) {
  if (const auto *slot = dyn_cast<llvm::AllocaInst>(&instruction))
    return allocate(*slot);
  if (const auto *fence = dyn_cast<llvm::FenceInst>(&instruction)) {
    b.fence(orderingFor(fence->getOrdering()));
    return {};
  }
  const auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (std::optional<Refs> made = intrinsic ? expand(*intrinsic) : std::nullopt)
    return std::move(*made);
  const auto effect = [&](Op op) {
    Refs operands;
    for (const llvm::Value *argument : intrinsic->args())
      operands.push_back(operand(argument));
    const Types types = typesOf(instruction.getType());
    return results(b.node(op, types, operands), types.size());
  };
  switch (intrinsic ? intrinsic->getIntrinsicID() : llvm::Intrinsic::ID{}) {
  case llvm::Intrinsic::trap:
    return effect(Op::Trap);
  case llvm::Intrinsic::stacksave:
    return effect(Op::StackSave);
  case llvm::Intrinsic::stackrestore:
    return effect(Op::StackRestore);
  case llvm::Intrinsic::vastart:
    return effect(Op::VaStart);
  case llvm::Intrinsic::vaend:
    return effect(Op::VaEnd);
  case llvm::Intrinsic::vacopy:
    return effect(Op::VaCopy);
  default:
    return call(instruction);
  }
}

Refs FunctionImporter::allocate(const llvm::AllocaInst &instruction) {
  const bool isSpecial = instruction.isUsedWithInAlloca() || instruction.isSwiftError();
  if (instruction.getAddressSpace() != model.stackSpace || isSpecial)
    return call(instruction);
  const uint64_t align = instruction.getAlign().value();
  if (instruction.isStaticAlloca()) {
    const llvm::TypeSize size = *instruction.getAllocationSize(layout);
    return {b.stackSlot(std::max<uint64_t>(size.getKnownMinValue(), 1), align, size.isScalable(),
                        lifetimes.lookup(&instruction))};
  }
  const Type sizeType = typeOf(instruction.getType()).asInt();
  const llvm::TypeSize each = layout.getTypeAllocSize(instruction.getAllocatedType());
  const Ref count = resize(operand(instruction.getArraySize()), sizeType.bits(), Fill::Zero);
  const Ref bytes =
      b.binary(Op::Mul, count, scaled(sizeType, each.getKnownMinValue(), each.isScalable()));
  return {b.stackAlloc(bytes, align)};
}

uint32_t FunctionImporter::addBlock(const llvm::BasicBlock *block, std::vector<Param> params) {
  blocks.push_back(block);
  if (!block)
    return b.addBlock("", std::move(params));
  return b.addBlock(labelOf(*block), std::move(params), program.tagFor(*block), factsOf(*block));
}

Attributes FunctionImporter::factsOf(const llvm::BasicBlock &block) {
  Attributes facts;
  if (block.hasAddressTaken())
    facts.add(Attr::Label, program.symbolFor(*llvm::BlockAddress::lookup(&block)));
  const llvm::LandingPadInst *pad = block.getLandingPadInst();
  if (!pad)
    return facts;
  // A null type stands for every exception.
  const auto addType = [&](Attr kind, const llvm::Constant *type) {
    type = type->stripPointerCasts();
    if (!isSymbol(*type) && !type->isNullValue())
      fail("the type in a clause of a landing pad must be a symbol");
    facts.add(kind, isSymbol(*type) ? program.symbolFor(*type) : "");
  };
  if (pad->isCleanup())
    facts.add(Attr::Cleanup);
  for (unsigned i = 0; i < pad->getNumClauses(); ++i) {
    const llvm::Constant *clause = pad->getClause(i);
    if (pad->isCatch(i)) {
      addType(Attr::Catch, clause);
      continue;
    }
    facts.add(Attr::Filter);
    for (uint64_t k = 0; k < elementCount(clause->getType()); ++k)
      addType(Attr::Allow, clause->getAggregateElement(k));
  }
  return facts;
}

uint32_t FunctionImporter::positionOf(const llvm::BasicBlock *block) {
  if (const uint32_t known = positions.lookup(block))
    return known;
  // What the unwinder delivers comes before what the edge passes.
  std::vector<Param> params;
  if (const llvm::LandingPadInst *pad = block->getLandingPadInst())
    addParams(params, pad->getType());
  for (const llvm::PHINode &phi : block->phis()) {
    const size_t first = params.size();
    addParams(params, phi.getType());
    const Tag tag = program.tagFor(phi);
    for (Param &param : llvm::drop_begin(params, first))
      param.tag = tag;
  }
  return positions[block] = addBlock(block, std::move(params));
}

void FunctionImporter::importBlock(const llvm::BasicBlock &block) {
  uint32_t position = 0;
  if (const llvm::LandingPadInst *pad = block.getLandingPadInst())
    bindParams(*pad, position);
  for (const llvm::Instruction &instruction : block) {
    if (failed())
      return;
    current = &instruction;
    b.setTag(program.tagFor(instruction));
    b.setLocation(locationOf(instruction));
    if (instruction.isTerminator())
      return terminate(instruction);
    if (&instruction == block.getTerminatingMustTailCall()) {
      const Site site = siteOf(instruction);
      return b.tailCall(site.target, site.args);
    }
    if (isa<llvm::PHINode>(instruction)) {
      if (!shapes.isData(instruction.getType()))
        fail("lanefit has no type for " + spelled(*instruction.getType()));
      bindParams(instruction, position);
    } else if (!isa<llvm::LandingPadInst>(instruction)) {
      importInstruction(instruction);
    }
  }
}

Refs FunctionImporter::edgeArguments(const llvm::BasicBlock *from, const llvm::BasicBlock *to) {
  Refs args;
  for (const llvm::PHINode &phi : to->phis())
    args.append(members(incomingValue(phi, from)));
  return args;
}

void FunctionImporter::importInvoke(const llvm::InvokeInst &invoke) {
  const Site site = siteOf(invoke);
  std::vector<Param> results;
  addParams(results, invoke.getType());
  const uint32_t returned = addBlock(nullptr, std::move(results));
  const Refs unwinding = edgeArguments(invoke.getParent(), invoke.getUnwindDest());
  const llvm::SmallVector<uint32_t> weights = weightsOf(invoke);
  b.invoke(site.target, site.args, {.block = returned, .weight = weights[0]},
           {.block = positionOf(invoke.getUnwindDest()), .args = unwinding, .weight = weights[1]});

  enter(returned);
  uint32_t position = 0;
  bindParams(invoke, position);
  b.jump(positionOf(invoke.getNormalDest()),
         edgeArguments(invoke.getParent(), invoke.getNormalDest()));
}

void FunctionImporter::terminate(const llvm::Instruction &terminator) {
  if (const auto *invoke = dyn_cast<llvm::InvokeInst>(&terminator))
    return importInvoke(*invoke);
  std::vector<Refs> arguments;
  arguments.reserve(terminator.getNumSuccessors());
  llvm::SmallVector<Successor, 2> to;
  for (const llvm::BasicBlock *block : llvm::successors(&terminator))
    to.push_back(
        {positionOf(block), arguments.emplace_back(edgeArguments(terminator.getParent(), block))});
  for (auto [successor, weight] : llvm::zip(to, weightsOf(terminator)))
    successor.weight = weight;

  switch (terminator.getOpcode()) {
  case llvm::Instruction::Br:
    if (to.size() == 1)
      return b.jump(to[0].block, to[0].args);
    return b.branch(operand(cast<llvm::BranchInst>(terminator).getCondition()), to[0], to[1]);
  case llvm::Instruction::Switch: {
    std::vector<SwitchCase> cases;
    for (const auto &entry : cast<llvm::SwitchInst>(terminator).cases())
      cases.push_back({entry.getCaseValue()->getValue(), to[entry.getSuccessorIndex()]});
    return b.switchOn(operand(terminator.getOperand(0)), to[0], cases);
  }
  case llvm::Instruction::Ret:
    return b.ret(terminator.getNumOperands() == 0 ? Refs() : members(terminator.getOperand(0)));
  case llvm::Instruction::IndirectBr:
    return to.empty() ? b.unreachable() : b.jumpIndirect(operand(terminator.getOperand(0)), to);
  case llvm::Instruction::CallBr: {
    // The assembly stands as a call that gives the place at which to go on.
    if (!terminator.getType()->isVoidTy())
      fail("`asm goto` cannot have outputs");
    Site site = siteOf(terminator);
    site.target.results = {{.type = model.pointer()}};
    return b.jumpIndirect(b.call(site.target, site.args), to);
  }
  case llvm::Instruction::Resume:
    call(terminator);
    return b.unreachable();
  case llvm::Instruction::Unreachable:
    return b.unreachable();
  default:
    fail("only Itanium's exception handling is supported");
  }
}

} // namespace lanefit::bridge
