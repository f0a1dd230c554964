// The one way to put nodes into a graph. It checks and folds nothing.
#pragma once

#include "dag/lists.h"
#include "lanefit/graph.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>
#include <type_traits>
#include <utility>

namespace lanefit {

/// The texts and sources of a graph, shared with every graph that is made from it. The blocks of
/// a function each have their own.
struct Annotations {
  /// Stores a text. Equal texts must get equal ids wherever nodes are to be merged, so whoever
  /// fills this keeps a map of what it has stored.
  TextId add(std::string_view text) {
    if (text.empty())
      return 0;
    characters.append(text.begin(), text.end());
    ends.push_back(static_cast<uint32_t>(characters.size()));
    return static_cast<TextId>(ends.size() - 2);
  }
  std::string_view operator[](TextId id) const {
    return {characters.data() + ends[id], ends[id + 1] - ends[id]};
  }

  llvm::SmallVector<char, 128> characters;
  llvm::SmallVector<uint32_t, 32> ends{0, 0};
  llvm::SmallVector<Source, 0> sources; ///< By origin; it may be shorter than the graph.
};

/// What a node carries besides operands, as plain words, so that all nodes hash and copy alike.
using Payload = llvm::ArrayRef<uint32_t>;

/// The payload that holds a record: an immediate, a `MemAccess`, a `StackSlot`...
template <typename T>
std::array<uint32_t, sizeof(T) / 4> pack(const T &record) {
  static_assert(std::has_unique_object_representations_v<T> && sizeof(T) % 4 == 0);
  std::array<uint32_t, sizeof(T) / 4> words;
  std::memcpy(words.data(), &record, sizeof(T));
  return words;
}

/// The record that a payload holds.
template <typename T>
T unpack(Payload payload) {
  assert(payload.size() * 4 >= sizeof(T));
  T record;
  std::memcpy(static_cast<void *>(&record), payload.data(), sizeof(T));
  return record;
}

/// For payloads of several records.
template <typename T>
void appendRecord(llvm::SmallVectorImpl<uint32_t> &words, const T &record) {
  std::memcpy(lengthen(words, sizeof(T) / 4), pack(record).data(), sizeof(T));
}
template <typename T>
T takeRecord(Payload &words) {
  const T record = unpack<T>(words);
  words = words.drop_front(sizeof(T) / 4);
  return record;
}
/// Appends characters, and zeros up to a whole word.
inline void appendText(llvm::SmallVectorImpl<uint32_t> &words, std::string_view text) {
  if (text.empty())
    return;
  uint32_t *const first = lengthen(words, (text.size() + 3) / 4);
  words.back() = 0;
  std::memcpy(first, text.data(), text.size());
}

/// The payload of a constant: its 64-bit words, low first, zero-extended.
llvm::SmallVector<uint32_t, 4> packConstant(const llvm::APInt &bits);
llvm::SmallVector<uint32_t, 32> packCallee(const Callee &callee);
inline Payload packMask(llvm::ArrayRef<int32_t> mask) {
  return {reinterpret_cast<const uint32_t *>(mask.data()), mask.size()};
}

/// A node that is not in a graph yet. None of the arrays may point into the graph it goes to.
struct NodeSpec {
  Op op;
  llvm::ArrayRef<Type> types;
  llvm::ArrayRef<Value> operands{};
  Payload payload{};
  Flags flags = Flags::None;
};

/// The most results that one node can have.
constexpr size_t MaxResults = UINT16_MAX;

/// The types of all results of a node.
inline llvm::SmallVector<Type, 4> resultTypes(const Graph &graph, Value node) {
  llvm::SmallVector<Type, 4> types;
  for (Value result = node; result < graph.next(node); ++result)
    types.push_back(graph.type(result));
  return types;
}

/// Calls `visit` with the number of each result after the first. Few nodes have more than two.
template <typename Visit>
[[gnu::always_inline]] inline void forLaterResults(size_t results, Visit visit) {
  if (results > 1) {
    visit(1);
    for (uint32_t i = 2; i < results; ++i)
      visit(i);
  }
}

class GraphWriter {
public:
  explicit GraphWriter(Graph &graph) : graph(graph) {}

