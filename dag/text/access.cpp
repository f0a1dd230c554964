// The details of memory nodes: `<(volatile load (s96) from %ir.p + 4, align 4), zext from v3i8>`.
#include "dag/signature.h"
#include "dag/text/attributes.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit::text {
namespace {

constexpr std::array<StringRef, 3> ExtensionNames = {"anyext", "zext", "sext"};
constexpr std::array<std::pair<StringRef, bool MemAccess::*>, 4> Properties = {
    {{"volatile", &MemAccess::isVolatile},
     {"non-temporal", &MemAccess::nonTemporal},
     {"dereferenceable", &MemAccess::dereferenceable},
     {"invariant", &MemAccess::invariant}}};

bool reads(Op op) { return info(op).results.front() == role::Same || op == Op::Histogram; }
bool writes(Op op) {
  return info(op).results.front() == role::Chain ||
         (info(op).shape == Shape::Atomic && op != Op::AtomicLoad);
}
bool hasIndex(Op op) { return info(op).operands.find(role::Index) != std::string_view::npos; }

uint8_t alignmentOf(uint64_t bytes) {
  return static_cast<uint8_t>(std::min(std::countr_zero(bytes), 32));
}

class AccessReader {
public:
  AccessReader(Context &context, Op op, Type value, MemAccess &access)
      : context(context), op(op), value(wholeValue(op, value)), access(access) {}

  bool read(StringRef detail) {
    access.type = value;
    access.guessedIndex = access.scaledIndex = hasIndex(op);
    if (!detail.empty() && !readItems(trimmed(detail.drop_front().drop_back())))
      return false;
    fillDefaults();
    return true;
  }

private:
  bool readItems(StringRef text) {
    if (startsWith(text, '(')) {
      const std::optional<StringRef> group = takeGroup(text);
      if (!group)
        return context.fail(text, "this bracket is never closed");
      StringRef inside = trimmed(group->drop_front().drop_back());
      if (!readHead(inside) || !readList(inside))
        return false;
    } else if (text.starts_with("LD") || text.starts_with("ST") || text.starts_with("Volatile ")) {
      if (!readOldForm(text))
        return false;
    } else if (!text.empty() && !readItem(takeItem(text))) {
      return false;
    }
    return readList(text);
  }

  bool readList(StringRef text) {
    while (take(text, ","))
      if (!readItem(takeItem(text)))
        return false;
    return text.empty() || context.expected(text, "','");
  }

  /// Removes the properties, orderings and qualifiers that stand before the size.
  void takeWords(StringRef &text) {
    while (!text.empty()) {
      const StringRef start = text;
      if (text.consume_front("\"")) {
        text = text.drop_until([](char c) { return c == '"'; }).substr(1).ltrim();
      } else if (takeKeyword(text, "syncscope")) {
        takeGroup(text);
      } else if (readWord(takeWord(text))) {
        continue;
      } else {
        text = start;
        return;
      }
      qualifiers.append(qualifiers.empty() ? "" : " ").append(trimmed(between(start, text)));
    }
  }

  bool readWord(StringRef word) {
    if (word == "load" || word == "store")
      return true;
    for (const auto &[name, field] : Properties)
      if (word == name)
        return access.*field = true;
    for (size_t i = 1; i < OrderingNames.size(); ++i) {
      if (word == OrderingNames[i]) {
        (access.ordering == Ordering::None ? access.ordering : access.failureOrdering) =
            static_cast<Ordering>(i);
        return true;
      }
    }
    return false;
  }

  /// Removes `(s96)`, `(<vscale x 1 x s128>)`, `unknown-size` or a number of bytes, if one is
  /// there.
  bool takeSize(StringRef &text) {
    if (takeKeyword(text, "unknown-size"))
      return access.unknownSize = true;
    if (!startsWith(text, '(')) {
      alignIsOfBase = takeNumber(text, bytes);
      return true;
    }
    const StringRef start = text;
    uint32_t lanes = 1;
    uint32_t bits = 0;
    take(text, "(");
    const bool vector = take(text, "<");
    if (vector && take(text, "vscale"))
      take(text, "x");
    const bool counted = !vector || (takeNumber(text, lanes) && take(text, "x"));
    const bool pointer = startsWith(text, 'p');
    takeWhile(text, isLetter);
    if (!counted || !takeNumber(text, bits) || (vector && !take(text, ">")) || !take(text, ")"))
      return context.expected(start, "a size such as '(s32)'");
    bytes = (uint64_t{lanes} * (pointer ? context.model.pointer(bits).bits() : bits) + 7) / 8;
    return true;
  }

  bool readHead(StringRef &text) {
    takeWords(text);
    if (!takeSize(text))
      return false;
    if (takeKeyword(text, "from") || takeKeyword(text, "into") || takeKeyword(text, "on"))
      readObject(takeItem(text));
    return true;
  }

