#include "dag/semantics/globals.h"

#include "dag/semantics/access.h"
#include "dag/semantics/pieces.h"
#include "dag/symbols.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace lanefit::eval {
namespace {

using llvm::StringRef;

/// Each trial writes the constants anew, so only this many of their bytes are known to a check.
/// The others count as any memory.
constexpr uint64_t MostFixedBytes = 512;
constexpr uint64_t LeastCost = 32;

Stack::Key keyOfGlobal(StringRef name) {
  return {GlobalOwner, 0, static_cast<int64_t>(mix(0, name) >> 2)};
}

Type pointerTo(const Global &global, const DataModel &model) {
  return model.pointer(global.attributes.number(Attr::AddressSpace));
}

/// Whether a global holds the bytes of its definition whenever it is read.
bool staysAsDefined(const Global &global) {
  const Attributes &facts = global.attributes;
  return facts.has(Attr::Constant) && !facts.has(Attr::Weak) && !facts.has(Attr::LinkOnce) &&
         !facts.has(Attr::ExternallyInitialized);
}

/// `@name`, as the leaf of a symbol spells it.
std::string inputFor(StringRef symbol) {
  const std::string detail = globalDetail(symbol);
  return StringRef(detail).drop_front(detail.find('@')).drop_back().str();
}

Bits valueOf(Machine &machine, const Relocation &relocation) {
  const unsigned width = 8 * relocation.size;
  const auto address = [&](StringRef symbol) {
    return symbolAddress(machine, symbol, machine.model.pointer()).zext(width);
  };
  const Bits sum = address(relocation.symbol) + Bits::ofSigned(width, relocation.addend);
  return relocation.base.empty() ? sum : sum - address(relocation.base);
}

void fill(Machine &machine, const Globals::Entry &entry) {
  const Global &global = *entry.global;
  const Stack::Slot *slot = machine.trial.stack.find(keyOfGlobal(global.name));
  if (slot == nullptr)
    return machine.trial.isAlone ? machine.giveUp("memory has no room for @" + global.name)
                                 : void();
  const unsigned width = std::min(pointerTo(global, machine.model).bits(), 64U);
  const auto write = [&](uint64_t offset, ArrayRef<Lane> bytes) {
    bytes = bytes.take_front(slot->size - std::min(offset, slot->size));
    if (!bytes.empty())
      machine.memory.write(
          {Bits::of(width, slot->base + offset), bytes.size(), slot->isPrivate ? PrivateEra : 0},
          bytes, true);
  };
  // Ordinary memory starts as zeros in a run, so only a constant needs those at its end.
  const uint64_t size = slot->isPrivate ? global.size : global.bytes.size();
  constexpr uint64_t Batch = 4096;
  for (uint64_t start = 0; start < std::min(size, slot->size); start += Batch) {
    Bytes bytes;
    for (uint64_t i = start; i < std::min(size, start + Batch); ++i)
      bytes.emplace_back(Bits::of(8, i < global.bytes.size() ? global.bytes[i] : 0));
    write(start, bytes);
  }
  for (const Relocation &relocation : global.relocations)
    write(relocation.offset, toBytes(Lane(valueOf(machine, relocation)), machine.model.bigEndian));
}

} // namespace

Globals::Globals(const Module *module, const DataModel &model, bool startsProgram)
    : model(model), module(module), startsProgram(startsProgram) {
  if (module == nullptr || !startsProgram)
    return;
  llvm::StringMap<const Function *> bodies;
  for (const Function &function : module->functions) {
    code.insert(function.name);
    for (const Block &block : function.blocks)
      if (block.attributes.has(Attr::Label))
        code.insert(block.attributes.text(Attr::Label));
    if (!function.blocks.empty() && function.params.empty())
      bodies[function.name] = &function;
  }
  std::multimap<uint32_t, const Function *> byPriority;
  for (const Initializer &routine : module->constructors)
    if (const Function *body = bodies.lookup(routine.function))
      byPriority.emplace(routine.priority, body);
  llvm::append_range(constructors, llvm::make_second_range(byPriority));
}