  /// Adds a node. Without an origin, it is its own.
  [[gnu::always_inline]] Value append(const NodeSpec &spec, Value origin = NoValue) {
    reserve(graph.size() + spec.types.size(),
            wordCount() + spec.operands.size() + spec.payload.size());
    return appendInRoom(spec, origin == NoValue ? graph.size() : origin, Flags::None);
  }

  /// The same where memory is reserved for it, with `more` flags than its own.
  [[gnu::always_inline]] Value appendInRoom(const NodeSpec &spec, Value origin, Flags more) {
    return appendInRoom(spec, origin, more, [&](Value *to) {
      if (!spec.operands.empty())
        std::memcpy(to, spec.operands.data(), spec.operands.size() * sizeof(Value));
    });
  }
  /// For a caller that looks at each operand anyway, and writes it on the way.
  template <typename WriteOperands>
  [[gnu::always_inline]] Value appendInRoom(const NodeSpec &spec, Value origin, Flags more,
                                            WriteOperands writeOperands) {
    assert(!spec.types.empty() && spec.types.size() <= MaxResults);
    assert(llvm::all_of(spec.operands, [&](Value operand) { return operand < graph.size(); }));
    const auto [op, types, operands, payload, flags] = spec;
    const Value id = graph.size();
    const auto start = static_cast<uint32_t>(wordCount());
    Node *const records = graph.nodes.extend(types.size());
    uint32_t *word = graph.words.extend(operands.size() + payload.size());
    records->type = types[0];
    records->op = op;
    records->results = static_cast<uint16_t>(types.size());
    records->flags = flags | more;
    records->origin = origin;
    records->start = start;
    records->operandCount = static_cast<uint32_t>(operands.size());
    records->payloadWords = static_cast<uint32_t>(payload.size());
    forLaterResults(types.size(), [&](uint32_t i) {
      records[i] = {};
      records[i].type = spec.types[i];
      records[i].results = static_cast<uint16_t>(i);
      records[i].origin = origin;
    });
    writeOperands(word);
    if (!payload.empty())
      std::memcpy(word + operands.size(), payload.data(), payload.size() * sizeof(uint32_t));
    return id;
  }

  /// Gives the last node, which has no words yet, an operand `count` times.
  void repeatOperand(Value node, Value operand, uint32_t count) {
    graph.nodes[node].operandCount = count;
    std::fill_n(graph.words.extend(count), count, operand);
  }

  /// Sets the extension of the access that was appended last, and clears what only masked, strided
  /// and gathering accesses have. That is quicker than changing a copy first.
  [[gnu::always_inline]] void makeLastAccessPlain(Fill extension) {
    static constexpr MemAccess Plain;
    char *const bytes = reinterpret_cast<char *>(graph.words.end()) - sizeof(MemAccess);
    constexpr size_t First = offsetof(MemAccess, unknownSize);
    std::memcpy(bytes + offsetof(MemAccess, scale), &Plain.scale, sizeof(Plain.scale));
    std::memcpy(bytes + offsetof(MemAccess, extension), &extension, sizeof(extension));
    std::memcpy(bytes + First, reinterpret_cast<const char *>(&Plain) + First,
                offsetof(MemAccess, reservedWord) - First);
  }

  /// Appends the words of another graph, so that its nodes can be added without moving any. Gives
  /// their position.
  uint32_t appendWordsOf(const Graph &from) {
    const auto start = static_cast<uint32_t>(wordCount());
    graph.words.append(from.words.begin(), from.words.end());
    return start;
  }
  /// The operands of a node of that other graph, among this one's words.
  llvm::MutableArrayRef<Value> operandsOf(const Node &node, uint32_t adopted) {
    return {graph.words.data() + (adopted + node.start), node.operandCount};
  }
  /// Adds such a node, where memory is reserved for it.
  [[gnu::always_inline]] Value appendAdopted(const Node *records, uint32_t adopted,
                                             uint32_t results) {
    const Value id = graph.size();
    Node *const first = graph.nodes.extend(results);
    *first = *records;
    first->start += adopted;
    forLaterResults(results, [&](uint32_t i) { first[i] = records[i]; });
    return id;
  }

