#include "legalizer/bridge/tool/print.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace lanefit::tool {
namespace {

bool isInline(const SDNode &node) {
  return node.getNumOperands() == 0 && node.getOpcode() != ISD::EntryToken;
}

std::string extension(ISD::LoadExtType kind, EVT inMemory) {
  if (kind == ISD::NON_EXTLOAD)
    return "";
  const char *name = kind == ISD::SEXTLOAD ? "sext" : kind == ISD::ZEXTLOAD ? "zext" : "anyext";
  return std::string(", ") + name + " from " + inMemory.getEVTString();
}

template <typename Load>
std::string loadAttributes(const SDNode &node) {
  const auto *load = dyn_cast<Load>(&node);
  return !load ? ""
               : extension(load->getExtensionType(), load->getMemoryVT()) +
                     (load->isExpandingLoad() ? ", expanding" : "");
}

template <typename Store>
std::string storeAttributes(const SDNode &node) {
  const auto *store = dyn_cast<Store>(&node);
  if (!store)
    return "";
  return (store->isTruncatingStore() ? ", trunc to " + store->getMemoryVT().getEVTString() : "") +
         (store->isCompressingStore() ? ", compressing" : "");
}

/// What LLVM's dumper leaves out of the details of a `vp_` access.
std::string omittedAttributes(const SDNode &node) {
  if (const auto *access = dyn_cast<VPGatherScatterSDNode>(&node))
    return std::string(access->isIndexSigned() ? ", signed" : ", unsigned") +
           (access->isIndexScaled() ? " scaled offset" : " unscaled offset");
  return loadAttributes<VPLoadSDNode>(node) + loadAttributes<VPStridedLoadSDNode>(node) +
         storeAttributes<VPStoreSDNode>(node) + storeAttributes<VPStridedStoreSDNode>(node);
}

/// A back end says once how all its narrow atomic accesses extend what they read. A load may say
/// otherwise in its `details`.
std::string atomicExtension(const MemSDNode &node, const SelectionDAG &dag, StringRef details) {
  const ISD::NodeType kind = dag.getTargetLoweringInfo().getExtendForAtomicOps();
  const EVT type = node.getValueType(0);
  if (kind == ISD::ANY_EXTEND || !type.isScalarInteger() || !type.bitsGT(node.getMemoryVT()) ||
      details.contains(", zext from") || details.contains(", sext from"))
    return "";
  return extension(kind == ISD::SIGN_EXTEND ? ISD::SEXTLOAD : ISD::ZEXTLOAD, node.getMemoryVT());
}

/// The details of an access, with the facts in place of its metadata. To name metadata or a value
/// without a name, LLVM would number all those of the module, each time.
std::string detailsWithFacts(const MemSDNode &node, const SelectionDAG &dag, Facts &facts) {
  const std::string stated = facts.accesses.factsOf(node);
  MachineMemOperand &operand = *node.getMemOperand();
  MachinePointerInfo place = operand.getPointerInfo();
  if (operand.getValue() != nullptr && !operand.getValue()->hasName())
    place = MachinePointerInfo(place.getAddrSpace(), place.Offset);
  const SaveAndRestore bare(
      operand,
      MachineMemOperand(place, operand.getFlags(), operand.getMemoryType(), operand.getBaseAlign(),
                        AAMDNodes(), nullptr, operand.getSyncScopeID(),
                        operand.getSuccessOrdering(), operand.getFailureOrdering()));
  std::string details;
  raw_string_ostream stream(details);
  node.print_details(stream, &dag);
  if (const size_t end = details.rfind(')'); end != std::string::npos)
    details.insert(end, stated);
  if (const size_t end = details.rfind('>'); end != std::string::npos && isa<AtomicSDNode>(node))
    details.insert(end, atomicExtension(node, dag, details));
  return details;
}

void printDetails(raw_ostream &out, const SDNode &node, const SelectionDAG &dag, Facts *facts) {
  if (const auto *label = dyn_cast<BasicBlockSDNode>(&node); label && facts) {
    out << "<block " << label->getBasicBlock()->getNumber() << '>';
    return;
  }
  if (const auto *constant = dyn_cast<ConstantFPSDNode>(&node)) {
    out << "<APFloat(";
    constant->getValueAPF().bitcastToAPInt().print(out, false);
    out << ")>";
    return;
  }
  std::string details;
  raw_string_ostream stream(details);
  if (const auto *access = dyn_cast<MemSDNode>(&node); access && facts)
    details = detailsWithFacts(*access, dag, *facts);
  else
    node.print_details(stream, &dag);
  if (const size_t end = details.rfind('>'); end != std::string::npos)
    details.insert(end, omittedAttributes(node));
  // The ordered and the unordered reduction print the same name.
  const bool unordered =
      node.getOpcode() == ISD::VP_REDUCE_FADD || node.getOpcode() == ISD::VP_REDUCE_FMUL;
  out << (unordered && !node.getFlags().hasAllowReassociation() ? " reassoc" : "") << details;
}

/// The leaf that a back end's wrapper node merely marks as an address; null for any other node.
const SDNode *wrappedLeaf(const SDNode &node, const SelectionDAG &dag) {
  if (!node.isTargetOpcode() || node.getNumOperands() != 1 ||
      !StringRef(node.getOperationName(&dag)).contains_insensitive("wrapper"))
    return nullptr;
  // With flags, it is a part of the address or the place where that is kept.
  const SDNode *leaf = node.getOperand(0).getNode();
  if (const auto *pool = dyn_cast<ConstantPoolSDNode>(leaf))
    return pool->getTargetFlags() == 0 ? leaf : nullptr;
  const auto *global = dyn_cast<GlobalAddressSDNode>(leaf);
  return global && global->getTargetFlags() == 0 ? leaf : nullptr;
}

/// A tuple of RISC-V's vectors, such as `riscv_nxv4i8x3`, is one vector of all their bytes.
std::string plainName(EVT type) {
  std::string name = type == MVT::Other ? "ch" : type.getEVTString();
  StringRef rest = name;
  unsigned lanes = 0;
  unsigned fields = 0;
  if (rest.consume_front("riscv_nxv") && !rest.consumeInteger(10, lanes) &&
      rest.consume_front("i8x") && !rest.getAsInteger(10, fields))
    return "nxv" + std::to_string(lanes * fields) + "i8";
  return name;
}

bool computesWithFloats(const SDNode &node) {
  const bool compares = node.getOpcode() == ISD::SETCC;
  return (compares ? node.getOperand(0).getValueType() : node.getValueType(0)).isFloatingPoint() &&
         !isa<MemSDNode>(node) && node.getOpcode() != ISD::CopyFromReg;
}

class Printer {
public:
  Printer(raw_ostream &out, const SelectionDAG &dag, Facts *facts)
      : out(out), dag(dag), facts(facts), numbers(facts ? facts->numbers : ownNumbers),
        implied(facts ? impliedFlags(dag) : "") {
    if (facts)
      for (const RoutineCall &call : facts->calls)
        noteResults(call);
  }

