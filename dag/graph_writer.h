// The one way to put nodes into a graph. It checks and folds nothing.
#pragma once

#include "lanefit/graph.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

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

class GraphWriter {
public:
  explicit GraphWriter(Graph &graph) : graph(graph) {}

  /// Adds a node. Without an origin, it is its own.
  Value append(const NodeSpec &spec, Value origin = NoValue) {
    reserve(graph.size() + spec.types.size(),
            wordCount() + spec.operands.size() + spec.payload.size());
    return appendInRoom(spec, origin == NoValue ? graph.size() : origin, Flags::None);
  }

  /// The same where memory is reserved for it, with `more` flags than its own.
  Value appendInRoom(const NodeSpec &spec, Value origin, Flags more) {
    assert(!spec.types.empty() && spec.types.size() <= MaxResults);
    assert(llvm::all_of(spec.operands, [&](Value operand) { return operand < graph.size(); }));
    const Value id = graph.size();
    const auto start = static_cast<uint32_t>(wordCount());
    Node *const records = extend(graph.nodes, spec.types.size());
    uint32_t *word = extend(graph.words, spec.operands.size() + spec.payload.size());
    records->type = spec.types[0];
    records->op = spec.op;
    records->results = static_cast<uint16_t>(spec.types.size());
    records->flags = spec.flags | more;
    records->origin = origin;
    records->start = start;
    records->operandCount = static_cast<uint32_t>(spec.operands.size());
    records->payloadWords = static_cast<uint32_t>(spec.payload.size());
    for (size_t i = 1; i < spec.types.size(); ++i) {
      records[i].type = spec.types[i];
      records[i].results = static_cast<uint16_t>(i);
      records[i].origin = origin;
    }
    for (const Value operand : spec.operands)
      *word++ = operand;
    if (!spec.payload.empty())
      std::memcpy(word, spec.payload.data(), spec.payload.size() * sizeof(uint32_t));
    return id;
  }

  /// Appends the words of another graph, so that its nodes can be added without moving any. Gives
  /// their position.
  uint32_t appendWordsOf(const Graph &from) {
    const auto start = static_cast<uint32_t>(wordCount());
    graph.words.append(from.words.begin(), from.words.end());
    return start;
  }
  /// The operands of a node whose words are this graph's.
  Value *wordsOf(const Node &node) { return graph.words.data() + node.start; }
  /// Adds a node of that other graph, where memory is reserved for it.
  Value appendAdopted(const Node *records, uint32_t adopted) {
    const Value id = graph.size();
    Node *const first = extend(graph.nodes, 1);
    *first = *records;
    first->start += adopted;
    for (uint32_t i = 1; i < records->results; ++i)
      *extend(graph.nodes, 1) = records[i];
    return id;
  }

  /// Drops the nodes from `size` on, which must all have been appended with their own words.
  void truncate(Value size) {
    if (size != graph.size())
      graph.words.truncate(graph[size].start);
    graph.nodes.truncate(size);
  }

  void setRoots(llvm::ArrayRef<Value> roots) {
    graph.rootValues.assign(roots.begin(), roots.end());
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

  /// Exchanges nodes and words, and their memory, with another graph.
  void swapNodes(Graph &other) {
    // SmallVector's own `swap` copies the elements when one side has no memory yet.
    exchange(graph.nodes, other.nodes);
    exchange(graph.words, other.words);
  }
  /// How many values there is room for.
  size_t capacity() const { return graph.nodes.capacity(); }
  size_t wordCount() const { return graph.words.size(); }
  bool hasRoomFor(size_t words) const { return wordCount() + words <= graph.words.capacity(); }

  /// Drops the nodes that the roots do not reach; their words stay. `renumbered` receives the new
  /// number of each old value, or `NoValue`.
  void sweep(llvm::SmallVectorImpl<Value> &renumbered);
  /// As `sweep`, given how many operands name each value. The counts are overwritten. Gives the
  /// first value that is dropped, from which on they are the new numbers.
  Value sweepCounted(llvm::MutableArrayRef<uint32_t> uses);

  static Payload payload(const Graph &graph, Value node) { return graph.payload(node); }
  static const std::shared_ptr<const Annotations> &annotations(const Graph &graph) {
    return graph.annotations;
  }

private:
  static void exchange(auto &x, auto &y) { x = std::exchange(y, std::move(x)); }
  /// Lengthens a vector within its capacity, and gives the first new element.
  template <typename T>
  static T *extend(llvm::SmallVectorImpl<T> &vector, size_t count) {
    const size_t size = vector.size();
    if (size + count > vector.capacity() || size + count < size)
      llvm_unreachable("the memory is reserved");
    vector.resize_for_overwrite(size + count);
    return vector.data() + size;
  }

  Value releaseDead(llvm::MutableArrayRef<uint32_t> uses) const;
  void closeGaps(Value firstDead, llvm::MutableArrayRef<uint32_t> uses);

  Graph &graph;
};

} // namespace lanefit