  /// Makes a leaf another one of the same type, whose payload is no longer.
  void changeLeaf(Value node, Op op, Payload payload) {
    Node &record = graph.nodes[node];
    assert(record.operandCount == 0 && payload.size() <= record.payloadWords);
    record.op = op;
    record.flags = Flags::None;
    record.payloadWords = static_cast<uint32_t>(payload.size());
    llvm::copy(payload, graph.words.data() + record.start);
  }

  /// Drops the last node, and its words unless others follow them.
  void dropLast(Value node) {
    if (words(graph, node).end() == graph.words.end())
      graph.words.truncate(graph[node].start);
    graph.nodes.truncate(node);
  }
  /// Drops the nodes from `size` on, which must all have been appended with their own words.
  void truncate(Value size) {
    if (size != graph.size())
      graph.words.truncate(graph[size].start);
    graph.nodes.truncate(size);
  }

  void setRoots(llvm::ArrayRef<Value> roots) {
    graph.rootValues.clear();
    for (Value *to = lengthen(graph.rootValues, roots.size()); const Value root : roots)
      *to++ = root;
  }
  void setAnnotations(std::shared_ptr<const Annotations> shared) {
    graph.annotations = std::move(shared);
  }
  void reserve(size_t values, size_t words) {
    graph.nodes.reserve(values);
    graph.words.reserve(words);
  }
  /// Empties the graph and keeps its memory.
  void clear() {
    graph.nodes.clear();
    graph.words.clear();
    graph.rootValues.clear();
  }

  /// Takes the nodes and words of another graph, and their memory, in place of its own.
  void takeNodes(Graph &other) {
    graph.nodes.take(other.nodes);
    graph.words.take(other.words);
  }
  /// How many values there is room for.
  size_t capacity() const { return graph.nodes.capacity(); }
  size_t wordCapacity() const { return graph.words.capacity(); }
  size_t wordCount() const { return wordCount(graph); }
  static size_t wordCount(const Graph &graph) { return graph.words.size(); }

  /// Drops the nodes that the roots do not reach; their words stay. `renumbered` receives the new
  /// number of each old value, or `NoValue`. All nodes before `firstUnused` must have users.
  void sweep(llvm::SmallVectorImpl<Value> &renumbered, Value firstUnused = 0);

  /// Starts to load a graph's texts and its first words. They lie apart from its records, so a pass
  /// would wait for each in turn. docs/performance.md has the gain. Unless this is inlined, GCC
  /// takes it for a function without effect and drops the call.
  [[gnu::always_inline]] static void prefetch(const Graph &graph) {
    constexpr size_t Line = 64;
    __builtin_prefetch(graph.annotations.get());
    const auto *const words = reinterpret_cast<const char *>(graph.words.data());
    const size_t bytes = std::min<size_t>(graph.words.size_in_bytes(), 32 * Line);
    for (size_t at = 0; at < bytes; at += Line)
      __builtin_prefetch(words + at);
  }

  /// The record of each value.
  static llvm::ArrayRef<Node> records(const Graph &graph) { return graph.nodes; }
  static Payload payload(const Graph &graph, Value node) { return graph.payload(node); }
  static const Value *operands(const Graph &graph, const Node &record) {
    return graph.words.data() + record.start;
  }
  static uint32_t operandCount(const Node &record) { return record.operandCount; }
  /// The operands of a node, and then its payload.
  static llvm::ArrayRef<uint32_t> words(const Graph &graph, Value node) {
    const Node &record = graph[node];
    return {graph.words.data() + record.start, size_t{record.operandCount} + record.payloadWords};
  }
  /// Whether two nodes could be one, if their words and the types of their other results agree too.
  static bool areAlike(const Node &x, const Node &y) {
    return x.op == y.op && x.type == y.type && x.operandCount == y.operandCount &&
           x.payloadWords == y.payloadWords && x.results == y.results &&
           x.flags - Flags::Divergent == y.flags - Flags::Divergent;
  }
  static const std::shared_ptr<const Annotations> &annotations(const Graph &graph) {
    return graph.annotations;
  }

private:
  Value markLive(Value *isLive, Value inDoubt) const;
  void closeGaps(Value firstDead, Value *numbers);

  Graph &graph;
};

} // namespace lanefit
