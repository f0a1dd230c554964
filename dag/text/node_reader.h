// Makes a node from its syntax, by the roles in the opcode table.
#pragma once

#include "dag/control.h"
#include "dag/signature.h"
#include "dag/text/block.h"
#include "dag/text/control_syntax.h"

namespace lanefit::text {

class NodeReader {
public:
  explicit NodeReader(BlockState &block) : block(block), context(block.context) {}

  /// Cuts up a line. After it, `node.operands` are all that the node needs, even those in the
  /// argument lists of edges and calls.
  bool parse(const NodeLine &line);
  /// Adds the node that was parsed, all of whose operands must be in the graph.
  bool build(Value &value);
  /// Notes the types that the parsed node settles for the undefined names among its operands.
  bool noteInputTypes();
  /// The value of an operand; `NoValue` if it is a literal or an undefined name.
  bool resolve(const Operand &operand, Value &value);

  NodeSyntax node;

private:
  void chooseOpcode();
  bool readOperands();
  bool mustBeOpaque() const;
  bool startsWithChain() const;
  void giveChainToOpaque();

  // node_inference.cpp

  bool readUntyped(const Operand &operand, char letter, Value &value);
  Type inferType(char letter, size_t position) const;
  Type inferOther() const;
  Type typeOfRole(char letter) const;

  // node_control.cpp

  bool takeControl();
  bool takeEdge(const Destination &edge);
  bool takeCallee(const Destination &callee);
  bool findCallee(const Destination &callee);
  bool failCount(const Destination &destination, size_t wanted, size_t given);
  void expect(size_t first, llvm::ArrayRef<Param> params);
  bool readControlPayload();
  void completeSignature();
  bool readCases(Words &packed);

  // node_payload.cpp

  bool immediateLeaf(const Operand &operand, LeafSyntax &leaf);
  bool readImmediate(const Operand &operand, char letter);
  bool readPayload();
  bool readMemory();
  bool readAddressSpaces();
  bool readBulk();
  bool readFence();
  bool readStackAlloc();
  bool checkNoDetail();
  template <typename T>
  bool carry(const T &record) {
    const auto words = pack(record);
    payload.assign(words.begin(), words.end());
    return true;
  }

  BlockState &block;
  Context &context;
  Op op = Op::Opaque;
  llvm::SmallVector<Value, 16> values;
  llvm::SmallVector<Type, 8> wantedTypes; // For each operand that is an argument.
  llvm::SmallVector<std::pair<uint32_t, const Operand *>> untyped; // By position in `values`.
  llvm::SmallVector<uint32_t, 32> payload;
  std::optional<uint64_t> immediate;
  const Operand *offset = nullptr;
  ControlSyntax control;
  llvm::SmallVector<EdgeRecord, 2> edges;
  CallSite site;
  bool hasSignature = false; // The text of the call states one.
  size_t undescribed = 0;    // How many of the last arguments of a call no signature describes.
};

} // namespace lanefit::text
