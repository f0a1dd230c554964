#include "bench/workloads.h"

#include "dag/graph_writer.h"
#include "lanefit/text.h"

#include "llvm/Support/FormatVariadic.h"

namespace lanefit::bench {
namespace {

template <typename T>
T orExit(llvm::Expected<T> value) {
  return llvm::ExitOnError("lanefit-bench: ")(std::move(value));
}

/// Each step uses the last two, so that none is dead and no two are equal.
std::string steps(const std::string &type, unsigned count, const std::string &prefix,
                  unsigned first) {
  const bool onFloats = Type::parse(type).value_or(Type()).isFloat();
  const std::array<const char *, 3> names =
      onFloats ? std::array{"fadd", "fmul", "fsub"} : std::array{"add", "xor", "sub"};
  std::string text;
  for (unsigned i = first; i < first + count; ++i)
    text += llvm::formatv("  {0}{1}: {2} = {3} {0}{4}, {0}{5}\n", prefix, i, type, names[i % 3],
                          i - 1, i - 2);
  return text;
}

} // namespace

std::string arithmetic(const std::string &type, unsigned count) {
  return llvm::formatv("function @f(p: p0, q: p0) {{\nentry:\n"
                       "  x0: {0} = load<align 4> p\n  x1: {0} = load<align 4> q\n{1}"
                       "  store<align 4> x{2}, p\n  return\n}\n",
                       type, steps(type, count, "x", 2), count + 1);
}

std::string unary(const std::string &type, const std::string &body) {
  return llvm::formatv("function @f(p: p0) {{\nentry:\n  x: {0} = load<align 4> p\n{1}\n"
                       "  store<align 4> r, p\n  return\n}\n",
                       type, body);
}

std::string longLived(unsigned values, unsigned blocks) {
  std::string text = "function @f(p: p0) -> i64 {\nentry:\n";
  for (unsigned i = 0; i < values; ++i)
    text += llvm::formatv("  x{0}: i64 = load<volatile> p\n", i);
  for (unsigned i = 0; i < blocks; ++i)
    text += llvm::formatv("  jump b{0}\nb{0}:\n", i);
  text += "  sum0: i64 = Constant<0>\n";
  for (unsigned i = 0; i < values; ++i)
    text += llvm::formatv("  sum{0}: i64 = add sum{1}, x{1}\n", i + 1, i);
  return text + "  return sum" + std::to_string(values) + "\n}\n";
}

std::string diamonds(const std::string &type, unsigned count) {
  std::string text = llvm::formatv("function @f(p: p0, a: {0}, b: {0}) -> {0} {{\nentry:\n"
                                   "  jump b0(a)\n",
                                   type);
  for (unsigned i = 0; i < count; ++i)
    text += llvm::formatv("b{1}(x{1}: {0}):\n  less{1}: i1 = setcc x{1}, b, setlt\n"
                          "  branch less{1}, then{1}, b{2}(x{1})\n"
                          "then{1}:\n  y{1}: {0} = load p\n  z{1}: {0} = add y{1}, a\n"
                          "  store x{1}, p\n  jump b{2}(z{1})\n",
                          type, i, i + 1);
  return text + llvm::formatv("b{1}(x: {0}):\n  return x\n}\n", type, count).str();
}

std::string dump(unsigned blocks, unsigned count) {
  const std::string body = llvm::formatv(
      "  t0: ch,glue = EntryToken\n"
      "  t1: i64,ch = CopyFromReg t0, Register:i64 %0\n"
      "  t2: i64,ch = CopyFromReg t0, Register:i64 %1\n"
      "  t3: v17f32,ch = load<(load (s544) from %ir.a, align 4, !tbaa !3)> t0, t1, undef:i64\n"
      "  t4: v17f32,ch = load<(load (s544) from %ir.b, align 4, !tbaa !3)> t0, t2, undef:i64\n{0}"
      "  t{2}: ch = TokenFactor t3:1, t4:1\n"
      "  t{3}: ch = store<(store (s544) into %ir.a, align 4, !tbaa !3)> t{2}, t{1}, t1, "
      "undef:i64\n",
      steps("v17f32", count, "t", 5), count + 4, count + 5, count + 6);
  std::string text;
  for (unsigned i = 0; i < blocks; ++i)
    text += llvm::formatv("Optimized lowered selection DAG: %bb.{0} 'f:'\n{1}\n", i, body);
  return text;
}

std::string branchingBlocks(unsigned blocks) {
  std::string text;
  for (unsigned i = 0; i < blocks; ++i) {
    const unsigned last = 4 + (i * 7 % 11);
    text += llvm::formatv(
        "Optimized lowered selection DAG: %bb.{0} 'a_function_of_a_program:'\n"
        "  t0: ch,glue = EntryToken\n"
        "  t1: i64,ch = CopyFromReg t0, Register:i64 %0\n"
        "  t2: i32,ch = CopyFromReg t0, Register:i32 %1\n"
        "  t3: i32,ch = load<(load (s32) from %ir.a, !tbaa !3)> t0, t1, undef:i64\n{1}"
        "  t20: ch = CopyToReg t0, Register:i32 %2, t{2}\n"
        "  t21: i1 = setcc t{2}, Constant:i32<{0}>, setlt:ch\n"
        "  t22: ch = brcond t20, t21, BasicBlock:ch<then 0x10>\n"
        "  t23: ch = br t22, BasicBlock:ch<else 0x20>\n\n",
        i, steps("i32", last - 3, "t", 4), last);
  }
  return text;
}

Target loadTarget(const std::string &name) { return orExit(Target::load(name)); }

Function readFunction(const std::string &text, const Target &target) {
  return std::move(orExit(readModule(text, target.model())).functions.front());
}

void measure(benchmark::State &state, const std::string &targetName, const std::string &text) {
  const Target target = loadTarget(targetName);
  const Function input = readFunction(text, target);
  Legalizer legalizer(target);
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(orExit(legalizer.run(input)));

  const Function output = orExit(legalizer.run(input));
  const Graph &graph = output.blocks[0].graph;
  int64_t nodes = 0;
  size_t bytes = graph.size() * sizeof(Node);
  for (Value node = 0; node < graph.size(); node = graph.next(node), ++nodes)
    bytes += (graph.operands(node).size() + GraphWriter::payload(graph, node).size()) * 4;
  const auto count = static_cast<double>(nodes);
  state.counters["nodes"] = count;
  state.counters["nodes/s"] = {count, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["bytes/node"] = static_cast<double>(bytes) / count;
  state.SetComplexityN(nodes);
}

} // namespace lanefit::bench
