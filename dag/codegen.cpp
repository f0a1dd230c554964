#include "lanefit/codegen.h"

#include "dag/control.h"
#include "dag/flow.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace lanefit {
namespace {

/// The memory of a frame, from which slots are taken and to which they return.
class Arena {
public:
  uint64_t take(uint64_t size, uint64_t align) {
    // To try only the lowest gaps keeps a frame of very many slots linear.
    constexpr size_t MostTried = 32;
    auto gap = gaps.begin();
    for (size_t tried = 0; gap != gaps.end() && tried < MostTried; ++gap, ++tried) {
      const auto [start, end] = *gap;
      const uint64_t offset = llvm::alignTo(start, align);
      if (offset + size > end)
        continue;
      gaps.erase(gap);
      give(start, offset);
      give(offset + size, end);
      return offset;
    }
    const uint64_t start = top;
    const uint64_t offset = llvm::alignTo(start, align);
    top = offset + size;
    give(start, offset);
    return offset;
  }

  void give(uint64_t start, uint64_t end) {
    if (start == end)
      return;
    if (const auto above = gaps.extract(end))
      end = above.mapped();
    if (const auto next = gaps.lower_bound(start);
        next != gaps.begin() && std::prev(next)->second == start)
      start = gaps.extract(std::prev(next)).key();
    if (end == top)
      top = start;
    else
      gaps[start] = end;
  }

private:
  std::map<uint64_t, uint64_t> gaps; // From the start of each to its end.
  uint64_t top = 0;
};

/// Each slot once, with all that its leaves ask for, in the order in which the lifetimes start.
std::vector<StackSlot> slotsOf(const Function &function, uint32_t vscale) {
  std::map<int32_t, StackSlot> found;
  for (const Block &block : function.blocks) {
    for (Value node = 0; node < block.graph.size(); node = block.graph.next(node)) {
      if (block.graph[node].op != Op::FrameIndex)
        continue;
      StackSlot slot = block.graph.slot(node);
      slot.size = llvm::SaturatingMultiply<uint64_t>(slot.size, slot.scalable ? vscale : 1);
      StackSlot &whole = found.try_emplace(slot.index, slot).first->second;
      whole.size = std::max(whole.size, slot.size);
      whole.alignLog2 = std::max(whole.alignLog2, slot.alignLog2);
      whole.lifetime = {std::min(whole.lifetime.first, slot.lifetime.first),
                        std::max(whole.lifetime.last, slot.lifetime.last)};
    }
  }
  std::vector<StackSlot> slots;
  llvm::append_range(slots, llvm::make_second_range(found));
  llvm::sort(slots, [](const StackSlot &a, const StackSlot &b) {
    return std::tie(a.lifetime.first, a.size, a.index) <
           std::tie(b.lifetime.first, b.size, b.index);
  });
  return slots;
}

} // namespace

std::vector<uint32_t> useCounts(const Graph &graph) {
  std::vector<uint32_t> counts(graph.size());
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    for (const Value operand : graph.operands(node))
      ++counts[operand];
  for (const Value root : graph.roots())
    ++counts[root];
  return counts;
}

