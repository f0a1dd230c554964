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

/// One, two or three operands. Their count is hard to predict, so all take the same steps.
struct FewOperands {
  static bool fits(size_t count) { return count - 1 < 3; }
  FewOperands(Value first, Value middle, Value last, uint32_t count)
      : first(first), middle(middle), last(last), count(count) {}
  explicit FewOperands(llvm::ArrayRef<Value> all)
      : FewOperands(all.front(), all[all.size() / 2], all.back(), all.size()) {}

  Value newest() const {
    // On values, since `std::max` would choose between references, with a branch.
    const Value later = middle > last ? Value{middle} : Value{last};
    return first > later ? Value{first} : later;
  }
  void writeTo(Value *words) const {
    words[0] = first;
    words[count / 2] = middle;
    words[count - 1] = last;
  }
  void countIn(uint32_t *uses) const {
    uses[first] += 1;
    uses[middle] += count / 2;
    uses[last] += count & (count / 2);
  }

  Value first;
  Value middle;
  Value last;
  uint32_t count;
};

/// The most results that one node can have.
constexpr size_t MaxResults = UINT16_MAX;

class GraphWriter {
public:
  explicit GraphWriter(Graph &graph) : graph(graph) {}

  /// Adds a node. Without an origin, it is its own.
  Value append(const NodeSpec &spec, Value origin = NoValue) {
    return append(spec, origin, [](Value) {});
  }
  /// The same, and shows each operand to `onOperand`.
  template <typename OnOperand>
  Value append(const NodeSpec &spec, Value origin, OnOperand onOperand) {
    const Value id = graph.size();
    Node *const records = graph.nodes.extend(spec.types.size());
    origin = origin == NoValue ? id : origin;
    fill(records[0], spec.types[0], spec.op, spec.types.size(), spec.flags, origin);
    place(records[0], graph.words.size(), spec.operands.size(), spec.payload.size());
    for (size_t i = 1; i < spec.types.size(); ++i)
      fillResult(records[i], spec.types[i], i, origin);
    appendWords(spec.operands, spec.payload, onOperand);
    return id;
  }

  /// The same for a node with one result or, if `second` is a type, two. There must be room for two
  /// records, and `hasRoomFor` its words.
  Value appendSmall(Op op, Type type, Type second, const FewOperands &operands, Payload payload,
                    Flags flags, Value origin) {
    const Value id = graph.size();
    const auto start = static_cast<uint32_t>(graph.words.size());
    uint32_t *const words = graph.words.end();
    Node *const records = graph.nodes.end();
    graph.nodes.setSize(id + (second ? 2 : 1));
    graph.words.setSize(start + operands.count + payload.size());
    origin = origin == NoValue ? id : origin;
    fill(records[0], type, op, second ? 2 : 1, flags, origin);
    place(records[0], start, operands.count, payload.size());
    if (second)
      fillResult(records[1], second, 1, origin);
    operands.writeTo(words);
    copyWords(payload, words + operands.count);
    return id;
  }
  bool hasRoomFor(size_t words) const {
    return graph.words.size() + words <= graph.words.capacity();
  }

  /// Adds a node of another graph as it is, but for its operands.
  template <typename OnOperand>
  Value copy(const Graph &from, Value node, llvm::ArrayRef<Value> operands, OnOperand onOperand) {
    const Node *const records = &from[node];
    const uint32_t results = records->results;
    const Payload payload = from.payload(node);
    const Value id = graph.size();
    Node *const copies = graph.nodes.extend(results);
    copies[0] = records[0];
    copies->start = static_cast<uint32_t>(graph.words.size());
    for (uint32_t i = 1; i < results; ++i)
      copies[i] = records[i];
    appendWords(operands, payload, onOperand);
    return id;
  }

  class Copier;
  /// Gives an empty graph the words of another, so that a `Copier` can take over its records.
  void takeWordsOf(const Graph &from) {
    std::copy_n(from.words.data(), from.words.size(), graph.words.extend(from.words.size()));
  }

