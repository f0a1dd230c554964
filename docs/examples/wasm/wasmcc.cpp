// Reads functions on any types, legalizes them for wasm32-simd128, and prints a WebAssembly module
// that exports its memory and each function.
#include "wasmcc.h"

#include <lanefit/legalize.h>
#include <lanefit/text.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace lanefit;
using namespace wasmcc;

namespace {

/// The stack takes the first page of memory, and grows down from its end.
constexpr uint64_t StackBytes = 65536;
constexpr uint64_t StackAlign = 16;

void writeSignature(llvm::raw_ostream &out, const Function &function) {
  for (size_t i = 0; i < function.params.size(); ++i)
    out << " (param " << paramLocal(0, i) << ' ' << valueType(function.params[i].type) << ')';
  for (const Param &result : function.results)
    out << " (result " << valueType(result.type) << ')';
}

/// Declares a local for each value, and gives each stack slot its place in the frame.
llvm::Error writeLocals(llvm::raw_ostream &out, Context &context) {
  out << "    (local $frame i32)\n";
  for (size_t block = 0; block < context.function.blocks.size(); ++block) {
    const std::vector<Param> &params = context.function.blocks[block].params;
    const Graph &graph = context.function.blocks[block].graph;
    out << "   ";
    for (size_t i = 0; i < params.size(); ++i)
      out << " (local " << paramLocal(block, i) << ' ' << valueType(params[i].type) << ')';
    for (Value value = 0; value < graph.size(); ++value) {
      if (graph.type(value).isData())
        out << " (local " << local(block, value) << ' ' << valueType(graph.type(value)) << ')';
      if (graph[value].op != Op::FrameIndex)
        continue;
      const StackSlot slot = graph.slot(value);
      if (uint64_t{1} << slot.alignLog2 > StackAlign)
        return llvm::make_error<Diagnostic>("@" + context.function.name +
                                            " has a slot that is more aligned than the stack");
      if (context.slots.try_emplace(slot.index, context.frameBytes).second)
        context.frameBytes += llvm::alignTo(slot.size, StackAlign);
    }
    out << '\n';
  }
  return llvm::Error::success();
}

llvm::Error writeFunction(llvm::raw_ostream &out, Context context) {
  const std::string &name = context.function.name;
  if (name == "memory")
    return llvm::make_error<Diagnostic>("@memory has the name under which memory is exported");
  out << "  (func $" << identifier(name) << " (export " << wasmcc::quoted(name) << ')';
  writeSignature(out, context.function);
  out << '\n';
  if (llvm::Error error = writeLocals(out, context))
    return error;
  if (context.frameBytes != 0)
    out << "    (global.set $stack (local.tee $frame (i32.sub (global.get $stack) (i32.const "
        << context.frameBytes << "))))\n";
  if (llvm::Error error = writeBody(out, context))
    return error;
  out << "    (unreachable))\n";
  return llvm::Error::success();
}

} // namespace

std::string wasmcc::identifier(llvm::StringRef name) {
  std::string text = name.empty() ? "%" : "";
  for (const char c : name)
    text += llvm::isAlnum(c) || c == '_' ? std::string(1, c)
                                         : '%' + llvm::toHex(llvm::StringRef(&c, 1));
  return text;
}

std::string wasmcc::quoted(llvm::StringRef name) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::printEscapedString(name, out);
  return '"' + text + '"';
}

int main(int argc, char **argv) {
  if (argc > 2) {
    llvm::errs() << "usage: wasmcc [FILE]\n";
    return 2;
  }
  const llvm::ExitOnError orExit("wasmcc: ");
  const auto file = orExit(
      llvm::errorOrToExpected(llvm::MemoryBuffer::getFileOrSTDIN(argc == 2 ? argv[1] : "-")));
  const Target target = orExit(Target::load("wasm32-simd128"));
  const Module input =
      orExit(readModule(file->getBuffer(), target.model(), {}, /*shareValues=*/true));
  const Module legal = orExit(Legalizer(target, {.shareValues = true}).run(input));

  std::set<std::string> imports;
  std::string code;
  llvm::raw_string_ostream out(code);
  llvm::outs() << "(module\n";
  for (const Function &function : legal.functions) {
    if (function.isDump)
      orExit(llvm::make_error<Diagnostic>("the input must be functions, and not a dump"));
    if (!function.blocks.empty()) {
      orExit(writeFunction(out, {legal, function, imports}));
      continue;
    }
    llvm::outs() << R"(  (import "env" )" << wasmcc::quoted(function.name) << " (func $"
                 << identifier(function.name);
    writeSignature(llvm::outs(), function);
    llvm::outs() << "))\n";
  }
  for (const std::string &import : imports)
    llvm::outs() << "  " << import << '\n';
  llvm::outs() << "  (memory (export \"memory\") 2)\n  (global $stack (mut i32) (i32.const "
               << StackBytes << "))\n"
               << code << ")\n";
  return 0;
}
