// The one way to put nodes into a graph. It checks and folds nothing.
#pragma once

#include "lanefit/graph.h"

#include <algorithm>
#include <type_traits>

namespace lanefit {

/// The texts and sources of a graph, shared with every graph that is made from it. The blocks of
/// a function each have their own.
struct Annotations {
  /// Stores a text. Equal texts must get equal ids wherever nodes are to be merged, so whoever
  /// fills this keeps a map of what it has stored.
  TextId add(std::string_view text);
  std::string_view operator[](TextId id) const {
    return std::string_view(characters).substr(ends[id], ends[id + 1] - ends[id]);
  }

  std::string characters;
  std::vector<uint32_t> ends{0, 0};
  std::vector<Source> sources; ///< By origin; it may be shorter than the graph.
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

/// The payload of a constant: its 64-bit words, low first, zero-extended.
llvm::SmallVector<uint32_t, 4> packConstant(const llvm::APInt &bits);
llvm::SmallVector<uint32_t, 32> packCallee(const Callee &callee);
inline Payload packMask(llvm::ArrayRef<int32_t> mask) {
  return {reinterpret_cast<const uint32_t *>(mask.data()), mask.size()};
}

/// The payload of a `jump` or `branch`. The first edge's arguments come first among the operands.
struct Successors {
  uint32_t taken = 0;
  uint32_t notTaken = 0;
  uint32_t takenArgs = 0;
};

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

// Choices without a branch, for loops over nodes in which no branch could be predicted.
constexpr uint32_t maskIf(bool holds) { return 0 - static_cast<uint32_t>(holds); }
constexpr uint32_t choose(uint32_t mask, uint32_t x, uint32_t y) { return y ^ (mask & (x ^ y)); }

class GraphWriter {
public:
  explicit GraphWriter(Graph &graph) : graph(graph) {}

  /// Adds a node. Without an origin, it is its own.
  Value append(const NodeSpec &spec, Value origin = NoValue) {
    const Value id = graph.size();
    Node node;
    node.type = spec.types[0];
    node.op = spec.op;
    node.results = static_cast<uint16_t>(spec.types.size());
    node.flags = spec.flags;
    node.origin = origin == NoValue ? id : origin;
    node.start = static_cast<uint32_t>(graph.words.size());
    node.operandCount = static_cast<uint32_t>(spec.operands.size());
    node.payloadWords = static_cast<uint32_t>(spec.payload.size());
    Node *const records = graph.nodes.extend(spec.types.size());
    records[0] = node;
    for (size_t i = 1; i < spec.types.size(); ++i) {
      Node result;
      result.type = spec.types[i];
      result.results = static_cast<uint16_t>(i);
      result.origin = node.origin;
      records[i] = result;
    }
    appendWords(spec.operands, spec.payload);
    return id;
  }

  /// Adds a node of another graph as it is, but for its operands.
  Value copy(const Graph &from, Value node, llvm::ArrayRef<Value> operands) {
    const Node *const records = &from[node];
    const uint32_t results = records->results;
    const Payload payload = from.payload(node);
    const Value id = graph.size();
    Node *const copies = graph.nodes.extend(results);
    copies[0] = records[0];
    copies->start = static_cast<uint32_t>(graph.words.size());
    for (uint32_t i = 1; i < results; ++i)
      copies[i] = records[i];
    appendWords(operands, payload);
    return id;
  }

  class Copier;
  /// Empties the graph, and gives it the words of another, and a spare one, so that records of that
  /// graph can be taken over as they are.
  void startFrom(const Graph &from) {
    clear();
    uint32_t *const words = graph.words.extend(from.words.size() + 1);
    *std::copy(from.words.begin(), from.words.end(), words) = 0;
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

  /// Takes the memory of another graph, if that has any. Both are left to be cleared.
  void takeMemoryOf(Graph &other) {
    graph.nodes = std::move(other.nodes);
    graph.words = std::move(other.words);
  }

  /// Replaces the graph by the nodes of `from` that its roots reach, in their order. `renumbered`
  /// receives the new number of each old value, or `NoValue`. The words of the others stay.
  void copyLive(const Graph &from, llvm::SmallVectorImpl<Value> &renumbered);

  /// Drops the graph's own dead nodes in the same way, and hands it over with its memory.
  Graph takeLive(llvm::SmallVectorImpl<Value> &renumbered);

  static Payload payload(const Graph &graph, Value node) { return graph.payload(node); }
  static const std::shared_ptr<const Annotations> &annotations(const Graph &graph) {
    return graph.annotations;
  }

private:
  void appendWords(llvm::ArrayRef<Value> operands, Payload payload) {
    copyWords(payload, copyWords(operands, graph.words.extend(operands.size() + payload.size())));
  }
  /// Nodes have few words of each kind, which take less time to move than a call does. The last
  /// move may overlap the one before it.
  static uint32_t *copyWords(llvm::ArrayRef<uint32_t> words, uint32_t *to) {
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
    return to + count;
  }
  /// Leaves `NoValue` at each node that the roots do not reach, and gives the first of them.
  static Value markLive(const Graph &from, Value *number);

  Graph &graph;
};

/// Appends records of the graph that this one was started from. The graph may not be used until the
/// copier is gone.
class GraphWriter::Copier {
public:
  Copier(Graph &graph, const Graph &from, size_t most)
      : graph(graph), words(graph.words.data()), end(graph.size()),
        spare(static_cast<uint32_t>(from.words.size())) {
    graph.nodes.reserve(end + most);
    nodes = graph.nodes.data();
  }
  ~Copier() { graph.nodes.extend(end - graph.size()); }
  Copier(const Copier &) = delete;
  Copier &operator=(const Copier &) = delete;

  const Node &operator[](Value value) const { return nodes[value]; }
  Value size() const { return end; }
  void add(const Node &record) { nodes[end++] = record; }

  /// Renumbers the operands of a record, and gives the greatest; zero if there is none. Their count
  /// is hard to predict, so the usual ones take the same steps.
  Value renumber(const Node &record, const Value *numbers) {
    const uint32_t count = record.operandCount;
    const uint32_t any = maskIf(count != 0);
    // Without operands, the steps go to the spare word, which stays zero.
    Value *const operands = words + choose(any, record.start, spare);
    const uint32_t last = count + any;
    const Value x = numbers[operands[0]] & any;
    const Value y = numbers[operands[last / 2]] & any;
    const Value z = numbers[operands[last]] & any;
    Value greatest = std::max(x, y);
    greatest = std::max(greatest, z);
    for (uint32_t i = 1; count > 3 && i < last; ++i)
      greatest = std::max(greatest, operands[i] = numbers[operands[i]]);
    operands[0] = x;
    operands[last / 2] = y;
    operands[last] = z;
    return greatest;
  }

private:
  Graph &graph;
  uint32_t *words;
  Node *nodes;
  Value end;
  uint32_t spare;
};

} // namespace lanefit
