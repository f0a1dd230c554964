// The checks that roles cannot state: relations between types, and the ranges of immediates.
#include "dag/control.h"
#include "dag/simd.h"
#include "dag/verify_node.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace {

using llvm::Twine;

constexpr uint64_t AllFloatClasses = 1023;

bool isFixedVector(Type type) { return type.isVector() && !type.isScalable(); }
bool isAddress(Type type) { return type.isInt() || type.isPointer(); }

/// Whether both are vectors of one element that are both fixed or both scalable.
bool alike(Type a, Type b) {
  return a.isVector() && b.isVector() && a.withLanes(1) == b.withLanes(1);
}

bool isIntegerCondition(Cond cond) {
  return (cond >= Cond::UGT && cond <= Cond::ULE) || cond >= Cond::True || cond == Cond::False;
}

} // namespace

bool isValidPiece(const Piece &piece, Type part, const DataModel &model, const Limits &limits) {
  const Type whole = piece.whole;
  return !whole || (isValidType(whole, model, limits) && piece.fill <= Fill::Sign &&
                    piece.lanes != 0 && piece.lanes <= part.lanes() && piece.bits <= part.bits() &&
                    uint64_t{piece.firstLane} + piece.lanes <= whole.lanes() &&
                    uint64_t{piece.firstBit} + piece.bits <= whole.bits());
}

bool NodeVerifier::checkOpcode() {
  const Roles &roles = form->printed;
  if (roles.contains(role::CondCode)) {
    if (immediate() > static_cast<uint64_t>(Cond::True2))
      return fail("has no valid condition");
    if (const auto cond = static_cast<Cond>(immediate());
        !other.isFloat() && !isIntegerCondition(cond))
      return fail("cannot compare " + other.str() + " with " + llvm::StringRef(name(cond)));
  }
  if (roles.contains(role::ValueType)) {
    const Type type = Type::fromRaw(immediate());
    if (type != Type::integer(type.bits()) || type.bits() == 0 || type.bits() > same.bits())
      return fail("needs an integer ValueType no wider than " + same.element().str());
  }
  if ((roles.contains(role::Mask) || roles.contains(role::Length)) && !lanes.isVector())
    return fail("works on vectors, not on " + lanes.str());

  if (row->pattern != LanePattern::None) {
    const std::string_view wrong = patternProblem(node.op, result(), operand(0));
    return wrong.empty() ||
           fail(Twine(wrong) + ", but goes from " + operand(0).str() + " to " + result().str());
  }

  switch (row->shape) {
  case Shape::Leaf:
    return checkLeaf();
  case Shape::Plumbing:
    return checkPlumbing();
  case Shape::Opaque:
    return true;
  case Shape::Lanewise:
  case Shape::Compare:
    return checkLanewise();
  case Shape::Cast:
    return requireTypes(other.sameShape(same), "must keep the lanes") && checkCast();
  case Shape::Reduction:
    return checkReduction();
  case Shape::Structure:
    return checkStructure();
  case Shape::Memory:
  case Shape::Atomic:
    return checkAccess();
  }
  return true;
}

bool NodeVerifier::checkLeaf() {
  const Type type = result();
  bool fitting = true;
  switch (node.op) {
  case Op::Result:
    return fail("is not a node");
  case Op::Constant:
  case Op::TargetConstant:
  case Op::FrameIndex:
    fitting = isAddress(type) && !type.isVector();
    break;
  case Op::ConstantFP:
    fitting = type.isFloat() && !type.isVector();
    break;
  case Op::Undef:
  case Op::Poison:
  case Op::Register:
  case Op::Param:
  case Op::Shared:
    fitting = isValue(type);
    break;
  case Op::Symbol:
    fitting = type != Type::glue();
    break;
  default:
    break;
  }
  if (!fitting)
    return fail("cannot have the type " + type.str());
  if (node.op == Op::FrameIndex)
    return require(payload<StackSlot>().alignLog2 <= MaxAlignLog2, "is aligned too strictly");
  return node.op != Op::Register ||
         require(isValidPiece(payload<RegisterRef>().piece, type, model, limits),
                 "carries lanes or bits that it, or the whole value, does not have");
}

