// Operations that move lanes, make them, or reinterpret their bits.
#include "dag/semantics/operation.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

class Structure {
public:
  explicit Structure(const Step &step)
      : step(step), machine(step.machine), type(step.type()), width(type.bits()),
        count(machine.lanes(type)), out(step.out().lanes) {}

  void run() {
    switch (step.op) {
    case Op::Bitcast:
      return reinterpret(lanes(0), width, machine.model.bigEndian, out);
    case Op::BuildPair:
    case Op::SplatVectorParts:
      return out.assign(count, joinedScalars());
    case Op::ExtractElement:
      // Half 0 of a `ppcf128` is its tail, even where that lies in the high bits.
      return out.push_back(step.scalar(0).slice(
          (step.immediate() != 0) != hasLowHead(step.in(0).type, machine.model.bigEndian) ? width
                                                                                          : 0,
          width));
    case Op::BuildVector:
      return each([&](size_t i) { return step.scalar(i).low(width); });
    case Op::ScalarToVector:
      return each([&](size_t i) { return i == 0 ? step.scalar(0).low(width) : poison(); });
    case Op::SplatVector:
      return out.assign(count, step.scalar(0).low(width));
    case Op::VpSplat:
      return eachEnabled([&](size_t, const Bits &) { return step.scalar(0).low(width); });
    case Op::StepVector:
      return each([&](size_t i) { return multiple(i); });
    case Op::VScale:
      return out.push_back(multiple(machine.trial.vscale));
    case Op::InsertVectorElt:
      out = step.in(0).lanes;
      replace(out, step.scalar(2).bits, step.scalar(1).low(width));
      return allPoisonIf(!isBelow(2, count));
    case Op::ExtractVectorElt:
      out.push_back(machine.resize(pick(lanes(0), step.scalar(1).bits), width, Fill::Any));
      return allPoisonIf(!isBelow(1, lanes(0).size()));
    case Op::ConcatVectors:
      return each([&](size_t i) { return joined(i); });
    case Op::InsertSubvector:
      return insertSubvector();
    case Op::ExtractSubvector:
      return each([&, first = machine.scaled(step.immediate(), type)](size_t i) {
        return first + count <= lanes(0).size() ? lanes(0)[first + i] : poison();
      });
    case Op::VectorShuffle:
      return each([&, mask = step.graph.shuffleMask(step.node)](size_t i) {
        const int32_t from = mask[i % mask.size()];
        return from < 0 ? machine.undef(type) : joined(from);
      });
    case Op::VectorReverse:
      return out.append(lanes(0).rbegin(), lanes(0).rend());
    case Op::VpReverse:
      return eachEnabled(
          [&](size_t i, const Bits &length) { return pick(lanes(0), length - (i + 1)); });
    case Op::VectorSplice:
    case Op::VectorSpliceLeft:
    case Op::VectorSpliceRight:
      return splice();
    case Op::VpSplice:
      return vpSplice();
    case Op::VectorInterleave:
    case Op::VectorDeinterleave:
      return interleave();
    case Op::VectorCompress:
      return compress();
    case Op::AnyExtendVectorInReg:
      return extendInReg(Fill::Any);
    case Op::ZeroExtendVectorInReg:
      return extendInReg(Fill::Zero);
    case Op::SignExtendVectorInReg:
      return extendInReg(Fill::Sign);
    case Op::ActiveLaneMask:
    case Op::LoopDependenceWar:
    case Op::LoopDependenceRaw:
      return laneMask();
    default:
      return machine.giveUp("the interpreter has no meaning for it");
    }
  }

private:
  ArrayRef<Lane> lanes(size_t operand) const { return step.in(operand).lanes; }
  Lane poison() const { return machine.poison(width); }
  void allPoisonIf(Flag when) {
    if (when.maybe())
      for (Lane &lane : out)
        lane = machine.poisonIf(when, std::move(lane));
  }
  /// A lane of the operands laid end to end.
  const Lane &joined(size_t i) const { return lanes(i / lanes(0).size())[i % lanes(0).size()]; }
  /// Whether an operand is known, and below `bound`.
  Flag isBelow(size_t operand, size_t bound) const {
    return step.scalar(operand).known() && step.scalar(operand).bits.below(bound);
  }

  template <typename Make>
  void each(Make make) {
    for (size_t i = 0; i < count; ++i)
      out.push_back(make(i));
  }
  template <typename Make>
  void eachEnabled(Make make) {
    const size_t last = step.operands.size() - 1;
    const Enabled enabled(machine, &step.in(last - (step.op == Op::VpSplice ? 2 : 1)),
                          &step.in(last), count);
    each([&](size_t i) { return machine.poisonIf(!enabled[i].on(), make(i, enabled.length)); });
  }

