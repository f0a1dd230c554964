// A code generator for dsp64: reads functions on any types and writes C that simulates the
// machine. It implements the core operations on the four legal types, and nothing else.
#include <lanefit/legalize.h>
#include <lanefit/text.h>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <map>

using namespace lanefit;
using llvm::formatv;

namespace {

std::string reg(Value value) { return "r" + std::to_string(value); }

std::string paramName(size_t block, size_t index) { return formatv("b{0}p{1}", block, index); }

/// Names go into the C text as they are, so each must be an identifier there.
llvm::Error checkName(llvm::StringRef name) {
  const auto isLetter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (!name.empty() && !llvm::isDigit(name[0]) && llvm::all_of(name, isLetter))
    return llvm::Error::success();
  return llvm::make_error<Diagnostic>("'" + name.str() + "' is not a name in C");
}

llvm::Error checkNames(const Function &function) {
  for (const Block &block : function.blocks)
    for (const Value node : block.graph.schedule())
      if (block.graph[node].op == Op::Libcall)
        if (llvm::Error error = checkName(block.graph.callee(node).name))
          return error;
  return checkName(function.name);
}

/// `__addsf3` is `libAddsf3` in dsp64.h.
std::string routineName(llvm::StringRef symbol) {
  symbol = symbol.ltrim('_');
  return "lib" + symbol.take_front().upper() + symbol.drop_front().str();
}

/// Parameters arrive one part to a register. The parts of the results go to `out`.
std::string prototype(const Function &function) {
  std::string text = "void " + function.name + "(Reg *out";
  for (size_t i = 0; i < function.params.size(); ++i)
    text += ", Reg " + paramName(0, i);
  return text + ")";
}

/// The offset of each stack slot in a function's frame.
struct Frame {
  explicit Frame(const Function &function) {
    for (const Block &block : function.blocks)
      for (const Value node : block.graph.schedule())
        if (block.graph[node].op == Op::FrameIndex)
          add(block.graph.slot(node));
  }

  void add(const StackSlot &slot) {
    if (offsets.try_emplace(slot.index, size).second)
      size += llvm::alignTo(slot.size, 8);
  }

  std::map<int32_t, uint64_t> offsets;
  uint64_t size = 0;
};

/// Emits the statements of one block.
class BlockEmitter {
public:
  BlockEmitter(llvm::raw_ostream &out, const Module &module, const Frame &frame, const Graph &graph,
               size_t block)
      : out(out), module(module), frame(frame), graph(graph), block(block) {}

  llvm::Error run() {
    for (const Value next : graph.schedule()) {
      node = next;
      if (!emitLeaf() && !emitLanewise() && !emitStructure() && !emitAccess() && !emitControl())
        return llvm::make_error<Diagnostic>("dsp64 has no '" + std::string(name(graph[node].op)) +
                                            "'");
    }
    return llvm::Error::success();
  }

private:
  Value operand(size_t index) const { return graph.operands(node)[index]; }
  std::string arg(size_t index) const { return reg(operand(index)); }
  unsigned bits() const { return graph.type(node).bits(); }

  /// Lane `i` of an operand.
  std::string lane(size_t index, bool isSigned = false) const {
    return formatv("{0}({1}, {2}, i)", isSigned ? "signedLane" : "lane", arg(index),
                   graph.type(operand(index)).bits());
  }

  bool define(const std::string &expression) {
    out << formatv("    Reg {0} = {1};\n", reg(node), expression);
    return true;
  }

  /// Defines each lane `i` of the result. A scalar is one lane.
  bool defineLanes(const std::string &expression) {
    define("0");
    out << formatv("    for (unsigned i = 0; i < {0}; ++i) {1} = withLane({1}, {2}, i, {3});\n",
                   graph.type(node).lanes(), reg(node), bits(), expression);
    return true;
  }

  void setLane(size_t index, const std::string &expression) {
    out << formatv("    {0} = withLane({0}, {1}, {2}, {3});\n", reg(node), bits(), index,
                   expression);
  }

