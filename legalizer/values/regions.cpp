// Loops and branches on values of any types. emit/marks.h says what they are made of.
#include "dag/match.h"
#include "legalizer/values/builder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace lanefit {
namespace {

using Values = llvm::SmallVector<Value, 8>;

/// Values as the chains and legal parts that marks carry.
struct Flattened {
  Flattened(Builder &b, llvm::ArrayRef<Val> values) {
    for (const Val &value : values)
      if (value.type == Type::chain())
        chains.push_back(value.id());
      else
        for (const Val &part : b.parts(value))
          parts.push_back(part.id());
  }

  Values chains;
  Values parts;
};

/// The reverse: values of the same types as `like`, from their parts and one chain.
Vals unflatten(Builder &b, llvm::ArrayRef<Val> like, llvm::ArrayRef<Value> parts, Value chain) {
  Vals values;
  for (const Val &example : like) {
    if (example.type == Type::chain()) {
      values.push_back(b.held(chain));
      continue;
    }
    Vals own;
    for (const Value part : parts.take_front(b.countParts(example.type)))
      own.push_back(b.held(part));
    parts = parts.drop_front(own.size());
    values.push_back(b.fromParts(example.type, own));
  }
  return values;
}

[[maybe_unused]] bool haveSameTypes(llvm::ArrayRef<Val> xs, llvm::ArrayRef<Val> ys) {
  return std::ranges::equal(xs, ys, {}, &Val::type, &Val::type);
}

/// The chain that a region starts from.
Value chainBefore(Builder &b, Values chains) {
  if (b.isStrict())
    chains.push_back(b.strictChain());
  chains.push_back(b.entryChain());
  return b.joinChains(chains);
}

void requireBlocks(const Builder &b, const char *what) {
  if (!b.mayLoop())
    b.refuse(llvm::Twine("it needs a ") + what,
             "a dump cannot get more blocks; the same node in a function would work");
}

} // namespace

Val Builder::branchCondition(Val flag, bool &isNegated) {
  Match source = flag.isInOneRegister() ? Match(graph(), flag.id()) : Match();
  const std::optional<llvm::APInt> flipped = source.peel(Op::Xor);
  if (!flipped || !(flipped->isOne() || flipped->isAllOnes()))
    return condition(flag, model.indexType);
  const Fill kept = flipped->isOne() ? Fill::Zero : Fill::Sign;
  isNegated = !isNegated;
  return branchCondition(narrow(held(source.id()), 1, isFilled(flag, kept) ? kept : Fill::Any),
                         isNegated);
}

Value Builder::addMark(Mark mark, Type type, llvm::ArrayRef<Value> operands, bool isNegated) {
  progress.hasRegions = true;
  return addNode({Op::Mark, type, operands,
                  pack(static_cast<uint64_t>(mark) | (isNegated ? NegatedMark : 0))});
}

/// Makes effects and strict operations belong to the region that a mark opens. `body` gives its
/// last chains, and this gives a chain that follows those and all that was strict.
Value Builder::inRegion(Value opening, llvm::function_ref<Values()> body) {
  const Scope scope(*this);
  const llvm::SaveAndRestore outerWords(progress.words, WordWrites{});
  const size_t outerResults = strictResults.size();
  context.regionEntry = opening;
  context.strictStart = isStrict() ? opening : NoValue;
  Values chains{opening};
  chains.append(body());
  chains.append(strictResults.begin() + outerResults, strictResults.end());
  strictResults.truncate(outerResults);
  return joinChains(chains);
}

Vals Builder::loop(llvm::ArrayRef<Val> initial,
                   llvm::function_ref<Iteration(llvm::ArrayRef<Val>)> body) {
  requireBlocks(*this, "loop");
  remark(Remark::Cost::Loop, "it takes too many steps, or an unknown number, to write them out");
  const Flattened first(*this, initial);
  const Value start = addMark(Mark::LoopStart, Type::chain(), chainBefore(*this, first.chains));
  Values state;
  for (const Value part : first.parts)
    state.push_back(addMark(Mark::State, graph().type(part), {start, part}));

  Values operands;
  bool isNegated = false;
  const Value last = inRegion(start, [&] {
    // The bodies of an operation's loops have one unroll limit between them.
    if (progress.firstLoop == 0 || progress.firstLoop < context.operationStart)
      progress.firstLoop = start;
    context.operationStart = progress.firstLoop;
    const Iteration iteration = body(unflatten(*this, initial, state, start));
    assert(haveSameTypes(iteration.next, initial));
    const Flattened next(*this, iteration.next);
    operands = {NoValue, branchCondition(iteration.again, isNegated).id()};
    operands.append(state);
    operands.append(next.parts);
    return next.chains;
  });
  operands[0] = last;
  const Value end = addMark(Mark::LoopEnd, Type::chain(), operands, isNegated);
  if (isStrict())
    noteStrictResult(end);
  Values results;
  for (const Value part : llvm::ArrayRef(operands).take_back(state.size()))
    results.push_back(addMark(Mark::Result, graph().type(part), {end, part}));
  return unflatten(*this, initial, results, end);
}

Vals Builder::repeat(Val count, llvm::ArrayRef<Val> initial,
                     llvm::function_ref<Vals(Val, llvm::ArrayRef<Val>)> body) {
  Vals counted(initial);
  counted.push_back(constant(count.type, 0));
  Vals results = loop(counted, [&](llvm::ArrayRef<Val> state) {
    Vals next = body(state.back(), state.drop_back());
    next.push_back(add(state.back(), constant(count.type, 1)));
    const Val again = compare(Cond::ULT, next.back(), count);
    return Iteration{std::move(next), again};
  });
  results.pop_back();
  return results;
}

