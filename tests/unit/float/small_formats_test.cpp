// Every value of the formats that `APFloat` lacks in LLVM 16, against tables of their numbers.
#include "dag/formats.h"
#include "lanefit/check.h"
#include "lanefit/legalize.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lanefit {
namespace {

using llvm::APFloat;
using llvm::APInt;

/// A format as its specification gives it.
struct Specified {
  std::string name;
  unsigned signBit;
  int fractionBits;
  int bias;
  float greatest;

  bool isFnuz() const { return signBit == 0x80; }
  /// Magnitudes go on past the greatest as if there were more exponents.
  float size(unsigned magnitude) const {
    const auto field = static_cast<int>(magnitude >> fractionBits);
    const float fraction =
        std::ldexp(static_cast<float>(magnitude % (1U << fractionBits)), -fractionBits);
    return field == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, field - bias);
  }
  float number(unsigned bits) const {
    if (isFnuz() && bits == signBit)
      return std::numeric_limits<float>::quiet_NaN();
    return bits < signBit ? size(bits) : -size(bits - signBit);
  }
  /// The nearest number, found by trying them all.
  unsigned nearest(float x) const {
    unsigned magnitude = 0;
    for (; magnitude < signBit; ++magnitude)
      if (const float tie = (size(magnitude) + size(magnitude + 1)) / 2;
          std::abs(x) < tie || (std::abs(x) == tie && magnitude % 2 == 0))
        break;
    const unsigned sign = std::signbit(x) && !std::isnan(x) ? signBit : 0;
    if (!isFnuz())
      return sign | std::min(magnitude, signBit - 1);
    return magnitude == 0 ? 0 : sign | magnitude;
  }
};

std::vector<Specified> specified() {
  return {{"f8E4M3FNUZ", 0x80, 3, 8, 240},
          {"f8E5M2FNUZ", 0x80, 2, 16, 57344},
          {"f4E2M1FN", 8, 1, 1, 6}};
}

/// Runs `r: RESULT = op x` or `op x, y` after legalization, on operands and results that are bits.
class Lowered {
public:
  Lowered(std::string_view targetJson, const std::string &op, const std::string &from,
          const std::string &to)
      : target(llvm::cantFail(Target::parse(targetJson))),
        bits(Type::parse(to).value_or(Type()).bits()) {
    const std::string operand = Type::parse(from).value_or(Type()).asInt().str();
    const std::string result = Type::integer(bits).str();
    const auto cast = [](const std::string &type, const char *op) {
      return type == "i32" ? "freeze" : op;
    };
    const std::string text = llvm::join_items(
        "", "function @f(a: i32, b: i32) -> i32 {\n", "c: ", operand, " = ",
        cast(operand, "truncate"), " a\nd: ", operand, " = ", cast(operand, "truncate"),
        " b\nx: ", from, " = bitcast c\ny: ", from, " = bitcast d\nr: ", to, " = ", op,
        "\ns: ", result, " = bitcast r\nt: i32 = ", cast(result, "zero_extend"),
        " s\nreturn t\n}\n");
    input = llvm::cantFail(readModule(text, target.model())).functions[0];
    output = llvm::cantFail(Legalizer(target).run(input));
  }

  /// What the output gives. Unless that is a NaN of `f32`, the input must give it too.
  unsigned operator()(unsigned x, unsigned y = 0) const {
    const RunOptions options{.inputs = {{"a", std::to_string(x)}, {"b", std::to_string(y)}}};
    const auto resultOf = [&](const Function &function) {
      return llvm::cantFail(run(function, target.model(), options)).results[0].value;
    };
    const std::string text = resultOf(output);
    const auto result = static_cast<unsigned>(std::stoll(text, nullptr, 0));
    if (bits != 32 || !std::isnan(std::bit_cast<float>(result))) {
      EXPECT_EQ(resultOf(input), text) << x << " " << y;
    }
    return result;
  }

private:
  Target target;
  unsigned bits;
  Function input;
  Function output;
};

/// With `f32`, rounding is done by an addition. Without, all is done on integers.
constexpr std::array<std::string_view, 2> Machines = {
    R"({"version": 1, "pointerBits": {"0": 32}, "legal": ["i32", "f32"], "routines": {"*": null}})",
    R"({"version": 1, "pointerBits": {"0": 32}, "legal": ["i32"], "routines": {"*": null}})"};

