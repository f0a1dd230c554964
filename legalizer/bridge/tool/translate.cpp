// `--import` and `--legalize`.
#include "legalizer/bridge/tool/tool.h"

#include "dag/data.h"
#include "lanefit/llvm.h"
#include "lanefit/text.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace lanefit::tool {
namespace {

/// The data layout for IR that was written by hand with none.
std::string layoutOf(const DataModel &model) {
  std::string layout = model.bigEndian ? "E" : "e";
  for (const auto &[space, bits] : model.pointerBits)
    layout += "-p" + std::to_string(space) + ":" + std::to_string(bits) + ":" +
              std::to_string(llvm::PowerOf2Ceil(bits));
  return layout + "-i64:64-A" + std::to_string(model.stackSpace);
}

} // namespace

llvm::Error importFile(llvm::raw_ostream &out, llvm::MemoryBufferRef file) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  if (llvm::Error error = readIR(file, context).moveInto(module))
    return error;
  const DataModel model = dataModelOf(*module);
  Module imported;
  llvm::Error refused = importModule(*module, model, imported);
  writeText(out, imported, model);
  // An empty text would not read back.
  if (imported.functions.empty() && !hasData(imported))
    out << "assembly \"\"\n";
  return refused;
}

llvm::Error legalizeFile(llvm::raw_ostream &out, bool asBitcode, llvm::MemoryBufferRef file,
                         const Target &target, const Options &options) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  if (llvm::Error error = readIR(file, context, layoutOf(target.model())).moveInto(module))
    return error;
  if (llvm::Error error = checkLayout(*module, target))
    return error;
  std::vector<std::string> warnings;
  llvm::Error refused = legalizeModule(*module, target, options, &warnings);
  for (const std::string &warning : warnings)
    llvm::errs() << "lanefit-llvm: warning: " << warning << '\n';
  assert(!verifyModule(*module, &llvm::errs()));
  if (asBitcode)
    WriteBitcodeToFile(*module, out);
  else
    module->print(out, nullptr);
  return refused;
}

} // namespace lanefit::tool