bool NodeVerifier::checkPlumbing() {
  if (isCall(node.op) || isTerminator(node.op))
    return checkControl();
  if (row->onlyInFunctions)
    return checkEffect();
  switch (node.op) {
  case Op::CopyToReg:
  case Op::CopyFromReg: {
    const Type value = node.op == Op::CopyToReg ? operand(2) : result();
    return require(operandOp(1) == Op::Register, "needs a Register as operand 1") &&
           (operand(1) == value ||
            fail("copies " + value.str() + " with a register of type " + operand(1).str()));
  }
  case Op::Mark:
    return fail("is only for the legalizer's own use");
  case Op::MergeValues:
    return require(llvm::equal(node.types, llvm::map_range(node.operands,
                                                           [&](Value v) { return graph.type(v); })),
                   "must give the types of its operands") &&
           require(!llvm::is_contained(node.types, Type::glue()), "cannot pass glue");
  case Op::BrCC:
    return require(!other.isVector(), "compares scalars") &&
           require(operandOp(3) == Op::Symbol, "needs a BasicBlock as its last operand");
  case Op::BrCond:
    return require(operandOp(2) == Op::Symbol, "needs a BasicBlock as its last operand");
  case Op::VAArg:
    return require(operandOp(2) == Op::Symbol, "needs a SrcValue as operand 2") &&
           require(!same.isScalable(), "cannot read a scalable vector") &&
           (immediate() == 0 || checkAlignment(immediate()));
  case Op::Libcall:
    return checkLibcall();
  default:
    return require(!same.isVector(), "works on scalars");
  }
}

bool NodeVerifier::checkLibcall() {
  const bool strict = has(node.flags, Flags::Strict);
  if (strict && node.types.back() != Type::chain())
    return fail("takes a chain, so it must give one last");
  if (node.payload.size() < 3)
    return fail("names no routine");
  Graph scratch;
  const Callee callee =
      scratch.callee(GraphWriter(scratch).append({Op::Libcall, node.types, {}, node.payload}));

  // Each value of the signature must be spread over parts that can hold it.
  const auto carried = [&](llvm::ArrayRef<CalleeValue> values, llvm::ArrayRef<Type> parts) {
    for (const CalleeValue &value : values) {
      if (!isValidType(value.type, model, limits) || !value.type.isData() ||
          value.type.isScalable() || value.parts == 0 || value.parts > parts.size())
        return false;
      uint64_t bits = 0;
      for (const Type part : parts.take_front(value.parts)) {
        if (!part.isData() || part.isScalable())
          return false;
        bits += part.totalBits();
      }
      if (bits < value.type.totalBits())
        return false;
      parts = parts.drop_front(value.parts);
    }
    return parts.empty();
  };
  llvm::SmallVector<Type> arguments;
  for (const Value value : node.operands.drop_front(strict))
    arguments.push_back(graph.type(value));
  return require(!callee.name.empty(), "names no routine") &&
         require(carried(callee.params, arguments), "has operands that do not fit its routine") &&
         require(carried(callee.results, node.types.drop_back(strict)),
                 "has results that do not fit its routine");
}

bool NodeVerifier::checkLanewise() {
  if (other && !other.sameShape(lanes) && (node.op != Op::SelectCC || other.isVector()))
    return requireTypes(false, "must keep the lanes");
  switch (node.op) {
  case Op::SetCCSignaling:
    return require(has(node.flags, Flags::Strict), "exists only in the strict form");
  case Op::SetCC:
    return require(!has(node.flags, Flags::Strict) || other.isFloat(), "compares floats");
  case Op::SCmp:
  case Op::UCmp:
    return require(same.bits() >= 2, "needs a result of at least two bits");
  case Op::Bswap:
    return require(same.bits() % 8 == 0, "needs whole bytes");
  case Op::PtrAdd:
    return require(isAddress(same), "works on pointers or integers");
  case Op::AssertAlign:
    return require(isAddress(same), "works on pointers or integers") && checkAlignment(immediate());
  case Op::IsFPClass:
  case Op::AssertNoFPClass:
    return require(immediate() <= AllFloatClasses, "needs a class mask from 0 to 1023");
  default:
    return row->operands != "xxI" ||
           require(immediate() <= same.bits(), "has a scale above its width");
  }
}

bool NodeVerifier::checkCast() {
  switch (node.op) {
  case Op::AnyExtend:
  case Op::ZeroExtend:
  case Op::SignExtend:
  case Op::FpExtend:
    return requireTypes(same.bits() > other.bits(), "must widen");
  case Op::FpTruncRound:
    return require(immediate() <= 4, "needs a rounding mode from 0 to 4; fp_round uses the "
                                     "current one") &&
           requireTypes(same.bits() < other.bits(), "must narrow");
  case Op::FpRound:
    return require(immediate() <= 1, "needs a flag that is 0 or 1") &&
           requireTypes(same.bits() < other.bits(), "must narrow");
  case Op::Truncate:
  case Op::TruncateSSatS:
  case Op::TruncateSSatU:
  case Op::TruncateUSatU:
    return requireTypes(same.bits() < other.bits(), "must narrow");
  case Op::Fp16ToFp:
  case Op::BF16ToFp:
    return requireTypes(other.bits() >= 16, "needs an operand of at least 16 bits");
  case Op::FpToFp16:
  case Op::FpToBF16:
    return requireTypes(same.bits() >= 16, "needs a result of at least 16 bits");
  case Op::PtrToInt:
    return requireTypes(isAddress(other), "takes pointers");
  case Op::IntToPtr:
    return requireTypes(isAddress(same), "gives pointers");
  case Op::AddrSpaceCast:
    return requireTypes(isAddress(same) && isAddress(other), "takes and gives pointers") &&
           checkAddressSpace(immediate() >> 32) && checkAddressSpace(immediate() & UINT32_MAX);
  default:
    return true;
  }
}

