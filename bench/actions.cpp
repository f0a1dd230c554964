// Each action, on each family of target, and in functions of many blocks.
#include "bench/workloads.h"
#include "lanefit/text.h"

namespace lanefit::bench {
namespace {

constexpr unsigned Steps = 32;

void action(benchmark::State &state, const char *target, const char *type) {
  measure(state, target, arithmetic(type, Steps));
}

BENCHMARK_CAPTURE(action, legal / x86, "x86-avx2", "v8i32");
BENCHMARK_CAPTURE(action, scalarize / x86, "x86-avx2", "v1i64");
BENCHMARK_CAPTURE(action, scalarize / riscv32, "riscv32-im", "v16i32");
BENCHMARK_CAPTURE(action, scalarize / amdgpu, "amdgpu-gfx900", "v16i8");
BENCHMARK_CAPTURE(action, scalarize / spirv, "spirv64", "v1f32");
BENCHMARK_CAPTURE(action, split / x86, "x86-avx2", "v64i32");
BENCHMARK_CAPTURE(action, split / neon, "aarch64-neon", "v64i32");
BENCHMARK_CAPTURE(action, split / sve, "aarch64-sve", "nxv32i32");
BENCHMARK_CAPTURE(action, split / rvv, "riscv64-v", "nxv64i64");
BENCHMARK_CAPTURE(action, split / amdgpu, "amdgpu-gfx900", "v128f32");
BENCHMARK_CAPTURE(action, split / dsp, "dsp64", "v64i8");
BENCHMARK_CAPTURE(action, widen / x86, "x86-avx2", "v17f32");
BENCHMARK_CAPTURE(action, widen / neon, "aarch64-neon", "v17f32");
BENCHMARK_CAPTURE(action, widen / sve, "aarch64-sve", "nxv3i32");
BENCHMARK_CAPTURE(action, widen / rvv, "riscv64-v", "nxv7i16");
BENCHMARK_CAPTURE(action, widen / amdgpu, "amdgpu-gfx900", "v13f32");
BENCHMARK_CAPTURE(action, promote / x86, "x86-avx2", "i24");
BENCHMARK_CAPTURE(action, promote / neon, "aarch64-neon", "v4i8");
BENCHMARK_CAPTURE(action, promote / sve, "aarch64-sve", "nxv2i16");
BENCHMARK_CAPTURE(action, promote / riscv32, "riscv32-im", "i8");
BENCHMARK_CAPTURE(action, expand / x86, "x86-avx2", "i256");
BENCHMARK_CAPTURE(action, expand / sve, "aarch64-sve", "nxv2i128");
BENCHMARK_CAPTURE(action, expand / riscv32, "riscv32-im", "i256");
BENCHMARK_CAPTURE(action, expand / dsp, "dsp64", "i256");
BENCHMARK_CAPTURE(action, soften / riscv32, "riscv32-im", "f64");
BENCHMARK_CAPTURE(action, soften / rvv, "riscv64-v", "f128");
BENCHMARK_CAPTURE(action, soft_promote / x86, "x86-avx2", "bf16");
BENCHMARK_CAPTURE(action, soft_promote / riscv32, "riscv32-im", "f16");
BENCHMARK_CAPTURE(action, exact / sse2, "x86-sse2-exact", "v64i8");
BENCHMARK_CAPTURE(action, exact / avx2, "x86-avx2-exact", "v17f32");
BENCHMARK_CAPTURE(action, exact / neon, "aarch64-neon-exact", "v12i16");
BENCHMARK_CAPTURE(action, exact / riscv32, "riscv32-im-exact", "i128");

/// The widening products of an image kernel, which a SIMD machine has idioms for.
void idiom(benchmark::State &state, const char *target) {
  measure(state, target,
          unary("v64i8", "  w: v64i32 = zero_extend x\n  square: v64i32 = mul w, w\n"
                         "  high: v64i32 = srl square, 8\n  r: v64i8 = truncate high"));
}
BENCHMARK_CAPTURE(idiom, sse2, "x86-sse2-exact");
BENCHMARK_CAPTURE(idiom, neon, "aarch64-neon-exact");
BENCHMARK_CAPTURE(idiom, wasm, "wasm32-simd128");

/// Another machine's intrinsics, which are legalized by way of their meanings.
void meaning(benchmark::State &state) {
  measure(state, "aarch64-neon",
          unary("v16i16", "  high: v16i16 = llvm.x86.avx2.pmulh.w x, x\n"
                          "  r: v16i16 = llvm.x86.avx2.pmul.hr.sw high, x"));
}
BENCHMARK(meaning);

/// Too many blocks to stay in the processor's nearer caches.
void nearlyLegal(benchmark::State &state) {
  const llvm::ExitOnError orExit("lanefit-bench: ");
  const Target target = loadTarget("x86-avx2");
  const Module input = orExit(readModule(branchingBlocks(8'000), target.model()));
  Legalizer legalizer(target);
  Function output;
  while (state.KeepRunningBatch(static_cast<int64_t>(input.functions.size())))
    for (const Function &block : input.functions)
      orExit(legalizer.runInto(output, block));
}
BENCHMARK(nearlyLegal);

/// A function of many blocks, whose values cross them as parameters or stay shared.
void function(benchmark::State &state, const char *name, const char *type, bool shareValues) {
  const llvm::ExitOnError orExit("lanefit-bench: ");
  const Target target = loadTarget(name);
  const Module input = orExit(readModule(diamonds(type, Steps), target.model(), {}, true));
  Legalizer legalizer(target, {.shareValues = shareValues});
  Function output;
  for ([[maybe_unused]] auto iteration : state)
    orExit(legalizer.runInto(output, input.functions.front()));
}
BENCHMARK_CAPTURE(function, legal / shared, "x86-sse2-exact", "i32", true);
BENCHMARK_CAPTURE(function, legal / parameters, "x86-sse2-exact", "i32", false);
BENCHMARK_CAPTURE(function, expand / shared, "riscv32-im-exact", "i64", true);
BENCHMARK_CAPTURE(function, expand / parameters, "riscv32-im-exact", "i64", false);

} // namespace
} // namespace lanefit::bench
