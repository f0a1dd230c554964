// The instructions of each function are legal by now, and split and join whole values at its calls,
// parameters and results. So a new signature only has to connect the parts that are there.
#include "legalizer/bridge/signatures.h"

#include "legalizer/bridge/convention.h"
#include "legalizer/bridge/detour.h"
#include "targets/spec.h"

#include "llvm/IR/InstIterator.h"

#include <map>

namespace lanefit::bridge {
namespace {

bool hasSignature(const llvm::CallBase &call) {
  const llvm::Function *callee = call.getCalledFunction();
  return !call.isInlineAsm() && !(callee && callee->isIntrinsic());
}

/// Why a function is tied to its signature; null if it is not.
const char *tieOf(const llvm::Function &function) {
  if (function.hasFnAttribute(llvm::Attribute::Naked))
    return "a naked function has this signature";
  constexpr llvm::CallingConv::ID WholeWave = 124; // Of AMDGPU; it has a name from LLVM 22 on.
  if (function.getCallingConv() == WholeWave)
    return "a whole-wave function has this signature";
  for (const llvm::BasicBlock &block : function)
    if (block.getTerminatingMustTailCall() || block.getTerminatingDeoptimizeCall())
      return "a function of this signature returns what a call must give as it is";
  return nullptr;
}

bool isPlainCall(const llvm::Use &use) {
  const auto *call = dyn_cast<llvm::CallBase>(use.getUser());
  return call && call->isCallee(&use) && call->getCalledFunction() && !call->isMustTailCall();
}

/// These say where a value travels, so its part cannot go through memory instead.
bool hasPassingAttribute(llvm::AttributeList attributes) {
  using llvm::Attribute;
  return llvm::any_of(std::array{Attribute::ByVal, Attribute::InAlloca, Attribute::Preallocated,
                                 Attribute::SwiftError},
                      [&](Attribute::AttrKind kind) { return attributes.hasAttrSomewhere(kind); });
}

bool hasFixedSize(const llvm::StructType &record, const llvm::DataLayout &layout) {
  return llvm::all_of(record.elements(), [&](llvm::Type *part) {
    return part->isSized() && !layout.getTypeAllocSize(part).isScalable();
  });
}

class Signatures {
public:
  Signatures(llvm::Module &module, Legality &legality, Crossings &crossings,
             const llvm::DenseSet<const llvm::Function *> &refused, Reports &reports)
      : module(module), legality(legality), crossings(crossings), refused(refused),
        reports(reports), limits(legality.target.spec().calls), ir(module.getContext()) {}

  void run() {
    limits.legalTypesOnly ? chooseAll() : choosePrivate();
    // No value is replaced until all parts have been looked up.
    for (Site &site : sites)
      send(site);
    for (Callee &callee : callees)
      send(callee);
    for (const Callee &callee : callees)
      receive(callee);
    for (const Site &site : sites)
      receive(site);
  }

private:
  struct Site {
    llvm::CallBase *old;
    const Convention *convention;
    llvm::CallBase *made = nullptr;
    llvm::AllocaInst *slot = nullptr;
  };
  struct Callee {
    llvm::Function *old;
    const Convention *convention;
    llvm::Function *made = nullptr;
  };

  bool canHold(const llvm::FunctionType &type) {
    return llvm::all_of(type.subtypes(), [&](llvm::Type *x) { return crossings.canHold(x); });
  }

  /// Null for a signature that needs no change, or cannot have one.
  const Convention *conventionOf(llvm::FunctionType &type, llvm::CallingConv::ID id) {
    const bool isIllegal = legality.firstIllegal(type) != nullptr;
    if (!isIllegal && limits.maxParams == 0 && limits.maxResults == 0)
      return nullptr;
    const auto [entry, isNew] = conventions.try_emplace({&type, id});
    if (isNew && canHold(type))
      entry->second.emplace(type, id, legality, crossings);
    const std::optional<Convention> &made = entry->second;
    return made && (made->memory
                        ? !type.isVarArg() && hasFixedSize(*made->memory, module.getDataLayout())
                        : isIllegal)
               ? &*made
               : nullptr;
  }

