#include "tests/property/type_source.h"

#include "dag/formats.h"

namespace lanefit::property {
bool Palette::allows(Type type) const { return hasScalable || !type.isScalable(); }

Fill extensionFor(Type type, Random &random) {
  return type.isInt() && !type.isVector() && random.oneIn(4) ? random.pick({Fill::Zero, Fill::Sign})
                                                             : Fill::Any;
}

std::vector<Type> sweptTypes(const DataModel &model) {
  static constexpr std::array Names = {
      "i1",       "i8",      "i24",      "i32",     "i64",     "i65",     "i128",    "i200",
      "p0",       "v1i1",    "v3i1",     "v16i1",   "v5i4",    "v2i8",    "v17i8",   "v3i16",
      "v16i16",   "v7i24",   "v4i32",    "v6i32",   "v1i64",   "v5i64",   "v2i128",  "v3f16",
      "v8bf16",   "v1f32",   "v4f32",    "v9f32",   "v3f64",   "v2f128",  "v2p0",    "v3p1",
      "nxv1i1",   "nxv32i1", "nxv2i8",   "nxv3i16", "nxv7i24", "nxv4i32", "nxv1i64", "nxv16i64",
      "nxv2i128", "nxv2f16", "nxv4bf16", "nxv4f32", "nxv6f32", "nxv1f64", "nxv2p0"};
  std::vector<Type> types;
  types.reserve(FloatFormats.size() + Names.size());
  for (const FloatFormat &format : FloatFormats)
    types.push_back(format.type());
  for (const char *name : Names)
    types.push_back(model.parseType(name).value_or(Type()));
  return types;
}

std::vector<Type> largeTypes(const DataModel &model) {
  std::vector<Type> types;
  for (const char *name :
       {"i4096", "v512i1", "v1000i8", "v200i64", "v40i200", "v600bf16", "v300f32", "v40f128",
        "v300p0", "nxv64i8", "nxv16i64", "nxv8i128", "nxv63bf16", "nxv16f32"})
    types.push_back(model.parseType(name).value_or(Type()));
  return types;
}

TypeSource::TypeSource(const Palette &palette, Random &random) : palette(palette), random(random) {}

Type TypeSource::element(Domain domain) {
  if (domain == Domain::Any)
    domain = random.oneIn(12) ? Domain::Pointer : random.oneIn(3) ? Domain::Float : Domain::Int;
  if (domain == Domain::Pointer)
    return palette.model.pointer(random.pick({0U, 0U, 1U, 3U}));
  if (domain == Domain::Float) {
    const FloatFormat format = random.pick(FloatFormats);
    return !palette.allows(format.type()) || random.oneIn(4)
               ? random.pick({Type::f32(), Type::f64()})
               : format.type();
  }
  if (random.oneIn(4))
    return Type::integer(1 + random.below(random.oneIn(4) ? 200 : 70));
  return Type::integer(random.pick({1U, 8U, 8U, 16U, 16U, 32U, 32U, 32U, 64U, 64U, 128U}));
}

uint32_t TypeSource::lanes() {
  return random.oneIn(2) ? random.pick({1U, 2U, 4U, 8U, 16U})
                         : 1 + random.below(random.oneIn(6) ? 40 : 9);
}

Type TypeSource::any() {
  const Type lane = element(Domain::Any);
  if (random.oneIn(3))
    return lane;
  // Only vectors this long have their lanes moved in loops.
  if (lane.bits() <= 32 && random.oneIn(16))
    return Type::vector(lane, 65 + random.below(64));
  const uint32_t count = lanes();
  // The run-time library has no vector routines, so such lanes only serve in fixed vectors.
  const bool mayScale = palette.hasScalable && (!lane.isFloat() || lane.bits() <= 64);
  return Type::vector(lane, count, mayScale && random.oneIn(3));
}

Type TypeSource::relative(Type type) {
  if (type.isVector() && random.oneIn(3))
    return random.oneIn(3) ? type.element() : type.withLanes(lanes());
  const Type other = type.withElement(element(Domain::Any));
  return other.isScalable() && other.isFloat() && other.bits() > 64 ? type : other;
}

uint32_t TypeSource::divisor(uint32_t count) {
  std::vector<uint32_t> divisors;
  for (uint32_t i = 1; i <= std::min(count, 64U); ++i)
    if (count % i == 0)
      divisors.push_back(i);
  return random.pick(divisors);
}

Type TypeSource::sameSize(Type type) {
  const auto bits = static_cast<uint32_t>(type.totalBits());
  const uint32_t count = divisor(bits);
  Type lane = Type::integer(bits / count);
  for (const FloatFormat &format : FloatFormats)
    if (format.bits == lane.bits() && palette.allows(format.type()) &&
        (format.bits <= 64 || !type.isScalable()) && random.oneIn(3))
      lane = format.type();
  return count == 1 && !type.isScalable() && !random.oneIn(4)
             ? lane
             : Type::vector(lane, count, type.isScalable());
}

} // namespace lanefit::property
