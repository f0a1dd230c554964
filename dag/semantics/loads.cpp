// The nodes that load and store. The roles of their operands say which lanes go where.
#include "dag/op_info.h"
#include "dag/semantics/access.h"
#include "dag/semantics/operation.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit::eval {
namespace {

class MemoryNode {
public:
  explicit MemoryNode(const Step &step)
      : step(step), machine(step.machine), access(step.graph.access(step.node)),
        roles(operandRoles(step.graph, step.node)), loads(info(step.op).results[0] == role::Same),
        element(access.type.element()), type(loads ? step.type() : step.in(1).type),
        base(operand(role::Address)->lanes[0]), hint(step.plan.hints[step.node]) {
    if (element != type.element() && hint.use == Use::Data && hint.element.bits() > element.bits())
      hint.element = element;
    if (const AccessFacts *facts = step.plan.facts(step.node); facts && step.op == Op::Load) {
      hint.least = facts->least;
      hint.count = facts->count;
    }
  }

  void run() {
    if (access.indexing != Indexing::None)
      updateAddress();
    if (const uint32_t bits = machine.model.pointer(access.addressSpace).bits();
        base.width() < bits)
      base = machine.resize(base, bits, Fill::Zero);
    if (step.op == Op::TransferRead || step.op == Op::TransferWrite)
      transfer();
    else if (step.op == Op::Load || step.op == Op::Store)
      whole();
    else
      laneByLane();
    if (step.op == Op::VpLoadFF && !machine.stopped())
      stopAnywhere();
  }

private:
  const Datum *operand(char letter) const {
    const auto *found = llvm::find(roles, letter);
    return found == roles.end() ? nullptr : &step.in(found - roles.begin());
  }

  Lane sum(Op op, const Lane &a, const Lane &b, bool isSigned = true) const {
    const Type pointer = Type::integer(a.width());
    return apply(machine, {.op = op, .type = pointer, .from = pointer}, a,
                 machine.resize(b, a.width(), isSigned ? Fill::Sign : Fill::Zero));
  }
  Lane offset(const Lane &from, const Lane &count, uint64_t unit, bool isSigned = true) const {
    return sum(Op::Add, from, sum(Op::Mul, Lane(Bits::of(from.width(), unit)), count, isSigned));
  }

  void updateAddress() {
    const Indexing mode = access.indexing;
    const bool adds = mode == Indexing::PreInc || mode == Indexing::PostInc;
    const Lane next = sum(adds ? Op::Add : Op::Sub, base, step.scalar(step.operands.size() - 1));
    step.out(loads ? 1 : 0).lanes.push_back(next);
    if (mode == Indexing::PreInc || mode == Indexing::PreDec)
      base = next;
  }

  Lane convert(const Lane &lane, Type from, Type to) const {
    return resizeInAccess(machine, lane, from, to, access.extension);
  }

  /// On memory of whole words, no single access can stand for one that is misaligned, has several
  /// lanes or an odd size, or must be merged atomically.
  Volatility volatilityOf(Type lane, size_t count) const {
    if (!access.isVolatile)
      return Volatility::None;
    const DataModel &model = machine.model;
    const uint64_t bytes = (uint64_t{lane.bits()} * count + 7) / 8;
    const uint64_t unit = count == 1 ? bytes : 1;
    const bool isWholeWords = unit % model.wordBytes == 0 && access.align() >= model.wordBytes;
    const bool isOneField = count == 1 && llvm::isPowerOf2_64(bytes) && access.align() >= bytes &&
                            (loads || model.mergeBytes == 0);
    return isWholeWords || isOneField || access.ordering != Ordering::None || machine.isAfter()
               ? Volatility::Exact
               : Volatility::Loose;
  }

  Stretch stretchAt(const Bits &address, Type lane, size_t count = 1) const {
    return {address, lane, count, access.addressSpace, volatilityOf(lane, count), access.ordering};
  }

  /// An index into a slot or a table may not lead out of it, however far.
  void stayInObject(uint64_t address) const {
    const Graph &graph = step.graph;
    const Value sum = step.operands[loads ? 1 : 2];
    if (graph[sum].op != Op::Add)
      return;
    const Stack &stack = machine.trial.stack;
    for (const Value term : graph.operands(sum))
      if (graph[term].op == Op::FrameIndex || isPool(graph, term))
        machine.trapIf(stack.near(address) !=
                           stack.near(step.frame[term].lanes[0].bits.number().getZExtValue()),
                       "it lies outside the object that it indexes");
  }

  /// An atomic access moves one integer, so poison in a lane is poison in all.
  void spreadPoison(Lanes &lanes) const {
    if (access.ordering == Ordering::None || machine.isAfter())
      return;
    Flag isPoison = false;
    for (const Lane &lane : lanes)
      isPoison = isPoison || machine.isPoison(lane);
    for (Lane &lane : lanes)
      lane = machine.poisonIf(isPoison, std::move(lane));
  }