bool NodeVerifier::checkReduction() {
  if (!other.isVector())
    return fail("works on vectors, not on " + other.str());
  if (!same)
    return true;
  if (row->operands.front() != role::Same)
    return require(!same.isVector(), "gives a scalar");
  return requireTypes(same.isVector() && same.isScalable() == other.isScalable() &&
                          other.lanes() % same.lanes() == 0 &&
                          (same.bits() > other.bits() || same.element() == other.element()),
                      "needs inputs with a multiple of its lanes, and no wider");
}

bool NodeVerifier::checkSubvector(Type whole, Type part) {
  if (!whole.isVector() || !part.isVector() || whole.element() != part.element() ||
      (part.isScalable() && !whole.isScalable()))
    return fail("cannot take " + part.str() + " as a part of " + whole.str());
  // A fixed part of a scalable vector is out of range only at run time.
  const uint64_t room = whole.isScalable() == part.isScalable() ? whole.lanes() : Type::MaxCount;
  return (immediate() <= room && immediate() + part.lanes() <= room) ||
         fail("places " + part.str() + " at lane " + Twine(static_cast<int64_t>(immediate())) +
              ", outside " + whole.str());
}

bool NodeVerifier::checkStructure() {
  const size_t count = node.operands.size();
  switch (node.op) {
  case Op::Bitcast:
    return requireTypes(same.totalBits() == other.totalBits() &&
                            same.isScalable() == other.isScalable(),
                        "must keep the size");
  case Op::BuildPair:
    return requireTypes(!same.isVector() && !other.isVector() && same.bits() == 2 * other.bits(),
                        "joins two scalars of half its width");
  case Op::ExtractElement:
    return requireTypes(!same.isVector() && !other.isVector() && other.bits() == 2 * same.bits(),
                        "takes half of a scalar") &&
           require(immediate() <= 1, "takes half 0 or half 1");
  case Op::VScale:
    return require(!same.isVector(), "gives a scalar");
  default:
    break;
  }

  if (!lanes.isVector())
    return fail("works on vectors, not on " + lanes.str());
  switch (node.op) {
  case Op::BuildVector:
    return require(!same.isScalable(), "cannot make a scalable vector") &&
           (count == same.lanes() || fail("has " + Twine(count) + " operands for " + same.str()));
  case Op::SplatVectorParts:
    return require(
        count != 0 && count * operand(0).bits() >= same.bits() &&
            (count - 1) * operand(0).bits() < same.bits() &&
            llvm::all_of(node.operands, [&](Value part) { return graph.type(part) == operand(0); }),
        "needs parts of one type that make up a lane");
  case Op::ConcatVectors:
    return (alike(same, other) && count * other.lanes() == same.lanes()) ||
           fail("cannot make " + same.str() + " from " + Twine(count) + " of " + other.str());
  case Op::InsertSubvector:
    return checkSubvector(same, other);
  case Op::ExtractSubvector:
    return checkSubvector(other, same);
  case Op::VectorShuffle:
    return requireTypes(alike(same, other) && isFixedVector(same),
                        "works on fixed vectors of one element") &&
           require(llvm::all_of(node.payload,
                                [&](uint32_t lane) { return lane + 1 <= 2 * other.lanes(); }),
                   "picks a lane that its operands do not have");
  case Op::VectorSplice:
  case Op::VpSplice: {
    const auto offset = static_cast<int64_t>(immediate());
    const int64_t most = same.isScalable() ? Type::MaxCount : same.lanes();
    return require(offset >= -most && offset <= most, "has an offset outside the vector");
  }
  case Op::VectorInterleave:
  case Op::VectorDeinterleave:
    return require(count == node.types.size(), "gives as many vectors as it takes");
  case Op::AnyExtendVectorInReg:
  case Op::ZeroExtendVectorInReg:
  case Op::SignExtendVectorInReg:
    return requireTypes(other.isVector() && same.isScalable() == other.isScalable() &&
                            same.lanes() <= other.lanes() && same.bits() > other.bits(),
                        "widens the first lanes of its operand");
  case Op::ActiveLaneMask:
    return require(operand(0) == operand(1), "needs operands of one type");
  case Op::LoopDependenceWar:
  case Op::LoopDependenceRaw:
    return require(operand(0) == operand(1), "needs addresses of one type") &&
           require(operandOp(2) != Op::Constant || !graph.constant(node.operands[2]).isZero(),
                   "needs an element size of at least 1") &&
           require(immediate() <= Type::MaxCount, "has a first lane that no vector has");
  default:
    return true;
  }
}

} // namespace lanefit
