#include "dag/semantics/facts.h"

#include "llvm/ADT/StringExtras.h"

namespace lanefit::eval {

AccessFacts factsOf(const Graph &graph, Value node) {
  AccessFacts facts;
  for (const llvm::StringRef item : llvm::split(graph.text(graph.access(node).metadata), ", ")) {
    const auto [key, value] = item.split(' ');
    // What cannot be read says nothing.
    if (key == "!access")
      (void)value.getAsInteger(10, facts.number);
    else if (key == "!apart" && value.getAsInteger(0, facts.apart))
      facts.apart = {};
    else if (key == "!within" && !value.split(' ').first.getAsInteger(10, facts.least))
      (void)value.split(' ').second.getAsInteger(10, facts.count);
  }
  return facts;
}

} // namespace lanefit::eval