  bool emitLeaf() {
    switch (graph[node].op) {
    case Op::EntryToken:
    case Op::TokenFactor:
      return true; // The schedule has put the accesses in order.
    case Op::Undef:
    case Op::Poison:
      return define("0xdeadbeefbadc0ffeu");
    case Op::Constant:
      return define(std::to_string(graph.immediate(node)) + "u");
    case Op::Param:
      return define(paramName(block, graph.immediate(node)));
    case Op::FrameIndex:
      // The legalizer's own slots never ask for more alignment than the stack has.
      return graph.slot(node).alignLog2 <= 3 &&
             define(formatv("dspStack + {0}", frame.offsets.at(graph.slot(node).index)));
    default:
      return false;
    }
  }

  /// True is 1 in a scalar and all ones in a lane, as the target file says.
  std::string comparison() const {
    static const std::map<Cond, const char *> Operators = {
        {Cond::EQ, "=="}, {Cond::NE, "!="}, {Cond::GT, ">"},   {Cond::GE, ">="}, {Cond::LT, "<"},
        {Cond::LE, "<="}, {Cond::UGT, ">"}, {Cond::UGE, ">="}, {Cond::ULT, "<"}, {Cond::ULE, "<="}};
    const Cond cond = graph.condition(node);
    const bool isSigned = cond >= Cond::GT && cond <= Cond::LE;
    return formatv("{0}({1} {2} {3})", graph.type(node).isVector() ? "-" : "", lane(0, isSigned),
                   Operators.at(cond), lane(1, isSigned));
  }

  bool emitLanewise() {
    static const std::map<Op, const char *> Operators = {
        {Op::Add, "+"}, {Op::Sub, "-"},  {Op::Mul, "*"},  {Op::And, "&"},  {Op::Or, "|"},
        {Op::Xor, "^"}, {Op::Shl, "<<"}, {Op::Srl, ">>"}, {Op::Sra, ">>"}, {Op::PtrAdd, "+"}};
    const Op op = graph[node].op;
    if (op == Op::Shl || op == Op::Srl || op == Op::Sra)
      return defineLanes(
          formatv("{0} {1} {2} % {3}", lane(0, op == Op::Sra), Operators.at(op), lane(1), bits()));
    if (Operators.contains(op))
      return defineLanes(formatv("{0} {1} {2}", lane(0), Operators.at(op), lane(1)));
    if (op == Op::SetCC)
      return defineLanes(comparison());
    if (op == Op::Select)
      return define(formatv("(uint32_t){0} ? {1} : {2}", arg(0), arg(1), arg(2)));
    if (op == Op::VSelect)
      return define(formatv("({0} & {1}) | (~{0} & {2})", arg(0), arg(1), arg(2)));
    return false;
  }

  void emitShuffle() {
    const auto lanes = static_cast<int32_t>(graph.type(operand(0)).lanes());
    size_t index = 0;
    for (const int32_t source : graph.shuffleMask(node)) {
      if (source >= 0)
        setLane(index, formatv("lane({0}, {1}, {2})", arg(source / lanes), bits(), source % lanes));
      ++index;
    }
  }

  bool emitStructure() {
    switch (graph[node].op) {
    case Op::Freeze:
    case Op::Bitcast:
      return define(arg(0));
    case Op::BuildVector:
      define("0");
      for (size_t i = 0; i < graph.operands(node).size(); ++i)
        setLane(i, arg(i));
      return true;
    case Op::VectorShuffle:
      define("0xdeadbeefbadc0ffeu");
      emitShuffle();
      return true;
    case Op::InsertVectorElt:
      return define(formatv("withLane({0}, {1}, {2}, {3})", arg(0), bits(), arg(2), arg(1)));
    case Op::ExtractVectorElt:
      return define(formatv("lane({0}, {1}, {2})", arg(0), graph.type(operand(0)).bits(), arg(1)));
    default:
      return false;
    }
  }

  /// A scalar may be narrower in memory than in its register.
  std::string loaded() const {
    const MemAccess access = graph.access(node);
    const std::string value = formatv("load({0}, {1})", arg(1), access.type.storeBytes());
    return access.extension == Fill::Sign
               ? formatv("(uint32_t)signedLane({0}, {1}, 0)", value, access.type.bits()).str()
               : value;
  }

