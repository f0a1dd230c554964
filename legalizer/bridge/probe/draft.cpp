#include "legalizer/bridge/probe/draft.h"

#include "legalizer/bridge/probe/trial.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit::probe {
namespace {

namespace json = llvm::json;

json::Value namesOf(llvm::ArrayRef<Type> types) {
  return json::Array(llvm::map_range(types, [](Type type) { return type.str(); }));
}

/// Whatever the text holds, it stays within the comment.
void comment(llvm::raw_ostream &out, unsigned indent, std::string text) {
  std::ranges::replace_if(text, [](char c) { return !llvm::isPrint(c); }, ' ');
  out.indent(indent) << "// " << text << '\n';
}

} // namespace

void Draft::lose(const Loss &loss, const std::string &reason) {
  losses.try_emplace(loss, reason);
  if (loss.feature == Loss::WholeType)
    std::erase(legal, loss.type);
  // IR spells the conditions that ignore NaNs as the ordered ones.
  if (loss.type.isFloat() && loss.feature >= feature::of(Cond::OEQ) &&
      loss.feature <= feature::of(Cond::ONE))
    losses.try_emplace({loss.feature - feature::of(Cond::OEQ) + feature::of(Cond::EQ), loss.type},
                       reason);
}

const std::string *Draft::reasonFor(const Loss &loss) const {
  const auto found = losses.find(loss);
  return found == losses.end() ? nullptr : &found->second;
}

std::string Draft::text() const {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const std::string &remark : remarks)
    comment(out, 0, remark);
  std::map<llvm::StringRef, const json::Value *> sorted;
  for (const auto &[key, value] : keys)
    sorted[key] = &value;
  out << "{\n";
  for (const auto &[key, value] : sorted)
    out << "  \"" << key << "\": " << *value << ",\n";
  writeTypes(out);
  writeOperations(out);
  out << "}\n";
  return text;
}

void Draft::writeTypes(llvm::raw_ostream &out) const {
  std::vector<Type> lost;
  for (const auto &[loss, reason] : losses)
    if (loss.feature == Loss::WholeType) {
      comment(out, 2, "No " + loss.type.str() + ": " + reason);
      lost.push_back(loss.type);
    }
  if (!keys.get("extends"))
    out << "  \"legal\": " << namesOf(legal) << ",\n";
  else if (!lost.empty())
    out << "  \"illegal\": " << namesOf(lost) << ",\n";
}

void Draft::writeOperations(llvm::raw_ostream &out) const {
  std::map<std::pair<size_t, uint64_t>, std::vector<Type>> groups;
  for (const auto &[loss, reason] : losses)
    if (loss.feature != Loss::WholeType && !reasonFor({.type = loss.type}))
      groups[{loss.feature, loss.memory.raw()}].push_back(loss.type);

  // What is lacking on the same types makes one rule.
  std::map<std::pair<std::vector<uint64_t>, uint64_t>, std::vector<Loss>> merged;
  for (const auto &[subject, types] : groups) {
    std::vector<uint64_t> raw;
    for (const Type type : types)
      raw.push_back(type.raw());
    merged[{raw, subject.second}].push_back(
        {subject.first, types[0], Type::fromRaw(subject.second)});
  }

  llvm::ListSeparator comma(",");
  out << "  \"operations\": [";
  for (const json::Value &rule : rules)
    out << comma << "\n    " << rule;
  for (const auto &[subject, firsts] : merged) {
    out << comma << '\n';
    json::Array names;
    for (const Loss &first : firsts) {
      comment(out, 4, *reasonFor(first));
      names.push_back(std::string(Trial{first.feature}.name()));
    }
    const Loss &any = firsts[0];
    json::Object rule{{"lacks", std::move(names)},
                      {"types", namesOf(groups[{any.feature, any.memory.raw()}])}};
    if (any.memory)
      rule["memory"] = any.memory.str();
    out << "    " << json::Value(std::move(rule));
  }
  out << "\n  ]\n";
}

} // namespace lanefit::probe
