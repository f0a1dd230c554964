// What the checker knows of a node that a target file describes as lane-wise.
#include "dag/op_info.h"
#include "tests/unit/eval/pairs.h"

namespace lanefit::test {
namespace {

/// The verdict on doing `DSP::OP` in `v2i16`, with its operands extended in these ways.
Verdict promoted(const std::vector<NewBits> &newBits, const std::string &first,
                 const std::string &second) {
  const std::string after = "a: v2i16 = " + first + "_extend x; b: v2i16 = " + second +
                            "_extend y; w: v2i16 = DSP::OP a, b; r: v2i8 = truncate w; return r";
  const Pair pair{"(x: v2i8, y: v2i8) -> v2i8", "r: v2i8 = DSP::OP x, y; return r", after.c_str()};
  return checkPair(pair, {.lanewiseNodes = {{"DSP::OP", newBits}}}, {}).verdict;
}

TEST(OwnNodes, MayBePromotedOnlyAsTheyAreDescribed) {
  using enum NewBits;
  EXPECT_EQ(promoted({Sign, Zero}, "sign", "zero"), Pass);
  EXPECT_EQ(promoted({Sign, Zero}, "zero", "zero"), Fault);
  EXPECT_EQ(promoted({Sign, Zero}, "sign", "any"), Fault);
  EXPECT_EQ(promoted({Any, Any}, "any", "sign"), Pass);
  EXPECT_EQ(promoted({Either, Either}, "zero", "zero"), Pass);
  EXPECT_EQ(promoted({Either, Either}, "sign", "sign"), Pass);
  EXPECT_EQ(promoted({Either, Either}, "sign", "zero"), Fault);
  EXPECT_EQ(promoted({Any, Keep}, "zero", "zero"), Fault);
  EXPECT_EQ(promoted({}, "zero", "zero"), Fault);
}

TEST(OwnNodes, MayGiveMoreLanesThanTheyTake) {
  const char *body = "r: v64i16 = DSP::OP x; return r";
  expectAll({{"(x: v4f32) -> v64i16", body, body, Pass}}, {.lanewiseNodes = {{"DSP::OP", {}}}});
}

TEST(OwnNodes, ANarrowUseDoesNotHideTheHighBitsOfAWideOne) {
  const char *signature = "(x: v2i8, y: v2i16) -> (v2i8, v2i16)";
  const char *before = "r: v2i8 = DSP::OP x; s: v2i16 = DSP::OP y; return r, s";
  expectAll(
      {{signature, before,
        "a: v2i16 = any_extend x; w: v2i16 = DSP::OP a; r: v2i8 = truncate w;"
        "s: v2i16 = DSP::OP y; return r, s",
        Pass},
       {signature, before,
        "r: v2i8 = DSP::OP x; b: v2i16 = and y, 255; s: v2i16 = DSP::OP b; return r, s", Fault}},
      {.lanewiseNodes = {{"DSP::OP", {NewBits::Any}}}});
}

} // namespace
} // namespace lanefit::test