  void readObject(StringRef object) {
    StringRef front = object;
    while (!front.empty() && isDigit(front.back()))
      front = front.drop_back();
    const bool below = front.ends_with(" - ");
    if ((below || front.ends_with(" + ")) &&
        !object.drop_front(front.size()).getAsInteger(10, access.offset)) {
      access.offset = below ? -access.offset : access.offset;
      object = front.drop_back(3).rtrim();
    }
    access.object = object == "unknown-address" ? 0 : context.intern(object);
  }

  /// Removes LLVM 6's `Volatile LD12[%p(addrspace=1)+4](align=4)(tbaa=!3)`.
  bool readOldForm(StringRef &text) {
    access.isVolatile = take(text, "Volatile");
    takeWhile(text, isLetter);
    const bool sized = takeNumber(text, bytes);
    const std::optional<StringRef> place = startsWith(text, '[') ? takeGroup(text) : std::nullopt;
    if (!sized || !place)
      return context.expected(text, "an access such as 'LD4[%p]'");
    const StringRef object = place->drop_front().drop_back();
    if (!object.starts_with("<unknown>"))
      access.object =
          context.intern(object.take_until([](char c) { return c == '(' || c == '+'; }));
    if (StringRef space = object.split("(addrspace=").second; !space.empty())
      takeNumber(space, access.addressSpace);
    if (StringRef offset = object.rsplit('+').second; !offset.empty())
      takeNumber(offset, access.offset);
    while (startsWith(text, '(')) {
      std::optional<StringRef> group = takeGroup(text);
      if (!group)
        return context.fail(text, "this bracket is never closed");
      if (group->consume_front("(align=") && !takeAlignment(context, *group, align.emplace()))
        return false;
      const StringRef word = group->trim("()");
      readWord(word == "nontemporal" ? "non-temporal" : word);
    }
    return true;
  }

  bool readItem(StringRef item) {
    StringRef rest = item;
    return takeItemWords(rest) &&
           ((rest.empty() && !item.empty()) ||
            context.fail(item, quoted(item) + " is not a detail of a memory access",
                         "details are such as 'align 4', 'volatile' and 'zext from i8'"));
  }

  bool takeItemWords(StringRef &text) {
    if (takeKeyword(text, "align"))
      return takeAlignment(context, text, align.emplace());
    if (startsWith(text, '!')) {
      metadata.append(metadata.empty() ? "" : ", ").append(std::exchange(text, {}));
      return true;
    }
    if (takeKeyword(text, "basealign"))
      return takeAlignment(context, text, baseAlign.emplace());
    if (takeKeyword(text, "addrspace"))
      return takeNumber(text, access.addressSpace) || context.expected(text, "a number");
    if (takeKeyword(text, "trunc"))
      return takeMemoryType(text, "to");
    for (size_t i = 0; i < ExtensionNames.size(); ++i) {
      if (takeKeyword(text, ExtensionNames[i])) {
        access.extension = static_cast<Fill>(i);
        return takeMemoryType(text, "from");
      }
    }
    for (size_t i = 1; i < IndexingNames.size(); ++i)
      if (take(text, IndexingNames[i]))
        access.indexing = static_cast<Indexing>(i);
    if (takeKeyword(text, "expanding") || takeKeyword(text, "compressing"))
      access.compressed = true;
    if (const bool isSigned = takeKeyword(text, "signed"); isSigned || take(text, "unsigned")) {
      access.signedIndex = isSigned;
      access.guessedIndex = false;
      access.scaledIndex = takeKeyword(text, "scaled") || !takeKeyword(text, "unscaled");
      takeKeyword(text, "offset");
    }
    takeWords(text);
    return true;
  }

  bool takeMemoryType(StringRef &text, StringRef preposition) {
    if (!takeKeyword(text, preposition))
      return context.expected(text, "'" + preposition + "' and a type");
    return context.takeType(text, access.type);
  }

  void fillDefaults() {
    // When LLVM widens a masked access, it leaves the new lanes out of the type in memory.
    if (info(op).operands.find(role::Mask) != std::string_view::npos && access.type.isVector() &&
        access.type.lanes() < value.lanes())
      access.type = access.type.withLanes(value.lanes());
    const bool atomic = info(op).shape == Shape::Atomic;
    // LLVM shows that an atomic access was promoted only by its size.
    if (atomic && access.type == value && value.isInt() && !value.isVector() && bytes != 0 &&
        bytes < value.storeBytes())
      access.type = Type::integer(static_cast<uint32_t>(bytes * 8));
    if (atomic && access.ordering == Ordering::None)
      access.ordering = Ordering::SeqCst;
    if (isCompareAndSwap(op) && access.failureOrdering == Ordering::None)
      access.failureOrdering = Ordering::SeqCst;

    // Without a size, only the alignment of a lane is taken for granted.
    const Type unit = atomic ? access.type : access.type.element();
    access.alignLog2 = align.value_or(alignmentOf(bytes != 0 ? bytes : unit.storeBytes()));
    access.baseAlignLog2 = baseAlign.value_or(access.alignLog2);
    if (alignIsOfBase && !baseAlign)
      access.alignLog2 = std::min(access.alignLog2, alignmentOf(access.offset));
    access.qualifiers = context.intern(qualifiers);
    access.metadata = context.intern(metadata);
  }

