// What stands behind the handles of the C API, and the conversions that its files share.
#pragma once

#include "dag/attribute_info.h"
#include "dag/op_info.h"
#include "lanefit/capi.h"
#include "lanefit/legalize.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <memory>
#include <optional>
#include <stdexcept>

struct LanefitError {
  std::optional<lanefit::Diagnostic> diagnostic{}; ///< None if memory ran out.
};

struct LanefitTarget {
  lanefit::Target target;
};

struct LanefitModule {
  lanefit::Target target;
  lanefit::Module module{};
  std::vector<lanefit::Trace> traces{}; ///< One for each function, if they were asked for.
  uint32_t vscale = 0;                  ///< The one that it was legalized for, if any.

  /// The position of the function with this name, or the number of functions.
  size_t find(llvm::StringRef name);
  llvm::StringMap<size_t> positions{}; ///< Of the first `indexed` functions.
  size_t indexed = 0;

  /// Whether a global or an alias has this name.
  bool hasData(llvm::StringRef name);
  llvm::StringSet<> dataNames{}; ///< Of so many globals and aliases as the next two say.
  size_t indexedGlobals = 0;
  size_t indexedAliases = 0;
};

struct LanefitBuilder {
  lanefit::FunctionBuilder &current() { return owned ? *owned : *borrowed; }

  std::optional<lanefit::FunctionBuilder> owned{};
  LanefitModule *module = nullptr;
  /// A hook's builder has this in place of those two.
  lanefit::FunctionBuilder *borrowed = nullptr;
  /// A misuse that the C++ builder has not seen, since it lay in the C arguments.
  const char *misuse = nullptr;
  /// These wait for the next call, each with its part, and for the next edges.
  std::vector<std::pair<uint32_t, lanefit::Attribute>> callAttributes{};
  std::vector<uint64_t> weights{};
};

namespace lanefit::capi {

/// Thrown for arguments that break the rules of the header, and caught before the call returns.
struct Misuse {
  const char *text;
};

template <typename T>
T &required(T *pointer) {
  if (!pointer)
    throw Misuse{"an argument that is required is NULL"};
  return *pointer;
}

template <typename T>
llvm::ArrayRef<T> listOf(const T *items, size_t count) {
  return count == 0 ? llvm::ArrayRef<T>() : llvm::ArrayRef<T>(&required(items), count);
}

inline std::string_view textOf(const char *text) { return &required(text); }

/// The enumerator with a number from C, where `last` is the highest.
template <typename Enum>
Enum enumerator(uint64_t number, Enum last) {
  if (number > static_cast<uint64_t>(last))
    throw Misuse{"a number is none of its enumeration's"};
  return static_cast<Enum>(number);
}

/// Runs a call that can fail, and turns every way of failing into its result.
LanefitError *attempt(llvm::function_ref<llvm::Error()> call) noexcept;

/// Runs a query. If what it asks about does not exist, the answer is zero.
template <typename Query>
auto ask(Query query) noexcept -> decltype(query()) {
  try {
    return query();
  } catch (...) {
    return {};
  }
}

/// Hands a new handle to the caller, who gets NULL if there was an error.
template <typename Handle, typename Make>
LanefitError *create(Handle **out, Make make) noexcept {
  return attempt([&]() -> llvm::Error {
    required(out) = nullptr;
    llvm::Expected<Handle> handle = make();
    if (!handle)
      return handle.takeError();
    *out = std::make_unique<Handle>(std::move(*handle)).release();
    return llvm::Error::success();
  });
}

/// Fills a caller's list as far as it has room, and gives the number of items.
template <typename Range, typename Item, typename Convert>
size_t copyList(const Range &range, Item *items, size_t capacity, Convert convert) {
  size_t count = 0;
  for (const auto &element : range) {
    if (items && count < capacity)
      items[count] = convert(element);
    ++count;
  }
  return count;
}

size_t copyText(std::string_view source, char *text, size_t capacity);
/// A copy for `lanefitTextDispose`.
char *ownedText(std::string_view source);

LanefitPart toC(const Part &part, Value value = NoValue);
LanefitParam toC(const Param &param);
std::vector<Param> fromC(const LanefitParam *params, size_t count);
Attribute fromC(const LanefitAttribute &attribute);
inline Ref fromC(LanefitRef ref) { return {ref.value, ref.block}; }
/// A type from C, which may be any number.
Type typeOf(LanefitType raw);

inline const LanefitGraph *toC(const Graph &graph) {
  return reinterpret_cast<const LanefitGraph *>(&graph);
}

/// Asks about the node that makes `value`, provided that it has one of `ops`, if any are listed.
template <typename Query>
auto askNode(const LanefitGraph *handle, Value value, std::initializer_list<Op> ops, Query query) {
  return ask([&]() -> decltype(query(Graph(), value)) {
    const Graph &graph = required(reinterpret_cast<const Graph *>(handle));
    if (value >= graph.size())
      return {};
    const Value node = graph.nodeOf(value);
    if (ops.size() != 0 && !llvm::is_contained(ops, graph[node].op))
      return {};
    return query(graph, node);
  });
}

/// Takes a step of building, and keeps what is wrong with its arguments for the end.
void step(LanefitBuilder *handle, llvm::function_ref<void(FunctionBuilder &)> work) noexcept;
/// The same for a step that makes a value.
LanefitRef make(LanefitBuilder *handle, llvm::function_ref<Ref(FunctionBuilder &)> work) noexcept;
std::vector<Ref> refsOf(const LanefitRef *refs, size_t count);
/// The bits of one lane of a type, from words with the low one first and zeros above.
llvm::APInt bitsOf(Type type, const uint64_t *words, size_t count);

/// A module that was made for another target is well-typed there, but need not be for this one.
llvm::Error verifyFor(const Target &target, const LanefitModule &module);

} // namespace lanefit::capi
