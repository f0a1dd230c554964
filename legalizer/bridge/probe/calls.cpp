// What a back end can pass to a function, and get back.
#include "legalizer/bridge/probe/prober.h"

#include "dag/formats.h"
#include "targets/pattern.h"

namespace lanefit::probe {
namespace {

namespace json = llvm::json;

Source callOf(const std::vector<Type> &params, const std::vector<Type> &results) {
  return [=](llvm::Module &module) { return addCall(module, params, results); };
}

/// Marks as absent the routines that take or return a scalar type, so that their inline forms
/// serve.
void dropRoutines(json::Object &routines, Type type, Type longDouble) {
  if (type.isVector() || type.bits() > 128 || routines.get("*"))
    return;
  const std::string pattern =
      "__*" + std::string(type.isInt() ? "ti" : floatFormat(type).mode) + "*";
  for (const auto &[name, symbol] : json::Object(routines))
    if (matchesName(pattern, llvm::StringRef(name)))
      routines.erase(name);
  routines[pattern] = nullptr;
  if (type.isInt() || type.bits() < 32)
    return;
  const char *suffix = type == Type::f32()   ? "f"
                       : type == Type::f64() ? ""
                       : type == longDouble  ? "l"
                                             : "f128";
  std::string stems = "{sincos,sincospi,modf";
  for (const OpInfo &row : OpTable)
    if (!row.routine.empty() && !row.routine.starts_with("__") &&
        (row.domain == Domain::Float || row.from == Domain::Float))
      stems += "," + std::string(row.routine);
  // Keys are sorted, so this one comes after the names that it overrides.
  routines[stems + "}" + suffix] = nullptr;
}

} // namespace

/// Nothing if there seems to be no limit.
std::optional<unsigned> Prober::mostInCall(bool ofResults) {
  constexpr std::array Counts{1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, 12U, 16U, 32U, 64U};
  std::vector<Source> functions;
  for (const unsigned count : Counts) {
    const std::vector<Type> words(count, word());
    functions.push_back(ofResults ? callOf({}, words) : callOf(words, {}));
  }
  const std::string what = ofResults ? "results" : "parameters";
  const std::vector<Fault> found = faults("numbers of " + what, functions);
  for (size_t i = 1; i < found.size(); ++i)
    if (found[i]) {
      draft.remarks.push_back("A call with " + std::to_string(Counts[i]) + " " + what + ": " +
                              *found[i]);
      return Counts[i - 1];
    }
  return std::nullopt;
}

void Prober::findCalls() {
  if (lackedByAll[feature::of(Op::Call)]) {
    draft.keys["routines"] = json::Object{{"*", nullptr}};
    draft.keys["calls"] = json::Object{{"types", "legal"}};
    return;
  }
  json::Object calls;
  if (const std::optional<unsigned> most = mostInCall(false))
    calls["maxParams"] = *most;
  if (const std::optional<unsigned> most = mostInCall(true))
    calls["maxResults"] = *most;

  std::vector<Type> types{Type::integer(128), Type::integer(256), Type::vector(word(), 5),
                          Type::f16(),        Type::bf16(),       Type::f32(),
                          Type::f64(),        Type::f80(),        Type::f128()};
  std::erase_if(types, [&](Type type) { return isLegal(type); });
  std::vector<Source> functions;
  functions.reserve(types.size());
  for (const Type type : types)
    functions.push_back(callOf({type}, {type}));
  const std::vector<Fault> found = faults("illegal types in calls", functions);

  // Parts are another ABI, so they are only for a back end that has none for wide integers.
  bool hasAbi = false;
  for (const auto &[type, fault] : llvm::zip(types, found))
    hasAbi |= type.isInt() && !fault;
  if (!hasAbi)
    calls["types"] = "legal";
  if (!calls.empty())
    draft.keys["calls"] = std::move(calls);
  for (const auto &[type, fault] : llvm::zip(types, found))
    if (fault) {
      draft.remarks.push_back("A call with " + type.str() + ": " + *fault);
      dropRoutines(*draft.keys.getObject("routines"), type, model.longDouble);
    }
}

} // namespace lanefit::probe