TEST(SmallFormats, EveryValueExtends) {
  for (const Specified &format : specified()) {
    EXPECT_EQ(format.number(format.signBit - 1), format.greatest);
    const Lowered extend(Machines[0], "fp_extend x", format.name, "f32");
    for (unsigned x = 0; x < 2 * format.signBit; ++x)
      if (const float wanted = format.number(x); std::isnan(wanted))
        EXPECT_TRUE(std::isnan(std::bit_cast<float>(extend(x))));
      else
        EXPECT_EQ(extend(x), std::bit_cast<unsigned>(wanted)) << format.name << " " << x;
  }
}

TEST(SmallFormats, EveryValueAndTieRounds) {
  constexpr float Infinity = std::numeric_limits<float>::infinity();
  for (const Specified &format : specified()) {
    std::vector<float> sizes{1e30F, Infinity, std::numeric_limits<float>::quiet_NaN()};
    for (unsigned i = 0; i <= format.signBit; ++i)
      for (const float x : {format.size(i), (format.size(i) + format.size(i + 1)) / 2})
        sizes.insert(sizes.end(), {std::nextafter(x, 0.0F), x, std::nextafter(x, Infinity)});
    for (const std::string_view machine : Machines) {
      const Lowered round(machine, "fp_round x", "f32", format.name);
      for (const float size : sizes)
        for (const float x : {size, -size})
          EXPECT_EQ(round(std::bit_cast<unsigned>(x)), format.nearest(x))
              << format.name << " " << x;
    }
  }
}

TEST(SmallFormats, EveryValueChangesItsSign) {
  for (const Specified &format : specified()) {
    const Lowered negate(Machines[0], "fneg x", format.name, format.name);
    const Lowered absolute(Machines[0], "fabs x", format.name, format.name);
    for (unsigned x = 0; x < 2 * format.signBit; ++x) {
      EXPECT_EQ(negate(x), format.nearest(-format.number(x))) << format.name << " " << x;
      EXPECT_EQ(absolute(x), format.nearest(std::abs(format.number(x)))) << format.name << " " << x;
    }
  }
}

TEST(SmallFormats, EveryPairOfFourBitsAddsAndDivides) {
  const Specified format = specified().back();
  const Lowered add(Machines[1], "fadd x, y", format.name, format.name);
  const Lowered divide(Machines[1], "fdiv x, y", format.name, format.name);
  for (unsigned x = 0; x < 16; ++x)
    for (unsigned y = 0; y < 16; ++y) {
      EXPECT_EQ(add(x, y), format.nearest(format.number(x) + format.number(y))) << x << " " << y;
      EXPECT_EQ(divide(x, y), format.nearest(format.number(x) / format.number(y))) << x << " " << y;
    }
}

#if LLVM_VERSION_MAJOR >= 19
TEST(SmallFormats, EveryHalfRoundsInEveryModeAsInLLVM) {
  const std::array theirs{&APFloat::Float8E4M3FNUZ(), &APFloat::Float8E5M2FNUZ(),
                          &APFloat::Float4E2M1FN()};
  for (size_t i = 0; const Specified &format : specified()) {
    const Type type = Type::parse(format.name).value_or(Type());
    for (unsigned half = 0; half <= UINT16_MAX; ++half)
      for (const auto mode :
           {APFloat::rmNearestTiesToEven, APFloat::rmNearestTiesToAway, APFloat::rmTowardZero,
            APFloat::rmTowardPositive, APFloat::rmTowardNegative}) {
        const APFloat value(APFloat::IEEEhalf(), APInt(16, half));
        // `APFloat` has no answer where a format has no NaN to give.
        if (!value.isFinite() && !format.isFnuz())
          continue;
        APFloat wanted = value;
        bool isInexact = false;
        wanted.convert(*theirs[i], mode, &isInexact);
        ASSERT_EQ(floatBits(value, type, mode).getZExtValue(),
                  wanted.bitcastToAPInt().getZExtValue())
            << format.name << " " << half << " " << static_cast<int>(mode);
      }
    ++i;
  }
}
#endif

} // namespace
} // namespace lanefit