  /// Prints what the root reaches, operands first.
  void run() {
    DenseSet<Item> seen;
    const auto visit = [&](Item item) { path.push_back({item, operandsOf(item), 0}); };
    visit(resolve(dag.getRoot()).item);
    while (!path.empty()) {
      Frame &top = path.back();
      if (top.next == top.operands.size()) {
        printLine(top);
        path.pop_back();
      } else if (const Result operand = top.operands[top.next++];
                 !operand.isZero && !leafOf(operand.item) && seen.insert(operand.item).second) {
        visit(operand.item);
      }
    }
  }

private:
  /// A node, or a call that stands for all the nodes which it was lowered to.
  using Item = PointerUnion<const SDNode *, const RoutineCall *>;
  struct Result {
    Item item;
    unsigned number = 0;
    bool isZero = false; ///< It is printed as that constant.
  };
  struct Frame {
    Item item;
    SmallVector<Result, 4> operands;
    size_t next;
  };

  void noteResults(const RoutineCall &call) {
    for (unsigned i = 0; i < call.results.size(); ++i)
      replaced[call.results[i].getValue()] = {&call, i};
    const SDValue after = call.chains[1].getValue();
    replaced[after] = call.hasEffects || call.storedResult
                          ? Result{&call, static_cast<unsigned>(call.results.size())}
                          : resolve(call.chains[0].getValue());
  }

