// Files that appear whole or not at all.
#pragma once

#include "legalizer/cli/program.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <memory>
#include <optional>

namespace lanefit::cli {

/// Where a command writes. What is not committed leaves the destination as it was.
class Output {
public:
  /// Standard output, until `open` says otherwise.
  explicit Output(Console &console) : out(&console.out), failable(console.outFile) {}
  explicit Output(llvm::raw_fd_ostream &standard) : out(&standard), failable(&standard) {}
  ~Output();
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;

  /// An empty path, or `-`, is standard output.
  llvm::Error open(const std::string &path);
  llvm::raw_ostream &stream() { return *out; }
  /// Whether a write has failed, so that there is no point in going on.
  bool broken() const { return failable != nullptr && failable->has_error(); }
  llvm::Error commit();

private:
  std::error_code openDirectly(const std::string &path);
  std::error_code openTemporary(const std::string &path);

  llvm::raw_ostream *out;
  llvm::raw_fd_ostream *failable;
  std::string name;
  std::string destination;
  std::optional<llvm::sys::fs::TempFile> temporary; // Until it replaces the destination.
  std::unique_ptr<llvm::raw_fd_ostream> file;
};

/// Lets `write` fill a file, or standard output for `-`. If it fails, what it wrote is kept, unless
/// that is nothing or would replace one of the `inputs`.
llvm::Error writeFile(const std::string &path, llvm::ArrayRef<std::string> inputs,
                      llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write);

llvm::Error cannotWrite(const std::string &name, std::error_code error);

/// Whether writing to `path` would replace one of the files.
bool replacesAny(const std::string &path, llvm::ArrayRef<std::string> files);
/// Fails if one of the `outputs` would replace one of the `inputs`, or another output.
llvm::Error requireDistinct(llvm::ArrayRef<std::string> outputs,
                            llvm::ArrayRef<std::string> inputs);

} // namespace lanefit::cli
