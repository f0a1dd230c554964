#include "legalizer/values/pool.h"

namespace lanefit {

void ValuePool::clear() {
  truncate(0);
  forks.clear();
  constants.clear();
  constantWords = 0;
}

void ValuePool::truncate(uint32_t count) {
  kept.truncate(count);
  if (++epoch == 0)
    made.fill({});
}

[[gnu::noinline]] size_t ValuePool::findInForks(uint32_t id, size_t index) const noexcept {
  while ((id & IsFork) != 0) {
    const Fork &fork = forks[id - IsFork];
    id = fork.branches[index >> fork.shift];
    index &= (size_t{1} << fork.shift) - 1;
  }
  return id + index;
}

Vals ValuePool::members(Val whole) const {
  const uint32_t count = memberCount(whole);
  Vals all;
  Val *const to = lengthen(all, count);
  for (uint32_t i = 0; i < count; ++i)
    to[i] = member(whole, i);
  return all;
}

Val ValuePool::withMember(Val whole, uint32_t index, Val chunk) {
  const uint32_t count = memberCount(whole);
  assert(whole.isChunked() && index < count && chunk.type == member(whole, 0).type);
  uint32_t shift = 0;
  while (count > uint64_t{Branches} << shift)
    shift += BranchBits;
  return whole.withId(replace(whole.id(), count, shift, index, chunk));
}

/// Copies the path to one of the `count` members at `id`, which are at most `Branches << shift`.
uint32_t ValuePool::replace(uint32_t id, uint32_t count, uint32_t shift, uint32_t index,
                            Val chunk) {
  if (shift == 0) {
    llvm::SmallVector<Val, Branches> members(kept.begin() + id, kept.begin() + id + count);
    members[index] = chunk;
    return keep(members);
  }
  // Members that lie side by side are cut into branches where they are.
  Fork fork{shift, {}};
  for (uint32_t branch = 0; branch < Branches; ++branch)
    fork.branches[branch] =
        (id & IsFork) != 0 ? forks[id - IsFork].branches[branch] : id + (branch << shift);
  const uint32_t branch = index >> shift;
  const uint32_t first = branch << shift;
  fork.branches[branch] = replace(fork.branches[branch], std::min(count - first, 1U << shift),
                                  shift - BranchBits, index - first, chunk);
  forks.push_back(fork);
  return IsFork + static_cast<uint32_t>(forks.size() - 1);
}

uint32_t ValuePool::keepConstant(const llvm::APInt &bits) {
  if (bits.isSignedIntN(31))
    return smallId(bits.getSExtValue());
  expect(bits.getNumWords());
  constantWords += bits.getNumWords();
  constants.push_back(bits);
  return static_cast<uint32_t>(constants.size() - 1) << 1;
}

llvm::APInt ValuePool::constantBits(Val constant) const {
  assert(constant.isConstant());
  if (isSmall(constant))
    return {constant.type.bits(), static_cast<uint64_t>(int64_t{smallValue(constant)}), true};
  return constants[constant.id() >> 1];
}

} // namespace lanefit
