#include "legalizer/bridge/import/excerpt.h"

#include "dag/opaque_forms.h"
#include "legalizer/bridge/import/importer.h"
#include "targets/spec.h"

#include "llvm/IR/Dominators.h"

namespace lanefit::bridge {
namespace {

using Kind = Occasion::Kind;

/// Whether a function does nothing with a stack slot but access it.
bool isPrivate(const llvm::AllocaInst &slot) {
  llvm::SmallVector<const llvm::Value *> pending{&slot};
  while (!pending.empty())
    for (const llvm::Use &use : pending.pop_back_val()->uses()) {
      const auto *user = cast<llvm::Instruction>(use.getUser());
      if (isa<llvm::GetElementPtrInst>(user))
        pending.push_back(user);
      else if (!isa<llvm::LoadInst, llvm::MemIntrinsic>(user) && !user->isLifetimeStartOrEnd() &&
               !(isa<llvm::StoreInst>(user) && use.getOperandNo() == 1))
        return false;
    }
  return true;
}

class ExcerptImporter final : Importer {
public:
  ExcerptImporter(llvm::Function &function, Legality &legality, const Target &target)
      : Importer(legality.shapes, target.model(), FunctionBuilder(target.model(), "", {}, {})),
        function(function), legality(legality), target(target) {}

  llvm::Expected<Excerpt> run(llvm::ArrayRef<Finding> findings, Reports &reports) {
    made.funclets = funcletsOf(function);
    fates.reserve(findings.size());
    for (const Finding &finding : findings)
      note(finding);
    for (const Finding &finding : findings)
      if (const auto *phi = dyn_cast<llvm::PHINode>(finding.instruction))
        noteShuffles(*phi);
    for (const llvm::BasicBlock *block : addBlocks())
      if (!failed())
        importBlock(*block);
    if (llvm::Error error = finish(reports, function).moveInto(made.function))
      return error;
    return std::move(made);
  }

private:
  /// What is known of an IR block that has a block in the excerpt.
  struct Involved {
    llvm::ArrayRef<Finding> findings{};
    bool feedsPhis = false;
    llvm::SmallVector<llvm::Value *, 0>
        shared{}; ///< Its values that need one source for all blocks.
    uint32_t position = NoBlock;
    llvm::SmallVector<uint32_t, 2> dominated{}; ///< Those that no real edge leads to.

    llvm::ArrayRef<Finding> phis() const {
      return findings.take_while([](Finding each) { return isa<llvm::PHINode>(each.instruction); });
    }
  };

  void note(const Finding &finding) {
    fates[finding.instruction] = finding.fate;
    llvm::BasicBlock *block = finding.instruction->getParent();
    llvm::ArrayRef<Finding> &own = involved[block].findings;
    const bool isFirst = own.empty();
    own = {isFirst ? &finding : own.begin(), &finding + 1};
    if (isFirst && isa<llvm::PHINode>(finding.instruction))
      for (const llvm::BasicBlock *predecessor : predecessors(block))
        involved[predecessor].feedsPhis = true;
  }

  /// A phi of two shuffles can be narrowed only if they are seen to read one vector.
  void noteShuffles(const llvm::PHINode &phi) {
    const auto source = [&](unsigned edge) {
      auto *shuffle = dyn_cast<llvm::ShuffleVectorInst>(phi.getIncomingValue(edge));
      return shuffle ? shuffle->getOperand(0) : nullptr;
    };
    llvm::Value *vector = phi.getNumIncomingValues() == 2 ? source(0) : nullptr;
    if (!vector || vector != source(1) || isa<llvm::Constant>(vector) ||
        fates.lookup(vector) == Fate::Rewritten)
      return;
    const auto *maker = dyn_cast<llvm::Instruction>(vector);
    if (!maker || !maker->isTerminator())
      involved[maker ? maker->getParent() : &function.getEntryBlock()].shared.push_back(vector);
  }