std::vector<uint32_t> blockOrder(const Function &function) {
  // This is a reverse post-order, so the successor that is visited last comes first.
  std::vector<uint32_t> order;
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<uint32_t, llvm::SmallVector<Edge, 2>>> path;
  const auto enter = [&](uint32_t block) {
    if (seen[block])
      return;
    seen[block] = true;
    auto &edges = path.emplace_back(block, edgesOf(function.blocks[block])).second;
    Edge *const likeliest =
        std::max_element(edges.begin(), edges.end(),
                         [](const Edge &a, const Edge &b) { return a.weight < b.weight; });
    if (likeliest != edges.end())
      std::swap(edges.front(), *likeliest);
  };
  if (!function.blocks.empty())
    enter(0);
  while (!path.empty()) {
    if (auto &[block, edges] = path.back(); !edges.empty()) {
      enter(edges.pop_back_val().block);
    } else {
      order.push_back(block);
      path.pop_back();
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

std::vector<uint32_t> loopDepths(const Function &function) {
  const std::vector<uint32_t> order = blockOrder(function);
  std::vector<size_t> positions(function.blocks.size(), SIZE_MAX);
  std::vector<size_t> ends(order.size()); // For a header, the position after its last latch.
  for (size_t position = 0; position < order.size(); ++position) {
    positions[order[position]] = position;
    for (const Edge &edge : edgesOf(function.blocks[order[position]]))
      if (positions[edge.block] != SIZE_MAX)
        ends[positions[edge.block]] = position + 1;
  }
  std::vector<uint32_t> depths(function.blocks.size());
  std::vector<uint32_t> ending(order.size() + 1);
  uint32_t depth = 0;
  for (size_t position = 0; position < order.size(); ++position) {
    if (ends[position] != 0) {
      ++depth;
      ++ending[ends[position]];
    }
    depths[order[position]] = depth -= ending[position];
  }
  return depths;
}

void Liveness::number(const Function &function) {
  uint32_t count = 0;
  for (size_t block = 0; block < function.blocks.size(); ++block) {
    const auto params = static_cast<uint32_t>(function.paramsOf(block).size());
    blocks.push_back({count, count + params});
    count += params + function.blocks[block].graph.size();
  }
  variables.resize(count);
  std::iota(variables.begin(), variables.end(), 0);
  // A shared value may be a leaf itself, and its block comes first in this order.
  for (const uint32_t block : blockOrder(function)) {
    const Graph &graph = function.blocks[block].graph;
    for (Value node = 0; node < graph.size(); node = graph.next(node)) {
      uint32_t &own = variables[blocks[block].firstValue + node];
      if (graph[node].op == Op::Param) {
        own = param(block, static_cast<uint32_t>(graph.immediate(node)));
      } else if (graph[node].op == Op::Shared) {
        const auto [home, position] = graph.sharedRef(node);
        own = variable(home, function.blocks[home].graph.shared()[position]);
      }
    }
  }
}

Liveness::Liveness(const Function &function) {
  number(function);
  if (function.blocks.size() < 2)
    return;
  const Flow flow(function);
  std::vector<std::pair<uint32_t, uint32_t>> reads; // Variables, and the blocks that read them.
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const Graph &graph = function.blocks[block].graph;
    for (Value node = 0; node < graph.size() && flow.isReachable(block); node = graph.next(node))
      if (graph[node].op == Op::Shared)
        reads.emplace_back(variable(block, node), block);
  }
  llvm::sort(reads);

  // Each variable is followed back from its readers to the block that makes it.
  for (const auto &[read, reader] : reads) {
    const auto addTo = [live = read](std::vector<uint32_t> &list) {
      const bool isNew = list.empty() || list.back() != live;
      if (isNew)
        list.push_back(live);
      return isNew;
    };
    for (llvm::SmallVector<uint32_t> pending{reader}; !pending.empty();) {
      const uint32_t block = pending.pop_back_val();
      const uint32_t end = blocks[block].firstValue + function.blocks[block].graph.size();
      if ((read >= blocks[block].firstParam && read < end) || !addTo(blocks[block].in))
        continue;
      for (const uint32_t before : flow.predecessors(block))
        if (addTo(blocks[before].out))
          pending.push_back(before);
    }
  }
}

llvm::Expected<FrameLayout> layOutFrame(const Function &function, uint32_t vscale) {
  constexpr uint64_t MostBytes = uint64_t{1} << 62;
  FrameLayout frame;
  Arena arena;
  std::multimap<uint32_t, std::pair<uint64_t, uint64_t>> inUse; // By their last moments.
  for (const StackSlot &slot : slotsOf(function, vscale)) {
    for (; !inUse.empty() && inUse.begin()->first < slot.lifetime.first; inUse.erase(inUse.begin()))
      arena.give(inUse.begin()->second.first, inUse.begin()->second.second);
    const uint64_t align = uint64_t{1} << slot.alignLog2;
    if (slot.size >= MostBytes || frame.size + align + slot.size >= MostBytes)
      return llvm::make_error<Diagnostic>("the stack slots of '" + function.name +
                                          "' take 2^62 bytes or more");
    const uint64_t offset = frame.offsets[slot.index] = arena.take(slot.size, align);
    inUse.emplace(slot.lifetime.last, std::pair(offset, offset + slot.size));
    frame.size = std::max(frame.size, offset + slot.size);
    frame.align = std::max(frame.align, align);
  }
  frame.size = llvm::alignTo(frame.size, frame.align);
  return frame;
}

std::vector<Copy> orderCopies(llvm::ArrayRef<Copy> copies, uint32_t spare) {
  llvm::SmallDenseMap<uint32_t, uint32_t, 16> sources; // By destination, for those still to do.
  llvm::SmallDenseMap<uint32_t, uint32_t, 16> readers;
  for (const auto [to, from] : copies)
    if (to != from && sources.try_emplace(to, from).second)
      ++readers[from];

  std::vector<Copy> order;
  // Writes a place that nothing needs any more, which may free its source in turn.
  const auto drain = [&](uint32_t place) {
    for (auto next = sources.find(place); next != sources.end() && readers[place] == 0;
         next = sources.find(place)) {
      order.push_back({place, next->second});
      place = next->second;
      sources.erase(next);
      --readers[place];
    }
  };
  for (const Copy &copy : copies)
    drain(copy.to);
  // Only cycles are left. The last copy of each reads what its first has overwritten.
  for (const Copy &copy : copies) {
    if (readers[copy.to] == 0)
      continue;
    order.push_back({spare, copy.to});
    readers[copy.to] = 0;
    drain(copy.to);
    order.back().from = spare;
  }
  return order;
}

} // namespace lanefit