  void setRoots(llvm::ArrayRef<Value> roots) {
    graph.rootValues.resize_for_overwrite(roots.size());
    copyWords(roots, graph.rootValues.data());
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
    graph.nodes.swapMemory(other.nodes);
    graph.words.swapMemory(other.words);
  }
  [[gnu::noinline]] void copyNodes(const Graph &from) {
    graph.nodes = from.nodes;
    graph.words = from.words;
  }
  size_t capacity() const { return graph.nodes.capacity(); }
  bool hasMemory() const { return graph.nodes.capacity() != 0; }

  /// Drops the nodes that the roots do not reach; their words stay. `renumbered` receives the new
  /// number of each old value, or `NoValue`.
  void sweep(llvm::SmallVectorImpl<Value> &renumbered);
  /// The same for one who knows how many operands name each value. Gives the first that is dropped,
  /// from which on the counts are replaced by the new numbers.
  Value sweepCounted(uint32_t *uses);

  static llvm::ArrayRef<Value> operands(const Graph &graph, const Node &record) {
    return {graph.words.data() + record.start, record.operandCount};
  }
  static const Node *records(const Graph &graph) { return graph.nodes.data(); }
  static Payload payload(const Graph &graph, Value node) { return graph.payload(node); }
  static const std::shared_ptr<const Annotations> &annotations(const Graph &graph) {
    return graph.annotations;
  }

private:
  // A record is written where it will stay: to copy it so soon after would stall the processor.
  static void fill(Node &record, Type type, Op op, size_t results, Flags flags, Value origin) {
    record.type = type;
    record.op = op;
    record.results = static_cast<uint16_t>(results);
    record.flags = flags;
    record.origin = origin;
  }
  static void place(Node &record, size_t start, size_t operands, size_t payloadWords) {
    record.start = static_cast<uint32_t>(start);
    record.operandCount = static_cast<uint32_t>(operands);
    record.payloadWords = static_cast<uint32_t>(payloadWords);
  }
  static void fillResult(Node &record, Type type, size_t number, Value origin) {
    fill(record, type, Op::Result, number, Flags::None, origin);
    place(record, 0, 0, 0);
  }

  template <typename OnOperand>
  void appendWords(llvm::ArrayRef<Value> operands, Payload payload, OnOperand onOperand) {
    uint32_t *word = graph.words.extend(operands.size() + payload.size());
    for (const Value operand : operands)
      onOperand(*word++ = operand);
    copyWords(payload, word);
  }
  /// Nodes have few words of each kind, which take less time to move than a call does. The last
  /// move may overlap the one before it.
  static void copyWords(llvm::ArrayRef<uint32_t> words, uint32_t *to) {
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
  /// Takes back the uses by dead nodes, so that just those have none. Gives the first of them.
  Value releaseDead(uint32_t *uses) const;
  void closeGaps(Value firstDead, uint32_t *uses);

  Graph &graph;
};

/// Appends records of the graph whose words this one has taken, into room that is reserved. The
/// graph may not be used until the copier is gone.
class GraphWriter::Copier {
public:
  explicit Copier(Graph &graph)
      : graph(graph), words(graph.words.data()), nodes(graph.nodes.data()), end(graph.size()) {}
  ~Copier() { graph.nodes.setSize(end); }
  Copier(const Copier &) = delete;
  Copier &operator=(const Copier &) = delete;

  Value size() const { return end; }
  void add(const Node &record) { nodes[end++] = record; }
  /// The operands that a record will have, for the caller to renumber.
  llvm::MutableArrayRef<Value> operands(const Node &record) const {
    return {words + record.start, record.operandCount};
  }

private:
  Graph &graph;
  uint32_t *words;
  Node *nodes;
  Value end;
};

} // namespace lanefit
