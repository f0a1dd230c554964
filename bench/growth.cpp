// How time grows with nodes, lanes, integer width and blocks.
#include "bench/workloads.h"
#include "lanefit/text.h"

namespace lanefit::bench {
namespace {

std::string size(const benchmark::State &state) { return std::to_string(state.range(0)); }

void growNodes(benchmark::State &state) {
  measure(state, "aarch64-neon", arithmetic("v8i32", static_cast<unsigned>(state.range(0)) / 2));
}
BENCHMARK(growNodes)->RangeMultiplier(10)->Range(1'000, 1'000'000)->Complexity();

void growLanes(benchmark::State &state) {
  measure(state, "aarch64-neon", arithmetic("v" + size(state) + "i32", 8));
}
BENCHMARK(growLanes)->RangeMultiplier(4)->Range(64, 65'536)->Complexity();

void growMovedLanes(benchmark::State &state) {
  const std::string lanes = "v" + size(state);
  measure(state, "x86-avx2",
          unary(lanes + "i8", "  wide: " + lanes + "i32 = zero_extend x\n  r: " + lanes +
                                  "i32 = vector_reverse wide"));
}
BENCHMARK(growMovedLanes)->RangeMultiplier(4)->Range(64, 65'536)->Complexity();

void growWidth(benchmark::State &state) {
  measure(state, "x86-avx2", arithmetic("i" + size(state), 8));
}
BENCHMARK(growWidth)->RangeMultiplier(4)->Range(256, 65'536)->Complexity();

void growProduct(benchmark::State &state) {
  measure(state, "x86-avx2", unary("i" + size(state), "  r: i" + size(state) + " = mul x, x"));
}
BENCHMARK(growProduct)->RangeMultiplier(4)->Range(256, 16'384)->Complexity();

/// These constants differ only in their top bits, as doubles do.
void growConstants(benchmark::State &state) {
  std::string body = "  c0: i64 = freeze x\n";
  for (int64_t i = 1; i <= state.range(0); ++i)
    body += "  c" + std::to_string(i) + ": i64 = xor c" + std::to_string(i - 1) +
            ", Constant:i64<" + std::to_string(i << 44) + ">\n";
  measure(state, "x86-avx2", unary("i64", body + "  r: i64 = freeze c" + size(state)));
}
BENCHMARK(growConstants)->RangeMultiplier(8)->Range(512, 262'144)->Complexity();

void growOrderedSum(benchmark::State &state) {
  measure(state, "aarch64-neon",
          unary("v" + size(state) + "f32", "  r: f32 = vecreduce_seq_fadd ConstantFP:f32<1.0>, x"));
}
BENCHMARK(growOrderedSum)->RangeMultiplier(4)->Range(1'024, 65'536)->Complexity();

/// Reads and legalizes a function in which 400 values are live across every block.
void growBlocks(benchmark::State &state) {
  const llvm::ExitOnError orExit("lanefit-bench: ");
  const Target target = loadTarget("riscv32-im");
  const std::string text = longLived(400, static_cast<unsigned>(state.range(0)));
  Options options;
  options.shareValues = true;
  Legalizer legalizer(target, options);
  for ([[maybe_unused]] auto iteration : state) {
    const Module input = orExit(readModule(text, target.model(), {}, options.shareValues));
    benchmark::DoNotOptimize(orExit(legalizer.run(input.functions.front())));
  }
  state.SetComplexityN(state.range(0));
}
BENCHMARK(growBlocks)->Arg(2'000)->Arg(8'000)->Arg(32'000)->Complexity();

} // namespace
} // namespace lanefit::bench