  uint32_t addBlock(Home home, std::vector<Param> params = {}) {
    made.homes.push_back(home);
    return made.homes.size() == 1 ? 0 : b.addBlock("b", std::move(params));
  }

  uint32_t addBlock(llvm::BasicBlock &block, const Involved &own) {
    std::vector<Param> params;
    for (const Finding &phi : own.phis()) {
      current = phi.instruction;
      addParams(params, current->getType());
    }
    llvm::Instruction *start = !own.phis().empty()    ? &*firstPlace(block)
                               : own.findings.empty() ? block.getTerminator()
                                                      : own.findings[0].instruction;
    return addBlock({&block, start}, std::move(params));
  }

  /// Gives the involved blocks that can be reached, each after its dominators.
  std::vector<const llvm::BasicBlock *> addBlocks() {
    involved.try_emplace(&function.getEntryBlock());
    const llvm::DominatorTree dominators(function);
    std::vector<const llvm::BasicBlock *> order;
    llvm::SmallVector<std::pair<const llvm::DomTreeNode *, Involved *>> pending{
        {dominators.getRootNode(), nullptr}};
    size_t reached = 0;
    for (; !pending.empty(); ++reached) {
      auto [node, above] = pending.pop_back_val();
      if (const auto found = involved.find(node->getBlock()); found != involved.end()) {
        Involved &own = found->second;
        own.position = addBlock(*node->getBlock(), own);
        if (above && own.phis().empty())
          above->dominated.push_back(own.position);
        order.push_back(node->getBlock());
        above = &own;
      }
      for (const llvm::DomTreeNode *child : node->children())
        pending.emplace_back(child, above);
    }
    if (reached != function.size())
      for (llvm::BasicBlock &block : function)
        if (!dominators.isReachableFromEntry(&block))
          made.unreachable.push_back(&block);
    return order;
  }

  void importBlock(const llvm::BasicBlock &block) {
    const Involved &own = involved.find(&block)->second;
    enter(own.position);
    place = made.homes[own.position].place;
    uint32_t param = 0;
    for (const Finding &phi : own.phis()) {
      begin(*phi.instruction);
      bindParams(*phi.instruction, param);
      replace(*phi.instruction);
    }
    llvm::Instruction *passed = place;
    llvm::SwitchInst *choice = nullptr;
    for (const auto [instruction, fate] : own.findings.drop_front(own.phis().size())) {
      choice = dyn_cast<llvm::SwitchInst>(instruction);
      if (choice || failed())
        break;
      moveOn(passed, *instruction);
      begin(*instruction);
      if (fate == Fate::Resized) {
        resizeOperands(*instruction);
        passed = instruction;
        continue;
      }
      importInstruction(*instruction);
      replace(*instruction);
      passed = instruction->getNextNode();
    }
    terminate(*made.homes[own.position].block, own, passed, choice);
  }

  /// Goes past the instructions that stay, from `first` up to `next`.
  void moveOn(llvm::Instruction *first, llvm::Instruction &next) {
    if (first == &next)
      return;
    place = &next;
    // A stack slot is a leaf, which could not move the place as a source does.
    bool needsGap = firstOpenSink != made.sinks.size() || model.mergeBytes != 0;
    for (; !needsGap && first != &next; first = first->getNextNode())
      needsGap = first->mayReadOrWriteMemory() || first->mayHaveSideEffects();
    if (needsGap)
      addGap();
  }

  void addGap() {
    const auto sinks = static_cast<uint32_t>(made.sinks.size());
    mark({.kind = Kind::Gap,
          .origin = origin,
          .place = place,
          .firstSink = firstOpenSink,
          .sinks = sinks - firstOpenSink});
    b.opaque(EdgeNode, Type::chain(), sunk);
    firstOpenSink = sinks;
    sunk.clear();
  }

  void mark(const Occasion &occasion) {
    made.occasions.push_back(occasion);
    b.setTag(made.occasions.size());
  }