  void whole() const {
    const Stretch stretch = stretchAt(addressIn(machine, base), element, machine.lanes(type));
    checkAlignment(machine, stretch.address, access.align(), machine.model.leastAlign(access.type));
    if (machine.trial.byLLVM && !machine.isAfter() && access.baseAlignLog2 > access.alignLog2)
      checkAlignment(machine, stretch.address + static_cast<uint64_t>(-access.offset),
                     uint64_t{1} << access.baseAlignLog2, 1);
    if (machine.trial.byLLVM && !machine.isAfter() && stretch.address.isNumber())
      stayInObject(stretch.address.number().getZExtValue());
    const bool converts = element != type.element();
    SmallVector<Lane, 8> lanes;
    if (!loads) {
      if (!converts && access.ordering == Ordering::None)
        return store(machine, stretch, step.in(1).lanes);
      for (const Lane &lane : step.in(1).lanes)
        lanes.push_back(convert(lane, type, element));
      spreadPoison(lanes);
      return store(machine, stretch, lanes);
    }
    Lanes &loaded = converts ? static_cast<Lanes &>(lanes) : step.out().lanes;
    load(machine, stretch, hint, loaded);
    spreadPoison(loaded);
    if (hint.count != 0)
      for (Lane &lane : loaded) {
        const Flag isWithin = (lane.bits - Bits::of(lane.width(), hint.least)).below(hint.count);
        lane = machine.poisonIf(!isWithin, std::move(lane));
      }
    for (const Lane &lane : lanes)
      step.out().lanes.push_back(convert(lane, element, type));
    constexpr uint64_t PageBytes = 4096;
    if (!access.isVolatile && access.ordering == Ordering::None)
      permitReading(machine, stretch,
                    llvm::alignTo(stretch.bytes(), std::min(access.align(), PageBytes)));
  }

  /// Loads or stores lane `i`, whole bytes from an address. Returns what is loaded.
  Lane accessLane(size_t i, const Bits &address) const {
    const Stretch stretch = stretchAt(address, element);
    if (loads)
      return convert(loadScalar(machine, stretch, hint), element, type);
    if (step.op == Op::Histogram)
      store(machine, stretch, sum(Op::Add, loadScalar(machine, stretch), step.scalar(1)));
    else
      store(machine, stretch, convert(step.in(1).lanes[i], type, element));
    return {};
  }

  /// The same for the lane at a position of a bit-packed vector, which shares its bytes.
  Lane accessPacked(size_t i, const Bits &address, size_t position, size_t count) const {
    const bool bigEndian = machine.model.bigEndian;
    const uint64_t width = element.bits();
    const uint64_t first = (bigEndian ? count - 1 - position : position) * width;
    const uint64_t bytes = (first + width + 7) / 8 - first / 8;
    const uint64_t skipped = bigEndian ? (count * width + 7) / 8 - first / 8 - bytes : first / 8;
    Stretch stretch = stretchAt(address + skipped, Type::integer(8 * bytes));
    stretch.volatility = access.isVolatile ? Volatility::Loose : Volatility::None;
    Lane held = loadScalar(machine, stretch);
    if (loads)
      return convert(held.slice(first % 8, width), element, type);
    held.insert(convert(step.in(1).lanes[i], type, element), first % 8);
    store(machine, stretch, held);
    return {};
  }

  /// Accesses a lane if a condition holds. Otherwise a load gives `kept`.
  template <typename Make>
  void accessIf(Flag happens, const Lane &kept, Make make) const {
    if (happens.never())
      return loads ? step.out().lanes.push_back(kept) : void();
    const Machine::Guard guard(machine, happens);
    const Lane lane = make();
    if (loads)
      step.out().lanes.push_back(ite(happens, lane, kept));
  }

  /// The address of a lane of a gather or of a strided access.
  Lane scattered(size_t i) const {
    if (const Datum *stride = operand(role::Stride))
      return offset(base, stride->lanes[0], i);
    const Lane &index = operand(role::Index)->lanes[i];
    if (access.guessedIndex && index.width() < base.width() && index.bits.sign().maybe())
      machine.doubt = "the dump does not say whether the index of a gather or scatter is signed";
    return offset(base, index, access.scale, access.signedIndex);
  }

