#include "legalizer/bridge/rewriter.h"

#include "legalizer/bridge/detour.h"
#include "legalizer/bridge/export/addresses.h"
#include "legalizer/bridge/signatures.h"
#include "legalizer/bridge/storage.h"
#include "targets/description.h"

namespace lanefit::bridge {
namespace {

class ModuleRewriter {
public:
  ModuleRewriter(llvm::Module &module, const Target &target, const Options &options)
      : reports(module), module(module), options(options), shapes(module.getDataLayout()),
        legality(target, shapes, options.vscale), crossings(legality, module.getContext()),
        storage(legality, memory.overreached, reports) {
    this->options.shareValues = true;
  }

  llvm::Error run() {
    llvm::Error errors = llvm::Error::success();
    llvm::DenseSet<const llvm::Function *> refused;
    for (llvm::Function &function : module) {
      // A naked function is assembly, to which nothing may be added.
      if (function.isDeclaration() || function.hasFnAttribute(llvm::Attribute::Naked))
        continue;
      const size_t namedBefore = named.size();
      if (llvm::Error error = rewrite(function)) {
        errors = joinErrors(std::move(errors), std::move(error));
        refused.insert(&function);
        named.resize(namedBefore);
      }
    }
    legalizeSignatures(module, legality, crossings, refused, reports);
    if (legality.target.model().wordBytes > 1 && !memory.overreached.empty())
      allowWholeWords(module);
    storage.run(module, named);
    addressByElement(memory, legality);
    crossings.sweep();
    llvm::for_each(module, clearCatchSwitches);
    for (llvm::Function &function : llvm::make_early_inc_range(module))
      if (function.isIntrinsic() && function.use_empty() &&
          legality.firstIllegal(*function.getFunctionType()))
        function.eraseFromParent();
    return errors;
  }

  Reports reports;

private:
  /// What is needed only once a function has something illegal.
  struct Tools {
    Tools(ModuleRewriter &owner)
        : legalizer(owner.legality.targetForIR(), owner.options),
          exporter(owner.module, owner.legality.targetForIR(), owner.crossings, owner.memory) {}
    Legalizer legalizer;
    Exporter exporter;
    Function legal;
  };

  llvm::Error rewrite(llvm::Function &function) {
    findings.clear();
    legality.forgetInstructions();
    const size_t namedBefore = named.size();
    for (llvm::BasicBlock &block : function)
      for (llvm::Instruction &instruction : block) {
        Fate fate = legality.fateOf(instruction);
        if (fate != Fate::Stays && leavesToBackEnd(instruction))
          fate = Fate::Stays;
        if (fate == Fate::Unknown) {
          if (llvm::Error error = checkUnknown(cast<llvm::CallBase>(instruction)))
            return error;
        } else if (fate != Fate::Stays) {
          findings.push_back({&instruction, fate});
        }
        if (fate != Fate::Rewritten && storage.namesIllegalType(instruction))
          named.push_back(&instruction);
      }
    if (findings.empty())
      return llvm::Error::success();

    const llvm::SmallVector<llvm::BasicBlock *> detours = addDetours();
    llvm::Expected<Excerpt> excerpt = legalize(function);
    if (!excerpt) {
      for (llvm::BasicBlock *detour : detours)
        removeDetour(*detour);
      return excerpt.takeError();
    }
    const llvm::SmallPtrSet<llvm::BasicBlock *, 4> doomed(excerpt->unreachable.begin(),
                                                          excerpt->unreachable.end());
    named.erase(
        std::remove_if(named.begin() + namedBefore, named.end(),
                       [&](llvm::Instruction *x) { return doomed.contains(x->getParent()); }),
        named.end());
    return tools->exporter.run(function, *excerpt, tools->legal, traceFor(*excerpt), reports);
  }

  bool keepsOpaque() const {
    return legality.target.spec().description().irKeeps[feature::of(Op::Opaque)];
  }

  /// Whether an instruction has a wide pointer, and stays because the back end takes it as it is.
  bool leavesToBackEnd(const llvm::Instruction &instruction) {
    const auto isWide = [&](const llvm::Value *value) {
      const llvm::Type *type = value->getType();
      return type->isPtrOrPtrVectorTy() &&
             legality.target.model().hasWidePointers(type->getPointerAddressSpace());
    };
    if (!keepsOpaque() ||
        !(isWide(&instruction) || llvm::any_of(instruction.operand_values(), isWide)))
      return false;
    llvm::SmallVector<const llvm::Value *> values(instruction.operand_values());
    values.push_back(&instruction);
    for (const llvm::Value *value : values)
      if (!legality.isUsable(value->getType()))
        reports.remains(reports.nameOf(*instruction.getFunction()), *value->getType(),
                        "only the back end can take a wide pointer apart");
    return true;
  }

