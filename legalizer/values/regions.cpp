// Loops and branches on values of any types. emit/marks.h says what they are made of.
#include "legalizer/values/builder.h"

#include "llvm/ADT/STLExtras.h"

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
    const Layout layout = b.layoutOf(example.type);
    Vals own;
    for (const Value part : parts.take_front(size_t{layout.groups} * layout.limbs))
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

/// What an arm of a branch gives, and the chain that it ends in.
struct Arm {
  Vals results;
  Values parts;
  Value chain;
};

Arm makeArm(Builder &b, Value opening, llvm::ArrayRef<Val> inputs, const Flattened &flat,
            Builder::Body body) {
  RegionScope scope(b, opening);
  Values pinned;
  for (const Value part : flat.parts)
    pinned.push_back(b.addMark(Mark::Input, b.graph().type(part), {opening, part}));
  Vals own = unflatten(b, inputs, pinned, opening);
  for (auto [mine, given] : llvm::zip_equal(own, inputs))
    mine = given.isConstant() ? given : mine;
  Vals results = body(own);
  const Flattened given(b, results);
  return {std::move(results), given.parts, scope.lastChain(given.chains)};
}

} // namespace

Vals Builder::loop(llvm::ArrayRef<Val> initial,
                   llvm::function_ref<Turn(llvm::ArrayRef<Val>)> body) {
  requireBlocks(*this, "loop");
  remark(Remark::Cost::Loop, "it takes too many steps, or an unknown number, to write them out");
  const Flattened first(*this, initial);
  const Value start = addMark(Mark::LoopStart, Type::chain(), chainBefore(*this, first.chains));
  Values state;
  for (const Value part : first.parts)
    state.push_back(addMark(Mark::State, graph().type(part), {start, part}));

  Values operands;
  {
    RegionScope scope(*this, start);
    const Turn turn = body(unflatten(*this, initial, state, start));
    assert(haveSameTypes(turn.next, initial));
    const Flattened next(*this, turn.next);
    const Value again = condition(turn.again, model.indexType).id();
    operands = {scope.lastChain(next.chains), again};
    operands.append(state);
    operands.append(next.parts);
  }
  const Value end = addMark(Mark::LoopEnd, Type::chain(), operands);
  if (isStrict())
    noteStrictResult(end);
  Values results;
  for (const Value last : llvm::ArrayRef(operands).take_back(state.size()))
    results.push_back(addMark(Mark::Result, graph().type(last), {end, last}));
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
    return Turn{std::move(next), again};
  });
  results.pop_back();
  return results;
}

Vals Builder::when(Val flag, llvm::ArrayRef<Val> inputs, Body then, Body otherwise) {
  if (const Val known = asLazy(flag); known.isLazy())
    return known.isUndef() || isZero(known) ? otherwise(inputs) : then(inputs);
  requireBlocks(*this, "branch");
  const Flattened flat(*this, inputs);
  const Value test = condition(flag, model.indexType).id();
  const Value opening = addMark(Mark::Then, Type::chain(), {chainBefore(*this, flat.chains), test});
  const Arm first = makeArm(*this, opening, inputs, flat, then);
  const Value middle = addMark(Mark::Else, Type::chain(), first.chain);
  const Arm second = makeArm(*this, middle, inputs, flat, otherwise);
  assert(haveSameTypes(first.results, second.results));
  const Value end = addMark(Mark::Join, Type::chain(), second.chain);
  if (isStrict())
    noteStrictResult(end);
  Values results;
  for (const auto [x, y] : llvm::zip_equal(first.parts, second.parts))
    results.push_back(addMark(Mark::Result, graph().type(x), {end, x, y}));
  return unflatten(*this, first.results, results, end);
}

} // namespace lanefit
