// A code generator for WebAssembly. Each node of a legalized function becomes one instruction, or
// one fixed sequence; it neither lowers nor optimizes anything itself.
#pragma once

#include <lanefit/function.h>

#include <llvm/Support/raw_ostream.h>

#include <map>
#include <set>

namespace wasmcc {

/// What the code of one function needs beside its instructions.
struct Context {
  const lanefit::Module &module;
  const lanefit::Function &function;
  std::set<std::string> &imports;      ///< The module's declarations of library routines.
  std::map<int32_t, uint64_t> slots{}; ///< The place of each stack slot in the frame.
  uint64_t frameBytes = 0;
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
std::string read(const Context &context, size_t block, lanefit::Value value, lanefit::Type as = {});
/// Writes the statement for a node that is not a terminator.
llvm::Error writeNode(llvm::raw_ostream &out, Context &context, size_t block, lanefit::Value node);
/// Writes the blocks of a function, nested as its loops and branches ask.
llvm::Error writeBody(llvm::raw_ostream &out, Context &context);

} // namespace wasmcc
