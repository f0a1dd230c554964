// A counterexample is about one block's registers, which no caller can set. So the function is
// called on many inputs of the same kinds, and its code is held against the meaning of its IR.
#include "legalizer/bridge/tool/replay.h"

#include "lanefit/llvm.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace lanefit::tool {
namespace {

constexpr uint64_t MostVariableBytes = 1 << 20;

llvm::Error problem(const llvm::Twine &text) { return llvm::make_error<Diagnostic>(text.str()); }

/// Leaves only the bodies that a function may reach. Gives the variables that those use.
std::vector<llvm::GlobalVariable *> isolate(llvm::Module &module, llvm::Function &function) {
  llvm::SetVector<llvm::Constant *> used;
  used.insert(&function);
  std::vector<llvm::GlobalVariable *> variables;
  const auto useOperands = [&](llvm::User &user) {
    for (llvm::Value *operand : user.operand_values())
      if (auto *constant = llvm::dyn_cast<llvm::Constant>(operand))
        used.insert(constant);
  };
  for (size_t done = 0; done < used.size();) {
    llvm::Constant *next = used[done++];
    if (auto *callee = llvm::dyn_cast<llvm::Function>(next))
      llvm::for_each(llvm::instructions(callee), useOperands);
    else if (auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(next))
      variables.push_back(variable);
    else
      useOperands(*next);
  }
  for (llvm::Function &other : module)
    if (!used.contains(&other)) {
      other.deleteBody();
      other.setComdat(nullptr);
    }
  return variables;
}

/// If not, a call of a routine would go wrong through no fault of LLVM's.
bool passesFloatsAsLibrariesDo(const llvm::Function &function, const llvm::Triple &triple) {
  const auto attribute = [&](const char *name) {
    return function.getFnAttribute(name).getValueAsString();
  };
  return !attribute("target-features").contains("+soft-float") &&
         attribute("use-soft-float") != "true" &&
         (!(triple.isARM() || triple.isThumb()) || triple.getEnvironmentName().ends_with("hf"));
}

/// The inputs will not keep the promises that only LLVM knows of, so those must go.
void dropPromises(llvm::Module &module) {
  for (llvm::Function &function : module) {
    if (function.isIntrinsic())
      continue;
    for (const char *name : {"noalias", "nonnull", "range", "dereferenceable", "align"})
      if (const auto kind = llvm::Attribute::getAttrKindFromName(name);
          kind != llvm::Attribute::None) {
        function.removeRetAttr(kind);
        for (llvm::Argument &argument : function.args())
          argument.removeAttr(kind);
      }
    for (llvm::Instruction &instruction : llvm::instructions(function))
      instruction.dropUnknownNonDebugMetadata();
  }
}

/// Turns every variable into a declaration, whose address the linker is told.
llvm::Expected<std::vector<PlacedGlobal>> place(llvm::Module &module,
                                                llvm::ArrayRef<llvm::GlobalVariable *> variables) {
  const llvm::DataLayout &layout = module.getDataLayout();
  llvm::Type *byte = llvm::Type::getInt8Ty(module.getContext());
  std::vector<PlacedGlobal> placed;
  uint64_t address = Trials::Globals;
  for (llvm::GlobalVariable *variable : variables) {
    const uint64_t size = layout.getTypeAllocSize(variable->getValueType()).getKnownMinValue();
    if (variable->isThreadLocal() || size > MostVariableBytes)
      return problem("@" + variable->getName() + " is thread-local or too large");
    variable->setName("lanefit_variable" + llvm::Twine(placed.size()));
    PlacedGlobal &global = placed.emplace_back(PlacedGlobal{variable->getName().str(), address});
    address += llvm::alignTo(size + 1, Trials::Spacing);
    for (uint64_t i = 0; i < size && variable->isConstant() && variable->hasInitializer(); ++i) {
      const auto *value = llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::ConstantFoldLoadFromConst(
          variable->getInitializer(), byte, llvm::APInt(64, i), layout));
      global.constant.push_back(value != nullptr ? value->getZExtValue() : 0);
    }
  }
  for (llvm::GlobalVariable &variable : module.globals()) {
    variable.setAlignment(layout.getPreferredAlign(&variable));
    variable.setInitializer(nullptr);
    variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
    variable.setComdat(nullptr);
    variable.setDSOLocal(true);
  }
  return placed;
}

