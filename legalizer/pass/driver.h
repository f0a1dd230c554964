// What becomes of each node of a graph: it is copied, or it is lowered.
#pragma once

#include "legalizer/rules/input.h"
#include "legalizer/values/builder.h"

#include "llvm/ADT/DenseMap.h"

namespace lanefit {

/// Takes the nodes of one input graph in order, and remembers what each value became.
class Driver {
public:
  explicit Driver(Builder &b) : b(b), typeSpace(8), argSpace(16) { became.reserve(256); }

  /// `surroundings` must last as long as the driver works on their function.
  void startFunction(const Surroundings &surroundings) {
    around = &surroundings;
    shared.clear();
  }
  /// `parameters` are what the graph's `Param` leaves stand for.
  void startGraph(const Graph &graph, llvm::ArrayRef<Param> parameters);
  /// Legalizes the nodes from `first` up to `end`. Those before them have been visited or defined.
  void visit(InputValue first, InputValue end);
  void visit(InputValue node) { visit(node, in.next(node)); }
  /// The last node that was not simply copied, which is the one that a refusal is about.
  InputValue current{};
  /// What a value became.
  Val operator[](InputValue value) const { return became[positionOf(value)].value; }
  /// Says what a value became, for a node that is not visited.
  void define(InputValue value, Val result) {
    set(value, result,
        result.type == in.type(value) && b.isLegal(result.type) ? Rewritten : Illegal);
  }
  /// The parts of a value that the block shares. Later blocks get what is known of them.
  Vals share(SharedRef place, InputValue value);

  const InputGraph &input() const { return in; }
  const Surroundings &surroundings() const { return *around; }

private:
  /// What stands between the users of a value and being copied. Those of a node's operands are
  /// joined by `|`.
  enum State : uint8_t {
    Plain = 0,     ///< Nothing: it is an output value like the input's.
    Unmade = 1,    ///< It is a leaf that has no node yet.
    Rewritten = 2, ///< A rule made something else of it, with which its users may now fold.
    Name = 4,      ///< It is a `Register` or `TargetConstant` of an illegal type.
    Illegal = 8,   ///< Its type is not legal.
  };
  struct Became {
    Val value;
    Value node; ///< What copies use. Unless the value is `Plain`, `prepareCopy` sets it.
    State state;
  };
  /// What becomes of the nodes with an opcode, as long as all their types are legal.
  enum class Plan : uint8_t {
    Unknown,
    Constant,  ///< It stays a number until a user needs its node.
    Name,      ///< It is a leaf that is copied.
    Leaf,      ///< It goes to `lowerLeaf`.
    Kept,      ///< It is copied.
    KeptApart, ///< It is copied, and never merged with an equal one.
    Access,    ///< It is a load or store, of which the plain and aligned ones are `Kept`.
    Asked,     ///< It is copied if the target has it with these types and this payload.
  };

  /// The values that a block shares. What is known of them is filled in when it is legalized.
  struct SharedValues {
    llvm::SmallVector<uint32_t, 6> firstPart; ///< Where the parts of each start, and then the end.
    llvm::SmallVector<Fill, 8> fills;
    // These are by the position of the part.
    llvm::DenseMap<uint32_t, std::optional<llvm::APInt>> constants; ///< None stands for undef.
    llvm::DenseMap<uint32_t, uint32_t> repeats; ///< The earlier part that is the same value.
  };

  void set(InputValue value, Val result, State state) {
    Became &entry = became[positionOf(value)];
    entry.value = result;
    entry.node = result.id();
    entry.state = state;
  }
  template <typename T>
  static llvm::MutableArrayRef<T> room(llvm::SmallVectorImpl<T> &space, size_t count) {
    if (space.size() < count)
      space.resize(count * 2);
    return {space.data(), count};
  }

  void enter(InputValue node, const Node &record) {
    current = node;
    b.startNode(record);
  }

  // driver.cpp

  Plan planFor(Op op) const;
  /// Copies a node whose types are legal and which the target has. Says whether it did.
  bool copy(InputValue node, const Node *records, Plan plan);
  bool isPlainAccess(const Node &record) const;
  bool isHad(InputValue node);
  bool prepareOperands(InputValue node, const Node &record, unsigned states);
  /// Refuses a node that computes with an operand which only names something.
  void checkNames(InputValue node);

  // lower.cpp

  /// Brings a node into the normal form, applies its rule, and takes the results out of that form.
  /// `standing` and `isLegal` speak of the first result's type.
  void lower(InputValue node, const Node &input, Standing standing);
  void lowerBinary(InputValue node, const Node &input, bool isLegal);
  void lowerPlain(InputValue node, const Node &input, bool isLegal);
  void lowerAccess(InputValue node, const Node &input, bool isLegal);
  void lowerBranch(InputValue node, const Node &input);
  void lowerAny(InputValue node);
  void lowerLeaf(InputValue node);
  Val lowerParam(uint32_t position, Type type);
  SharedValues &sharedBy(uint32_t block);
  Val lowerShared(SharedRef source, Type type);
  llvm::MutableArrayRef<Val> operandsOf(InputValue node, llvm::ArrayRef<Value> operands);
  /// Takes a result out of the normal form, and notes it.
  void record(InputValue result, Op op, Type type, Val value, bool isLegal);

  Builder &b;
  const Surroundings *around = nullptr;
  std::array<Plan, OpCount> plans{};
  InputGraph in;
  uint32_t adopted = 0; ///< Where the words of the input lie among those of the output.
  llvm::SmallVector<Became, 0> became;
  llvm::ArrayRef<Param> params;
  // The node at hand, in memory that is kept from one to the next.
  llvm::SmallVector<Type, 8> typeSpace;
  llvm::SmallVector<Val, 16> argSpace;
  /// The position of the first part of each parameter, once one has been asked for.
  llvm::SmallVector<uint32_t, 0> firstPart;
  std::vector<SharedValues> shared; ///< By block.
  llvm::SmallDenseMap<Value, uint32_t, 16>
      sharedAt; ///< The position of each part that this block shares.
};

} // namespace lanefit
