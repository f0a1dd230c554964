// Whole modules.
#include "lanefit/llvm.h"

#include "legalizer/bridge/import/program.h"
#include "legalizer/bridge/rewriter.h"

#include "llvm/IR/DiagnosticInfo.h"

namespace lanefit {
namespace {

const char *orderName(bool isBig) { return isBig ? "big-endian" : "little-endian"; }

} // namespace

DataModel dataModelOf(const llvm::Module &module) {
  const llvm::DataLayout &layout = module.getDataLayout();
  DataModel model;
  model.bigEndian = layout.isBigEndian();
  model.stackSpace = layout.getAllocaAddrSpace();
  for (unsigned space = 0; space < Type::MaxAddressSpace; ++space)
    if (space == 0 || layout.getPointerSizeInBits(space) != layout.getPointerSizeInBits(0))
      model.pointerBits[space] = layout.getPointerSizeInBits(space);
  model.indexType = model.pointer().asInt();
  return model;
}

llvm::Error checkLayout(const llvm::Module &module, const Target &target) {
  const DataModel own = dataModelOf(module);
  const DataModel &model = target.model();
  const auto mismatch = [&](const llvm::Twine &what) {
    return llvm::make_error<Diagnostic>(what.str(), 0, 0,
                                        "compile the program for a machine that agrees with " +
                                            target.name() + ", for example with clang's --target");
  };
  if (own.bigEndian != model.bigEndian)
    return mismatch(llvm::Twine("the module's byte order is ") + orderName(own.bigEndian) +
                    ", but " + target.name() + " is " + orderName(model.bigEndian));
  if (own.pointer() != model.pointer())
    return mismatch("the module's pointers have " + llvm::Twine(own.pointer().bits()) +
                    " bits, but those of " + target.name() + " have " +
                    llvm::Twine(model.pointer().bits()));
  return llvm::Error::success();
}

llvm::Error importModule(const llvm::Module &module, const DataModel &model, Module &imported,
                         std::vector<const llvm::Value *> *values) {
  bridge::Program program(module, model, values);
  imported = program.declarations;
  llvm::Error errors = bridge::importData(program, imported);
  for (const llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (llvm::Expected<Function> body = bridge::FunctionImporter(program, function).run())
      imported.functions[*program.positionOf(function)] = std::move(*body);
    else
      errors = joinErrors(std::move(errors), body.takeError());
  }
  llvm::append_range(imported.functions,
                     llvm::drop_begin(program.declarations.functions, imported.functions.size()));
  return errors;
}

Options programOptions() {
  Options options;
  options.unrollLimit = 1000;
  return options;
}

llvm::Error legalizeModule(llvm::Module &module, const Target &target, const Options &options,
                           std::vector<std::string> *warnings) {
  if (llvm::Error error = checkLayout(module, target))
    return error;
  return bridge::rewriteModule(module, target, options, warnings);
}

llvm::PreservedAnalyses LegalizePass::run(llvm::Module &module, llvm::ModuleAnalysisManager &) {
  llvm::LLVMContext &context = module.getContext();
  std::vector<std::string> warnings;
  llvm::Error errors = legalizeModule(module, target, options, &warnings);
  for (const std::string &warning : warnings)
#if LLVM_VERSION_MAJOR >= 20
    context.diagnose(llvm::DiagnosticInfoGeneric("lanefit: " + warning, llvm::DS_Warning));
#else
    context.diagnose(llvm::DiagnosticInfoInlineAsm("lanefit: " + warning, llvm::DS_Warning));
#endif
  llvm::handleAllErrors(std::move(errors), [&](const Diagnostic &error) {
    context.emitError("lanefit: " + error.text + (error.note.empty() ? "" : "; " + error.note));
  });
  return llvm::PreservedAnalyses::none();
}

} // namespace lanefit