  Result resolve(SDValue value) const {
    const auto found = replaced.find(value);
    if (found != replaced.end())
      return found->second;
    const SDNode &node = *value.getNode();
    // The glue of a call's result would otherwise have two users.
    if (facts && node.getOpcode() == ISD::MERGE_VALUES)
      return resolve(node.getOperand(value.getResNo()));
    const bool isZero = facts && countsAsZero(node, dag);
    if (value.getResNo() == 1 && (isZero || (facts && symbolLoadedBy(node))))
      return resolve(node.getOperand(0));
    return {&node, value.getResNo(), isZero};
  }

  /// The leaf that is printed within its users in place of an item, if there is one.
  const SDNode *leafOf(Item item) const {
    const auto *node = dyn_cast<const SDNode *>(item);
    if (!node || !facts)
      return node && isInline(*node) ? node : nullptr;
    // A back end's own node gets a line even if it has no operands, since it may have a meaning.
    if (isInline(*node))
      return node->isTargetOpcode() || node->isMachineOpcode() ? nullptr : node;
    const SDNode *loaded = symbolLoadedBy(*node);
    return loaded ? loaded : wrappedLeaf(*node, dag);
  }

  SmallVector<Result, 4> operandsOf(Item item) const {
    SmallVector<Result, 4> operands;
    if (const auto *call = dyn_cast<const RoutineCall *>(item)) {
      if (call->hasEffects || call->storedResult)
        operands.push_back(resolve(call->chains[0].getValue()));
      for (const Followed &argument : call->arguments)
        operands.push_back(resolve(argument.getValue()));
      return operands;
    }
    for (const SDValue operand : cast<const SDNode *>(item)->op_values())
      operands.push_back(resolve(operand));
    return operands;
  }

  std::string nameOf(Item item) {
    const auto [entry, isNew] = numbers.known.try_emplace(item.getOpaqueValue(), numbers.next);
    numbers.next += isNew ? 1 : 0;
    return "t" + std::to_string(entry->second);
  }

  void printTypes(const SDNode &node) {
    if (!facts)
      return node.print_types(out, &dag);
    ListSeparator comma(",");
    for (const EVT type : node.values())
      out << comma << plainName(type);
  }

  /// A cast that changes the bits of an address means what only its back end knows.
  std::string opcodeOf(const SDNode &node) const {
    const auto *cast = facts ? dyn_cast<AddrSpaceCastSDNode>(&node) : nullptr;
    if (cast && !dag.getTarget().isNoopAddrSpaceCast(cast->getSrcAddressSpace(),
                                                     cast->getDestAddressSpace()))
      return "Target::addrspacecast";
    if (facts && node.isMachineOpcode() &&
        node.getMachineOpcode() == TargetOpcode::EXTRACT_SUBREG &&
        dag.getDataLayout().isLittleEndian() &&
        dag.getSubtarget().getRegisterInfo()->getSubRegIdxOffset(node.getConstantOperandVal(1)) ==
            0)
      return "low_subregister";
    return node.getOperationName(&dag) + (computesWithFloats(node) ? implied : "");
  }

  void printLeaf(const SDNode &leaf, bool wasWrapped) {
    const MachineFrameInfo &frame = dag.getMachineFunction().getFrameInfo();
    const auto *slot = facts ? dyn_cast<FrameIndexSDNode>(&leaf) : nullptr;
    const int index = slot ? slot->getIndex() : 0;
    // LLVM knows how the arguments on the stack lie, and may load two of them at once.
    if (slot && frame.isFixedObjectIndex(index)) {
      out << "GlobalAddress:" << leaf.getValueType(0).getEVTString() << "<ptr @stack.arguments> "
          << (frame.getObjectOffset(index) > 0 ? "+ " : "") << frame.getObjectOffset(index);
      return;
    }
    if (const auto *global = facts ? dyn_cast<GlobalAddressSDNode>(&leaf) : nullptr)
      if (const auto range = global->getGlobal()->getAbsoluteSymbolRange();
          range && range->isSingleElement()) {
        out << "Constant:" << plainName(leaf.getValueType(0)) << '<'
            << range->getLower().getZExtValue() + global->getOffset() << '>';
        return;
      }
    std::string name = leaf.getOperationName(&dag);
    std::string details;
    raw_string_ostream stream(details);
    printDetails(stream, leaf, dag, facts);
    if (const Constant *table = facts ? tableAt(leaf) : nullptr) {
      const std::string offset = std::exchange(details, "<");
      stream << *table << StringRef(offset).substr(offset.rfind('>'));
      name = StringRef(name).starts_with("Target") ? "TargetConstantPool" : "ConstantPool";
    }
    out << StringRef(name).drop_front(wasWrapped ? StringRef("Target").size() : 0) << ':';
    printTypes(leaf);
    out << (wasWrapped ? StringRef(details).rsplit(" [TF=").first : details);
    if (!slot || index < facts->firstOwnSlot)
      return;
    out << " [size " << (frame.getStackID(index) == 0 ? "" : "vscale x ")
        << frame.getObjectSize(index) << ", align " << frame.getObjectAlign(index).value() << ']';
  }

