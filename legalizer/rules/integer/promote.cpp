// Promotion: an operation on a narrow integer is done in the wider type that carries it.
#include "legalizer/rules/integer/integer.h"

namespace lanefit::integer {
namespace {

using llvm::APInt;

// Vectors may be held in several widths; that of an operand which has nodes costs no conversion.
Type carrierOf(Builder &b, const Inst &inst) {
  const bool second = inst[0].type.isVector() && inst.args.size() > 1 &&
                      inst[1].type == inst[0].type && b.constantOf(inst[0]);
  return b.carrier(inst[second ? 1 : 0]);
}

class Promotion {
public:
  Promotion(Builder &b, const Inst &inst, Type wide)
      : b(b), inst(inst), wide(wide), bits(inst[0].type.bits()), gap(wide.bits() - bits) {}

  Out run() {
    using enum Op;
    if (inst.is(And, Or, Xor))
      return logic();
    if (inst.is(Add, Sub, Mul, Shl))
      return wrapping();
    if (inst.is(SetCC))
      return compare();
    if (inst.is(AvgFloorS, AvgFloorU, AvgCeilS, AvgCeilU) && !isNative())
      return average();
    if (inst.is(SMulO, UMulO))
      return holdsProduct() ? checked(Mul) : topAligned();
    if (inst.is(SShlSat, UShlSat, SMulFixSat, UMulFixSat))
      return isNative() ? topAligned() : applyIdentity(b, inst);
    if (inst.is(SDivFix, UDivFix, SDivFixSat, UDivFixSat) && (!isNative() || holdsScaledDividend()))
      return applyIdentity(b, inst);
    if (inst.is(SDivFixSat, UDivFixSat))
      return topAligned();
    if (inst.is(MulHS, MulHU, ClmulH, ClmulR))
      return highHalf(inst.is(MulHS, MulHU) ? Mul : Clmul, inst.is(ClmulR) ? bits - 1 : bits);
    if (inst.is(SMulLoHi, UMulLoHi))
      return wholeProduct();
    if (inst.is(Ctlz, CtlzZeroUndef, Ctls))
      return leadingCount();
    if (inst.is(Cttz)) {
      // A one just above the value stops the count there.
      const Val stop = b.constant(wide, APInt::getOneBitSet(wide.bits(), bits));
      return narrow(b.op(CttzZeroUndef, b.bitOr(extend(0, Fill::Any), stop)), Fill::Zero);
    }
    if (inst.is(Bswap) &&
        (wide.bits() % (b.isLegal(wide) ? 16 : 8) != 0 || (bits == 16 && !isNative())))
      return applyIdentity(b, inst);
    if (inst.is(Bswap, BitReverse))
      return lower(b.op(inst.op, extend(0, Fill::Any)), Fill::Zero);
    if (inst.is(Fshl, Fshr))
      return funnel();
    if (const Op op = uncheckedOp(inst.op); op != Result)
      return inst.second ? checked(op) : saturatingSum(op);
    return byTable();
  }

private:
  Val extend(size_t operand, Fill fill) { return b.resize(inst[operand], wide.bits(), fill); }
  Val narrow(Val x, Fill fill = Fill::Any) { return b.narrow(x, bits, fill); }
  /// An operand in the top bits of the carrier, with zeros below.
  Val raise(size_t operand) { return b.shl(extend(operand, Fill::Any), gap); }
  Val lower(Val x, Fill fill) { return narrow(shiftRight(b, x, gap, fill), fill); }
  /// The same operation on other operands, in the carrier.
  Out redo(llvm::ArrayRef<Val> args, Flags flags = Flags::None) {
    const Type second = inst.second == inst.type ? wide : inst.second;
    return b.emit(Inst{inst.op, wide, args, inst.imm, flags, second});
  }
  bool isNative() { return b.has(inst.op, wide); }
  bool holdsProduct() const { return gap >= bits; }
  /// Whether a fixed-point division can be an ordinary one in a register.
  bool holdsScaledDividend() {
    const Type widest = wide.isVector() ? wide : b.limbType(wide);
    return bits + inst.imm + (signedness(inst.op) == Fill::Sign ? 1 : 0) <= widest.bits();
  }
  int filledCount(Fill fill) { return int{b.isFilled(inst[0], fill)} + b.isFilled(inst[1], fill); }
  bool bothFilled(Fill fill) { return b.isFilled(inst[0], fill) && b.isFilled(inst[1], fill); }
  /// The extension that costs less, where zeros and sign bits would both do.
  Fill cheaperFill() {
    return filledCount(Fill::Sign) > filledCount(Fill::Zero) ? Fill::Sign : Fill::Zero;
  }
  Val binary(Op op, Fill fill) {
    const Val x = extend(0, fill);
    return b.op(op, x, extend(1, fill));
  }