  void choosePrivate() {
    for (llvm::Function &function : module) {
      const llvm::CallingConv::ID id = function.getCallingConv();
      const bool isUsual = id == llvm::CallingConv::C || id == llvm::CallingConv::Fast ||
                           id == llvm::CallingConv::Cold || id == llvm::CallingConv::SPIR_FUNC;
      const Convention *convention = function.hasLocalLinkage() && isUsual && !function.isVarArg()
                                         ? conventionOf(*function.getFunctionType(), id)
                                         : nullptr;
      const auto canChange = [&](const llvm::Use &use) {
        return isPlainCall(use) &&
               !refused.contains(cast<llvm::Instruction>(use.getUser())->getFunction());
      };
      if (!convention || refused.contains(&function) || tieOf(function) ||
          (convention->memory && hasPassingAttribute(function.getAttributes())) ||
          !llvm::all_of(function.uses(), canChange))
        continue;
      callees.push_back({&function, convention});
      for (llvm::User *call : function.users())
        sites.push_back({cast<llvm::CallBase>(call), convention});
    }
  }

  /// A call through a pointer knows only its type, so all signatures of one type change or none.
  void chooseAll() {
    llvm::DenseMap<const llvm::FunctionType *, const char *> ties;
    const auto consider = [&](auto &item, const llvm::Function &owner, const char *tie) {
      const Convention *convention = conventionOf(*item.getFunctionType(), item.getCallingConv());
      if (refused.contains(&owner))
        tie = "a refused function needs this signature";
      else if (convention && convention->memory && hasPassingAttribute(item.getAttributes()))
        tie = "its parameters cannot go through memory";
      if (tie || (!convention && legality.firstIllegal(*item.getFunctionType())))
        ties[item.getFunctionType()] = tie ? tie : "the target cannot pass its parts";
      return convention;
    };
    for (llvm::Function &function : module) {
      if (!function.isIntrinsic())
        callees.push_back({&function, consider(function, function, tieOf(function))});
      for (llvm::Instruction &each : instructions(function))
        if (auto *call = dyn_cast<llvm::CallBase>(&each); call && hasSignature(*call)) {
          sites.push_back({call, consider(*call, function, nullptr)});
          warnOfVariadic(*call);
        }
    }

    const auto stays = [&](const auto &item, const llvm::Twine &holder) {
      const char *tie = ties.lookup(item.old->getFunctionType());
      if (const llvm::Type *illegal =
              tie ? legality.firstIllegal(*item.old->getFunctionType()) : nullptr)
        reports.remains(holder, *illegal, tie);
      return tie || !item.convention;
    };
    std::erase_if(callees, [&](const Callee &x) { return stays(x, reports.nameOf(*x.old)); });
    std::erase_if(sites, [&](const Site &x) { return stays(x, "a call"); });
  }

  void warnOfVariadic(const llvm::CallBase &call) {
    for (const llvm::Value *extra :
         llvm::drop_begin(call.args(), call.getFunctionType()->getNumParams()))
      if (!legality.isLegal(extra->getType()))
        reports.remains("a call in " + reports.nameOf(*call.getFunction()), *extra->getType(),
                        "`va_arg` reads a variadic argument whole");
  }

  llvm::AttributeList outward(llvm::AttributeList attributes) const {
    return limits.legalTypesOnly ? attributes : llvm::AttributeList();
  }

  /// Calls of one convention share their structure, which holds nothing between them.
  llvm::AllocaInst *slotFor(llvm::Function &caller, llvm::StructType *type) {
    llvm::AllocaInst *&slot = slots[{&caller, type}];
    if (!slot)
      slot = llvm::IRBuilder<>(&caller.front(), caller.front().begin()).CreateAlloca(type);
    return slot;
  }

  void send(Site &site) {
    llvm::CallBase &old = *site.old;
    const Convention &convention = *site.convention;
    const llvm::Function *callee = old.getCalledFunction();
    auto *invoke = dyn_cast<llvm::InvokeInst>(&old);
    if (invoke)
      addDetour(*invoke);
    site.slot = convention.memory ? slotFor(*old.getFunction(), convention.memory) : nullptr;
    ir.SetInsertPoint(&old);
    const Values args = convention.sendArguments(
        ir, old, outward(callee ? callee->getAttributes() : old.getAttributes()), site.slot);
    llvm::SmallVector<llvm::OperandBundleDef, 1> bundles;
    old.getOperandBundlesAsDefs(bundles);
    if (invoke) {
      site.made = ir.CreateInvoke(convention.type, old.getCalledOperand(), invoke->getNormalDest(),
                                  invoke->getUnwindDest(), args, bundles);
    } else {
      llvm::CallInst *call = ir.CreateCall(convention.type, old.getCalledOperand(), args, bundles);
      // A tail call may not see its caller's stack.
      if (!site.slot || !old.isTailCall())
        call->setTailCallKind(cast<llvm::CallInst>(old).getTailCallKind());
      site.made = call;
    }
    site.made->setCallingConv(old.getCallingConv());
    site.made->setAttributes(convention.attributesFor(old.getAttributes(), limits.legalTypesOnly));
    site.made->copyMetadata(old, {llvm::LLVMContext::MD_dbg, llvm::LLVMContext::MD_prof});
  }

