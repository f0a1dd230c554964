// JSON values that know their place in a file, so that each complaint can name it.
#pragma once

#include "targets/description.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <nlohmann/json_fwd.hpp>

#include <initializer_list>
#include <memory>

namespace lanefit {

class JsonFile;

/// A value in a target file. One that is not what an accessor expects records a fault in its file
/// and gives something harmless, so that reading needs no test after each step.
class JsonValue {
public:
  /// A key that an object may have, and how to read its value.
  struct Field {
    std::string_view key;
    llvm::function_ref<void(const JsonValue &)> read;
  };

  JsonValue(JsonFile &file, const nlohmann::ordered_json &json, std::string pointer)
      : file(&file), json(&json), pointer(std::move(pointer)) {}

  Where where() const;
  /// Records a fault here, unless the file has one already.
  void fail(const std::string &message) const;

  bool isNull() const;
  bool isTrue() const;
  bool isString() const;
  std::string string() const;
  uint32_t number(uint32_t least, uint32_t most) const;
  uint32_t powerOfTwo(uint32_t least, uint32_t most) const;
  /// A number of bits that are whole bytes.
  uint32_t width(uint32_t least, uint32_t most) const;
  /// The position of this string among the choices.
  size_t choice(std::initializer_list<std::string_view> choices) const;
  /// The items of an array. A lone string counts as an array of one.
  std::vector<JsonValue> items() const;
  /// The members of an object, in the order of the file.
  std::vector<std::pair<std::string, JsonValue>> members() const;
  /// Reads an object's members in the order of `fields`, and refuses any other key.
  void read(std::initializer_list<Field> fields) const;

private:
  bool expect(bool holds, const std::string &what) const;

  JsonFile *file;
  const nlohmann::ordered_json *json;
  std::string pointer;
};

/// A parsed file, and the first fault that was found in it.
class JsonFile {
public:
  /// Takes comments, a byte order mark and any line ends.
  explicit JsonFile(const TargetFile &source);
  ~JsonFile();
  JsonFile(const JsonFile &) = delete;
  JsonFile &operator=(const JsonFile &) = delete;

  JsonValue root() { return {*this, *json, ""}; }
  const std::string &name() const { return fileName; }
  bool failed() const { return fault.has_value(); }
  /// Records a fault, unless there is one already.
  void fail(llvm::Error error);
  llvm::Error takeError();

private:
  std::string fileName;
  std::unique_ptr<nlohmann::ordered_json> json;
  std::optional<llvm::Error> fault;
};

} // namespace lanefit