void Globals::reach(StringRef name, std::vector<std::string> &others) {
  if (!index && module != nullptr && hasData(*module))
    index.emplace(*module);
  for (SmallVector<StringRef> pending{name}; !pending.empty();) {
    int64_t offset = 0;
    const StringRef next = resolve(pending.pop_back_val(), offset);
    if (next.empty() || !seen.insert(next).second)
      continue;
    const Global *global = find(next);
    if (global == nullptr) {
      others.push_back(next.str());
      continue;
    }
    const uint64_t cost = std::max(global->size, LeastCost);
    const bool isFixed = staysAsDefined(*global) && cost <= MostFixedBytes - fixedBytes;
    fixedBytes += isFixed ? cost : 0;
    knownBytes += isFixed || startsProgram ? global->bytes.size() : 0;
    reached.push_back({global, isFixed || startsProgram, isFixed});
    for (const Relocation &relocation : global->relocations)
      pending.append({relocation.base, relocation.symbol});
  }
}

const Global *Globals::find(StringRef name) const {
  const Global *global = index && seen.contains(name) ? index->global(name) : nullptr;
  return global != nullptr && !global->isDeclaration ? global : nullptr;
}

void placeGlobals(Trial &trial, const Program &program, bool isNew) {
  constexpr uint64_t UsualAlign = 16;
  for (const auto &[global, isKnown, isFixed] : program.globals.reached)
    if (isKnown)
      (void)trial.stack.place(keyOfGlobal(global->name),
                              {.size = global->size,
                               .align = global->attributes.number(Attr::Align, UsualAlign),
                               .isNew = isNew,
                               .isPrivate = isFixed,
                               .isPool = isFixed,
                               .isGlobal = true},
                              pointerTo(*global, program.globals.model));
}

void startProgram(Machine &machine) {
  const Globals &own = machine.program.globals;
  // The second function may stand without the data of the first, which then holds for both.
  if (machine.isAfter())
    for (const Globals::Entry &entry : machine.before->program.globals.reached)
      if (entry.isKnown && own.find(entry.global->name) == nullptr)
        fill(machine, entry);
  for (const Globals::Entry &entry : own.reached)
    if (entry.isKnown || machine.isAfter())
      fill(machine, entry);
  uint32_t depth = 0;
  for (const Function *constructor : own.constructors)
    if (!machine.stopped())
      (void)machine.call(*machine.program.prepared(constructor), {}, depth);
}

Bits symbolAddress(Machine &machine, StringRef symbol, Type type) {
  int64_t offset = 0;
  symbol = machine.program.globals.resolve(symbol, offset);
  if (machine.isAfter())
    symbol = machine.before->program.globals.resolve(symbol, offset);
  // Where the first run took an address for an input, the second does too.
  const std::string input = inputFor(symbol);
  const Stack::Slot *slot = machine.trial.stack.find(keyOfGlobal(symbol));
  // NOLINTBEGIN(readability-container-contains): LLVM 16's maps have no `contains`.
  const bool isPlaced =
      slot != nullptr &&
      (machine.isAfter() ? machine.before->inputs.count(keyOf(input)) == 0 : !slot->isNew);
  // NOLINTEND(readability-container-contains)
  const Bits start =
      isPlaced ? Bits::of(type.bits(), slot->base) : outsideAddress(machine, input, symbol, type);
  return start + Bits::ofSigned(start.width(), offset);
}

