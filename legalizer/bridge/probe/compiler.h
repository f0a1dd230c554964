// Runs a program that compiles IR, and finds out which functions it fails on.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace lanefit::probe {

/// Adds one function to a module, or gives null if there is none to try. It is called on any
/// thread.
using Source = std::function<llvm::Function *(llvm::Module &)>;
/// Why something does not compile; nothing if it does.
using Fault = std::optional<std::string>;

class Compiler {
public:
  /// `command` is split into words as a shell would, and `{}` in it stands for the file of IR. Each
  /// module gets the triple and the layout. Fails unless the command compiles an empty function.
  static llvm::Expected<Compiler> create(llvm::StringRef command, std::string triple,
                                         std::string layout);

  /// A module for the command's machine. Warnings about it are dropped.
  std::unique_ptr<llvm::Module> emptyModule(llvm::LLVMContext &context) const;

  struct Outcome {
    Fault fault;
    uint64_t size = 0;         ///< Of all that the command wrote.
    std::vector<size_t> named; ///< The functions that a failing command's messages mention.
    bool isBlamed = false;     ///< There is one of those, and the error itself names it.
  };
  /// Compiles one module of all the functions.
  Outcome compile(llvm::ArrayRef<Source> functions) const;
  /// The fault of each function. Uses all cores.
  std::vector<Fault> faults(llvm::ArrayRef<Source> functions) const;

  /// A fault that is not the command's, such as a full disk. No result counts after one.
  llvm::Error takeError() const;

  /// If set, this is told how many functions `faults` has settled, by one thread at a time.
  std::function<void(size_t done, size_t all)> progress;

private:
  struct Trouble;

  Compiler() = default;
  llvm::Expected<Outcome> run(const llvm::Module &module, size_t functions) const;
  void settle(llvm::ArrayRef<Source> functions, std::vector<size_t> batch,
              std::vector<Fault> &found) const;

  std::vector<std::string> words;
  std::string triple;
  std::string layout;
  std::chrono::seconds patience{60}; ///< The processor time for a module of one function.
  std::shared_ptr<Trouble> trouble;
};

} // namespace lanefit::probe
