// What every part of the reader shares: the target's facts, and where faults go.
#pragma once

#include "dag/graph_writer.h"
#include "dag/text/scan.h"
#include "lanefit/text.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

#include <deque>

namespace lanefit::text {

using llvm::Twine;

class Context {
public:
  Context(StringRef text, const DataModel &model, const Limits &limits)
      : text(text), model(model), limits(limits), counted(text.begin()) {}

  /// Sends the faults and warnings that follow to `next`.
  void reportTo(ReadStatus &next) { status = &next; }
  /// Records the first fault, at a part of the text. Always false.
  [[gnu::cold]] bool fail(StringRef at, const Twine &message, const Twine &note = "");
  /// Records an error of the verifier. True if there is none.
  bool check(llvm::Error error);
  [[gnu::cold]] void warn(StringRef at, const Twine &message, const Twine &note = "");
  /// Fails with what was expected and what stands there instead.
  [[gnu::cold]] bool expected(StringRef at, const Twine &what);

  /// Accounts for the words of a constant or splat, which can be far larger than its text.
  bool afford(StringRef at, uint64_t words);

  /// Removes a type that is within the limits.
  bool takeType(StringRef &rest, Type &type);

  /// Starts the texts of a new graph.
  std::shared_ptr<Annotations> startAnnotations();
  /// The id of a piece of the input.
  TextId intern(StringRef piece);
  /// The same for a text that is not in the input.
  TextId internCopy(std::string piece);

  const StringRef text;
  const DataModel &model;
  const Limits &limits;

private:
  Diagnostic place(StringRef at, const Twine &message, const Twine &note);
  [[gnu::noinline]] bool parseType(StringRef name, Type &type);

  struct KnownType {
    uint64_t spelling = 0;
    Type type;
  };
  std::array<KnownType, 256> knownTypes{};

  uint64_t largeWords = 0;
  ReadStatus *status = nullptr;
  const char *counted; // Lines are counted from the last place that was asked for.
  uint32_t countedLine = 1;

  Annotations *annotations = nullptr;
  llvm::DenseMap<StringRef, TextId> interned;
  std::deque<std::string> copies;
};

/// A piece of the input for a message: quoted, and cut if it is long.
[[gnu::cold]] std::string quoted(StringRef piece);

} // namespace lanefit::text