  void printOperands(ArrayRef<Result> operands) {
    const char *separator = " ";
    for (const auto &[item, number, isZero] : operands) {
      out << std::exchange(separator, ", ");
      if (isZero)
        out << "Constant:" << plainName(cast<const SDNode *>(item)->getValueType(0)) << "<0>";
      else if (const SDNode *leaf = leafOf(item))
        printLeaf(*leaf, Item(leaf) != item);
      else if (number == 1 && exponentBitsOf(item))
        out << nameOf(item) << ".exponent";
      else
        out << nameOf(item) << (number == 0 ? "" : ":" + std::to_string(number));
    }
  }

  void printCall(const RoutineCall &call, ArrayRef<Result> operands) {
    const std::string name = nameOf(&call);
    const bool stores = static_cast<bool>(call.storedResult);
    out << "  " << name << (stores ? ".value: " : ": ");
    ListSeparator comma(",");
    if (stores)
      out << comma << call.storedResult.str();
    for (const Followed &result : call.results)
      out << comma << result.getValue().getValueType().getEVTString();
    if (call.hasEffects)
      out << comma << "ch";
    out << " = libcall<" << call.signature << '>';
    printOperands(
        operands.drop_front(stores && !call.hasEffects ? 1 : 0).drop_back(stores ? 1 : 0));
    if (!stores)
      return;
    out << "\n  " << name << ": ch = store<align 1>";
    if (call.hasEffects)
      out << ' ' << name << ".value:1";
    else
      printOperands(operands.front());
    out << ", " << name << ".value,";
    printOperands(operands.back());
  }

  std::optional<unsigned> exponentBitsOf(Item item) const {
    const auto *node = dyn_cast<const SDNode *>(item);
    return facts && node ? exponentBits(*node, dag) : std::nullopt;
  }

  /// Adds the nodes that leave the upper bits of a promoted exponent undefined.
  void printExponent(const SDNode &node) {
    if (const std::optional<unsigned> bits = exponentBitsOf(&node))
      out << formatv("\n  {0}.low: i{1} = truncate {0}:1\n  {0}.exponent: {2} = any_extend {0}.low",
                     nameOf(&node), *bits, plainName(node.getValueType(1)));
  }

  void printLine(const Frame &line) {
    if (const auto *node = dyn_cast<const SDNode *>(line.item)) {
      out << "  " << nameOf(node) << ": ";
      printTypes(*node);
      out << " = " << opcodeOf(*node);
      printDetails(out, *node, dag, facts);
      printOperands(line.operands);
      printExponent(*node);
    } else {
      printCall(*cast<const RoutineCall *>(line.item), line.operands);
    }
    out << '\n';
  }

  raw_ostream &out;
  const SelectionDAG &dag;
  Facts *facts;
  Numbers ownNumbers;
  Numbers &numbers;
  std::string implied;
  DenseMap<SDValue, Result> replaced;
  std::vector<Frame> path;
};

} // namespace

void printNodes(raw_ostream &out, const SelectionDAG &dag, Facts *facts) {
  Printer(out, dag, facts).run();
}

void print(raw_ostream &out, const SelectionDAG &dag, StringRef phase, StringRef block) {
  out << phase << " selection DAG: " << block << '\n';
  out << "SelectionDAG has " << dag.allnodes_size() << " nodes:\n";
  printNodes(out, dag, nullptr);
  out << '\n';
  // LLVM may abort next.
  out.flush();
}

} // namespace lanefit::tool
