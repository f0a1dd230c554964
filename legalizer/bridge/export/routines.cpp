// Calls of library routines, in the conventions that the target states for them.
#include "legalizer/bridge/export/exporter.h"

#include "targets/description.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Mangler.h"

namespace lanefit::bridge {
namespace {

llvm::AttributeSet attributesOf(const llvm::Type *type, Fill extension) {
  if (!type->isIntegerTy() || extension == Fill::Any)
    return {};
  return llvm::AttributeSet().addAttribute(
      type->getContext(), extension == Fill::Sign ? llvm::Attribute::SExt : llvm::Attribute::ZExt);
}

/// One call, while its arguments are gathered.
class RoutineCall {
public:
  RoutineCall(llvm::IRBuilderBase &ir, const TargetSpec &target)
      : ir(ir), target(target), facts(target.description()),
        function(*ir.GetInsertBlock()->getParent()), module(*function.getParent()) {}

  void addArgument(llvm::Value *value, Fill extension) {
    if (facts.halfAsInteger && value->getType()->isHalfTy()) {
      value = ir.CreateBitCast(value, ir.getInt16Ty());
      extension = Fill::Zero;
    } else if (facts.int128ByReference && value->getType()->isIntegerTy(128)) {
      value = copyInSlot(value);
    }
    args.push_back(value);
    attributes.push_back(attributesOf(value->getType(), extension));
  }

  void placeIn(llvm::Value *funclet) {
    if (llvm::isa_and_nonnull<llvm::FuncletPadInst>(funclet))
      bundles.emplace_back("funclet", funclet);
  }

  /// Gives the result as a `wanted`, however it comes back.
  llvm::Value *finish(const std::string &symbol, llvm::Type *wanted, Fill extension) {
    llvm::Type *returned = wanted;
    if (facts.halfAsInteger && wanted->isHalfTy())
      returned = ir.getInt16Ty();
    else if (facts.int128ByReference && wanted->isIntegerTy(128))
      returned = llvm::FixedVectorType::get(ir.getInt64Ty(), 2);
    llvm::SmallVector<llvm::Type *, 4> taken;
    for (const llvm::Value *argument : args)
      taken.push_back(argument->getType());

    const llvm::CallingConv::ID convention = target.convention(symbol);
    if (convention == llvm::CallingConv::C || convention == llvm::CallingConv::X86_StdCall)
      useRegisterParameters();
    llvm::CallInst *made =
        ir.CreateCall(declare(symbol, llvm::FunctionType::get(returned, taken, false), convention),
                      args, bundles);
    made->setCallingConv(convention);
    made->setAttributes(llvm::AttributeList::get(ir.getContext(), {},
                                                 attributesOf(returned, extension), attributes));
    // The optimizer deletes a call whose convention is not its callee's.
    if (llvm::Function *callee = made->getCalledFunction();
        callee && callee->isDeclaration() && callee->hasOneUse()) {
      callee->setCallingConv(convention);
      callee->setAttributes(made->getAttributes());
    }
    made->setDoesNotThrow();
    if (function.hasFnAttribute(llvm::Attribute::StrictFP))
      made->addFnAttr(llvm::Attribute::StrictFP);
    // The verifier wants a location on a call that could be inlined.
    if (!made->getDebugLoc() && function.getSubprogram())
      made->setDebugLoc(llvm::DILocation::get(ir.getContext(), 0, 0, function.getSubprogram()));
    return ir.CreateBitCast(made, wanted);
  }

private:
  llvm::Value *copyInSlot(llvm::Value *value) {
    const llvm::Align align(16);
    llvm::BasicBlock &entry = function.getEntryBlock();
    auto *slot = new llvm::AllocaInst(llvm::ArrayType::get(ir.getInt64Ty(), 2),
                                      target.model.stackSpace, nullptr, align);
    slot->insertInto(&entry, entry.begin());
    ir.CreateAlignedStore(value, slot, align);
    return slot;
  }

  /// Under x86's `-mregparm`, the library too takes its first integers in registers.
  void useRegisterParameters() {
    uint64_t spare = module.getNumberRegisterParameters();
    for (size_t i = 0; i < args.size() && spare != 0; ++i) {
      llvm::Type *type = args[i]->getType();
      const uint64_t words = llvm::divideCeil(module.getDataLayout().getTypeStoreSize(type), 4);
      if (!type->isIntOrPtrTy() || words > 2)
        continue;
      if (words > spare)
        return;
      spare -= words;
      attributes[i] = attributes[i].addAttribute(ir.getContext(), llvm::Attribute::InReg);
    }
  }

  llvm::FunctionCallee declare(std::string symbol, llvm::FunctionType *type,
                               llvm::CallingConv::ID convention) {
    // Windows adds the size of the arguments to the name of such a function, but not to that of a
    // routine. A first byte of 1 has a name taken as it is.
    if (convention == llvm::CallingConv::X86_StdCall ||
        convention == llvm::CallingConv::X86_FastCall) {
      llvm::SmallString<32> exact("\1");
      llvm::Mangler::getNameWithPrefix(exact, symbol, module.getDataLayout());
      symbol = exact.str();
    }
    // A function of the module's own that has the routine's name is not the routine.
    llvm::GlobalValue *namesake = module.getNamedValue(symbol);
    if (namesake && namesake->hasLocalLinkage())
      namesake->setName(symbol + ".local");
    return module.getOrInsertFunction(symbol, type);
  }

  llvm::IRBuilderBase &ir;
  const TargetSpec &target;
  const Description &facts;
  llvm::Function &function;
  llvm::Module &module;
  llvm::SmallVector<llvm::Value *, 4> args;
  llvm::SmallVector<llvm::AttributeSet, 4> attributes;
  llvm::SmallVector<llvm::OperandBundleDef, 1> bundles;
};

} // namespace

void Exporter::libcall(Value node) {
  const Callee callee = graph->callee(node);
  Parts parts = graph->operands(node).drop_front(has((*graph)[node].flags, Flags::Strict) ? 1 : 0);
  RoutineCall routine(ir, target);
  routine.placeIn(funclet);
  for (const CalleeValue &param : callee.params) {
    // An operation may be given poison, but a function's parameter may forbid it.
    Values values = carriers(irType(param.type), parts);
    for (llvm::Value *&value : values)
      value = frozen(value);
    routine.addArgument(crossings.join(ir, irType(param.type), values), param.extension);
  }
  IRTypes given;
  for (const CalleeValue &value : callee.results)
    given.push_back(irType(value.type));
  const Fill extension = given.empty() ? Fill::Any : callee.results[0].extension;
  llvm::Value *made = routine.finish(callee.name, resultOf(given, context), extension);
  takeParts(node, crossings.split(ir, made, extension));
  // C extends its `bool` in its own way, whatever the target's comparisons give.
  if (const Type type = graph->type(node); made->getType()->isIntegerTy(1) && !type.isBool())
    at(node).plain =
        crossings.mayBeUnused(ir.CreateIntCast(made, irType(type), extension == Fill::Sign));
}

} // namespace lanefit::bridge
