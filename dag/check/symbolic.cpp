#include "dag/check/symbolic.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

Bits distanceOf(const Bits &address, const Bits &from) {
  const unsigned width = std::max(address.width(), from.width());
  return address.zext(width) - from.zext(width);
}

} // namespace

/// Nothing if the two surely share no byte.
std::optional<Bits> LoggedMemory::distanceIfNear(const Span &span, const Span &other) {
  if (span.era != other.era)
    return std::nullopt;
  Bits distance = distanceOf(span.address, other.address);
  if (distance.isNumber() &&
      (distance + (span.bytes - 1)).below(span.bytes + other.bytes - 1).never())
    return std::nullopt;
  return distance;
}

Lane LoggedMemory::initial(const Span &byte) {
  const Term *address = byte.address.zext(64).termIn(terms);
  if (byte.era != PrivateEra) {
    const std::string era = std::to_string(byte.era);
    const Bits bits(terms.apply({"memory" + era, {}, byte.era}, address, 8));
    const Flag poison =
        holdsPoison ? Flag(terms.apply({"poison" + era, {}, byte.era}, address, 1)) : Flag();
    return {bits, Bits::spread(poison, 8), poison && !isAfter};
  }
  return isAfter ? Lane(Bits(terms.apply({"stack"}, address, 8)))
                 : Lane(Bits::of(8, 0), Bits::ones(8));
}

Lane LoggedMemory::readByte(const Span &byte) {
  // From the last store back, as far as one that surely hits.
  SmallVector<std::pair<Flag, const Lane *>, 8> candidates;
  for (const Run &run : llvm::reverse(stores[byte.era])) {
    if (!candidates.empty() && candidates.back().first.surely())
      break;
    const Bits distance = distanceOf(byte.address, run.base);
    if (distance.isNumber()) {
      const auto found = run.bytes.find(distance.number().getSExtValue());
      if (found != run.bytes.end())
        candidates.emplace_back(found->second.first, &found->second.second);
      continue;
    }
    for (const auto &[offset, stored] : run.bytes)
      if (!terms.isExhausted())
        candidates.emplace_back(
            stored.first && distance == Bits::ofSigned(distance.width(), offset), &stored.second);
  }
  const bool isCovered = !candidates.empty() && candidates.back().first.surely();
  Lane lane = isCovered ? *candidates.back().second : initial(byte);
  for (const auto &[hits, stored] : llvm::reverse(candidates))
    lane = ite(hits, *stored, lane);
  return lane;
}

void LoggedMemory::read(const Span &span, Lanes &out) {
  for (uint64_t i = 0; i < span.bytes; ++i)
    out.push_back(readByte(span.byte(i)));
}

void LoggedMemory::write(const Span &span, ArrayRef<Lane> bytes, Flag when) {
  std::vector<Run> &runs = stores[span.era];
  if (runs.empty() || !distanceOf(span.address, runs.back().base).isNumber())
    runs.push_back({span.address});
  const Bits distance = distanceOf(span.address, runs.back().base);
  for (uint64_t i = 0; i < span.bytes; ++i) {
    const auto [entry, isNew] =
        runs.back().bytes.try_emplace((distance + i).number().getSExtValue(), when, bytes[i]);
    if (auto &[stored, lane] = entry->second; !isNew)
      entry->second = {stored || when, ite(when, bytes[i], lane)};
  }
}

void LoggedMemory::mark(const Span &span, unsigned marks, Flag when) {
  marked.push_back({.span = span, .when = when, .marks = marks});
}