  Context &context;
  const Op op;
  const Type value;
  MemAccess &access;
  uint64_t bytes = 0;
  std::optional<uint8_t> align;
  std::optional<uint8_t> baseAlign;
  bool alignIsOfBase = false; // An LLVM that prints sizes in bytes prints the object's alignment.
  std::string qualifiers;
  std::string metadata;
};

void writeHead(llvm::raw_ostream &out, const Graph &graph, Op op, const MemAccess &access) {
  for (const auto &[name, field] : Properties)
    if (access.*field)
      out << name << ' ';
  out << (reads(op) ? "load " : "") << (writes(op) ? "store " : "");
  if (access.qualifiers != 0)
    out << graph.text(access.qualifiers) << ' ';
  for (const Ordering ordering : {access.ordering, access.failureOrdering})
    if (ordering != Ordering::None)
      out << OrderingNames[static_cast<size_t>(ordering)] << ' ';
}

void writePlace(llvm::raw_ostream &out, const Graph &graph, Op op, const MemAccess &access) {
  const uint64_t bytes = access.type.storeBytes();
  const bool sized = !access.unknownSize && bytes <= UINT32_MAX / 8;
  if (!sized)
    out << "unknown-size";
  else if (access.type.isScalable())
    out << "(<vscale x 1 x s" << bytes * 8 << ">)";
  else
    out << "(s" << bytes * 8 << ')';
  if (access.object != 0 || access.offset != 0) {
    const char *const bothWays = reads(op) ? " on " : " into ";
    out << (writes(op) ? bothWays : " from ")
        << (access.object != 0 ? graph.text(access.object) : "unknown-address");
  }
  if (const auto offset = static_cast<uint64_t>(access.offset); offset != 0)
    access.offset > 0 ? out << " + " << offset : out << " - " << 0 - offset;
  if (!sized || access.align() != bytes)
    out << ", align " << access.align();
  if (access.baseAlignLog2 > access.alignLog2)
    out << ", basealign " << (uint64_t{1} << access.baseAlignLog2);
  if (access.metadata != 0)
    out << ", " << graph.text(access.metadata);
}

} // namespace

uint32_t impliedSpace(const Graph &graph, Op op, Flags flags, llvm::ArrayRef<Value> operands) {
  const Roles &roles = operandRoles(op, flags, false);
  for (const char letter : {role::Address, role::Index})
    for (size_t i = 0; i < operands.size(); ++i)
      if (roles[i] == letter && operands[i] != NoValue && graph.type(operands[i]).isPointer())
        return graph.type(operands[i]).addressSpace();
  return 0;
}

bool readAccess(Context &context, StringRef detail, Op op, Type value, MemAccess &access) {
  return AccessReader(context, op, value, access).read(detail);
}

void writeAccess(llvm::raw_ostream &out, const Graph &graph, Value node, Type value) {
  const Op op = graph[node].op;
  value = wholeValue(op, value);
  MemAccess access = graph.access(node);
  if (op == Op::Histogram)
    access.type = access.type.element();
  writeHead(out << "<(", graph, op, access);
  writePlace(out, graph, op, access);
  if (access.addressSpace != 0 ||
      impliedSpace(graph, op, graph[node].flags, graph.operands(node)) != 0)
    out << ", addrspace " << access.addressSpace;
  out << ')';
  if (access.type != value && info(op).results.front() == role::Same)
    out << ", " << ExtensionNames[static_cast<size_t>(access.extension)] << " from "
        << access.type.str();
  else if (access.type != value)
    out << ", trunc to " << access.type.str();
  if (access.indexing != Indexing::None)
    out << ", " << IndexingNames[static_cast<size_t>(access.indexing)];
  if (access.compressed)
    out << (reads(op) ? ", expanding" : ", compressing");
  if (hasIndex(op) && (!access.guessedIndex || !access.signedIndex))
    out << (access.signedIndex ? ", signed" : ", unsigned")
        << (access.scaledIndex || access.scale != 1 ? " scaled" : " unscaled") << " offset";
  out << '>';
}

} // namespace lanefit::text