  Lane multiple(uint64_t times) const {
    return Lane(Bits::ofSigned(width, static_cast<int64_t>(step.immediate())) *
                Bits::of(width, times));
  }

  Lane joinedScalars() const {
    SmallVector<Lane, 2> parts;
    for (size_t i = 0; i < step.operands.size(); ++i)
      parts.push_back(joinLanes(lanes(i), machine.model.bigEndian));
    const bool isHighFirst = step.op == Op::BuildPair && hasLowHead(type, machine.model.bigEndian);
    return machine.resize(joinLanes(parts, isHighFirst), width, Fill::Any);
  }

  void insertSubvector() {
    const uint64_t first = machine.scaled(step.immediate(), step.in(1).type);
    out = step.in(0).lanes;
    if (first > count || lanes(1).size() > count - first)
      return allPoisonIf(true);
    llvm::copy(lanes(1), out.begin() + first);
  }

  /// Lane `i` of the first `length` lanes of one operand, followed by the other's.
  Lane spliced(const Bits &i, const Bits &length) const {
    return ite(i.ult(length), pick(lanes(0), i), pick(lanes(1), i - length));
  }

  void splice() {
    const bool isOlder = step.op == Op::VectorSplice;
    const Bits fixed = Bits::of(64, step.immediate());
    const Bits amount = isOlder ? fixed.abs() : step.scalar(2).bits.zext(64);
    const bool fromEnd = isOlder ? fixed.sign().surely() : step.op == Op::VectorSpliceRight;
    const Bits length = Bits::of(64, count);
    each([&](size_t i) { return spliced((fromEnd ? length - amount : amount) + i, length); });
    allPoisonIf(isOlder ? !amount.below(count + 1) : !isBelow(2, count + 1));
  }

  void vpSplice() {
    const Bits length = Enabled(machine, nullptr, &step.in(3), count).length;
    const int64_t offset = static_cast<int32_t>(step.immediate());
    const Bits first = offset < 0 ? length + offset : Bits::of(64, offset);
    eachEnabled([&](size_t i, const Bits &) { return spliced(first + i, length); });
    allPoisonIf(length.below(offset < 0 ? -offset : offset + 1));
  }

  void interleave() {
    const size_t ways = step.operands.size();
    for (size_t result = 0; result < ways; ++result)
      for (size_t i = 0; i < count; ++i) {
        const size_t flat = result * count + i;
        step.out(result).lanes.push_back(step.op == Op::VectorInterleave
                                             ? lanes(flat % ways)[flat / ways]
                                             : joined(i * ways + result));
      }
  }

  void compress() {
    const Enabled enabled(machine, &step.in(1), nullptr, count);
    out = step.in(2).lanes;
    Bits next = Bits::of(APInt(64, count).getActiveBits(), 0);
    Flag unknown;
    for (size_t i = 0; i < count; ++i) {
      const Truth on = enabled[i];
      replace(llvm::MutableArrayRef<Lane>(out).take_front(i + 1), next, lanes(0)[i], on.value);
      next = next + Bits::count(on.value, next.width());
      unknown = unknown || on.unknown;
    }
    allPoisonIf(unknown);
  }

  void extendInReg(Fill fill) {
    each([&](size_t i) { return machine.resize(lanes(0)[i], width, fill); });
  }

  /// Compares without wrapping, in integers that are wide enough for anything.
  void laneMask() {
    const bool counts = step.op == Op::ActiveLaneMask;
    const unsigned exact = std::max(step.scalar(0).width(), step.scalar(1).width()) +
                           (counts ? 34 : step.scalar(2).width() + 98);
    const auto operand = [&](size_t i) { return step.scalar(i).bits.zext(exact); };
    Bits distance = operand(1) - operand(0);
    if (step.op == Op::LoopDependenceRaw)
      distance = distance.abs();
    const Bits size = counts ? Bits::of(exact, 1) : operand(2);
    const Bits first =
        Bits::of(exact, counts ? 0 : step.immediate()) * Bits::of(exact, machine.scaled(1, type));
    const Flag independent = !counts && (distance.sign() || distance.isZero());
    each([&](size_t i) {
      const Flag isSet = independent || (size * (first + i)).slt(distance);
      return machine.boolean(Lane(Bits::count(isSet)), type);
    });
    for (size_t i = 0; i < step.operands.size(); ++i)
      allPoisonIf(!step.scalar(i).known());
    // LLVM subtracts with wrapping, since no object straddles the middle or the top of memory.
    if (!counts && machine.trial.byLLVM && !machine.isAfter())
      allPoisonIf(step.scalar(0).bits.sign() != step.scalar(1).bits.sign());
  }

  const Step &step;
  Machine &machine;
  Type type;
  unsigned width;
  size_t count;
  SmallVector<Lane, 1> &out;
};

} // namespace

void evaluateStructure(const Step &step) { Structure(step).run(); }

} // namespace lanefit::eval
