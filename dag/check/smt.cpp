// A term of one bit has the sort Bool, and any other is a bit-vector.
#include "dag/check/smt.h"

#include "dag/formats.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <array>

namespace lanefit::eval {
namespace {

using llvm::StringRef;
using std::to_string;

bool readsMemory(const Term *term) {
  return term->is(Prim::Apply) && term->pool->symbolOf(term).era.has_value();
}

/// Visits each term below some roots once, after its operands.
template <typename Visit>
void walk(ArrayRef<const Term *> roots, bool entersMemory, Visit visit) {
  llvm::DenseSet<const Term *> seen;
  SmallVector<std::pair<const Term *, size_t>, 32> path;
  const auto enter = [&](const Term *term) {
    if (seen.insert(term).second)
      path.emplace_back(term, !entersMemory && readsMemory(term) ? term->args.size() : 0);
  };
  for (const Term *root : roots)
    for (enter(root); !path.empty();) {
      const auto [term, next] = path.back();
      if (path.back().second++ < term->args.size()) {
        enter(term->args[next]);
      } else {
        visit(term);
        path.pop_back();
      }
    }
}

std::string sortOf(const Term *term) {
  return term->width == 1 ? "Bool" : "(_ BitVec " + to_string(term->width) + ")";
}

std::string list(StringRef head, ArrayRef<std::string> items) {
  return "(" + head.str() + " " + llvm::join(items, " ") + ")";
}

const char *operatorOf(Prim op) {
  static constexpr std::array Names{"bvand",  "bvor",   "bvxor", "bvadd",  "bvmul",  "bvult",
                                    "bvugt",  "bvslt",  "bvsgt", "bvsub",  "bvudiv", "bvurem",
                                    "bvsdiv", "bvsrem", "bvshl", "bvlshr", "bvashr", "=",
                                    "bvult",  "bvslt",  "bvnot"};
  return Names[static_cast<size_t>(op) - static_cast<size_t>(Prim::And)];
}

/// Whether a format is one of SMT-LIB's, which are IEEE 754's in any size.
bool isStandard(Type type) {
  return llvm::is_contained({Type::f16(), Type::bf16(), Type::f32(), Type::f64(), Type::f128()},
                            type);
}

std::string toFloat(Type type, const char *suffix = "") {
  const FloatFormat &format = floatFormat(type);
  return "(_ to_fp" + std::string(suffix) + " " + to_string(format.exponentBits) + " " +
         to_string(format.precision) + ")";
}

std::optional<APInt> readValue(StringRef &text, unsigned width) {
  if (text.consume_front("true"))
    return APInt(1, 1);
  if (text.consume_front("false"))
    return APInt(1, 0);
  const unsigned radix = text.consume_front("#x")      ? 16
                         : text.consume_front("#b")    ? 2
                         : text.consume_front("(_ bv") ? 10
                                                       : 0;
  APInt value;
  if (radix == 0 || text.take_while(llvm::isHexDigit).getAsInteger(radix, value))
    return std::nullopt;
  return value.zextOrTrunc(width);
}

} // namespace

std::vector<const Term *> variablesOf(const Term *formula) {
  std::vector<const Term *> leaves;
  walk(formula, /*entersMemory=*/false, [&](const Term *term) {
    if (term->is(Prim::Var) || readsMemory(term))
      leaves.push_back(term);
  });
  llvm::sort(leaves, [](const Term *a, const Term *b) { return a->id < b->id; });
  return leaves;
}

Query::Query(ArrayRef<const Term *> formulas, Precision precision) : precision(precision) {
  std::string body;
  walk(formulas, precision.memory, [&](const Term *term) { define(term, body); });
  for (const Term *formula : formulas)
    body += "(assert " + name(formula) + ")\n";
  const bool rounds = floats && precision.floats;
  const char *logic =
      functions.empty() ? (rounds ? "QF_BVFP" : "QF_BV") : (rounds ? "ALL" : "QF_UFBV");
  script = std::string(precision.memory ? "(set-option :produce-models true)\n" : "") +
           "(set-logic " + logic + ")\n" + body + "(check-sat)\n";
}

std::string Query::name(const Term *term) const {
  if (!term->is(Prim::Const))
    return "t" + to_string(numbers.lookup(term));
  if (term->width == 1)
    return term->value.isOne() ? "true" : "false";
  llvm::SmallString<24> digits;
  term->value.toStringUnsigned(digits);
  return "(_ bv" + digits.str().str() + " " + to_string(term->width) + ")";
}

std::string Query::bits(const Term *term) const {
  return term->width == 1 ? "(ite " + name(term) + " #b1 #b0)" : name(term);
}

std::string Query::expression(const Term *term) const {
  const ArrayRef<const Term *> args = term->args;
  const bool isBool = term->width == 1;
  const auto asSort = [&](const std::string &vector) {
    return isBool ? "(= " + vector + " #b1)" : vector;
  };
  switch (term->op) {
  case Prim::Ite:
    return list("ite", {name(args[0]), name(args[1]), name(args[2])});
  case Prim::Not:
    return list(isBool ? "not" : "bvnot", name(args[0]));
  case Prim::And:
  case Prim::Or:
  case Prim::Xor:
    return list(StringRef(operatorOf(term->op)).drop_front(isBool ? 2 : 0),
                {name(args[0]), name(args[1])});
  case Prim::Extract:
    return asSort(list("(_ extract " + to_string(term->index + term->width - 1) + " " +
                           to_string(term->index) + ")",
                       name(args[0])));
  case Prim::SExt:
    return list("(_ sign_extend " + to_string(term->width - args[0]->width) + ")", bits(args[0]));
  case Prim::Concat: {
    SmallVector<std::string, 4> parts;
    for (const Term *part : llvm::reverse(args))
      parts.push_back(bits(part));
    return list("concat", parts);
  }
  default:
    break;
  }
  const std::string applied = list(operatorOf(term->op), {bits(args[0]), bits(args[1])});
  if (term->op >= Prim::UMin && term->op <= Prim::SMax)
    return list("ite", {applied, name(args[0]), name(args[1])});
  return term->op >= Prim::Eq ? applied : asSort(applied);
}

void Query::define(const Term *term, std::string &out) {
  if (term->is(Prim::Const))
    return;
  numbers[term] = named.size();
  named.push_back(term);
  if (term->is(Prim::Var) || (readsMemory(term) && !precision.memory))
    out += "(declare-const " + name(term) + " " + sortOf(term) + ")\n";
  else if (term->is(Prim::Apply))
    defineApplication(term, out);
  else
    out += "(define-fun " + name(term) + " () " + sortOf(term) + " " + expression(term) + ")\n";
}

void Query::defineApplication(const Term *term, std::string &out) {
  const Symbol &symbol = term->pool->symbolOf(term);
  const std::optional<std::string> step =
      symbol.meaning && !symbol.isStatus ? floatStep(term, *symbol.meaning) : std::nullopt;
  floats |= step.has_value();
  if (step && precision.floats) {
    // SMT-LIB has one NaN, so this leaves its sign and payload open.
    out += "(declare-const " + name(term) + " " + sortOf(term) + ")\n";
    out += "(assert (= " + asFloat(term, symbol.meaning->to) + " " + *step + "))\n";
    return;
  }
  if (symbol.era)
    memoryReads.push_back(term);
  const auto [entry, isNew] = functions.try_emplace(term->index, functions.size());
  const std::string function = "f" + to_string(entry->second);
  SmallVector<std::string, 4> sorts;
  SmallVector<std::string, 4> args;
  for (const Term *arg : term->args) {
    sorts.push_back(sortOf(arg));
    args.push_back(name(arg));
  }
  if (isNew)
    out += "(declare-fun " + function + " (" + llvm::join(sorts, " ") + ") " + sortOf(term) + ")\n";
  out += "(define-fun " + name(term) + " () " + sortOf(term) + " " +
         (args.empty() ? function : list(function, args)) + ")\n";
}

std::string Query::asFloat(const Term *term, Type type) const {
  return list(toFloat(type), name(term));
}

std::optional<std::string> Query::floatStep(const Term *term, const FloatCall &call) const {
  static constexpr std::array Modes{"RTZ", "RNE", "RTP", "RTN", "RNA"};
  static constexpr std::array<std::pair<Op, const char *>, 7> Steps{
      {{Op::FAdd, "fp.add"},
       {Op::FSub, "fp.sub"},
       {Op::FMul, "fp.mul"},
       {Op::FDiv, "fp.div"},
       {Op::FMA, "fp.fma"},
       {Op::FSqrt, "fp.sqrt"},
       {Op::FRint, "fp.roundToIntegral"}}};
  if (!isStandard(call.to) || (call.from.isFloat() && !isStandard(call.from)))
    return std::nullopt;
  SmallVector<std::string, 4> args{Modes[static_cast<size_t>(call.mode)]};
  if (call.op == Op::SIntToFp || call.op == Op::UIntToFp)
    return list(toFloat(call.to, call.op == Op::UIntToFp ? "_unsigned" : ""),
                {args[0], bits(term->args[0])});
  const auto *step = llvm::find_if(Steps, [&](const auto &row) { return row.first == call.op; });
  if (step == Steps.end() && call.op != Op::FpRound)
    return std::nullopt;
  for (const Term *arg : term->args)
    args.push_back(asFloat(arg, call.from));
  return list(step == Steps.end() ? toFloat(call.to) : step->second, args);
}

std::string Query::modelRequest() const {
  SmallVector<std::string> wanted;
  for (const Term *term : named)
    if (term->is(Prim::Var) || readsMemory(term))
      wanted.push_back(name(term));
  for (const Term *read : memoryReads)
    if (!read->args[0]->is(Prim::Const))
      wanted.push_back(name(read->args[0]));
  return wanted.empty() ? "" : "(get-value (" + llvm::join(wanted, " ") + "))\n";
}

llvm::DenseMap<const Term *, APInt> Query::readModel(StringRef reply) const {
  llvm::DenseMap<const Term *, APInt> model;
  for (reply = reply.split("(t").second; !reply.empty(); reply = reply.split("(t").second) {
    size_t number = 0;
    if (reply.consumeInteger(10, number) || number >= named.size())
      continue;
    reply = reply.ltrim();
    if (std::optional<APInt> value = readValue(reply, named[number]->width))
      model[named[number]] = std::move(*value);
  }
  return model;
}

std::vector<Answer> readAnswers(StringRef reply, size_t count) {
  std::vector<Answer> answers;
  for (StringRef line : llvm::split(reply, '\n')) {
    line = line.trim();
    if (line.empty())
      continue;
    // A solver that says anything else may have answered other questions than were meant.
    if (answers.size() == count || (line != "sat" && line != "unsat" && line != "unknown"))
      return std::vector(count, Answer::Unknown);
    answers.push_back(line == "sat"     ? Answer::Sat
                      : line == "unsat" ? Answer::Unsat
                                        : Answer::Unknown);
  }
  answers.resize(count, Answer::Unknown);
  return answers;
}

} // namespace lanefit::eval
