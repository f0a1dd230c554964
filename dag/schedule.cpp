// Orders nodes so that operands come first and each glued run is unbroken.
#include "lanefit/graph.h"

#include <numeric>

namespace lanefit {
namespace {

/// Treats each glued run, and each node outside one, as a unit that is named by its first node.
class Scheduler {
public:
  explicit Scheduler(const Graph &graph)
      : graph(graph), unit(graph.size()), glued(graph.size(), NoValue), waits(graph.size()),
        firstUser(graph.size() + 2), emitted(graph.size()) {
    findUnits();
    findUsers();
  }

  std::vector<Value> run() {
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      release(unit[node]);
    // A run that feeds itself through an outside node cannot stay unbroken.
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      if (!emitted[node])
        order.push_back(node);
    return std::move(order);
  }

private:
  void findUnits() {
    for (Value node = 0; node < graph.size(); node = graph.next(node)) {
      unit[node] = node;
      for (const Value operand : graph.operands(node)) {
        const Value maker = graph.nodeOf(operand);
        if (graph.type(operand) == Type::glue() && glued[maker] == NoValue && unit[node] == node) {
          glued[maker] = node;
          unit[node] = unit[maker];
        }
      }
      ++waits[unit[node]];
    }
  }

  template <typename Visit>
  void forEachDependence(Visit visit) const {
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      for (const Value operand : graph.operands(node))
        if (const Value maker = unit[graph.nodeOf(operand)]; maker != unit[node])
          visit(maker, unit[node]);
  }

  void findUsers() {
    forEachDependence([&](Value maker, Value user) {
      ++firstUser[maker + 2];
      ++waits[user];
    });
    std::partial_sum(firstUser.begin(), firstUser.end(), firstUser.begin());
    users.resize(firstUser.back());
    forEachDependence([&](Value maker, Value user) { users[firstUser[maker + 1]++] = user; });
  }

  void release(Value first) {
    released.push_back(first);
    while (!released.empty()) {
      const Value head = released.pop_back_val();
      if (--waits[head] != 0)
        continue;
      for (Value node = head; node != NoValue; node = glued[node]) {
        order.push_back(node);
        emitted[node] = true;
      }
      for (uint32_t i = firstUser[head + 1]; i-- > firstUser[head];)
        released.push_back(users[i]);
    }
  }

  const Graph &graph;
  std::vector<Value> unit;
  std::vector<Value> glued;    // The next node of the run.
  std::vector<uint32_t> waits; // For the pass to reach each member, and for each outside operand.
  std::vector<uint32_t> firstUser;
  std::vector<Value> users;
  std::vector<bool> emitted;
  llvm::SmallVector<Value> released;
  std::vector<Value> order;
};

} // namespace

std::vector<Value> Graph::schedule() const { return Scheduler(*this).run(); }

} // namespace lanefit