  /// What lanefit does not understand keeps its own types, so those must be near enough to legal. A
  /// scalar may be narrower than its register, and LLVM can expand the scalars of its own
  /// intrinsics. A back end with a type legalizer of its own may take any type.
  llvm::Error checkUnknown(const llvm::CallBase &call) {
    const llvm::Function *callee = call.getCalledFunction();
    const llvm::Function &function = *call.getFunction();
    llvm::SmallVector<llvm::Type *, 8> types{call.getType()};
    for (const llvm::Value *argument : call.args())
      if (!isa<llvm::ConstantInt>(argument) || argument->getType()->isVectorTy())
        types.push_back(argument->getType());
    const auto fits = [&](const Member &member) {
      const llvm::ArrayRef<Part> parts = crossings.partsOf(member.type);
      return legality.isUsable(member.type) || (keepsOpaque() && !parts.empty()) ||
             (callee && !callee->isTargetIntrinsic() && !member.type->isVectorTy()) ||
             (parts.size() == 1 && parts[0].type.sameShape(parts[0].piece.whole));
    };
    const bool onlyKeepsAlive = callee && callee->getName().starts_with("llvm.fake.use");
    for (llvm::Type *type : onlyKeepsAlive ? llvm::ArrayRef<llvm::Type *>() : types)
      if (shapes.count(type) > MostMembers || !llvm::all_of(shapes.members(type), fits))
        return reports.refusal(function, &call,
                               "lanefit does not know what this does, and its type " +
                                   spelled(*type) + " is not legal on " + legality.target.name(),
                               "write it in generic operations or on the target's own types, or if "
                               R"(the back end takes it as it is, add "opaque" to "irKeeps")");
    reports.remains(callee ? reports.nameOf(*callee)
                           : "inline assembly in " + reports.nameOf(function),
                    *legality.firstUnusable(call), "lanefit does not know what it does");
    return llvm::Error::success();
  }

  /// Gives a block to each edge that new code must go on.
  llvm::SmallVector<llvm::BasicBlock *> addDetours() {
    llvm::SmallVector<llvm::BasicBlock *> detours;
    for (const auto [instruction, fate] : findings) {
      if (auto *choice = dyn_cast<llvm::SwitchInst>(instruction))
        bridge::addDetours(*choice, detours);
      // A detour may take operands from a phi.
      for (llvm::Value *operand : llvm::to_vector<4>(instruction->operand_values())) {
        if (auto *jump = dyn_cast<llvm::CallBrInst>(operand))
          bridge::addDetours(*jump, detours);
        auto *invoke = dyn_cast<llvm::InvokeInst>(operand);
        if (!invoke ||
            (legality.isLegal(invoke->getType()) && !invoke->getType()->isAggregateType()))
          continue;
        if (llvm::BasicBlock *detour = addDetour(*invoke))
          detours.push_back(detour);
      }
    }
    return detours;
  }

  Trace *traceFor(const Excerpt &excerpt) { return excerpt.described.empty() ? nullptr : &trace; }

  /// Leaves the legal form of the excerpt in `tools`, and the IR as it is.
  llvm::Expected<Excerpt> legalize(llvm::Function &function) {
    if (!tools)
      tools.emplace(*this);
    llvm::Expected<Excerpt> excerpt =
        importExcerpt(function, findings, legality, legality.targetForIR(), reports);
    if (!excerpt)
      return excerpt;
    if (llvm::Error error =
            tools->legalizer.runInto(tools->legal, excerpt->function, nullptr, traceFor(*excerpt)))
      return llvm::handleErrors(std::move(error), [&](const Diagnostic &cause) {
        const Occasion *occasion = excerpt->occasion(cause.tag);
        return reports.refusal(function, occasion ? occasion->origin : nullptr, cause.text,
                               cause.note);
      });
    if (llvm::Error error = tools->exporter.check(function, *excerpt, tools->legal, reports))
      return error;
    return excerpt;
  }

  llvm::Module &module;
  Options options;
  Shapes shapes;
  Legality legality;
  Crossings crossings;
  NewMemory memory;
  Storage storage;
  std::optional<Tools> tools;
  Trace trace;
  std::vector<Finding> findings;
  std::vector<llvm::Instruction *> named; ///< They stay, but name illegal types in memory.
};

} // namespace

llvm::Error rewriteModule(llvm::Module &module, const Target &target, const Options &options,
                          std::vector<std::string> *warnings) {
  ModuleRewriter rewriter(module, target, options);
  llvm::Error errors = rewriter.run();
  if (warnings)
    llvm::append_range(*warnings, rewriter.reports.warnings);
  return errors;
}

} // namespace lanefit::bridge
