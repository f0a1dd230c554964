#include "legalizer/bridge/tool/tool.h"

namespace lanefit::tool {

cli::Status report(llvm::Error errors, cli::Status status) {
  if (!errors)
    return cli::Status::Ok;
  llvm::handleAllErrors(
      std::move(errors),
      [](const Diagnostic &error) {
        llvm::errs() << "lanefit-llvm: error: " << error.text << '\n';
        if (!error.note.empty())
          llvm::errs() << "note: " << error.note << '\n';
      },
      [](const llvm::ErrorInfoBase &error) {
        llvm::errs() << "lanefit-llvm: error: " << error.message() << '\n';
      });
  return status;
}

} // namespace lanefit::tool