  void laneByLane() const {
    const Datum *mask = operand(operand(role::Mask) != nullptr ? role::Mask : role::Condition);
    const size_t count = mask->lanes.size();
    const Enabled enabled(machine, mask, operand(role::Length), count);
    const bool apart = operand(role::Index) != nullptr || operand(role::Stride) != nullptr;
    const Datum *kept = operand(role::Same);
    const uint64_t needed =
        machine.model.leastAlign(apart || access.compressed ? element : access.type);
    const bool isPacked = !apart && element.bits() % 8 != 0 && type.isVector();
    const Lane poison = machine.poison(type.bits());
    Bits done = Bits::of(APInt(64, count).getActiveBits(), 0);
    for (size_t i = 0; i < count && !machine.stopped(); ++i) {
      const Truth on = enabled[i];
      machine.trapIfOpen(
          on.unknown, [&] { return "lane " + std::to_string(i) + " of the mask is not defined"; });
      accessIf(on.value, loads && kept != nullptr ? kept->lanes[i] : poison, [&] {
        const Bits address = addressIn(machine, apart ? scattered(i) : base);
        checkAlignment(machine, address, access.align(), needed);
        const Bits position = access.compressed ? done : Bits::of(64, apart ? 0 : i);
        if (isPacked)
          return accessPacked(i, address, machine.settle(position).value_or(0), count);
        const unsigned width = address.width();
        return accessLane(i,
                          address + position.zext(width) * Bits::of(width, element.storeBytes()));
      });
      if (access.compressed)
        done = done + Bits::count(on.value, done.width());
    }
  }

  /// A first-faulting load may give up after any lane, so only the first is sure to be read.
  void stopAnywhere() const {
    const Lane &length = operand(role::Length)->lanes[0];
    const Type countType = step.out(1).type;
    const Flag isOpen = !machine.isAfter() && !length.bits.below(2);
    step.out(1).lanes.push_back(
        machine.undefIf(isOpen, machine.resize(length, countType.bits(), Fill::Zero), countType));
    for (Lane &lane : llvm::drop_begin(step.out().lanes))
      lane = machine.poisonIf(isOpen, std::move(lane));
  }

  void transfer() const {
    constexpr size_t FirstDimension = 4;
    const size_t last = step.operands.size() - 3;
    const auto within = [&](size_t dimension, size_t lane) {
      const Lane &size = step.scalar(dimension);
      const Lane &index = step.scalar(dimension + 2);
      machine.trapIfOpen(!size.known() || !index.known(), "a size or an index is not defined");
      const unsigned exact = std::max({size.width(), index.width(), 64U}) + 1;
      const Bits at = index.bits.sext(exact) + lane;
      return !at.sign() && at.slt(size.bits.sext(exact));
    };
    const uint64_t unit = element.storeBytes();
    Lane start = offset(base, step.scalar(FirstDimension - 1), unit);
    for (size_t dimension = FirstDimension; dimension <= last; dimension += 3) {
      if (dimension != last)
        machine.trapIf(!within(dimension, 0), "an index is out of bounds");
      const Lane stride = machine.resize(step.scalar(dimension + 1), base.width(), Fill::Sign);
      start = offset(start, sum(Op::Mul, stride, step.scalar(dimension + 2)), unit);
    }
    const Lane padding = loads ? step.scalar(1).low(type.bits()) : Lane();
    for (size_t i = 0; i < machine.lanes(type) && !machine.stopped(); ++i)
      accessIf(within(last, i), padding, [&] {
        const Bits address = addressIn(machine, offset(start, step.scalar(last + 1), i * unit));
        checkAlignment(machine, address, access.align(), machine.model.leastAlign(element));
        return accessLane(i, address);
      });
  }

  const Step &step;
  Machine &machine;
  MemAccess access;
  SmallVector<char, 8> roles;
  bool loads;
  Type element; ///< In memory.
  Type type;    ///< Of the value.
  Lane base;
  Hint hint;
};

} // namespace

void evaluateMemory(const Step &step) { MemoryNode(step).run(); }

/// The list is a pointer to the next of a row of slots, each as wide as a pointer.
void evaluateVAArg(const Step &step) {
  Machine &machine = step.machine;
  const Type pointer = step.in(1).type.asInt();
  const uint64_t slot = pointer.storeBytes();
  const Stretch list{addressIn(machine, step.scalar(1)), pointer};
  const Hint pointsAtSlots{.use = Use::Address,
                           .alignLog2 = static_cast<uint8_t>(llvm::Log2_64(slot))};
  const Bits next = addressIn(machine, loadScalar(machine, list, pointsAtSlots));
  const uint64_t align = llvm::PowerOf2Ceil(std::max<uint64_t>(step.immediate(), 1));
  const Bits address = (next + (align - 1)) & ~Bits::of(next.width(), align - 1);
  const Type type = step.type();
  const Stretch value{address, type.element(), machine.lanes(type)};
  const uint64_t bytes = llvm::alignTo(value.bytes(), slot);
  if (!machine.isAfter())
    machine.trapIf((list.address + (slot - 1) - address).below(bytes + slot - 1),
                   "the list lies among its own arguments");
  if (type.isVector())
    load(machine, value, step.plan.hints[step.node], step.out().lanes);
  else
    step.out().lanes.push_back(
        loadScalar(machine, {address, Type::integer(8 * bytes)}).low(type.bits()));
  permitReading(machine, value, bytes);
  store(machine, list, Lane((address + bytes).zext(pointer.bits())));
}

} // namespace lanefit::eval
