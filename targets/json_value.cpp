#include "targets/json_value.h"

#include "lanefit/text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"

#include <nlohmann/json.hpp>

#include <bit>
#include <set>

namespace lanefit {
namespace {

using Json = nlohmann::ordered_json;

/// Finds what the parser proper would not explain, or would pass over: where the syntax is wrong,
/// a key that is given twice, and sizes that no target file has.
class SyntaxCheck final : public nlohmann::json_sax<Json> {
public:
  explicit SyntaxCheck(llvm::StringRef text) : text(text) {}

  std::string fault;
  std::string place; ///< `:line:column`, if known.

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t &) override { return true; }
  bool string(string_t &) override { return true; }
  bool binary(binary_t &) override { return true; }
  bool start_object(size_t) override { return open(); }
  bool start_array(size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t &name) override {
    if (!keys.back().insert(name).second)
      fault = "the key '" + name + "' is given twice in one object";
    else if (keys.back().size() > MostKeys)
      fault = "an object has more than " + std::to_string(MostKeys) + " keys";
    return fault.empty();
  }
  bool parse_error(size_t end, const std::string &, const Json::exception &error) override {
    const llvm::StringRef before = text.take_front(end == 0 ? 0 : end - 1);
    place = ":" + std::to_string(before.count('\n') + 1) + ":" +
            std::to_string(before.size() - before.rfind('\n'));
    const llvm::StringRef what = error.what();
    const llvm::StringRef detail = what.split(" - ").second;
    fault =
        "not JSON: " + (detail.empty() ? what.split("] ").second : detail).take_front(200).str();
    if (std::string_view(before.rtrim()).ends_with(','))
      fault += " (no comma may follow the last item)";
    return false;
  }

private:
  static constexpr size_t MostDepth = 16;
  static constexpr size_t MostKeys = 4096;

  bool open() {
    keys.emplace_back();
    if (keys.size() > MostDepth)
      fault = "nested more than " + std::to_string(MostDepth) + " deep";
    return fault.empty();
  }
  bool close() {
    keys.pop_back();
    return true;
  }

  llvm::StringRef text;
  std::vector<std::set<std::string>> keys;
};

std::string escapedKey(const std::string &key) { return (Json::json_pointer() / key).to_string(); }

std::string oneOf(llvm::ArrayRef<std::string_view> choices) {
  return "'" + llvm::join(std::vector<std::string>(choices.begin(), choices.end()), "', '") + "'";
}

std::string unknown(const std::string &what, const std::string &word,
                    llvm::ArrayRef<std::string_view> choices) {
  const std::string advice = didYouMean(word, choices);
  return "unknown " + what + " '" + word + "'" +
         (advice.empty() ? "; expected one of " + oneOf(choices) : advice);
}

} // namespace

JsonFile::JsonFile(const TargetFile &source)
    : fileName(source.name), json(std::make_unique<Json>(Json::value_t::object)) {
  const std::string text = recodeText(source.text).value_or(source.text);
  SyntaxCheck check(text);
  if (Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true,
                      /*ignore_comments=*/true))
    *json = Json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  else
    fail(Where{fileName + check.place, ""}.error(check.fault));
}

JsonFile::~JsonFile() { llvm::consumeError(takeError()); }

void JsonFile::fail(llvm::Error error) {
  if (fault)
    llvm::consumeError(std::move(error));
  else
    fault.emplace(std::move(error));
}

llvm::Error JsonFile::takeError() {
  if (!fault)
    return llvm::Error::success();
  return std::move(*fault);
}

Where JsonValue::where() const { return {file->name(), pointer}; }

void JsonValue::fail(const std::string &message) const { file->fail(where().error(message)); }

bool JsonValue::expect(bool holds, const std::string &what) const {
  if (!holds)
    fail("expected " + what + ", but found " +
         (json->is_structured() ? std::string("an ") + json->type_name() : json->dump()));
  return holds;
}

bool JsonValue::isNull() const { return json->is_null(); }

bool JsonValue::isString() const { return json->is_string(); }

bool JsonValue::isTrue() const { return json->is_boolean() && json->get<bool>(); }

std::string JsonValue::string() const {
  return expect(json->is_string(), "a string") ? json->get<std::string>() : "";
}

uint32_t JsonValue::number(uint32_t least, uint32_t most) const {
  const bool fits =
      json->is_number_unsigned() && json->get<uint64_t>() >= least && json->get<uint64_t>() <= most;
  return expect(fits, "a number from " + std::to_string(least) + " to " + std::to_string(most))
             ? json->get<uint32_t>()
             : least;
}

uint32_t JsonValue::powerOfTwo(uint32_t least, uint32_t most) const {
  const uint32_t value = number(least, most);
  return expect(value == least || llvm::isPowerOf2_64(value), "a power of two") ? value : least;
}

uint32_t JsonValue::width(uint32_t least, uint32_t most) const {
  const uint32_t value = number(least, most);
  return expect(value % 8 == 0, "a multiple of 8") ? value : least;
}

size_t JsonValue::choice(std::initializer_list<std::string_view> choices) const {
  const std::string word = string();
  if (const auto *found = llvm::find(choices, word); found != choices.end())
    return found - choices.begin();
  fail(unknown("value", word, {choices.begin(), choices.end()}));
  return 0;
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> items;
  if (json->is_string())
    items.push_back(*this);
  else if (expect(json->is_array(), "an array") && !file->failed())
    for (const Json &item : *json)
      items.emplace_back(*file, item, pointer + "/" + std::to_string(items.size()));
  return items;
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string, JsonValue>> members;
  if (expect(json->is_object(), "an object") && !file->failed())
    for (const auto &[key, value] : json->get_ref<const Json::object_t &>())
      members.emplace_back(key, JsonValue(*file, value, pointer + escapedKey(key)));
  return members;
}

void JsonValue::read(std::initializer_list<Field> fields) const {
  std::vector<std::string_view> keys;
  for (const Field &field : fields)
    keys.push_back(field.key);
  const auto given = members();
  for (const Field &field : fields)
    for (const auto &[key, value] : given)
      if (key == field.key && !file->failed())
        field.read(value);
  for (const auto &[key, value] : given)
    if (!llvm::is_contained(keys, key))
      value.fail(unknown("key", key, keys));
}

} // namespace lanefit
