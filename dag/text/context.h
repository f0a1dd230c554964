// What every part of the reader shares: the target's facts, and where faults go.
#pragma once

#include "dag/graph_writer.h"
#include "dag/text/scan.h"
#include "dag/text/text_map.h"
#include "lanefit/text.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

#include <deque>

namespace lanefit::text {

using llvm::Twine;

class Context {
public:
  Context(StringRef text, const DataModel &model, const Limits &limits)
      : text(text), model(model), limits(limits), lastLine(text.begin() + (text.rfind('\n') + 1)),
        counted(text.begin()) {}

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
  /// The type whose name has this size and ends in these bytes, if `takeType` has met it lately.
  Type knownType(uint64_t spelling, size_t size) const {
    const KnownType &known = knownTypes[slotOf(spelling)];
    return known.spelling == spelling && size <= sizeof(spelling) ? known.type : Type();
  }
  bool isBeforeLineFeed(StringRef piece) const { return piece.end() < lastLine; }

  /// Starts the texts of a new graph.
  std::shared_ptr<Annotations> startAnnotations();
  /// The id of a piece of the input.
  TextId intern(StringRef piece) { return piece.empty() ? 0 : internText(piece); }
  /// The same for a text that is not in the input.
  TextId internCopy(StringRef piece);

  const StringRef text;
  const DataModel &model;
  const Limits &limits;
  bool hasOpaqueTypes = false; ///< Among those that were read so far.

private:
  Diagnostic place(StringRef at, const Twine &message, const Twine &note);
  TextId internText(StringRef piece);
  bool parseType(StringRef name, Type &type);

  struct KnownType {
    uint64_t spelling = 0;
    Type type;
  };
  static size_t slotOf(uint64_t spelling) { return spelling * 0x9E3779B97F4A7C15 >> 56; }
  std::array<KnownType, 256> knownTypes{};

  const char *const lastLine;
  uint64_t largeWords = 0;
  ReadStatus *status = nullptr;
  const char *counted; // Lines are counted from the last place that was asked for.
  uint32_t countedLine = 1;

  Annotations *annotations = nullptr;
  TextMap<TextId> interned;
  std::deque<std::string> copies;
};

/// A piece of the input for a message: quoted, and cut if it is long.
[[gnu::cold]] std::string quoted(StringRef piece);

} // namespace lanefit::text
