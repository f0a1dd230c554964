// The float routines of compiler-rt, libgcc and the C library.
#include "legalizer/rules/float/float.h"
#include "legalizer/rules/libcall.h"

#include "llvm/ADT/SmallString.h"

namespace lanefit::floats {
namespace {

/// The name of a routine; empty if there is none.
using Name = llvm::SmallString<24>;

/// Whether C has this type on the target, without which no library is built for it.
bool isCType(const Builder &b, Type type) {
  // Where the library's `tf` routines take pairs, those for `f128` have other names.
  if (type == Type::f128() && hasRoutineWidth(b, 128))
    return !isPair(b.model.longDouble);
  return type == b.model.longDouble || (!type.isVector() && type.bits() <= 64);
}

/// The letters for a type in the names of compiler-rt and libgcc.
std::string_view mode(Type type) {
  if (type.isFloat())
    return floatFormat(isPair(type) ? Type::f128() : type).mode;
  return type.bits() == 32 ? "si" : type.bits() == 64 ? "di" : "ti";
}

/// Whether the runtime does arithmetic in this format. For `f80` it counts on the hardware.
bool hasSoftArithmetic(const Builder &b, Type type) {
  return !isHalf(type) && type != Type::f80() && isCType(b, type);
}

Name libmName(const Builder &b, std::string_view stem, Type type) {
  if (stem.empty() || isHalf(type) || !(type == Type::f128() || isCType(b, type)))
    return {};
  const char *const wide = type == b.model.longDouble ? "l" : "f128";
  Name name(stem);
  return name += type.bits() > 64 ? wide : type == Type::f32() ? "f" : "";
}

Name mathName(const Builder &b, Op op, Type type) {
  const std::string_view stem = info(op).routine;
  if (op == Op::FPowI)
    return !isHalf(type) && isCType(b, type) ? Name{stem, mode(type), "2"} : Name();
  if (isPair(type) && stem.starts_with("__"))
    return Name{"__gcc_q", stem.substr(2)};
  if (stem.starts_with("__"))
    return hasSoftArithmetic(b, type) ? Name{stem, mode(type), "3"} : Name();
  return libmName(b, op == Op::FModf ? "modf" : op == Op::FSinCos ? "sincos" : stem, type);
}

/// Whether a routine that gives or takes `type` follows the rounding mode and raises exceptions.
bool honoursEnvironment(const Builder &b, llvm::StringRef name, Type type) {
  // These are written in C's own arithmetic, as the math functions are.
  const bool isMath = !name.starts_with("__");
  const bool isInC = isMath || name.starts_with("__powi") || name.starts_with("__gcc_q");
  return b.target.strictRoutines == StrictRoutines::All ||
         (isMath && b.target.strictRoutines == StrictRoutines::Math) ||
         (isInC && b.target.has(Op::FAdd, isPair(type) ? Type::f64() : type, Flags::Strict));
}

/// Whether there is such a routine, and it can stand for a strict node if one is being legalized.
bool isUsable(const Builder &b, const Name &name, Type type) {
  return !name.empty() && (!b.isStrict() || honoursEnvironment(b, name, type));
}

/// Calls a routine that may write its last results through pointers. Gives all its results.
Out callWithOutputs(Builder &b, const Name &name, CalleeValue result,
                    llvm::ArrayRef<Argument> args) {
  const bool mayCall = isUsable(b, name, args[0].value.type);
  const auto called = mayCall ? callRoutine(b, name.str(), result, args) : std::nullopt;
  return called ? Out(called->value, called->second) : Out();
}

Val call(Builder &b, const Name &name, CalleeValue result, llvm::ArrayRef<Argument> args) {
  return callWithOutputs(b, name, result, args).value;
}

Type cInt(const Builder &b) { return Type::integer(b.model.intBits); }

/// The comparisons of ARM's run-time ABI answer one ordered condition each, or `cmpun`, with 0
/// or 1.
Val callPredicate(Builder &b, Cond cond, Val x, Val y) {
  if (x.type.bits() > 64)
    return {};
  constexpr std::array<std::string_view, 6> Tests{"un", "eq", "gt", "ge", "lt", "le"};
  const bool byInverse =
      cond == Cond::O || cond == Cond::NE || (cond >= Cond::UGT && cond <= Cond::UNE);
  const unsigned order = (outcomes(cond) & Ordered) ^ (byInverse ? Ordered : 0);
  const Name name{"__aeabi_", x.type == Type::f32() ? "f" : "d", "cmp", Tests[order]};
  const Val answer = call(b, name, {cInt(b), Fill::Sign}, {{x}, {y}});
  return answer ? compareWith(b, byInverse ? Cond::EQ : Cond::NE, answer, 0) : answer;
}

} // namespace

bool hasRoutine(const Builder &b, Op op, Type type) {
  const Name name = mathName(b, op, type);
  return isUsable(b, name, type) && b.target.routine(name.str());
}

Out callMath(Builder &b, const Inst &inst) {
  const Type type = inst.type;
  const Name name = mathName(b, inst.op, type);
  if (inst.is(Op::FSinCos))
    return callWithOutputs(b, name, {}, {{inst[0]}, output(type), output(type)});
  if (inst.is(Op::FModf))
    return callWithOutputs(b, name, {type}, {{inst[0]}, output(type)});
  if (inst.is(Op::FFrexp)) {
    const Out out = callWithOutputs(b, name, {type}, {{inst[0]}, output(cInt(b))});
    return out.value ? Out(out.value, b.sext(out.second, inst.second.bits())) : out;
  }
  if (inst.is(Op::FSinCosPi)) {
    const Val sine = call(b, libmName(b, "sinpi", type), {type}, {{inst[0]}});
    const Val cosine = call(b, libmName(b, "cospi", type), {type}, {{inst[0]}});
    return sine && cosine ? Out(sine, cosine) : Out();
  }
  llvm::SmallVector<Argument, 3> args;
  for (const Val arg : inst.args)
    args.push_back(arg.type.isInt() ? Argument{b.sext(arg, b.model.intBits), Fill::Sign}
                                    : Argument{arg});
  return call(b, name, {type}, args);
}

Val callResize(Builder &b, Val x, Type type) {
  const bool extends = type.bits() > x.type.bits();
  const Type narrow = extends ? x.type : type;
  const Type wide = extends ? type : x.type;
  // Halves extend to `f32` only. Between `f80` and a narrower type, only `f16` has a routine.
  const bool exists = extends && isHalf(narrow) ? narrow == Type::f16() && wide == Type::f32()
                                                : narrow == Type::f16() || wide != Type::f80();
  if (!exists || !isCType(b, narrow) || !isCType(b, wide))
    return {};
  return call(b, Name{extends ? "__extend" : "__trunc", mode(x.type), mode(type), "2"}, {type},
              {{x}});
}

Type routineInteger(const Builder &b, Type real, uint32_t bits) {
  if (isHalf(real) || !isCType(b, real))
    return {};
  for (uint32_t width = real == Type::f80() ? 64 : 32; hasRoutineWidth(b, width); width *= 2)
    if (width >= bits)
      return Type::integer(width);
  return {};
}

Val callConversion(Builder &b, Op op, Val x, Type type) {
  const Fill fill = signedness(op);
  return call(b, Name{info(op).routine, mode(x.type), mode(type)},
              {type, type.isInt() ? fill : Fill::Any}, {{x, type.isInt() ? Fill::Any : fill}});
}

Val callRoundToInteger(Builder &b, bool toNearestAway, Val x, uint32_t bits) {
  if (bits > 64)
    return {};
  const bool isLong = bits <= b.model.longBits;
  const Name stem{isLong ? "l" : "ll", toNearestAway ? "round" : "rint"};
  return call(b, libmName(b, stem.str(), x.type),
              {Type::integer(isLong ? b.model.longBits : 64), Fill::Sign}, {{x}});
}

Val callCompare(Builder &b, Cond cond, Val x, Val y) {
  if (!hasSoftArithmetic(b, x.type))
    return {};
  if (const Val holds = callPredicate(b, cond, x, y))
    return holds;
  // Each routine orders its result against zero as x is ordered against y. For a NaN, `__gt` and
  // `__ge` answer less, and the others greater.
  constexpr std::array<std::string_view, 8> Stems{"__unord", "__eq", "__gt", "__ge",
                                                  "__lt",    "__le", "__ne", "__unord"};
  const unsigned order = outcomes(cond) & Ordered;
  const bool byInverse = cond >= Cond::UGT && cond <= Cond::ULE;
  const Val answer = call(b, Name{Stems[byInverse ? order ^ Ordered : order], mode(x.type), "2"},
                          {b.model.softCompareType(), Fill::Sign}, {{x}, {y}});
  if (!answer)
    return {};
  const Cond test = cond == Cond::UO ? Cond::NE : cond == Cond::O ? Cond::EQ : ignoringNaN(cond);
  return compareWith(b, test, answer, 0);
}

} // namespace lanefit::floats