/// Where some marks lie at a known distance, the others are left out. That only makes it harder to
/// hold, and nearly always settles the matter without a solver.
Flag LoggedMemory::isMarked(const Span &span, Mark mark) const {
  SmallVector<Overlap, 8> near;
  for (const Entry &entry : marked)
    if ((entry.marks & mark) != 0 &&
        (span.space == entry.span.space || span.space == AnySpace || entry.span.space == AnySpace))
      if (std::optional<Bits> distance = distanceIfNear(span, entry.span))
        near.emplace_back(&entry, std::move(*distance));
  Flag all = true;
  for (uint64_t i = 0; i < span.bytes && !terms.isExhausted(); ++i) {
    Flag any;
    for (const bool isKnown : {true, false}) {
      if (any.maybe())
        break;
      for (const auto &[entry, distance] : near)
        if (distance.isNumber() == isKnown)
          any = any || (entry->when && (distance + i).below(entry->span.bytes));
    }
    all = all && any;
  }
  return all;
}

void LoggedMemory::findRaces(const Span &span, bool writes, Flag when, const Place &place,
                             bool byChain, llvm::SmallVectorImpl<Race> &races) {
  for (const Entry &other : accesses) {
    if ((!writes && other.marks != Written) || other.place.activation != place.activation ||
        other.place.node == place.node || terms.isExhausted())
      continue;
    const bool isAll = span.bytes == 0 || other.span.bytes == 0;
    const std::optional<Bits> distance = isAll ? std::nullopt : distanceIfNear(span, other.span);
    if (isAll ? span.era == PrivateEra || other.span.era == PrivateEra : !distance)
      continue;
    if (precedes(other.place, place, byChain))
      continue;
    const Flag overlaps =
        isAll ? true : (*distance + (span.bytes - 1)).below(span.bytes + other.span.bytes - 1);
    races.push_back({other.place, other.when && overlaps});
  }
  accesses.push_back(
      {.span = span, .when = when, .marks = writes ? Written : Readable, .place = place});
}

void Symbolic::input(Type type, size_t count, const Hint & /*hint*/, Lanes &out) {
  std::vector<const Term *> lanes(count);
  for (const Term *&lane : lanes) {
    lane = path.terms.variable(type.bits());
    out.emplace_back(Bits(lane));
  }
  if (!isAfter)
    path.inputs.push_back(std::move(lanes));
}

Bits Symbolic::junk(Type type, uint64_t site) {
  return Bits(path.junk.emplace_back(site, path.terms.variable(type.bits())).second);
}

Bits Symbolic::unknown(const std::string &name, ArrayRef<Bits> operands, unsigned width) {
  SmallVector<const Term *, 4> args;
  for (const Bits &operand : operands)
    args.push_back(operand.termIn(path.terms));
  return Bits(path.terms.apply({"node " + name}, args, width));
}

bool Symbolic::isPastLastRound() {
  std::set<uint32_t> &rounds = visits[{place->plan, place->node}];
  rounds.insert(place->activation);
  return rounds.size() > path.rounds;
}

bool Symbolic::decide(Flag test) {
  if (const auto known = path.answers.find(test.term()); known != path.answers.end())
    return known->second;
  path.isCut |= !isAfter && isPastLastRound();
  if (!exhausted().empty())
    return false;
  if (path.decisionsMade == path.decisions.size()) {
    // The second function mostly asks again what the first has asked, in other words.
    const std::optional<bool> settled = isAfter ? path.settle(path, test.term()) : std::nullopt;
    path.decisions.push_back({settled.value_or(false), !settled});
  }
  const bool answer = path.decisions[path.decisionsMade++].answer;
  path.answers[test.term()] = answer;
  path.answers[(!test).term()] = !answer;
  path.assumptions.push_back((answer ? test : !test).term());
  return answer;
}

void Symbolic::stopIf(Flag condition, Stop how) {
  if (isAfter || how != Stop::Trap)
    path.faults.push_back(condition.term());
  else
    path.assumptions.push_back((!condition).term());
}

std::string_view Symbolic::exhausted() const {
  if (path.isCut)
    return "the loop is cut short";
  if (path.terms.isExhausted())
    return "the formulas are too large";
  return std::chrono::steady_clock::now() > path.deadline ? "the time ran out" : "";
}

} // namespace lanefit::eval
