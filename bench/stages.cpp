// What happens around legalizing: loading a target, making a legalizer, building,
// reading, writing and checking.
#include "bench/workloads.h"
#include "lanefit/builder.h"
#include "lanefit/check.h"
#include "lanefit/text.h"

namespace lanefit::bench {
namespace {

void load(benchmark::State &state, const char *name) {
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(loadTarget(name));
}
BENCHMARK_CAPTURE(load, riscv32, "riscv32-im");
BENCHMARK_CAPTURE(load, avx512, "x86-avx512");
BENCHMARK_CAPTURE(load, rvv, "riscv64-v");

void makeLegalizer(benchmark::State &state, const char *name) {
  const Target target = loadTarget(name);
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(Legalizer(target));
}
BENCHMARK_CAPTURE(makeLegalizer, riscv32, "riscv32-im");
BENCHMARK_CAPTURE(makeLegalizer, avx512, "x86-avx512");
BENCHMARK_CAPTURE(makeLegalizer, rvv, "riscv64-v");

void build(benchmark::State &state) {
  constexpr int Steps = 1000;
  const Target target = loadTarget("aarch64-neon");
  const Type type = Type::vector(Type::f32(), 17);
  for ([[maybe_unused]] auto iteration : state) {
    FunctionBuilder builder(target.model(), "f", {{"x", type}}, {{"", type}});
    const Ref x = builder.param(0);
    Ref sum = x;
    for (int i = 0; i < Steps; ++i)
      sum = builder.binary(Op::FAdd, sum, x);
    builder.ret(sum);
    benchmark::DoNotOptimize(llvm::cantFail(builder.finish()));
  }
  state.counters["nodes/s"] = {Steps, benchmark::Counter::kIsIterationInvariantRate};
}
BENCHMARK(build);

/// The argument is the number of arithmetic lines in a block, beside its seven others.
void read(benchmark::State &state) {
  const Target target = loadTarget("aarch64-neon");
  const std::string text = dump(1000, static_cast<unsigned>(state.range(0)));
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(llvm::cantFail(readModule(text, target.model())));
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
}
BENCHMARK(read)->Arg(8)->Arg(64);

void write(benchmark::State &state) {
  const Target target = loadTarget("aarch64-neon");
  const Function legal = llvm::cantFail(Legalizer(target).run(readFunction(dump(1, 64), target)));
  std::string text;
  for ([[maybe_unused]] auto iteration : state) {
    text.clear();
    llvm::raw_string_ostream out(text);
    writeText(out, legal, target.model());
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
}
BENCHMARK(write);

void check(benchmark::State &state, const char *name, const char *type) {
  const Target target = loadTarget(name);
  const Function before = readFunction(arithmetic(type, 8), target);
  const Function after = llvm::cantFail(Legalizer(target).run(before));
  for ([[maybe_unused]] auto iteration : state)
    if (lanefit::check(before, after, target.model()).verdict != Verdict::Pass)
      state.SkipWithError("the check did not pass");
}
BENCHMARK_CAPTURE(check, fixed, "aarch64-neon", "v17f32");
BENCHMARK_CAPTURE(check, scalable, "aarch64-sve", "nxv3i32");
BENCHMARK_CAPTURE(check, wide, "riscv32-im", "i256");

} // namespace
} // namespace lanefit::bench
