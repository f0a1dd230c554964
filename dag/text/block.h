// The graph that is being read: its names, its leaves and its loose chains.
#pragma once

#include "dag/text/syntax.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

namespace lanefit::text {

/// A value as the text names it: a name and the number of a result.
using ValueName = std::pair<StringRef, uint32_t>;

/// What a block of a function can refer to besides its own lines.
struct Surroundings {
  const Module &module;
  const llvm::StringMap<uint32_t> &functions;
  const Function &function;
  const llvm::DenseMap<StringRef, uint32_t> &labels;
  uint32_t block;
  /// The position of each of the block's parameters.
  const llvm::DenseMap<ValueName, uint32_t> &params;
  /// For each successor, the arguments that follow those written: for its phis, and for what it
  /// takes from earlier blocks.
  const llvm::DenseMap<uint32_t, Operands> &moreArguments;
};

/// Finds the line that defines a name. Each name comes with its `nodeNumber`.
class NameTable {
public:
  /// The position of the line, or `NoValue`.
  uint32_t find(StringRef name, uint32_t number) const {
    if (number < dense.size())
      return dense[number];
    return number < MostDense ? NoValue : findOther(name);
  }
  /// Gives a name a position unless it has one, and returns the one that it has then.
  uint32_t define(StringRef name, uint32_t number, uint32_t position) {
    if (number >= dense.size()) [[unlikely]]
      return defineOther(name, number, position);
    if (dense[number] == NoValue) {
      dense[number] = position;
      touched.push_back(number);
    }
    return dense[number];
  }
  void clear();

private:
  static constexpr uint32_t MostDense = 1U << 22;
  [[gnu::noinline]] uint32_t findOther(StringRef name) const;
  [[gnu::noinline]] uint32_t defineOther(StringRef name, uint32_t number, uint32_t position);

  llvm::SmallVector<uint32_t, 0> dense; // For `tN`.
  llvm::SmallVector<uint32_t, 0> touched;
  llvm::DenseMap<StringRef, uint32_t> others;
};

/// Its memory is reused from one block to the next.
class BlockState {
public:
  explicit BlockState(Context &context) : context(context) {}

  void start(Graph &next, llvm::MutableArrayRef<NodeLine> nextLines);

  /// Adds a node, which was written on the current line.
  Value append(const NodeSpec &spec, TextId name = 0, TextId location = 0);
  /// Adds a leaf, or fails.
  bool appendLeaf(const LeafSyntax &leaf, Value &value, TextId name = 0);
  /// The value of a leaf operand. Equal texts share one.
  bool inlineLeaf(const Operand &operand, Value &value);
  /// The value of a bare literal, such as `7` or `undef`, in all lanes of a type.
  bool literal(const Operand &operand, Type type, Value &value);
  /// A value that a fragment uses and does not define.
  Value input(const Operand &operand, Type type);
  /// The value of a parameter, or `NoValue`.
  Value param(const Operand &operand);
  Value entryToken();
  /// A chain that follows every chain that has no user so far.
  Value joinLooseChains();
  llvm::ArrayRef<Value> looseChains();

  /// The line that defines a name, or null.
  NodeLine *lineOf(const Operand &operand) const {
    const uint32_t position = names.find(operand.word, operand.number);
    return position == NoValue ? nullptr : &lines[position];
  }
  /// Warns once if an unknown name is nearly a known one.
  void checkSpelling(StringRef name);

  Context &context;
  Graph *graph = nullptr;
  Annotations *annotations = nullptr;
  llvm::MutableArrayRef<NodeLine> lines;
  NameTable names;
  Source place;                         ///< The line and column of the current opcode.
  const Surroundings *around = nullptr; ///< Null in a dump.
  bool isFragment = false;              ///< Undefined names are inputs.
  llvm::DenseMap<ValueName, Type> inputTypes;

private:
  [[gnu::noinline]] void noteChains(const NodeSpec &spec, Value node);
  bool constant(const LeafSyntax &leaf, Op op, Value &value, TextId name);
  bool registerLeaf(const LeafSyntax &leaf, Value &value, TextId name);

  TextMap<Value> leaves;
  llvm::DenseMap<ValueName, Value> outside; // Parameters and inputs.
  llvm::DenseMap<StringRef, StringRef> slips;
  Value entry = NoValue;
  llvm::SmallVector<Value> chains;
  llvm::DenseSet<Value> usedChains;
};

/// Whether a bare word is a number, `undef` or `poison`.
bool isLiteral(StringRef word);

/// What stands between the angle brackets of a constant; all of it, if it has none.
StringRef constantText(StringRef detail);

} // namespace lanefit::text
