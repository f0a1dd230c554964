// What the tests of the bridge share: IR in and out, other programs, and a check of the types.
#pragma once

#include "lanefit/llvm.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace lanefit::test {

/// A built-in target, or one of four that suit the host. `word64` has nothing but `i64`, and
/// `words` accesses memory in nothing else. `small-vectors` has 64-bit vectors, strict alignment,
/// only the core, and few registers for calls. `odd-registers` has none as wide as its pointers.
Target targetNamed(const std::string &name);
/// The target with these keys.
Target targetOf(const std::string &keys);

std::string contentsOf(const std::string &path);
std::string printed(const llvm::Module &module);

/// The first instruction that computes in a type which the target lacks; empty if there is none.
/// Casts, shifts and `or` do not count, as they also split and join at the edge of a function.
std::string firstIllegal(const llvm::Module &module, const Target &target);

struct Outcome {
  int status;
  std::string out;
  std::string errors;
};

/// A test with a context and a folder of its own.
class BridgeTest : public testing::Test {
protected:
  BridgeTest();
  ~BridgeTest() override;

  std::unique_ptr<llvm::Module> parse(const std::string &ir);
  /// Legalizes a module, and expects the result to be valid and legal.
  void legalize(llvm::Module &module, const Target &target,
                const Options &options = programOptions());
  /// The same from text to text.
  std::string legalized(const std::string &ir, const std::string &target,
                        const Options &options = programOptions());

  std::string path(const std::string &name) const;
  /// Writes a file in the test's folder, and gives its path.
  std::string write(const std::string &name, const std::string &text) const;
  Outcome execute(const std::vector<std::string> &command) const;
  /// Builds a module for the host, and gives what the program prints.
  std::string outputOf(const llvm::Module &module, const std::string &level = "-O0") const;

  llvm::LLVMContext context;

private:
  llvm::SmallString<128> folder;
};

/// A test that is skipped where there is no Clang.
class ClangTest : public BridgeTest {
protected:
  void SetUp() override;
  /// The lines of IR that name the host's triple and layout.
  std::string hostHeader();
  /// Compiles a source of tests/bridge/programs for the host.
  std::unique_ptr<llvm::Module> compile(const std::string &source,
                                        const std::vector<std::string> &flags);
};

inline testing::AssertionResult contains(const std::string &text, const std::string &part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "looking for '" << part << "' in:\n"
         << text;
}

} // namespace lanefit::test