Bits outsideAddress(Machine &machine, const std::string &input, StringRef symbol, Type type) {
  // The second function may hold the address in a wider register.
  if (machine.isAfter())
    if (const auto first = machine.before->inputs.find(keyOf(input));
        first != machine.before->inputs.end() && first->second.datum.type.bits() < type.bits() &&
        type.bits() <= machine.model.addressRegisterBits)
      return first->second.datum.lanes[0].bits.zext(type.bits());
  const size_t known = machine.inputs.size();
  Bits address =
      machine.input(input, 0, type, {.use = Use::Address, .alignLog2 = 12}).lanes[0].bits;
  if (machine.isAfter() || machine.inputs.size() == known)
    return address;
  auto &globals = machine.record.globals;
  const unsigned width = address.width();
  const auto collides = [&](const auto &global) {
    return global.first.width() == width && (global.first == address).surely();
  };
  const bool isGiven = machine.trial.isAlone &&
                       (machine.program.entry.isDump || machine.trial.given->lookup(input).type);
  if (!isGiven && (machine.program.globals.isCode(symbol) || llvm::any_of(globals, collides))) {
    // The second eighth of memory lies between the inputs' addresses and the stack.
    const unsigned spaceLog2 = std::clamp(width, 16U, 32U);
    address = Bits::of(width, (uint64_t{1} << (spaceLog2 - 3)) +
                                  (globals.size() << std::max(spaceLog2 - 12, 8U)));
    machine.inputs.back().second.datum.lanes[0].bits = address;
  }
  globals.emplace_back(address, symbol);
  return address;
}

void copyByValue(Machine &machine, llvm::MutableArrayRef<Datum> arguments) {
  const std::vector<Param> &params = machine.running().params;
  // The copies are numbered above all stack slots, and alike however the parameters are split.
  int64_t number = INT32_MAX;
  for (size_t i = 0; i < params.size() && !machine.stopped(); ++i) {
    const Attributes &facts = params[i].attributes;
    if (!facts.has(Attr::ByVal))
      continue;
    if (params[i].piece.index != 0)
      return machine.giveUp("the address of a 'byval' argument has several parts");
    const uint64_t size = facts.number(Attr::ByVal);
    const Type pointer = params[i].piece.whole ? params[i].piece.whole : params[i].type;
    const Stack::Slot *slot = machine.trial.stack.place(
        machine.slotKey(++number), {.size = size, .align = facts.number(Attr::Align, 1)}, pointer);
    if (slot == nullptr)
      return machine.giveUp("the stack is full");
    Lane &address = arguments[i].lanes[0];
    const Lane copy(Bits::of(address.width(), slot->base));
    moveBytes(
        machine, Op::MemMove,
        {copy, address.low(std::min(pointer.bits(), address.width())), Lane(Bits::of(64, size))},
        {},
        /*byRoutine=*/true);
    address = copy;
  }
}

uint64_t conventionOf(const Attributes &attributes, ArrayRef<Param> params) {
  uint64_t hash = 0;
  const auto add = [&](const Attributes &facts, uint64_t position, ArrayRef<Attr> kinds) {
    for (const Attr kind : kinds)
      if (const Attribute *fact = facts.find(kind))
        hash = mix(mix(mix(mix(hash, position), name(kind)), fact->number), fact->text);
  };
  add(attributes, 0, {Attr::Convention, Attr::Assembly, Attr::Constraints});
  uint64_t position = 0;
  for (const ArrayRef<Param> parts : groupParts(params))
    add(parts[0].attributes, ++position,
        {Attr::ByVal, Attr::ByRef, Attr::StructReturn, Attr::InReg, Attr::Nest});
  return hash;
}

const Global *changedGlobal(const Program &before, const Program &after) {
  const auto contents = [](const Global &global) {
    return llvm::toStringRef(global.bytes).rtrim('\0');
  };
  for (const Globals::Entry &entry : before.globals.reached)
    if (const Global &old = *entry.global; const Global *now = after.globals.find(old.name))
      if (now->size != old.size || contents(*now) != contents(old) ||
          now->relocations != old.relocations)
        return &old;
  return nullptr;
}

} // namespace lanefit::eval