  void receive(const Site &site) {
    llvm::CallBase &old = *site.old;
    if (auto *invoke = dyn_cast<llvm::InvokeInst>(&old))
      ir.SetInsertPoint(&*invoke->getNormalDest()->getFirstInsertionPt());
    else
      ir.SetInsertPoint(&old);
    crossings.replace(ir, &old, site.convention->receiveResult(ir, site.made, site.slot));
    if (!site.made->getType()->isVoidTy())
      site.made->takeName(&old);
    old.eraseFromParent();
  }

  void send(Callee &callee) {
    llvm::Function &old = *callee.old;
    const Convention &convention = *callee.convention;
    llvm::Function *made = callee.made =
        llvm::Function::Create(convention.type, old.getLinkage(), old.getAddressSpace());
    module.getFunctionList().insert(old.getIterator(), made);
    made->takeName(&old);
    made->copyAttributesFrom(&old);
    made->setComdat(old.getComdat());
    made->setAttributes(convention.attributesFor(old.getAttributes(), limits.legalTypesOnly));
    copyMetadata(old, *made);
    convention.nameParameters(old, *made);

    llvm::Value *slot = convention.memory ? made->getArg(made->arg_size() - 1) : nullptr;
    for (llvm::BasicBlock &block : old)
      if (auto *exit = dyn_cast<llvm::ReturnInst>(block.getTerminator())) {
        ir.SetInsertPoint(exit);
        llvm::Value *result =
            convention.sendResult(ir, exit->getReturnValue(), outward(old.getAttributes()), slot);
        ir.Insert(llvm::ReturnInst::Create(ir.getContext(), result));
        exit->eraseFromParent();
      }
  }

  /// OpenCL's lists have an entry for each parameter.
  static void copyMetadata(const llvm::Function &old, llvm::Function &made) {
    made.copyMetadata(&old, 0);
    llvm::SmallVector<llvm::StringRef> kinds;
    old.getContext().getMDKindNames(kinds);
    for (const llvm::StringRef kind : kinds)
      if (kind.starts_with("kernel_arg_") && made.arg_size() != old.arg_size())
        made.setMetadata(kind, nullptr);
  }

  void receive(const Callee &callee) {
    llvm::Function &old = *callee.old;
    llvm::Function &made = *callee.made;
    made.splice(made.end(), &old);
    if (!made.empty()) {
      ir.SetInsertPoint(&made.front(), made.front().begin());
      ir.SetCurrentDebugLocation({});
      const std::vector<Values> parts = callee.convention->receiveArguments(ir, made);
      for (llvm::Argument &whole : old.args())
        crossings.replace(ir, &whole, parts[whole.getArgNo()]);
    }
    old.replaceAllUsesWith(&made);
    old.eraseFromParent();
  }

  llvm::Module &module;
  Legality &legality;
  Crossings &crossings;
  const llvm::DenseSet<const llvm::Function *> &refused;
  Reports &reports;
  const Calls &limits;
  llvm::IRBuilder<> ir;
  std::map<std::pair<llvm::FunctionType *, llvm::CallingConv::ID>, std::optional<Convention>>
      conventions;
  llvm::DenseMap<std::pair<llvm::Function *, llvm::Type *>, llvm::AllocaInst *> slots;
  std::vector<Callee> callees;
  std::vector<Site> sites;
};

} // namespace

void legalizeSignatures(llvm::Module &module, Legality &legality, Crossings &crossings,
                        const llvm::DenseSet<const llvm::Function *> &refused, Reports &reports) {
  Signatures(module, legality, crossings, refused, reports).run();
}

} // namespace lanefit::bridge
