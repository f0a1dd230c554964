#include "dag/check/concrete.h"

#include "dag/semantics/access.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

/// Calls `visit(address)` for each byte of a span, which wraps around at its width.
template <typename Visit>
void eachAddress(const Span &span, Visit visit) {
  const uint64_t start = span.address.number().getZExtValue();
  const uint64_t mask = ~uint64_t{0} >> (64 - span.address.width());
  for (uint64_t i = 0; i < span.bytes; ++i)
    visit((start + i) & mask);
}

} // namespace

void SparseMemory::Cell::put(const Lane &byte) {
  bits = byte.bits.number().getZExtValue();
  vague = byte.vague.number().getZExtValue();
  poison = byte.poison.surely();
  filled = true;
}

const SparseMemory::Cell *SparseMemory::peek(Era era, uint64_t address) const {
  if (const PageKey key(era, address / PageBytes); lastPage == nullptr || key != lastKey) {
    lastPage = pageAt.lookup(key);
    lastKey = key;
  }
  return lastPage == nullptr ? nullptr : &(*lastPage)[address % PageBytes];
}

template <typename Visit>
void SparseMemory::eachCell(const Span &span, Visit visit) {
  Cell *next = nullptr;
  eachAddress(span, [&](uint64_t address) {
    if (next == nullptr || address % PageBytes == 0)
      next = &cell(span.era, address);
    visit(*next++, address);
  });
}

SparseMemory::Cell &SparseMemory::cell(Era era, uint64_t address) {
  if (peek(era, address) == nullptr)
    lastPage = pageAt[lastKey] = &pages.emplace_back();
  return (*lastPage)[address % PageBytes];
}

void SparseMemory::fill(Cell &blank, const Span &span, uint64_t address) {
  blank.filled = true;
  const Cell *known = first != nullptr ? first->peek(span.era, address) : nullptr;
  if (first == nullptr || (known != nullptr && known->wasPoison))
    blank.vague = UINT8_MAX;
  else if (known != nullptr && known->seeded)
    blank.bits = known->initial;
  else if (span.startsUndefined)
    blank.bits = sampler.any(Type::integer(8)).getZExtValue();
  else
    blank.bits = sampler.random.next();
}

void SparseMemory::read(const Span &span, Lanes &out) {
  eachCell(span, [&](Cell &byte, uint64_t address) {
    if (!byte.filled)
      fill(byte, span, address);
    out.emplace_back(Bits::of(8, byte.bits), Bits::of(8, byte.vague),
                     static_cast<bool>(byte.poison));
  });
}

void SparseMemory::write(const Span &span, ArrayRef<Lane> bytes, Flag when) {
  const Lane *next = bytes.begin();
  if (when.surely())
    eachCell(span, [&](Cell &byte, uint64_t) { byte.put(*next++); });
}

void SparseMemory::preset(Era era, uint64_t address, ArrayRef<Lane> bytes) {
  for (const Lane &byte : bytes) {
    if (Cell &blank = cell(era, address); !blank.filled) {
      blank.put(byte);
      blank.initial = blank.bits;
      blank.seeded = true;
      blank.wasPoison = blank.poison;
      initial.push_back({era, address, blank.bits, blank.poison});
    }
    ++address;
  }
}

void SparseMemory::expect(const Span &span, Type element, size_t lanes, const Hint &hint) {
  bool isBlank = false;
  eachCell(span, [&](const Cell &byte, uint64_t) { isBlank |= !byte.filled; });
  if (!isBlank || span.startsUndefined)
    return;
  SmallVector<Lane, 8> values;
  sampler.fill(element, lanes, hint, values);
  for (Lane &value : values)
    if (sampler.poisonsLane())
      value = {value.bits, Bits::ones(value.width()), true};
  preset(span.era, span.address.number().getZExtValue(), toBytes(values, sampler.bigEndian));
}

void SparseMemory::favour(const Span &span, ArrayRef<Lane> bytes) {
  if (!span.startsUndefined && sampler.favours())
    preset(span.era, span.address.number().getZExtValue(), bytes);
}

void SparseMemory::mark(const Span &span, unsigned marks, Flag when) {
  if (!when.surely())
    return;
  eachCell(span, [&](Cell &byte, uint64_t) {
    if (byte.marks == 0)
      byte.space = span.space;
    byte.inSeveralSpaces |= byte.space != span.space;
    byte.marks |= marks;
  });
}

Flag SparseMemory::isMarked(const Span &span, Mark mark) const {
  bool all = true;
  eachAddress(span, [&](uint64_t address) {
    const Cell *byte = peek(span.era, address);
    all &= byte != nullptr && (byte->marks & mark) != 0 &&
           (span.space == AnySpace || byte->inSeveralSpaces || byte->space == span.space);
  });
  return all;
}

void SparseMemory::findRaces(const Span &span, bool writes, Flag when, const Place &place,
                             bool byChain, llvm::SmallVectorImpl<Race> &races) {
  uint32_t lastChecked = 0;
  const auto check = [&](uint32_t touch) {
    if (races.empty() && std::exchange(lastChecked, touch) != touch &&
        !precedes(touches[touch - 1].place, place, byChain))
      races.push_back({touches[touch - 1].place, when});
  };
  eachCell(span, [&](Cell &byte, uint64_t) {
    if (byte.writer != 0)
      check(byte.writer);
    for (uint32_t read = byte.readers; writes && read != 0; read = touches[read - 1].earlier)
      check(read);
    const uint32_t earlier = writes ? 0 : byte.readers;
    if (touches.empty() || touches.back().place.node != place.node ||
        touches.back().place.activation != place.activation || touches.back().earlier != earlier)
      touches.push_back({place, earlier});
    byte.readers = writes ? 0 : touches.size();
    if (writes)
      byte.writer = touches.size();
  });
}

Concrete::Concrete(uint64_t seed, Sampler sampler, bool bigEndian, const Concrete *first,
                   const Witness *witness)
    : sampler(std::move(sampler)), bytes(this->sampler, first != nullptr ? &first->bytes : nullptr),
      seed(seed), witness(witness) {
  this->sampler.bigEndian = bigEndian;
  if (witness == nullptr || first != nullptr)
    return;
  // A byte may be listed once for its bits and once as poison, and the first to be set stands.
  for (const bool poison : {true, false})
    for (const InitialByte &byte : witness->memory)
      if (byte.poison == poison)
        bytes.preset(byte.era, byte.address,
                     Lane(Bits::of(8, byte.bits), Bits::spread(poison, 8), poison));
}

void Concrete::input(Type type, size_t count, const Hint &hint, Lanes &out) {
  const size_t position = inputsTaken++;
  if (witness == nullptr || position >= witness->inputs.size() ||
      witness->inputs[position].size() != count)
    return sampler.fill(type, count, hint, out);
  for (const APInt &lane : witness->inputs[position])
    out.emplace_back(lane.zextOrTrunc(type.bits()));
}

Bits Concrete::junk(Type type, uint64_t site) {
  if (witness != nullptr)
    if (const auto found = witness->junk.find(site); found != witness->junk.end())
      return found->second.zextOrTrunc(type.bits());
  return sampler.any(type);
}

Bits Concrete::unknown(const std::string &name, ArrayRef<Bits> operands, unsigned width) {
  uint64_t hash = mix(seed, name);
  for (const Bits &operand : operands)
    for (const APInt &bits = operand.number();
         const uint64_t word : ArrayRef<uint64_t>(bits.getRawData(), bits.getNumWords()))
      hash = mix(hash, word);
  return Random(hash).bits(width);
}

} // namespace lanefit::eval