Vals Builder::iterate(uint32_t count, llvm::ArrayRef<Val> initial, Body body) {
  const auto unrolled = [&] {
    Vals state(initial);
    for (uint32_t i = 0; i < count; ++i)
      state = body(state);
    return state;
  };
  const auto step = [&](Val, llvm::ArrayRef<Val> state) { return body(state); };
  return unrollOrLoop({}, unrolled, [&] { return repeat(laneIndex(count), initial, step); });
}

Vals Builder::when(Val flag, llvm::ArrayRef<Val> inputs, Body then, Body otherwise) {
  if (const Val known = asLazy(flag); known.isLazy())
    return known.isUndef() || isZero(known) ? otherwise(inputs) : then(inputs);
  requireBlocks(*this, "branch");
  const Flattened flat(*this, inputs);
  bool isNegated = false;
  const Value test = branchCondition(flag, isNegated).id();
  Value mark =
      addMark(Mark::Then, Type::chain(), {chainBefore(*this, flat.chains), test}, isNegated);
  std::array<Vals, 2> given;
  std::array<Values, 2> parts;
  for (const size_t arm : {0, 1}) {
    const Value last = inRegion(mark, [&] {
      Values pinned;
      for (const Value part : flat.parts)
        pinned.push_back(addMark(Mark::Input, graph().type(part), {mark, part}));
      Vals own = unflatten(*this, inputs, pinned, mark);
      for (auto [mine, input] : llvm::zip_equal(own, inputs))
        mine = input.isConstant() ? input : mine;
      given[arm] = (arm == 0 ? then : otherwise)(own);
      const Flattened results(*this, given[arm]);
      parts[arm] = results.parts;
      return results.chains;
    });
    mark = addMark(arm == 0 ? Mark::Else : Mark::Join, Type::chain(), last);
  }
  assert(haveSameTypes(given[0], given[1]));
  if (isStrict())
    noteStrictResult(mark);
  Values results;
  for (const auto [x, y] : llvm::zip_equal(parts[0], parts[1]))
    results.push_back(addMark(Mark::Result, graph().type(x), {mark, x, y}));
  return unflatten(*this, given[0], results, mark);
}

void Builder::rollBack(const Checkpoint &point) {
  nodes.truncate(point.nodes);
  pool.truncate(point.members);
  copies.clear();
  strictResults.truncate(point.strictResults);
  if (trace)
    trace->remarks.resize(point.remarks);
  progress = point.progress;
}

/// Makes straight-line code, or nothing if that takes more nodes than `budget` or very many
/// branches.
bool Builder::fitsIn(uint64_t budget, Action straight) {
  const Scope scope(*this);
  const Checkpoint start = checkpoint();
  const Value outer = nodes.ceiling();
  context.choosesLoops = false;
  nodes.setCeiling(static_cast<Value>(std::min<uint64_t>(outer, start.nodes + budget)));
  bool fits = true;
  try {
    straight();
    // Each branch makes blocks, which all live values must cross.
    constexpr uint32_t MostMarks = 1024;
    uint32_t marks = 0;
    for (Value node = start.nodes; hasRegions() && node < graph().size(); ++node)
      if (graph()[node].op == Op::Mark && ++marks > MostMarks)
        throw Interner::Full{};
  } catch (const Interner::Full &) {
    rollBack(start);
    fits = false;
  }
  nodes.setCeiling(outer);
  return fits;
}

uint32_t Builder::densestLanes(Type type) {
  const uint32_t usual = chunkLanes(type);
  if (usual != Scalars || !type.isInt() || type.lanes() == 1)
    return usual;
  const auto holds = [&](Type reg) {
    return reg.isInt() && reg.isVector() && !reg.isScalable() &&
           reg.bits() >= std::max(type.bits(), 8U);
  };
  const Type best = cheapest(target.legalTypes, holds, fewestRegisters(type));
  return best ? best.lanes() : Scalars;
}

void Builder::chooseForm(llvm::ArrayRef<Type> types, Action straight, Action looped) {
  // A loop spends an address and an access on each part, so below this it cannot gain much.
  constexpr uint64_t NodesPerPart = 4;
  constexpr uint64_t ShortestLoop = 16;
  uint64_t budget = ShortestLoop;
  for (Type type : types) {
    type = type.isBool() && !type.isScalable() ? type.withBits(8) : type;
    const uint64_t parts = type ? countParts(type) : 0;
    // A loop would move many scalars in vectors.
    const uint32_t lanes = parts > ShortestLoop ? densestLanes(type) : Scalars;
    budget +=
        NodesPerPart * (lanes > 1 && !type.isScalable() ? ceilDiv(type.lanes(), lanes) : parts);
  }
  const Value spent = graph().size() - context.operationStart;
  budget = std::max<uint64_t>(budget, options.unrollLimit - std::min(spent, options.unrollLimit));
  if (fitsIn(budget, straight))
    return;
  const Scope scope(*this);
  const Checkpoint start = checkpoint();
  looped();
  if (const Value length = graph().size() - start.nodes; length > budget) {
    rollBack(start);
    if (!fitsIn(length, straight))
      looped();
  }
}

} // namespace lanefit
