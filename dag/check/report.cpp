#include "dag/check/report.h"

#include "dag/semantics/access.h"
#include "dag/semantics/refinement.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace lanefit::eval {
namespace {

constexpr size_t MostLanes = 64;
constexpr size_t MostLines = 24;

std::string byteText(uint8_t bits, uint8_t vague) {
  const auto digit = [&](unsigned shift) {
    return (vague >> shift & 15) != 0 ? '?' : llvm::hexdigit(bits >> shift & 15, true);
  };
  return {digit(4), digit(0)};
}

/// Nodes are paired where the name, the opcode and the type single one out on each side.
std::string earliestDifference(const Machine &after, const Frame &beforeFrame,
                               const Frame &afterFrame) {
  const Machine &before = *after.before;
  if (before.program.entry.blocks.size() != 1 || after.program.entry.blocks.size() != 1)
    return "";
  const auto identity = [](const Graph &graph, Value node) {
    const std::string_view label = graph.text(graph.source(node).name);
    const uint64_t name = label.empty() ? graph[node].origin : mix(0, label);
    return mix(mix(name, static_cast<uint64_t>(graph[node].op)), graph.type(node).raw()) >> 1;
  };
  const Plan &late = after.program.plan(after.program.entry.blocks[0].graph);
  llvm::DenseMap<uint64_t, Value> partners;
  for (const Value node : late.order(after.trial.order).take_front(after.entryNodesRun))
    if (const auto [found, isNew] = partners.try_emplace(identity(late.graph, node), node); !isNew)
      found->second = NoValue;

  const Plan &early = before.program.plan(before.program.entry.blocks[0].graph);
  for (const Value node : early.order(0)) {
    const auto found = partners.find(identity(early.graph, node));
    if (found == partners.end() || found->second == NoValue || early.graph.operands(node).empty())
      continue;
    const Datum &wanted = beforeFrame[node];
    const Datum &given = afterFrame[found->second];
    if (wanted.lanes.empty() || wanted.lanes.size() != given.lanes.size())
      continue;
    if (const Difference difference = compare(wanted, given); difference.differs.surely())
      return describe(early.graph, node) + " " +
             explain(wanted, given, difference.lane, before.model.bigEndian);
  }
  return "";
}

/// The first few nodes that made poison of operands that had none.
std::string poisonSources(const Machine &after, const Frame &frame) {
  if (after.program.entry.blocks.size() != 1)
    return "";
  const auto tainted = [&](Value value) {
    return llvm::any_of(frame[value].lanes, [](const Lane &lane) { return lane.known().never(); });
  };
  const Plan &plan = after.program.plan(after.program.entry.blocks[0].graph);
  SmallVector<std::string, 4> sources;
  for (const Value node : plan.order(after.trial.order).take_front(after.entryNodesRun))
    if (sources.size() < 4 && tainted(node) && llvm::none_of(plan.graph.operands(node), tainted))
      sources.push_back(describe(plan.graph, node));
  return llvm::join(sources, ", ");
}

/// Adds a byte to the last stretch, or to a new one unless it `continues` that.
void append(std::vector<Binding> &stretches, bool continues, const std::string &place,
            const std::string &byte) {
  if (continues && !stretches.empty())
    stretches.back().value += ' ' + byte;
  else
    stretches.push_back({place, byte});
}

std::vector<Binding> initialStretches(std::vector<InitialByte> memory) {
  llvm::sort(memory, [](const InitialByte &a, const InitialByte &b) {
    return std::tie(a.era, a.address) < std::tie(b.era, b.address);
  });
  std::vector<Binding> stretches;
  for (InitialByte last{}; const InitialByte &byte : memory) {
    const std::string when =
        byte.era == 0 ? "" : " after call or barrier " + std::to_string(byte.era);
    append(stretches, byte.era == last.era && byte.address == last.address + 1,
           formatAddress(byte.address) + when, byte.poison ? "poison" : byteText(byte.bits, 0));
    last = byte;
  }
  return stretches;
}

} // namespace

std::vector<Binding> writtenStretches(const Machine &machine) {
  std::vector<uint64_t> addresses;
  for (const Write &write : machine.record.writes)
    for (uint64_t i = 0; i < write.span.bytes && write.isTemporary.never(); ++i)
      addresses.push_back((write.span.address + i).number().getZExtValue());
  llvm::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  std::vector<Binding> stretches;
  for (uint64_t next = 0; const uint64_t address : addresses) {
    Bytes byte;
    machine.memory.read({Bits::of(64, address), 1}, byte);
    append(stretches, address == next, formatAddress(address),
           byteText(byte[0].bits.number().getZExtValue(), byte[0].vague.number().getZExtValue()));
    next = address + 1;
  }
  return stretches;
}

std::vector<std::string> describeInputs(const Machine &before, std::vector<InitialByte> memory) {
  std::vector<std::string> given;
  for (const auto &[key, input] : before.inputs)
    given.push_back(input.name + ": " + input.datum.type.str() + " = " +
                    format(input.datum, before.model.bigEndian, MostLanes));
  for (const Event &event : before.record.events)
    for (const Datum &result : event.results)
      given.push_back(event.name + " gives " + format(result, before.model.bigEndian, MostLanes));
  for (const Binding &stretch : initialStretches(std::move(memory)))
    given.push_back("memory at " + stretch.name + ": " + stretch.value.substr(0, 6 * MostLanes) +
                    (stretch.value.size() > 6 * MostLanes ? "..." : ""));
  return given;
}

std::string describeCounterexample(const Machine &after, std::vector<InitialByte> memory,
                                   const Frame &beforeFrame, const Frame &afterFrame) {
  const Machine &before = *after.before;
  const std::vector<std::string> given = describeInputs(before, std::move(memory));
  std::string text;
  llvm::raw_string_ostream out(text);
  if (before.model.maxVScale > 1)
    out << "vscale: " << before.trial.vscale << '\n';
  if (before.trial.rounding != llvm::RoundingMode::NearestTiesToEven)
    out << "rounding: " << before.trial.rounding << '\n';
  for (const std::string &line : ArrayRef<std::string>(given).take_front(MostLines))
    out << line << '\n';
  if (given.size() > MostLines)
    out << "and " << given.size() - MostLines << " more inputs\n";
  if (const std::string node = earliestDifference(after, beforeFrame, afterFrame); !node.empty())
    out << "earliest difference: " << node << '\n';
  if (llvm::StringRef(after.reason).contains("poison"))
    if (const std::string sources = poisonSources(after, afterFrame); !sources.empty())
      out << "poison starts at: " << sources << '\n';
  if (!after.firstNote.empty())
    out << "perhaps the cause: " << after.firstNote << '\n';
  return out.str();
}

} // namespace lanefit::eval