/// Adds `lanefit_call`, which passes the function its arguments from memory, and stores its
/// results.
llvm::Error addCaller(llvm::Function &function) {
  llvm::IRBuilder<> builder(function.getContext());
  auto *caller = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                                        llvm::GlobalValue::ExternalLinkage, "lanefit_call",
                                        function.getParent());
  for (const llvm::Attribute &attribute : function.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute() || attribute.hasAttribute(llvm::Attribute::VScaleRange))
      caller->addFnAttr(attribute);
  builder.SetInsertPoint(llvm::BasicBlock::Create(function.getContext(), "", caller));
  const auto slot = [&](uint64_t first, uint64_t position) {
    return builder.CreateIntToPtr(builder.getInt64(first + position * Trials::Spacing),
                                  builder.getPtrTy());
  };
  std::vector<llvm::Value *> arguments;
  for (const llvm::Argument &argument : function.args()) {
    if (argument.getType()->isAggregateType() || argument.hasPassPointeeByValueCopyAttr())
      return problem("it takes an aggregate");
    arguments.push_back(
        builder.CreateLoad(argument.getType(), slot(Trials::Arguments, arguments.size())));
  }
  llvm::CallInst *call = builder.CreateCall(&function, arguments);
  call->setCallingConv(function.getCallingConv());
  call->setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  llvm::Type *type = call->getType();
  if (type->isArrayTy() ||
      llvm::any_of(type->subtypes(), std::mem_fn(&llvm::Type::isAggregateType)))
    return problem("it returns an array or a nested struct");
  for (unsigned i = 0; type->isStructTy() && i < type->getStructNumElements(); ++i)
    builder.CreateStore(builder.CreateExtractValue(call, i), slot(Trials::Results, i));
  if (!type->isVoidTy() && !type->isStructTy())
    builder.CreateStore(call, slot(Trials::Results, 0));
  builder.CreateRetVoid();
  return llvm::Error::success();
}

llvm::Expected<std::string> findDifference(llvm::MemoryBufferRef file, const std::string &name,
                                           Machine machine, uint32_t vscale) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  if (llvm::Error error = readIR(file, context).moveInto(module))
    return error;
  llvm::Function *function = module->getFunction(name);
  std::unique_ptr<llvm::TargetMachine> generator;
  if (function == nullptr || function->empty())
    return problem("the function is one that LLVM made");
  // The C library for RISC-V passes floats in registers, and links only with code that does.
  if (llvm::Triple(machine.triple.empty() ? llvm::Triple(module->getTargetTriple()).str()
                                          : machine.triple)
          .isRISCV())
    machine.features += machine.features.empty() ? "+d" : ",+d";
  if (llvm::Error error = prepare(*module, machine).moveInto(generator))
    return error;
  if (!passesFloatsAsLibrariesDo(*function, generator->getTargetTriple()))
    return problem("it passes floats as integers, and the C library does not");
  std::vector<PlacedGlobal> globals;
  if (llvm::Error error = place(*module, isolate(*module, *function)).moveInto(globals))
    return error;
  dropPromises(*module);
  // The names could be the driver's or the C library's.
  for (llvm::Function &defined : *module)
    if (!defined.empty())
      defined.setName("lanefit_function_" + defined.getName());

  const DataModel model = dataModelOf(*module);
  Module imported;
  if (llvm::Error error = importModule(*module, model, imported))
    return error;
  const auto meaning = llvm::find_if(
      imported.functions, [&](const Function &other) { return other.name == function->getName(); });
  Trials trials;
  if (llvm::Error error = addCaller(*function))
    return error;
  if (llvm::Error error = makeTrials(*meaning, imported, model, globals, vscale).moveInto(trials))
    return error;
  const std::optional<std::string> object =
      runAside([&] { return emitObject(*module, *generator); });
  if (!object)
    return problem("LLVM makes no object file of it");
  return runTrials(trials, *object, globals, generator->getTargetTriple().str(), vscale);
}

} // namespace

std::string replay(llvm::MemoryBufferRef file, const std::string &function, const Machine &machine,
                   uint32_t vscale) {
  llvm::Expected<std::string> difference = findDifference(file, function, machine, vscale);
  if (!difference)
    return "not confirmed: " + toString(difference.takeError());
  return difference->empty() ? "not confirmed: the code is right on each input that was tried"
                             : "confirmed: " + *difference;
}

} // namespace lanefit::tool
