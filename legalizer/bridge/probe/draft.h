// A target file while it is being found.
#pragma once

#include "targets/spec.h"

#include "llvm/Support/JSON.h"

#include <map>

namespace lanefit::probe {

/// What a draft can lose: a feature on a type, or with `WholeType` the type itself.
struct Loss {
  static constexpr size_t WholeType = feature::Count;

  size_t feature = WholeType;
  Type type;
  Type memory{}; ///< The element in memory, for an access that extends or truncates.

  auto key() const { return std::tuple(feature, memory.raw(), type.raw()); }
  bool operator<(const Loss &other) const { return key() < other.key(); }
};

class Draft {
public:
  void lose(const Loss &loss, const std::string &reason);
  /// Why something was lost; null if it was not.
  const std::string *reasonFor(const Loss &loss) const;

  /// The file, with the reason for each loss in a comment.
  std::string text() const;
  llvm::Expected<Target> target() const { return Target::parse(text(), "the probed target"); }

  std::vector<std::string> remarks; ///< The comments at the top of the file.
  llvm::json::Object keys;          ///< All but `legal`, `illegal` and `operations`.
  std::vector<Type> legal;
  llvm::json::Array rules; ///< The rules of `operations` that come before the losses.

private:
  void writeTypes(llvm::raw_ostream &out) const;
  void writeOperations(llvm::raw_ostream &out) const;

  std::map<Loss, std::string> losses;
};

} // namespace lanefit::probe