  bool emitAccess() {
    switch (graph[node].op) {
    case Op::Load:
      return define(loaded());
    case Op::LoadIf:
      return define(formatv("(uint32_t){0} ? {1} : {2}", arg(2), loaded(), arg(3)));
    case Op::StoreIf:
      out << formatv("    if ((uint32_t){0})\n  ", arg(3));
      [[fallthrough]];
    case Op::Store:
      out << formatv("    store({0}, {1}, {2});\n", arg(2), graph.access(node).type.storeBytes(),
                     arg(1));
      return true;
    default:
      return false;
    }
  }

  /// Functions and library routines share one calling convention.
  bool emitCall(const std::string &callee) {
    out << formatv("    Reg {0}out[{1}];\n    {2}({0}out", reg(node), graph[node].results, callee);
    for (const Value value : graph.operands(node))
      if (graph.type(value).isData())
        out << ", " << reg(value);
    out << ");\n";
    for (Value result = node; result < graph.next(node); ++result)
      if (graph.type(result).isData())
        out << formatv("    Reg {0} = {1}out[{2}];\n", reg(result), reg(node), result - node);
    return true;
  }

  /// Arguments are in registers of their own, so one parameter cannot overwrite the next's.
  bool emitEdge(const Edge &edge) {
    for (size_t i = 0; i < edge.args.size(); ++i)
      out << formatv("    {0} = {1};\n", paramName(edge.block, i), reg(edge.args[i]));
    out << formatv("    goto block{0};\n", edge.block);
    return true;
  }

  bool emitControl() {
    switch (graph[node].op) {
    case Op::Libcall:
      return emitCall(routineName(graph.callee(node).name));
    case Op::Call:
      return emitCall(module.functions[graph.immediate(node)].name);
    case Op::Branch:
      out << "    if ((uint32_t)" << arg(1) << ") {\n";
      emitEdge(graph.edges(node).front());
      out << "    }\n";
      [[fallthrough]];
    case Op::Jump:
      return emitEdge(graph.edges(node).back());
    case Op::Return:
      for (size_t i = 1; i < graph.operands(node).size(); ++i)
        out << formatv("    out[{0}] = {1};\n", i - 1, arg(i));
      out << formatv("    dspStack += {0};\n    return;\n", frame.size);
      return true;
    case Op::Unreachable:
      out << "    abort();\n";
      return true;
    default:
      return false;
    }
  }

  llvm::raw_ostream &out;
  const Module &module;
  const Frame &frame;
  const Graph &graph;
  size_t block;
  Value node = NoValue;
};

llvm::Error emitFunction(llvm::raw_ostream &out, const Module &module, const Function &function) {
  const Frame frame(function);
  out << "\n" << prototype(function) << " {\n  dspStack -= " << frame.size << ";\n";
  for (size_t block = 1; block < function.blocks.size(); ++block)
    for (size_t i = 0; i < function.blocks[block].params.size(); ++i)
      out << "  Reg " << paramName(block, i) << ";\n";
  for (size_t block = 0; block < function.blocks.size(); ++block) {
    out << "  block" << block << ": {\n";
    if (llvm::Error error =
            BlockEmitter(out, module, frame, function.blocks[block].graph, block).run())
      return error;
    out << "  }\n";
  }
  out << "}\n";
  return llvm::Error::success();
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: dsp64cc INPUT OUTPUT.c\n";
    return 2;
  }
  const llvm::ExitOnError orExit("dsp64cc: ");
  const auto file = orExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(argv[1])));
  const Target target = orExit(Target::load("dsp64"));
  const Module input = orExit(readModule(file->getBuffer(), target.model()));
  const Module legal = orExit(Legalizer(target).run(input));

  std::string code = "#include \"dsp64.h\"\n\n";
  llvm::raw_string_ostream out(code);
  for (const Function &function : legal.functions) {
    orExit(checkNames(function));
    out << prototype(function) << ";\n";
  }
  for (const Function &function : legal.functions)
    if (!function.blocks.empty())
      orExit(emitFunction(out, legal, function));
  orExit(llvm::writeToOutput(argv[2], [&](llvm::raw_ostream &output) {
    output << code;
    return llvm::Error::success();
  }));
  return 0;
}
