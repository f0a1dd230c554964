#include "legalizer/bridge/tool/facts.h"

#include "legalizer/bridge/tool/tool.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

#include <array>

using namespace llvm;

namespace lanefit::tool {
namespace {

std::string rangeOf(const MemSDNode &node) {
  const MDNode *ranges = node.getRanges();
  if (ranges == nullptr || !isa<LoadSDNode>(node))
    return "";
  const ConstantRange range = getConstantRangeFromMetadata(*ranges);
  if (range.getBitWidth() != node.getMemoryVT().getScalarSizeInBits() || range.getBitWidth() > 64)
    return "";
  return ", !within " + toString(range.getLower(), 10, false) + " " +
         toString(range.getUpper() - range.getLower(), 10, false);
}

const SDNode *firstSymbol(const SDNode &node, unsigned depth) {
  if (isa<GlobalAddressSDNode, ExternalSymbolSDNode>(node))
    return &node;
  for (const SDValue operand : node.op_values())
    if (depth != 0 && operand.getValueType() != MVT::Other)
      if (const SDNode *symbol = firstSymbol(*operand.getNode(), depth - 1))
        return symbol;
  return nullptr;
}

/// The value of one of LLVM's numeric options; zero unless it is given and positive.
uint32_t optionValue(StringRef name) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (option == nullptr || option->getNumOccurrences() == 0)
    return 0;
  const bool isSigned = name.starts_with("riscv");
  return isSigned ? std::max<int>(*static_cast<cl::opt<int> *>(option), 0)
                  : static_cast<cl::opt<unsigned> *>(option)->getValue();
}

} // namespace

bool Accesses::areApart(const Access &one, const Access &other) {
  const MachineMemOperand &a = one.operand;
  const MachineMemOperand &b = other.operand;
  if (!a.isStore() && !b.isStore())
    return false;
  if (a.isInvariant() || b.isInvariant())
    return true;
  // Moving both by one distance changes nothing, and a location has no offset.
  const int64_t least = std::min(a.getOffset(), b.getOffset());
  const auto locationOf = [&](const Access &access) {
    const MachineMemOperand &operand = access.operand;
    const LocationSize size =
        access.bytes.isScalable()
            ? LocationSize::afterPointer()
            : LocationSize::precise(access.bytes.getFixedValue() + operand.getOffset() - least);
    return MemoryLocation(operand.getValue(), size, operand.getAAInfo());
  };
  return a.getValue() && b.getValue() && neverAlias(locationOf(one), locationOf(other));
}

std::string Accesses::factsOf(const MemSDNode &node) {
  const MachineMemOperand *operand = node.getMemOperand();
  if (operand->getValue() == nullptr && !operand->isInvariant())
    return rangeOf(node);
  const auto [entry, isNew] = positions.try_emplace(operand, all.size());
  if (isNew) {
    const EVT type = node.getMemoryVT();
    const bool isSized = isa<LSBaseSDNode>(node) || type.isVector() || type.isInteger();
    Access access{*operand, isSized ? type.getStoreSize() : TypeSize::get(1, true), {}};
    APInt apart(all.size() + 1, 0);
    for (size_t i = 0; i < all.size(); ++i)
      apart.setBitVal(i + 1, areApart(all[i], access));
    access.text = ", !access " + std::to_string(all.size() + 1) +
                  (apart.isZero() ? "" : ", !apart 0x" + toString(apart, 16, false));
    all.push_back(std::move(access));
  }
  return all[entry->second].text + rangeOf(node);
}

std::string impliedFlags(const SelectionDAG &dag) {
  static constexpr std::array<std::pair<const char *, const char *>, 5> Attributes{
      {{"unsafe-fp-math", " nsz arcp contract afn reassoc"},
       {"no-nans-fp-math", " nnan"},
       {"no-infs-fp-math", " ninf"},
       {"no-signed-zeros-fp-math", " nsz"},
       {"approx-func-fp-math", " afn"}}};
  std::string flags =
      dag.getTarget().Options.AllowFPOpFusion == FPOpFusion::Fast ? " contract" : "";
  for (const auto &[name, words] : Attributes)
    if (dag.getMachineFunction().getFunction().getFnAttribute(name).getValueAsString() == "true")
      flags += words;
  return flags;
}

