#include "dag/semantics/routines.h"

#include "dag/formats.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <array>

namespace lanefit::eval {
namespace {

using Form = Routine::Form;
using llvm::StringRef;

/// A family of routines. In `name`, `%` stands for a machine mode such as `sf` or `di`.
///
/// `signature` has the result and then the parameters: `f` and `g` are the floats of the first and
/// second mode; `s` and `u` the signed and unsigned integer; `i`, `l` and `L` are C's `int`, `long`
/// and `long long`; `b` is `bool`, `z` is `size_t`, `w` is `int32_t`, `p` is a
/// pointer and `v` is `void`.
struct Family {
  const char *name;
  const char *signature;
  Op op;
  Form form = Form::Plain;
  int unordered = 0;
  Cond cond = Cond::False;
};

// clang-format off
constexpr Family Builtins[] = { // NOLINT(modernize-avoid-c-arrays): the rows give the length.
    {"__mul%3", "sss", Op::Mul},        {"__div%3", "sss", Op::SDiv},
    {"__udiv%3", "uuu", Op::UDiv},      {"__mod%3", "sss", Op::SRem},
    {"__umod%3", "uuu", Op::URem},      {"__divmod%4", "sssp", Op::SDivRem},
    {"__udivmod%4", "uuup", Op::UDivRem}, {"__mulo%4", "sssp", Op::SMulO},
    {"__ashl%3", "ssi", Op::Shl},       {"__ashr%3", "ssi", Op::Sra},
    {"__lshr%3", "ssi", Op::Srl},       {"__clz%2", "iu", Op::CtlzZeroUndef},
    {"__ctz%2", "iu", Op::CttzZeroUndef}, {"__popcount%2", "iu", Op::Ctpop},
    {"__parity%2", "iu", Op::Parity},   {"__bswap%2", "uu", Op::Bswap},
    {"__add%3", "fff", Op::FAdd},       {"__sub%3", "fff", Op::FSub},
    {"__mul%3", "fff", Op::FMul},       {"__div%3", "fff", Op::FDiv},
    {"__neg%2", "ff", Op::FNeg},        {"__powi%2", "ffi", Op::FPowI},
    {"__extend%%2", "gf", Op::FpExtend}, {"__trunc%%2", "gf", Op::FpRound},
    {"__fix%%", "sf", Op::FpToSInt},    {"__fixuns%%", "uf", Op::FpToUInt},
    {"__float%%", "fs", Op::SIntToFp},  {"__floatun%%", "fu", Op::UIntToFp},
    {"__eq%2", "iff", Op::SetCC, Form::Compare, 1},  {"__ne%2", "iff", Op::SetCC, Form::Compare, 1},
    {"__lt%2", "iff", Op::SetCC, Form::Compare, 1},  {"__le%2", "iff", Op::SetCC, Form::Compare, 1},
    {"__gt%2", "iff", Op::SetCC, Form::Compare, -1}, {"__ge%2", "iff", Op::SetCC, Form::Compare, -1},
    {"__cmp%2", "iff", Op::SetCC, Form::Compare, 1}, {"__unord%2", "iff", Op::SetCC, Form::Test, 0, Cond::UO},
    {"__mulbitint3", "vpwpwpw", Op::Mul, Form::Limbs},
    {"__divmodbitint4", "vpwpwpwpw", Op::SDivRem, Form::Limbs},
    {"__fix%bitint", "vpwf", Op::FpToSIntSat, Form::Limbs},
    {"__floatbitint%", "fpw", Op::SIntToFp, Form::Limbs},
    {"memcpy", "pppz", Op::MemCopy, Form::Bulk}, {"memmove", "pppz", Op::MemMove, Form::Bulk},
    {"memset", "ppiz", Op::MemSet, Form::Bulk},
};

// ARM's run-time ABI, in which `f` and `d` are the floats and `i` and `l` the integers.
constexpr Family Eabi[] = { // NOLINT(modernize-avoid-c-arrays): likewise.
    {"%add", "fff", Op::FAdd},   {"%sub", "fff", Op::FSub},
    {"%mul", "fff", Op::FMul},   {"%div", "fff", Op::FDiv},
    {"%mul", "sss", Op::Mul},    {"%div", "sss", Op::SDiv},   {"u%div", "uuu", Op::UDiv},
    {"%lsl", "ssi", Op::Shl},    {"%lsr", "ssi", Op::Srl},    {"%asr", "ssi", Op::Sra},
    {"%divmod", "sss", Op::SDivRem, Form::BothResults},
    {"u%divmod", "uuu", Op::UDivRem, Form::BothResults},
    {"%2%", "gf", Op::FpExtend}, {"%2%", "gf", Op::FpRound},
    {"%2%z", "sf", Op::FpToSInt}, {"%2u%z", "uf", Op::FpToUInt},
    {"%2%", "fs", Op::SIntToFp}, {"u%2%", "fu", Op::UIntToFp},
    {"%cmpeq", "iff", Op::SetCC, Form::Test, 0, Cond::OEQ},
    {"%cmplt", "iff", Op::SetCC, Form::Test, 0, Cond::OLT},
    {"%cmple", "iff", Op::SetCC, Form::Test, 0, Cond::OLE},
    {"%cmpgt", "iff", Op::SetCC, Form::Test, 0, Cond::OGT},
    {"%cmpge", "iff", Op::SetCC, Form::Test, 0, Cond::OGE},
    {"%cmpun", "iff", Op::SetCC, Form::Test, 0, Cond::UO},
};

constexpr Family PairArithmetic[] = { // NOLINT(modernize-avoid-c-arrays): likewise.
    {"__gcc_qadd", "fff", Op::FAdd}, {"__gcc_qsub", "fff", Op::FSub},
    {"__gcc_qmul", "fff", Op::FMul}, {"__gcc_qdiv", "fff", Op::FDiv},
};

// Each takes the suffix of its float type.
constexpr Family Maths[] = { // NOLINT(modernize-avoid-c-arrays): likewise.
    {"fmod", "fff", Op::FRem},     {"fma", "ffff", Op::FMA},      {"sqrt", "ff", Op::FSqrt},
    {"cbrt", "ff", Op::FCbrt},     {"sin", "ff", Op::FSin},       {"cos", "ff", Op::FCos},
    {"tan", "ff", Op::FTan},       {"asin", "ff", Op::FAsin},     {"acos", "ff", Op::FAcos},
    {"atan", "ff", Op::FAtan},     {"sinh", "ff", Op::FSinh},     {"cosh", "ff", Op::FCosh},
    {"tanh", "ff", Op::FTanh},     {"exp", "ff", Op::FExp},       {"exp2", "ff", Op::FExp2},
    {"exp10", "ff", Op::FExp10},   {"log", "ff", Op::FLog},       {"log2", "ff", Op::FLog2},
    {"log10", "ff", Op::FLog10},   {"atan2", "fff", Op::FAtan2},  {"pow", "fff", Op::FPow},
    {"ldexp", "ffi", Op::FLdexp},  {"scalbn", "ffi", Op::FLdexp}, {"frexp", "ffp", Op::FFrexp},
    {"modf", "ffp", Op::FModf},    {"sincos", "vfpp", Op::FSinCos},
    {"sincospi", "vfpp", Op::FSinCosPi},
    {"sinpi", "ff", Op::FSinCosPi},
    {"cospi", "ff", Op::FSinCosPi, Form::SecondResult},
    {"ceil", "ff", Op::FCeil},     {"floor", "ff", Op::FFloor},   {"trunc", "ff", Op::FTrunc},
    {"rint", "ff", Op::FRint},     {"round", "ff", Op::FRound},   {"nearbyint", "ff", Op::FNearbyInt},
    {"roundeven", "ff", Op::FRoundEven}, {"fabs", "ff", Op::FAbs}, {"copysign", "fff", Op::FCopySign},
    {"fmin", "fff", Op::FMinNum},  {"fmax", "fff", Op::FMaxNum},
    {"fminimum", "fff", Op::FMinimum},        {"fmaximum", "fff", Op::FMaximum},
    {"fminimum_num", "fff", Op::FMinimumNum}, {"fmaximum_num", "fff", Op::FMaximumNum},
    {"lround", "lf", Op::LRound},  {"llround", "Lf", Op::LLRound},
    {"lrint", "lf", Op::LRint},    {"llrint", "Lf", Op::LLRint},
};

// A sized one takes its size in bytes as a suffix.
constexpr Family Atomics[] = { // NOLINT(modernize-avoid-c-arrays): likewise.
    {"__atomic_load_", "upi", Op::AtomicLoad, Form::SizedAtomic},
    {"__atomic_store_", "vpui", Op::AtomicStore, Form::SizedAtomic},
    {"__atomic_exchange_", "upui", Op::AtomicSwap, Form::SizedAtomic},
    {"__atomic_compare_exchange_", "bppuii", Op::AtomicCmpSwap, Form::SizedAtomic},
    {"__atomic_fetch_add_", "upui", Op::AtomicLoadAdd, Form::SizedAtomic},
    {"__atomic_fetch_sub_", "upui", Op::AtomicLoadSub, Form::SizedAtomic},
    {"__atomic_fetch_and_", "upui", Op::AtomicLoadAnd, Form::SizedAtomic},
    {"__atomic_fetch_or_", "upui", Op::AtomicLoadOr, Form::SizedAtomic},
    {"__atomic_fetch_xor_", "upui", Op::AtomicLoadXor, Form::SizedAtomic},
    {"__atomic_fetch_nand_", "upui", Op::AtomicLoadNand, Form::SizedAtomic},
    {"__atomic_load", "vzppi", Op::AtomicLoad, Form::GenericAtomic},
    {"__atomic_store", "vzppi", Op::AtomicStore, Form::GenericAtomic},
    {"__atomic_exchange", "vzpppi", Op::AtomicSwap, Form::GenericAtomic},
    {"__atomic_compare_exchange", "bzpppii", Op::AtomicCmpSwap, Form::GenericAtomic},
};
// clang-format on

/// The types that a routine's name spells.
struct Modes {
  Type first;
  Type second;
  Type integer;
};

constexpr Type Pair = Type::floating(Kind::PPCF128, 128);

/// `tf` is the mode of `long double` where that is a pair, and `f128` is then `kf`.
Type modeType(StringRef mode, bool namesPairs) {
  if (mode == "kf" || (mode == "tf" && namesPairs))
    return mode == "kf" ? Type::f128() : Pair;
  for (const FloatFormat &format : FloatFormats)
    if (!mode.empty() && mode == StringRef(format.mode))
      return format.type();
  // The integers double in width from a byte, which is a quarter of a word.
  const size_t doublings =
      mode.size() == 2 && mode[1] == 'i' ? StringRef("qhsdt").find(mode[0]) : StringRef::npos;
  return doublings == StringRef::npos ? Type() : Type::integer(8U << doublings);
}

Type eabiType(StringRef letter) {
  static constexpr std::array Types{Type::f16(), Type::f32(), Type::f64(), Type::integer(32),
                                    Type::integer(64)};
  const size_t position = letter.empty() ? StringRef::npos : StringRef("hfdil").find(letter[0]);
  return position == StringRef::npos ? Type() : Types[position];
}

std::optional<Modes> matchBuiltin(const Family &family, StringRef name, bool isEabi,
                                  bool namesPairs) {
  const size_t letters = isEabi ? 1 : 2;
  Modes modes;
  for (const char letter : StringRef(family.name)) {
    if (letter != '%') {
      if (!name.consume_front(StringRef(&letter, 1)))
        return std::nullopt;
      continue;
    }
    const StringRef mode = name.take_front(letters);
    const Type type = isEabi ? eabiType(mode) : modeType(mode, namesPairs);
    if (!type)
      return std::nullopt;
    (type.isInt() ? modes.integer : modes.first ? modes.second : modes.first) = type;
    name = name.drop_front(letters);
  }
  const bool backward = (family.op == Op::FpExtend && modes.first.bits() > modes.second.bits()) ||
                        (family.op == Op::FpRound && modes.first.bits() < modes.second.bits());
  return name.empty() && !backward ? std::optional(modes) : std::nullopt;
}

Type mathType(StringRef suffix, const DataModel &model) {
  if (suffix.empty() || suffix == "f")
    return suffix.empty() ? Type::f64() : Type::f32();
  if (suffix == "l")
    return model.longDouble;
  return suffix == "f128" ? Type::f128() : Type();
}

CalleeValue valueOf(char letter, const Modes &modes, const DataModel &model) {
  switch (letter) {
  case 'f':
    return {modes.first};
  case 'g':
    return {modes.second};
  case 's':
  case 'u':
    return {modes.integer, letter == 's' ? Fill::Sign : Fill::Zero};
  case 'i':
    return {Type::integer(model.intBits), Fill::Sign};
  case 'l':
  case 'L':
    return {Type::integer(letter == 'l' ? model.longBits : 64), Fill::Sign};
  case 'w':
    return {Type::integer(32), Fill::Sign};
  case 'b':
    return {Type::integer(1), Fill::Zero};
  case 'z':
    return {model.pointer().asInt(), Fill::Zero};
  default:
    return {model.pointer()};
  }
}

std::optional<Routine> instantiate(const Family &family, const Modes &modes,
                                   const DataModel &model) {
  const StringRef signature = family.signature;
  Routine routine{
      .op = family.op, .form = family.form, .unordered = family.unordered, .cond = family.cond};
  for (const char letter : signature.drop_front())
    routine.params.push_back(valueOf(letter, modes, model));
  if (signature[0] != 'v')
    routine.result = valueOf(signature[0], modes, model);
  // ARM's comparisons, whose names here start with their type, are not libgcc's.
  const bool isSoftCompare = family.op == Op::SetCC && family.name[0] == '_';
  if (isSoftCompare)
    routine.result->type = model.softCompareType();
  for (CalleeValue &param : routine.params)
    param.extension = model.routineExtension(param.type, param.extension);
  if (routine.result)
    routine.result->extension =
        model.routineExtension(routine.result->type, routine.result->extension);
  const auto missing = [](const CalleeValue &value) { return !value.type; };
  if (llvm::any_of(routine.params, missing) || (routine.result && missing(*routine.result)))
    return std::nullopt;

  routine.operandType = family.form == Form::SizedAtomic ? modes.integer : routine.params[0].type;
  if (family.form == Form::Limbs)
    routine.operandType = modes.first;
  const bool counts = signature == "iu";
  routine.resultType = routine.result && !counts ? routine.result->type : routine.operandType;
  const bool givesInt = family.op == Op::FFrexp || family.op == Op::SMulO;
  routine.secondType = givesInt ? Type::integer(model.intBits) : routine.operandType;
  routine.anyWidth =
      (family.op == Op::SetCC && (!isSoftCompare || model.compareBits == 0)) || signature[0] == 'b';
  return routine;
}

StringRef usualName(std::string_view name, const DataModel &model) {
  const auto renamed = model.usualRoutineNames.find(name);
  const StringRef usual = renamed == model.usualRoutineNames.end() ? name : renamed->second;
  if (usual == "__gnu_h2f_ieee")
    return "__extendhfsf2";
  return usual == "__gnu_f2h_ieee" ? "__truncsfhf2" : usual;
}

} // namespace

std::optional<Routine> findRoutine(std::string_view name, const DataModel &model) {
  const StringRef usual = usualName(name, model);
  StringRef stem = usual;
  const bool isEabi = stem.consume_front("__aeabi_");
  // Target files give the usual names, in which `tf` is `f128`.
  const bool namesPairs = isPair(model.longDouble) && usual == StringRef(name);
  for (const Family &family :
       isEabi ? llvm::ArrayRef<Family>(Eabi) : llvm::ArrayRef<Family>(Builtins))
    if (const std::optional<Modes> modes = matchBuiltin(family, stem, isEabi, namesPairs))
      if (std::optional<Routine> routine = instantiate(family, *modes, model))
        return routine;
  for (const Family &family : PairArithmetic)
    if (usual == family.name)
      return instantiate(family, {.first = Pair}, model);
  for (const Family &family : Maths)
    if (StringRef suffix = usual; suffix.consume_front(family.name) && mathType(suffix, model))
      return instantiate(family, {.first = mathType(suffix, model)}, model);
  for (const Family &family : Atomics) {
    StringRef suffix = usual;
    if (!suffix.consume_front(family.name))
      continue;
    if (family.form == Form::GenericAtomic && suffix.empty())
      return instantiate(family, {}, model);
    for (const uint32_t bytes : {1, 2, 4, 8, 16})
      if (family.form == Form::SizedAtomic && suffix == std::to_string(bytes))
        return instantiate(family, {.integer = Type::integer(8 * bytes)}, model);
  }
  return std::nullopt;
}

} // namespace lanefit::eval