  void begin(llvm::Instruction &instruction, llvm::Type *member = nullptr) {
    current = origin = &instruction;
    mark({.kind = Kind::Instruction, .origin = origin, .member = member});
    ownTag = made.occasions.size();
  }

  /// Hands the value of a rewritten instruction to those of its users that stay.
  void replace(llvm::Instruction &instruction) {
    made.rewritten.push_back(&instruction);
    const auto keepsOperand = [&](const llvm::User *user) {
      const Fate fate = fates.lookup(user);
      return fate == Fate::Stays || (fate == Fate::Resized && legality.isLegal(origin->getType()));
    };
    if (llvm::any_of(instruction.users(), keepsOperand)) {
      made.sinks.push_back({&instruction, nullptr});
      sunk.append(members(&instruction));
    }
    if (instruction.isUsedByMetadata() && !instruction.getType()->isAggregateType())
      made.described.emplace_back(&instruction, operand(&instruction));
  }

  void resizeOperands(llvm::Instruction &instruction) {
    const uint32_t bits = legality.offsetType(instruction.getType())->getBitWidth();
    const bool isAddress = isa<llvm::GetElementPtrInst>(instruction);
    for (llvm::Use &use : instruction.operands())
      if (!legality.isLegal(use->getType()) && !(isAddress && isa<llvm::ConstantInt>(use))) {
        const Ref resized = resize(operand(use), bits, isAddress ? Fill::Sign : Fill::Zero);
        made.sinks.push_back({nullptr, &use});
        sunk.push_back(resized);
      }
  }

  void terminate(llvm::BasicBlock &block, const Involved &own, llvm::Instruction *passed,
                 llvm::SwitchInst *choice) {
    llvm::Instruction &terminator = *block.getTerminator();
    // A `musttail` call and the like must stay next to their `ret`, which feeds no phi.
    if (own.feedsPhis || !own.shared.empty())
      moveOn(passed, terminator);
    if (firstOpenSink != made.sinks.size())
      addGap();
    begin(terminator);
    for (const llvm::Value *vector : own.shared)
      bind(*vector, members(vector));

    llvm::SmallVector<Successor, 4> to;
    for (const uint32_t position : own.dominated)
      to.push_back({position});
    std::vector<Refs> arguments;
    if (own.feedsPhis) {
      arguments.reserve(terminator.getNumSuccessors());
      llvm::SmallPtrSet<const llvm::BasicBlock *, 4> seen;
      for (const llvm::BasicBlock *next : successors(&block)) {
        const auto found = involved.find(next);
        if (found == involved.end() || found->second.phis().empty() || !seen.insert(next).second)
          continue;
        Refs &args = arguments.emplace_back();
        for (const Finding &phi : found->second.phis())
          args.append(members(incomingValue(*cast<llvm::PHINode>(phi.instruction), &block)));
        to.push_back({found->second.position, args});
      }
    }
    if (choice)
      to.push_back({addBlock({&block, choice})});
    if (to.empty())
      return b.ret();
    b.jumpIndirect(b.node(Op::Poison, model.pointer(), {}), to);
    if (choice)
      importSwitch(*choice, to.back().block);
  }

  void importSwitch(llvm::SwitchInst &choice, uint32_t position) {
    llvm::SmallDenseMap<const llvm::BasicBlock *, uint32_t> exits;
    for (llvm::BasicBlock *next : successors(&choice))
      if (uint32_t &exit = exits[next]; exit == 0) {
        enter(exit = addBlock({next, nullptr}));
        b.ret();
      }
    enter(position);
    place = &choice;
    made.rewritten.push_back(&choice);
    std::vector<SwitchCase> cases;
    for (const auto &entry : choice.cases())
      cases.push_back({entry.getCaseValue()->getValue(), {exits[entry.getCaseSuccessor()]}});
    b.switchOn(operand(choice.getCondition()), {exits[choice.getDefaultDest()]}, cases);
  }