  // The opcode table says what the new bits of each operand must be, and those of the result are.
  Out byTable() {
    const OpInfo &row = info(inst.op);
    if (row.newBits[0] == NewBits::Unfit)
      return applyIdentity(b, inst);
    const Fill either = row.newBits[0] == NewBits::Either ? cheaperFill() : Fill::Any;
    const auto fillOf = [&](NewBits kind) {
      return kind == NewBits::Either ? either : fillFor(kind);
    };
    llvm::SmallVector<Val, 3> args;
    for (size_t i = 0; i < inst.args.size(); ++i)
      args.push_back(row.newBits[i] == NewBits::Keep ? inst[i] : extend(i, fillOf(row.newBits[i])));
    if (row.shape == Shape::Compare)
      return b.emit(inst.op, inst.type, args);
    // `exact` speaks of the low bits, so it alone is as true in the carrier.
    const Flags flags = inst.flags - (IntegerPromises - Flags::Exact);
    return narrow(redo(args, flags).value, fillOf(row.resultBits));
  }

  // Logic keeps a fill that both operands have, and `and` the zeros of either.
  Val logic() {
    // A top limb that is all ones needs no `and`, unless zeros are put above it.
    if (inst.op == Op::And && !b.isLegal(wide))
      if (const std::optional<APInt> mask = b.constantOf(inst[1]);
          mask && mask->isNegative() && mask->getNumSignBits() + gap >= b.limbType(wide).bits())
        return narrow(binary(inst.op, Fill::Any));
    const Fill preferred =
        bits == 1 && b.model.booleans(wide) == Fill::Sign ? Fill::Sign : Fill::Zero;
    for (const Fill fill : {preferred, preferred == Fill::Sign ? Fill::Zero : Fill::Sign})
      if (bothFilled(fill))
        return narrow(binary(inst.op, fill), fill);
    if (inst.op == Op::And)
      for (const size_t clean : {1U, 0U})
        if (b.isFilled(inst[clean], Fill::Zero)) {
          const Val other = extend(1 - clean, Fill::Any);
          return narrow(b.bitAnd(other, extend(clean, Fill::Zero)), Fill::Zero);
        }
    return narrow(binary(inst.op, Fill::Any));
  }

  // A result that is promised not to wrap has the fill of its operands.
  Val wrapping() {
    const bool shifts = inst.op == Op::Shl;
    const auto keeps = [&](Flags promise, Fill fill) {
      return has(inst.flags, promise) && (shifts ? b.isFilled(inst[0], fill) : bothFilled(fill));
    };
    Fill fill = Fill::Any;
    if (keeps(Flags::Nuw, Fill::Zero))
      fill = Fill::Zero;
    else if (keeps(Flags::Nsw, Fill::Sign))
      fill = Fill::Sign;
    return narrow(shifts ? b.shl(extend(0, fill), inst[1]) : binary(inst.op, fill), fill);
  }

  // Sign extension keeps the unsigned order too.
  Val compare() {
    const Fill fill = isSigned(inst.cond()) ? Fill::Sign : cheaperFill();
    const Val x = extend(0, fill);
    return b.compare(inst.cond(), x, extend(1, fill));
  }