bool countsAsZero(const SDNode &node, const SelectionDAG &dag) {
  // Address spaces from here up are segments, and the thread's own starts with its address.
  constexpr unsigned FirstSegment = 256;
  if (const auto *load = dyn_cast<LoadSDNode>(&node))
    return load->getAddressSpace() >= FirstSegment && isNullConstant(load->getBasePtr()) &&
           load->isUnindexed() && load->getValueType(0).isScalarInteger();
  if (node.getOpcode() == ISD::INTRINSIC_WO_CHAIN)
    return node.getConstantOperandVal(0) == Intrinsic::thread_pointer;
  if (node.getOpcode() != ISD::CopyFromReg || node.getNumValues() != 2 ||
      !node.getValueType(0).isScalarInteger())
    return false;
  const Register source = cast<RegisterSDNode>(node.getOperand(1))->getReg();
  const TargetRegisterInfo &registers = *dag.getSubtarget().getRegisterInfo();
  if (!source.isPhysical() || !registers.isConstantPhysReg(source))
    return false;
  // Other constant registers hold facts of the machine, such as the length of its vectors.
  const StringRef name = registers.getName(source);
  return name.contains('Z') || name.drop_front() == "0";
}

const SDNode *symbolLoadedBy(const SDNode &node) {
  const auto *load = dyn_cast<LoadSDNode>(&node);
  const PseudoSourceValue *source = load ? load->getMemOperand()->getPseudoValue() : nullptr;
  const SDNode *symbol =
      source && source->isGOT() ? firstSymbol(*load->getBasePtr().getNode(), 3) : nullptr;
  return symbol && symbol->getValueType(0) == node.getValueType(0) ? symbol : nullptr;
}

const Constant *tableAt(const SDNode &leaf) {
  constexpr uint64_t MostWords = 65;
  constexpr uint64_t PoolAlign = 64;
  const auto *address = dyn_cast<GlobalAddressSDNode>(&leaf);
  const auto *global = address ? dyn_cast<GlobalVariable>(address->getGlobal()) : nullptr;
  if (!global || !global->isConstant() || !global->hasDefinitiveInitializer() ||
      global->isThreadLocal() || global->getAddressSpace() != 0 ||
      global->getAlign().valueOrOne() > PoolAlign)
    return nullptr;
  const auto *table = dyn_cast<ConstantDataArray>(global->getInitializer());
  return table && table->getElementType()->isIntegerTy() && table->getElementByteSize() >= 4 &&
                 table->getNumElements() <= MostWords
             ? table
             : nullptr;
}

std::optional<unsigned> exponentBits(const SDNode &node, const SelectionDAG &dag) {
  if (node.getNumValues() != 2 || !node.getValueType(1).isScalarInteger() ||
      node.getOperationName(&dag) != "ffrexp")
    return std::nullopt;
  // The node does not say what it was promoted from, so the widest in the function counts.
  unsigned bits = 0;
  for (const Instruction &each : instructions(dag.getMachineFunction().getFunction()))
    if (const auto *call = dyn_cast<IntrinsicInst>(&each);
        call && call->getCalledFunction()->getName().starts_with("llvm.frexp"))
      bits = std::max(bits, call->getType()->getStructElementType(1)->getScalarSizeInBits());
  return bits != 0 && bits < node.getValueSizeInBits(1) ? std::optional(bits) : std::nullopt;
}

void boundVScale(DataModel &model, const SelectionDAG &dag) {
  // The options that bound the bits of a vector, and the bits for each unit of vscale.
  static constexpr std::array<std::pair<const char *, uint32_t>, 2> Options{
      {{"aarch64-sve-vector-bits-", 128}, {"riscv-v-vector-bits-", 64}}};
  const auto bound = [&](uint32_t least, uint32_t most) {
    if (most != 0)
      model.maxVScale = std::clamp(most, model.minVScale, model.maxVScale);
    model.minVScale = std::clamp<uint32_t>(PowerOf2Ceil(least), model.minVScale, model.maxVScale);
  };
  for (const auto &[stem, unit] : Options)
    bound(optionValue(stem + std::string("min")) / unit,
          optionValue(stem + std::string("max")) / unit);
  if (dag.getTarget().getTargetTriple().isRISCV())
    for (uint32_t bits = 64; bits <= 65536; bits *= 2)
      if (dag.getSubtarget().checkFeatures("+zvl" + std::to_string(bits) + "b"))
        bound(bits / 64, 0);
}

} // namespace lanefit::tool