  /// Only a stack slot tells the legalizer that a narrow store to it needs no atomics.
  bool isPrivateAddress(const llvm::Value *address) {
    while (const auto *element = dyn_cast<llvm::GetElementPtrInst>(address))
      address = element->getPointerOperand();
    const auto *slot = dyn_cast<llvm::AllocaInst>(address);
    if (!slot || slot->getAddressSpace() != model.stackSpace)
      return false;
    const auto [entry, isNew] = privateSlots.try_emplace(slot);
    if (isNew)
      entry->second = isPrivate(*slot);
    return entry->second;
  }

  Refs outside(const llvm::Value &staying) override {
    auto &value = const_cast<llvm::Value &>(staying);
    if (model.mergeBytes != 0 && value.getType()->isPointerTy() && isPrivateAddress(&value)) {
      made.privateAddresses.push_back(&value);
      return {b.stackSlot(1, 1)};
    }
    const Types types = typesOf(value.getType());
    mark({.kind = Kind::Source, .origin = origin, .place = place, .source = &value});
    // The number keeps the legalizer from taking two sources for one.
    const Ref number = b.integer(countingType(), static_cast<int64_t>(made.occasions.size()));
    const Ref source = b.opaque(EdgeNode, types, {b.chain(), number});
    b.setTag(ownTag);
    return results(source, types.size());
  }

  /// Addresses and legal expressions stay the constants that they are.
  bool isOutside(const llvm::Constant &value) override {
    return value.getType()->isPointerTy() || Importer::isOutside(value) ||
           (isa<llvm::ConstantExpr>(value) && legality.isLegal(value.getType()));
  }

  /// An intrinsic that the target describes. As in a dump, its first operand is a number.
  Refs keep(const llvm::Instruction &instruction) override {
    if (!isa<llvm::IntrinsicInst>(instruction))
      return {fail("lanefit has no type for " + spelled(*instruction.getType()))};
    const auto &call = cast<llvm::IntrinsicInst>(instruction);
    Refs operands{b.integer(model.indexType, 0)};
    for (const llvm::Value *argument : call.args())
      operands.push_back(operand(argument));
    const Types types = typesOf(call.getType());
    return results(b.opaque(llvm::Intrinsic::getBaseName(call.getIntrinsicID()), types, operands),
                   types.size());
  }

  Type typeOf(const llvm::Type *type) override {
    const Type own = Importer::typeOf(type);
    if (own.isPointer() && !target.isLegal(own.element()) &&
        (!target.isLegal(own.element().asInt()) ||
         layout.isNonIntegralAddressSpace(own.addressSpace())))
      fail(spelled(*type->getScalarType()) + " cannot be held in a legal integer");
    return own;
  }

  void beginMember(llvm::Type *member) override {
    if (Occasion &own = made.occasions[ownTag - 1]; !own.member)
      own.member = member;
    else if (own.member != member)
      begin(*origin, member);
  }

  Ref withoutProvenance(Ref address) override {
    mark({.kind = Kind::Number, .origin = origin});
    const Ref number = b.opaque(EdgeNode, b.type(address), address);
    b.setTag(ownTag);
    return number;
  }

  llvm::Function &function;
  Legality &legality;
  const Target &target;
  Excerpt made;
  llvm::DenseMap<const llvm::Value *, Fate> fates;
  llvm::DenseMap<const llvm::BasicBlock *, Involved> involved;
  llvm::DenseMap<const llvm::AllocaInst *, bool> privateSlots;

  llvm::Instruction *origin = nullptr;
  llvm::Instruction *place = nullptr;
  Tag ownTag = 0; ///< Of `origin`.
  uint32_t firstOpenSink =
      0; ///< The sinks from here on wait for a gap, and `sunk` has their values.
  llvm::SmallVector<Ref, 8> sunk;
};

} // namespace

llvm::Expected<Excerpt> importExcerpt(llvm::Function &function, llvm::ArrayRef<Finding> findings,
                                      Legality &legality, const Target &target, Reports &reports) {
  return ExcerptImporter(function, legality, target).run(findings, reports);
}

} // namespace lanefit::bridge