  // The carrier has room for the sum.
  Val average() {
    const Fill fill = signedness(inst.op);
    Val sum = binary(Op::Add, fill);
    if (inst.is(Op::AvgCeilS, Op::AvgCeilU))
      sum = b.add(sum, b.constant(wide, 1));
    return narrow(shiftRight(b, sum, 1, fill), fill);
  }

  // The carrier has room for the exact result, which overflows if truncation changes it.
  Out checked(Op op) {
    const Fill fill = signedness(inst.op);
    Val exact = binary(op, fill);
    if (inst.args.size() > 2)
      exact = applyCarry(b, op, exact, inst[2]);
    if (fill == Fill::Sign) {
      const Val wrapped = b.sext(narrow(exact), wide.bits());
      return {narrow(wrapped, fill), b.compare(Cond::NE, wrapped, exact)};
    }
    const Val most = b.constant(wide, APInt::getLowBitsSet(wide.bits(), bits));
    const Val overflowed = b.compare(Cond::UGT, exact, most);
    return {narrow(exact), overflowed};
  }

  Val saturatingSum(Op op) {
    const Fill fill = signedness(inst.op);
    if (!b.isLegal(wide))
      return applyIdentity(b, inst).value;
    if (inst.op == Op::USubSat) {
      const Fill either = cheaperFill();
      return narrow(binary(inst.op, either), either == Fill::Zero ? either : Fill::Any);
    }
    if (isNative() && inst.op == Op::UAddSat && !bothFilled(fill))
      return byTable().value;
    if (isNative() && !bothFilled(fill))
      return lower(redo({raise(0), raise(1)}).value, fill);
    return saturate(b, binary(op, fill), fill, bits, fill);
  }

  // With the first operand in the top bits, the carrier overflows where the narrow type does.
  Out topAligned() {
    const Fill fill = signedness(inst.op);
    const bool shifts = info(inst.op).operands.back() == role::Amount;
    const auto [value, overflowed] = redo({raise(0), shifts ? inst[1] : extend(1, fill)});
    return {lower(value, fill), overflowed};
  }

  // The bits of the whole product from `first` up. Raising a factor moves them to the high half.
  Val highHalf(Op op, uint32_t first) {
    const Fill fill = signedness(inst.op);
    if (holdsProduct())
      return narrow(shiftRight(b, binary(op, fill), first, fill), fill);
    return narrow(redo({raise(0), extend(1, fill)}).value, fill);
  }

  Out wholeProduct() {
    const Fill fill = signedness(inst.op);
    const Val low = narrow(binary(Op::Mul, holdsProduct() ? fill : Fill::Any));
    return {low, b.op(fill == Fill::Sign ? Op::MulHS : Op::MulHU, inst[0], inst[1])};
  }

  // The new bits are counted too, and taken off again.
  Val leadingCount() {
    if (inst.op == Op::CtlzZeroUndef && b.isLegal(wide))
      return narrow(b.op(inst.op, raise(0)), Fill::Zero);
    const Val all = b.op(inst.op, extend(0, signedness(inst.op)));
    const Val count = fit(b, all, countBits(b, wide), Fill::Zero);
    return fit(b, b.sub(count, b.constant(count.type, gap)), bits, Fill::Zero);
  }

  // With the low operand raised, the two lie side by side as they do in the narrow type.
  Val funnel() {
    const bool known = b.constantOf(inst[2]).has_value();
    if (b.isLegal(wide) ? !isNative() : known)
      return applyIdentity(b, inst).value;
    Val amount = reduceAmount(b, inst[2], inst.type);
    if (inst.op == Op::Fshr)
      amount = b.add(amount, b.constant(amount.type, gap));
    return narrow(redo({extend(0, Fill::Any), raise(1), amount}).value);
  }

  Builder &b;
  const Inst &inst;
  const Type wide;
  const uint32_t bits;
  const uint32_t gap;
};

} // namespace

Out promote(Builder &b, const Inst &inst, Type wide) {
  return Promotion(b, inst, wide ? wide : carrierOf(b, inst)).run();
}

} // namespace lanefit::integer
