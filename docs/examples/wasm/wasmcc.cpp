// Reads a module on any types, legalizes it for wasm32-simd128, and prints a WebAssembly module
// that exports its memory, each function that is not private, and the address of each global that
// is not local.
#include "wasmcc.h"

#include <lanefit/legalize.h>
#include <lanefit/text.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace lanefit;
using namespace wasmcc;

namespace {

void writeSignature(llvm::raw_ostream &out, const Function &function) {
  for (size_t i = 0; i < function.params.size(); ++i)
    out << " (param " << paramLocal(0, i) << ' ' << valueType(function.params[i].type) << ')';
  for (const Param &result : function.results)
    out << " (result " << valueType(result.type) << ')';
}

/// Declares a local for each value.
void writeLocals(llvm::raw_ostream &out, const Context &context) {
  out << "    (local $frame i32)\n";
  for (size_t block = 0; block < context.function.blocks.size(); ++block) {
    const std::vector<Param> &params = context.function.blocks[block].params;
    const Graph &graph = context.function.blocks[block].graph;
    out << "   ";
    for (size_t i = 0; i < params.size(); ++i)
      out << " (local " << paramLocal(block, i) << ' ' << valueType(params[i].type) << ')';
    for (Value value = 0; value < graph.size(); ++value)
      if (graph.type(value).isData())
        out << " (local " << local(block, value) << ' ' << valueType(graph.type(value)) << ')';
    out << '\n';
  }
}

llvm::Error writeFunction(llvm::raw_ostream &out, Context context) {
  const std::string &name = context.function.name;
  if (name == "memory")
    return llvm::make_error<Diagnostic>("@memory has the name under which memory is exported");
  out << "  (func $" << identifier(name);
  if (!context.function.attributes.has(Attr::Private))
    out << " (export " << wasmcc::quoted(name) << ')';
  writeSignature(out, context.function);
  out << '\n';
  writeLocals(out, context);
  if (llvm::Error error = layOutFrame(context.function).moveInto(context.frame))
    return error;
  if (context.frame.align > StackAlign)
    return llvm::make_error<Diagnostic>("@" + name +
                                        " has a slot that is more aligned than the stack");
  context.frameBytes = llvm::alignTo(context.frame.size, StackAlign);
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

  Data data;
  orExit(data.layOut(legal));
  std::set<std::string> imports;
  std::string code;
  llvm::raw_string_ostream out(code);
  llvm::outs() << "(module\n";
  for (const Function &function : legal.functions) {
    if (function.isDump)
      orExit(llvm::make_error<Diagnostic>("the input must be functions, and not a dump"));
    if (!function.blocks.empty()) {
      orExit(writeFunction(out, {legal, function, data, imports}));
      continue;
    }
    llvm::outs() << R"(  (import "env" )" << wasmcc::quoted(function.name) << " (func $"
                 << identifier(function.name);
    writeSignature(llvm::outs(), function);
    llvm::outs() << "))\n";
  }
  for (const std::string &import : imports)
    llvm::outs() << "  " << import << '\n';
  orExit(data.write(llvm::outs(), legal));
  llvm::outs() << code << ")\n";
  return 0;
}
