// The interpreter against the host's own arithmetic, on seeded inputs that lean on edges.
#include "dag/check/sampler.h"
#include "support.h"

#include <bit>
#include <cmath>
#include <functional>

namespace lanefit::test {
namespace {

constexpr int Samples = 400;

template <typename T>
using HostBits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
Type typeOf() {
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 8 ? Type::f64() : Type::f32();
  else
    return Type::integer(8 * sizeof(T));
}

template <typename T>
std::string text(T value) {
  return eval::format(eval::Lane(eval::number(8 * sizeof(T), std::bit_cast<HostBits<T>>(value))),
                      typeOf<T>());
}

/// `node` may use the operands `a`, `b` and `c`. `host` gives nothing where C++ has no answer.
template <typename In, typename Out = In>
void compare(const std::string &node,
             const std::type_identity_t<std::function<std::optional<Out>(In, In, In)>> &host) {
  const std::string in = typeOf<In>().str();
  const std::string out = typeOf<Out>().str();
  const Module module = parse(function("(a: " + in + ", b: " + in + ", c: " + in + ") -> " + out,
                                       "r: " + out + " = " + node + "; return r"),
                              {});
  eval::Sampler sampler(1, eval::Style::Edges, 1);
  int compared = 0;
  for (int i = 0; i < Samples; ++i) {
    std::array<In, 3> x{};
    for (In &value : x)
      value =
          std::bit_cast<In>(static_cast<HostBits<In>>(sampler.any(typeOf<In>()).getZExtValue()));
    const std::optional<Out> expected = host(x[0], x[1], x[2]);
    if (!expected)
      continue;
    const std::string shown =
        outcome(module, {}, {.inputs = {{"a", text(x[0])}, {"b", text(x[1])}, {"c", text(x[2])}}});
    ++compared;
    if (std::isnan(*expected))
      ASSERT_NE(shown.find('?'), std::string::npos) << node << " gave " << shown << " for a NaN";
    else
      ASSERT_EQ(shown, text(*expected)) << node << " on " << text(x[0]) << ", " << text(x[1]);
  }
  EXPECT_GT(compared, Samples / 10) << node;
}

template <typename T>
std::optional<T> when(bool defined, const std::function<T()> &compute) {
  return defined ? std::optional(compute()) : std::nullopt;
}

template <typename U>
void compareIntegers() {
  using S = std::make_signed_t<U>;
  constexpr U Width = 8 * sizeof(U);
  compare<U>("add a, b", [](U a, U b, U) { return a + b; });
  compare<U>("sub a, b", [](U a, U b, U) { return a - b; });
  compare<U>("mul a, b", [](U a, U b, U) { return a * b; });
  compare<U>("udiv a, b", [](U a, U b, U) { return when<U>(b != 0, [=] { return a / b; }); });
  compare<S>("srem a, b",
             [](S a, S b, S) { return when<S>(b != 0 && b != -1, [=] { return a % b; }); });
  compare<S>("sra a, b", [](S a, S b, S) { return when<S>(U(b) < Width, [=] { return a >> b; }); });
  compare<U>("rotr a, b", [](U a, U b, U) { return std::rotr(a, int(b % Width)); });
  compare<S>("smin a, b", [](S a, S b, S) { return std::min(a, b); });
  compare<U>("usubsat a, b", [](U a, U b, U) { return a > b ? a - b : 0; });
  compare<U>("ctpop a", [](U a, U, U) { return U(std::popcount(a)); });
  compare<U>("ctlz a", [](U a, U, U) { return U(std::countl_zero(a)); });
  compare<U>("cttz a", [](U a, U, U) { return U(std::countr_zero(a)); });
  compare<S>("select_cc a, b, a, c, setle", [](S a, S b, S c) { return a <= b ? a : c; });
  compare<S, float>("sint_to_fp a", [](S a, S, S) { return float(a); });
  compare<U, double>("uint_to_fp a", [](U a, U, U) { return double(a); });
}

template <typename F>
void compareFloats() {
  compare<F>("fadd a, b", [](F a, F b, F) { return a + b; });
  compare<F>("fmul a, b", [](F a, F b, F) { return a * b; });
  compare<F>("fdiv a, b", [](F a, F b, F) { return a / b; });
  compare<F>("frem a, b", [](F a, F b, F) { return std::fmod(a, b); });
  compare<F>("fma a, b, c", [](F a, F b, F c) { return std::fma(a, b, c); });
  compare<F>("fsqrt a", [](F a, F, F) { return std::sqrt(a); });
  compare<F>("ffloor a", [](F a, F, F) { return std::floor(a); });
  compare<F>("fround a", [](F a, F, F) { return std::round(a); });
  compare<F>("fnearbyint a", [](F a, F, F) { return std::nearbyint(a); });
  compare<F>("fldexp a, Constant:i32<-130>", [](F a, F, F) { return std::ldexp(a, -130); });
  compare<F, int32_t>("setcc a, b, setult", [](F a, F b, F) { return a >= b ? 0 : 1; });
  compare<F, int64_t>("llround a", [](F a, F, F) {
    return when<int64_t>(std::abs(a) < 0x1p62, [=] { return std::llround(a); });
  });
  compare<F, int32_t>("fp_to_sint a", [](F a, F, F) {
    return when<int32_t>(std::abs(a) < 0x1p31, [=] { return int32_t(a); });
  });
}

TEST(Host, Integers) {
  compareIntegers<uint32_t>();
  compareIntegers<uint64_t>();
  compare<int32_t>("mulhs a, b",
                   [](int32_t a, int32_t b, int32_t) { return int32_t(int64_t{a} * b >> 32); });
}

TEST(Host, Floats) {
  compareFloats<float>();
  compareFloats<double>();
  compare<double, float>("fp_round a", [](double a, double, double) { return float(a); });
}

} // namespace
} // namespace lanefit::test
