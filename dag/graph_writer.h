// The one way to put nodes into a graph. It checks and folds nothing.
#pragma once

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

class GraphWriter {
public:
  explicit GraphWriter(Graph &graph) : graph(graph) {}

  /// Adds a node, with `more` flags than its own. Without an origin, it is its own. If there are
  /// `uses`, each operand is counted there.
  Value append(const NodeSpec &spec, Value origin = NoValue, Flags more = Flags::None,
               uint32_t *uses = nullptr) {
    assert(!spec.types.empty() && spec.types.size() <= MaxResults);
    const Value id = graph.size();
    const size_t start = graph.words.size();
    origin = origin == NoValue ? id : origin;
    graph.words.resize_for_overwrite(start + spec.operands.size() + spec.payload.size());
    uint32_t *const word = graph.words.data() + start;
    assert(llvm::all_of(spec.operands, [&](Value operand) { return operand < id; }));
    writeOperands(spec.operands, word, uses);
    writePayload(spec.payload, word + spec.operands.size());

    Node &record = graph.nodes.emplace_back();
    record.type = spec.types[0];
    record.op = spec.op;
    record.results = static_cast<uint16_t>(spec.types.size());
    record.flags = spec.flags | more;
    record.origin = origin;
    record.start = static_cast<uint32_t>(start);
    record.operandCount = static_cast<uint32_t>(spec.operands.size());
    record.payloadWords = static_cast<uint32_t>(spec.payload.size());
    for (size_t i = 1; i < spec.types.size(); ++i) {
      Node &result = graph.nodes.emplace_back();
      result.type = spec.types[i];
      result.results = static_cast<uint16_t>(i);
      result.origin = origin;
    }
    return id;
  }

  /// Gives an empty graph the words of another, so that `appendCopy` need not move any.
  void takeWordsOf(const Graph &from) { graph.words.append(from.words.begin(), from.words.end()); }
  /// Adds a node of that graph as it is, but for its operands. Each can be added once.
  Value appendCopy(const Graph &from, Value node, llvm::ArrayRef<Value> operands, uint32_t *uses) {
    const Value id = graph.size();
    const Node *const records = &from[node];
    writeOperands(operands, graph.words.data() + records->start, uses);
    graph.nodes.push_back(records[0]);
    for (uint32_t i = 1; i < records->results; ++i)
      graph.nodes.push_back(records[i]);
    return id;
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
  // How many operands and words a node has is hard to predict, and they are few. So these two take
  // the same steps for most counts. docs/performance.md has the gain.
  static void writeOperands(llvm::ArrayRef<Value> operands, uint32_t *to, uint32_t *uses) {
    const size_t count = operands.size();
    if (count == 0 || count > 3 || !uses) {
      for (const Value operand : operands)
        if (*to++ = operand; uses)
          ++uses[operand];
      return;
    }
    uses[to[0] = operands[0]] += 1;
    uses[to[count / 2] = operands[count / 2]] += count / 2;
    uses[to[count - 1] = operands[count - 1]] += count == 3 ? 1 : 0;
  }
  static void writePayload(Payload words, uint32_t *to) {
    const size_t count = words.size();
    if (count >= 4) {
      for (size_t i = 0; i + 4 < count; i += 4)
        std::memcpy(to + i, words.data() + i, 4 * sizeof(uint32_t));
      std::memcpy(to + count - 4, words.end() - 4, 4 * sizeof(uint32_t));
    } else if (count != 0) {
      to[0] = words[0];
      to[count / 2] = words[count / 2];
      to[count - 1] = words[count - 1];
    }
  }
  Value releaseDead(llvm::MutableArrayRef<uint32_t> uses) const;
  void closeGaps(Value firstDead, llvm::MutableArrayRef<uint32_t> uses);

  Graph &graph;
};

} // namespace lanefit
