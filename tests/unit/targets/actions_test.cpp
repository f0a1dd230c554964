#include "lanefit/target.h"
#include "targets/spec.h"

#include <gtest/gtest.h>

namespace lanefit {
namespace {

Target load(std::string_view name) { return llvm::cantFail(Target::load(name)); }

Type typeOn(const Target &target, std::string_view text) {
  return target.model().parseType(text).value_or(Type());
}

TEST(Targets, EveryBuiltinLoadsUnderItsOwnName) {
  EXPECT_EQ(Target::builtins().size(), 21U);
  for (const std::string &name : Target::builtins()) {
    llvm::Expected<Target> target = Target::load(name);
    ASSERT_TRUE(static_cast<bool>(target)) << llvm::toString(target.takeError());
    EXPECT_EQ(target->name(), name);
  }
}

TEST(Targets, StepsAndLayouts) {
  struct Case {
    std::string_view target, type, step, layout;
  };
  const std::vector<Case> cases = {
      {"aarch64-neon", "v17f32", "widen v32f32", "5 x 1 v4f32"},
      {"aarch64-neon", "v17i8", "widen v32i8", "2 x 1 v16i8"},
      {"aarch64-neon", "v2i8", "promote-integer v2i32", "1 x 1 v2i32"},
      {"aarch64-neon", "v1i8", "widen v8i8", "1 x 1 v8i8"},
      {"aarch64-neon", "i136", "promote-integer i256", "1 x 3 i64"},
      {"aarch64-neon", "v3i128", "widen v4i128", "3 x 2 i64"},
      {"aarch64-neon", "v2p0", "lower-pointer v2i64", "1 x 1 v2i64"},
      {"aarch64-neon", "nxv2i64", "split nxv1i64", "1 x 1 none"},
      {"aarch64-sve", "nxv1i64", "widen nxv2i64", "1 x 1 nxv2i64"},
      {"aarch64-sve", "nxv7i24", "widen nxv8i24", "2 x 1 nxv4i32"},
      {"aarch64-sve", "nxv1i24", "scalarize-scalable i24", "1 x 1 nxv2i64"},
      {"aarch64-sve", "nxv2i128", "split nxv1i128", "1 x 2 nxv2i64"},
      {"aarch64-sve", "nxv3f80", "widen nxv4f80", "2 x 2 nxv2i64"},
      {"riscv64-v", "nxv4bf16", "split nxv2bf16", "1 x 1 nxv4i16"},
      {"riscv64-v", "nxv16i128", "split nxv8i128", "2 x 2 nxv8i64"},
      {"x86-sse2", "v2i8", "widen v16i8", "1 x 1 v16i8"},
      {"x86-sse2", "v1i8", "scalarize i8", "1 x 1 i8"},
      {"x86-sse2", "v4f16", "split v2f16", "4 x 1 f16"},
      {"x86-sse2", "bf16", "soft-promote-half f32", "1 x 1 i16"},
      {"x86-avx2", "v4f16", "widen v8f16", "1 x 1 v8f16"},
      {"riscv32-im", "f80", "soften-float i80", "1 x 3 i32"},
      {"riscv32-im", "i16777215", "expand-integer i8388608", "1 x 524288 i32"},
      {"amdgpu-gfx900", "v13i32", "widen v16i32", "1 x 1 v16i32"},
      {"amdgpu-gfx900", "v4i8", "split v2i8", "4 x 1 i16"},
      {"amdgpu-gfx900", "p3", "lower-pointer i32", "1 x 1 i32"},
      {"spirv64", "v2p1", "split v1p1", "2 x 1 p1"},
      {"spirv64", "v3f32", "legal v3f32", "1 x 1 v3f32"},
      {"dsp64", "v3i16", "widen v4i16", "1 x 1 v4i16"},
      {"dsp64", "v4096i8", "split v2048i8", "512 x 1 v8i8"},
  };
  for (const Case &row : cases) {
    SCOPED_TRACE(std::string(row.target) + " " + std::string(row.type));
    const Target target = load(row.target);
    const Step step = target.step(typeOn(target, row.type));
    EXPECT_EQ(std::string(name(step.action)) + " " + step.next.str(), row.step);
    const Layout layout = target.spec().layout(typeOn(target, row.type));
    EXPECT_EQ(std::to_string(layout.groups) + " x " + std::to_string(layout.limbs) + " " +
                  layout.part.str(),
              row.layout);
  }
}

TEST(Targets, AFixedLayoutIsWhereTheStepsEnd) {
  for (const std::string &targetName : Target::builtins()) {
    const Target target = load(targetName);
    for (const char *element : {"i1", "i4", "i8", "i24", "i32", "i64", "i256", "f32", "f128"}) {
      for (uint32_t lanes = 1; lanes < 3000; lanes += 1 + (lanes / 8)) {
        const Type type = Type::vector(typeOn(target, element), lanes);
        Type last = type;
        while (!target.isLegal(last))
          last = target.step(last).next;
        ASSERT_EQ(target.spec().layout(type).part.str(), last.str())
            << targetName << " " << type.str();
      }
    }
  }
}

TEST(Targets, PartsNameTheirLanesAndBits) {
  const Target target = load("aarch64-sve");
  const std::vector<Part> parts = llvm::cantFail(target.parts(typeOn(target, "nxv3i96")));
  ASSERT_EQ(parts.size(), 4U);
  const Piece last = parts[3].piece;
  EXPECT_EQ(parts[3].type.str(), "nxv2i64");
  EXPECT_EQ((std::array{last.firstLane, last.lanes, last.firstBit, last.bits, last.index}),
            (std::array{2U, 1U, 64U, 32U, 3U}));
  EXPECT_EQ(llvm::toString(load("dsp64").parts(typeOn(target, "nxv2i8")).takeError()),
            "dsp64 has no scalable vectors, so it cannot hold nxv2i8");
}

TEST(Targets, BuiltinOperations) {
  const Target sve = load("aarch64-sve");
  const Target dsp = load("dsp64");
  const Target riscv = load("riscv64-v");
  const Type i32 = Type::integer(32);
  const Type v2i32 = Type::vector(i32, 2);
  const Type nxv4i32 = Type::vector(i32, 4, true);
  EXPECT_TRUE(sve.spec().has(Op::MaskedGather, nxv4i32));
  EXPECT_FALSE(sve.spec().has(Op::MaskedGather, v2i32));
  EXPECT_FALSE(sve.spec().has(Op::Add, nxv4i32, Flags::Vp));
  EXPECT_TRUE(riscv.spec().has(Op::Add, nxv4i32, Flags::Vp));
  EXPECT_TRUE(sve.spec().hasEverywhere(Op::FAdd, Flags::Strict));
  EXPECT_FALSE(sve.spec().hasEverywhere(Op::MaskedLoad));
  EXPECT_FALSE(sve.spec().has(Op::TransferRead, v2i32));
  EXPECT_TRUE(dsp.spec().has(Op::Mul, v2i32));
  EXPECT_FALSE(dsp.spec().has(Op::SMin, i32));
  EXPECT_TRUE(dsp.spec().hasExtendingLoad(Fill::Sign, i32, Type::integer(16)));
  EXPECT_FALSE(dsp.spec().hasExtendingLoad(Fill::Any, i32, Type::integer(24)));
  EXPECT_FALSE(dsp.spec().hasTruncatingStore(v2i32, v2i32.withBits(8)));
  EXPECT_TRUE(sve.spec().hasTruncatingStore(v2i32, v2i32.withBits(8)));
}

} // namespace
} // namespace lanefit
