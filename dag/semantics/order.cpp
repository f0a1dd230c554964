// What the chains of a graph put in order, and the orders in which it may run.
#include "dag/control.h"
#include "dag/opaque_forms.h"
#include "dag/semantics/domain.h"
#include "dag/semantics/plan.h"
#include "dag/semantics/random.h"
#include "dag/signature.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

/// Generic nodes that have a chain only to keep their place.
bool leavesMemoryAlone(llvm::StringRef name) {
  static constexpr std::array Names{"lifetime.start",   "lifetime.end", "eh_label",
                                    "annotation_label", "pseudoprobe",  "br",
                                    "stacksave"};
  const OpaqueForm form = opaqueFormOf(name);
  return llvm::is_contained(Names, name) ||
         (form != OpaqueForm::Unknown && form != OpaqueForm::UsesLowBits);
}

} // namespace

bool precedes(const Place &earlier, const Place &later, bool byChain) {
  return earlier.activation != later.activation ||
         (!later.plan->areApart(earlier.node, later.node) &&
          later.plan->precedes(earlier.node, later.node, byChain));
}

Plan::Contact Plan::contactOf(Value node) const {
  const Op op = graph[node].op;
  if (const RoutineSite *site = routine(node)) {
    const auto isPointer = [](const CalleeValue &param) { return param.type.isPointer(); };
    return site->routine && llvm::any_of(site->routine->params, isPointer) ? Contact::Writes
                                                                           : Contact::None;
  }
  if (op == Op::Opaque) {
    bool hasChain = false;
    for (Value result = node; result < graph.next(node); ++result)
      hasChain |= graph.type(result) == Type::chain();
    const bool counts = hasChain && isAwaited(node) && !isSilent(node);
    return counts && !leavesMemoryAlone(nodeName(graph, node)) ? Contact::Writes : Contact::None;
  }
  if (info(op).shape == Shape::Memory && graph.type(node).isData() &&
      info(op).results[0] == role::Same && graph.access(node).ordering == Ordering::None)
    return Contact::Reads;
  const bool writes = accessesMemory(op) || isCall(op) || isBulk(op) || op == Op::Fence ||
                      op == Op::Trap || op == Op::VAArg || op == Op::VaStart || op == Op::VaCopy;
  return writes ? Contact::Writes : Contact::None;
}

/// Among the nodes on chains between two that count, each earlier one reaches a node exactly if
/// each has a user no later than that node. Likewise for the later ones and their operands.
llvm::BitVector Plan::findCuts(Contact least) const {
  const auto eachChain = [&](Value node, auto visit) {
    for (const Value operand : graph.operands(node))
      if (!graph.type(operand).isData())
        visit(graph.nodeOf(operand));
  };
  llvm::BitVector between(graph.size());
  for (const Value node : order(0))
    between[node] = contactOf(node) >= least;
  llvm::BitVector leads = between;
  for (const Value node : order(0))
    eachChain(node, [&](Value from) { between[node] = between[node] || between[from]; });
  for (const Value node : llvm::reverse(order(0)))
    eachChain(node, [&](Value from) { leads[from] = leads[from] || leads[node]; });
  between &= leads;

  std::vector<Value> firstUser(graph.size(), NoValue);
  llvm::BitVector cuts(graph.size());
  Value leastReach = NoValue; // One more than the least of the later nodes' last operands.
  for (const Value node : llvm::reverse(order(0))) {
    if (!between[node])
      continue;
    cuts[node] = leastReach > node;
    Value reach = 0;
    eachChain(node, [&](Value from) {
      firstUser[from] = node;
      reach = between[from] ? std::max(reach, from + 1) : reach;
    });
    leastReach = std::min(leastReach, reach);
  }
  for (Value lastUser = 0; const Value node : between.set_bits()) {
    cuts[node] = cuts[node] && lastUser <= node;
    lastUser = std::max(lastUser, firstUser[node]);
  }
  return cuts;
}

/// Each seed in turn, as early as its operands allow, and then the rest.
std::vector<Value> Plan::ancestorsFirst(ArrayRef<Value> seeds) const {
  std::vector<Value> order;
  llvm::BitVector seen(graph.size());
  SmallVector<std::pair<Value, uint32_t>, 32> path;
  const auto enter = [&](Value value) {
    const Value node = graph.nodeOf(value);
    if (!seen[node])
      path.emplace_back(node, 0);
    seen.set(node);
  };
  for (const ArrayRef<Value> starts : {seeds, graph.roots()})
    for (const Value start : starts)
      for (enter(start); !path.empty();) {
        const auto [node, next] = path.back();
        if (path.back().second++ < graph.operands(node).size()) {
          enter(graph.operands(node)[next]);
        } else {
          order.push_back(node);
          path.pop_back();
        }
      }
  return order;
}

void Plan::findOrders() {
  std::vector<Value> effects;
  std::vector<Value> stores;
  std::vector<Value> others;
  for (const Value node : orders[0]) {
    if (node == terminator ||
        (contactOf(node) == Contact::None && graph[node].op != Op::SetRounding &&
         !has(graph[node].flags, Flags::Strict)))
      continue;
    effects.push_back(node);
    (graph.type(node).isData() ? others : stores).push_back(node);
  }
  if (effects.size() < 2)
    return;
  for (std::vector<Value> *seeds : {&stores, &others}) {
    orders.push_back(ancestorsFirst(*seeds));
    std::reverse(seeds->begin(), seeds->end());
    orders.push_back(ancestorsFirst(*seeds));
  }
  Random random(0);
  for (size_t i = 1; i < effects.size(); ++i)
    std::swap(effects[i], effects[random.below(i + 1)]);
  orders.push_back(ancestorsFirst(effects));
  orders.push_back(ancestorsFirst({}));
}

void Plan::numberChains() {
  visits.resize(graph.size());
  uint32_t time = 0;
  SmallVector<std::pair<Value, size_t>, 32> path;
  const auto enter = [&](Value node) {
    if (visits[node].first != 0)
      return;
    visits[node].first = ++time;
    path.emplace_back(node, graph.operands(node).size());
  };
  // The latest operand goes first, since it is the likeliest to lead to the others.
  for (const Value start : llvm::reverse(order(0)))
    for (enter(start); !path.empty();) {
      const auto [node, left] = path.back();
      if (left == 0) {
        visits[node].second = time;
        path.pop_back();
      } else if (const Value operand = graph.operands(node)[--path.back().second];
                 !graph.type(operand).isData()) {
        enter(graph.nodeOf(operand));
      }
    }
}

bool Plan::precedes(Value earlier, Value later, bool byChain) const {
  if (earlier >= later)
    return earlier == later;
  const auto surelyFollows = [&](Value node) {
    return visits[node].first <= visits[earlier].first &&
           visits[earlier].first <= visits[node].second;
  };
  if (surelyFollows(later))
    return true;
  auto &answers = knownOrder[byChain ? 1 : 0];
  const auto [known, isNew] = answers.try_emplace({earlier, later}, false);
  if (!isNew)
    return known->second;
  llvm::SmallDenseSet<Value, 32> seen;
  SmallVector<Value, 32> open{later};
  while (!open.empty())
    for (const Value operand : graph.operands(open.pop_back_val())) {
      const Value node = graph.nodeOf(operand);
      if (byChain && graph.type(operand).isData())
        continue;
      if (surelyFollows(node) || answers.lookup({earlier, node}))
        return known->second = true;
      if (node > earlier && seen.insert(node).second)
        open.push_back(node);
    }
  return false;
}

} // namespace lanefit::eval
