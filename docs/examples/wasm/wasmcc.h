// A code generator for WebAssembly. Each node of a legalized function becomes one instruction, or
// one fixed sequence, nested in its user if it has just one. It lowers nothing itself.
#pragma once

#include <lanefit/codegen.h>

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/raw_ostream.h>

#include <map>
#include <set>

namespace wasmcc {

constexpr uint64_t PageBytes = 65536;
constexpr uint64_t StackAlign = 16;

/// The addresses of a module's globals and functions.
class Data {
public:
  llvm::Error layOut(const lanefit::Module &module);
  /// Nothing for a symbol that the module does not define.
  std::optional<uint64_t> addressOf(llvm::StringRef name) const;
  /// Writes the memory, the table, the contents of both, and the calls of the constructors.
  llvm::Error write(llvm::raw_ostream &out, const lanefit::Module &module) const;

private:
  llvm::StringMap<uint64_t> addresses;
  uint64_t end = PageBytes;
};

/// What the code of one function needs beside its instructions.
struct Context {
  const lanefit::Module &module;
  const lanefit::Function &function;
  const Data &data;
  std::set<std::string> &imports; ///< The module's declarations of library routines.
  lanefit::FrameLayout frame{};
  uint64_t frameBytes = 0;
  /// The expressions that wait for their one user, by block and value. Engines unroll only small
  /// loops, and count each local that a loop sets.
  std::map<std::pair<size_t, lanefit::Value>, std::string> waiting{};
  std::vector<std::pair<size_t, lanefit::Value>> waitingLoads{}; ///< Those that read memory.
};

/// Any name as an identifier, without its `$`, and as a string.
std::string identifier(llvm::StringRef name);
std::string quoted(llvm::StringRef name);

/// `i32`, `f64` or `v128`.
std::string valueType(lanefit::Type type);
/// The local that holds a value of a block, or a parameter of one.
std::string local(size_t block, lanefit::Value value);
std::string paramLocal(size_t block, size_t position);

/// The expression that reads a value. A scalar integer is given the width of `as`, if there is one.
std::string read(Context &context, size_t block, lanefit::Value value, lanefit::Type as = {});
/// Writes the statement for a node that is not a terminator, or keeps its expression for its user.
llvm::Error writeNode(llvm::raw_ostream &out, Context &context, size_t block, lanefit::Value node,
                      bool hasOneUser = false);
/// Writes the blocks of a function, nested as its loops and branches ask.
llvm::Error writeBody(llvm::raw_ostream &out, Context &context);

} // namespace wasmcc
