#include "dag/text/attributes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanefit::text {
namespace {

/// Removes `4..7`.
bool takeRange(StringRef &text, uint32_t &first, uint32_t &count) {
  uint32_t last = 0;
  if (!takeNumber(text, first) || !take(text, "..") || !takeNumber(text, last) || last < first)
    return false;
  count = last - first + 1;
  return true;
}

bool takeCalleeValues(Context &context, StringRef &text,
                      llvm::SmallVectorImpl<CalleeValue> &values) {
  do {
    CalleeValue &value = values.emplace_back();
    if (!context.takeType(text, value.type))
      return false;
    skipSpace(text);
    value.extension = takeExtension(text);
    if (takeKeyword(text, "in") && !takeNumber(text, value.parts))
      return context.expected(text, "the number of parts");
  } while (take(text, ","));
  return true;
}

void writeCalleeValues(llvm::raw_ostream &out, llvm::ArrayRef<CalleeValue> values) {
  llvm::interleaveComma(values, out, [&](const CalleeValue &value) {
    out << value.type.str();
    writeExtension(out, value.extension);
    if (value.parts != 1)
      out << " in " << value.parts;
  });
}

bool takeBulkDetail(Context &context, StringRef &text, BulkAccess &access) {
  if (takeKeyword(text, "volatile"))
    return access.isVolatile = true;
  if (takeKeyword(text, "inline"))
    return access.alwaysInline = true;
  const bool ofSource = takeKeyword(text, "source");
  if (takeKeyword(text, "align"))
    return takeAlignment(context, text, ofSource ? access.sourceAlignLog2 : access.alignLog2);
  return (takeKeyword(text, "addrspace") &&
          takeNumber(text, ofSource ? access.sourceAddressSpace : access.addressSpace)) ||
         context.expected(text, "a detail such as 'align 4', 'source align 4' or 'volatile'");
}

} // namespace

bool takeTag(Context &context, StringRef &text, Tag &tag) {
  return !take(text, "[tag=") || (takeNumber(text, tag) && take(text, "]")) ||
         context.expected(text, "a number of at most 64 bits, as in '[tag=7]'");
}

void writeTag(llvm::raw_ostream &out, Tag tag) {
  if (tag != 0)
    out << " [tag=" << tag << ']';
}

bool readBulkAccess(Context &context, StringRef detail, BulkAccess &access) {
  if (detail.empty())
    return true;
  if (!take(detail, "<"))
    return context.expected(detail, "details in angle brackets");
  do {
    if (!takeBulkDetail(context, detail, access))
      return false;
  } while (take(detail, ","));
  return detail == ">" || context.expected(detail, "',' or '>'");
}

void writeBulkAccess(llvm::raw_ostream &out, const Graph &graph, Value node) {
  const Op op = graph[node].op;
  const BulkAccess access = graph.bulkAccess(node);
  const auto spaceOf = [&](size_t i) { return graph.type(graph.operands(node)[i]).addressSpace(); };
  out << '<' << (access.isVolatile ? "volatile, " : "") << (access.alwaysInline ? "inline, " : "")
      << "align " << (uint64_t{1} << access.alignLog2);
  if (access.addressSpace != 0 || spaceOf(1) != 0)
    out << ", addrspace " << access.addressSpace;
  if (op != Op::MemSet)
    out << ", source align " << (uint64_t{1} << access.sourceAlignLog2);
  if (op != Op::MemSet && (access.sourceAddressSpace != 0 || spaceOf(2) != 0))
    out << ", source addrspace " << access.sourceAddressSpace;
  out << '>';
}

bool takeAlignment(Context &context, StringRef &text, uint8_t &log2) {
  const StringRef start = text;
  uint64_t bytes = 0;
  if (!takeNumber(text, bytes) || !llvm::isPowerOf2_64(bytes))
    return context.expected(start, "an alignment that is a power of two");
  log2 = static_cast<uint8_t>(llvm::Log2_64(bytes));
  return true;
}

Fill takeExtension(StringRef &text) {
  if (takeKeyword(text, "zeroext"))
    return Fill::Zero;
  return takeKeyword(text, "signext") ? Fill::Sign : Fill::Any;
}

void writeExtension(llvm::raw_ostream &out, Fill fill) {
  if (fill != Fill::Any)
    out << (fill == Fill::Zero ? " zeroext" : " signext");
}

bool takePiece(Context &context, StringRef &text, Piece &piece) {
  if (!take(text, "["))
    return true;
  if (!take(text, "part") || !takeNumber(text, piece.index) || !take(text, "of"))
    return context.expected(text, "'part N of TYPE'");
  if (!context.takeType(text, piece.whole))
    return false;
  piece.lanes = piece.whole.lanes();
  piece.bits = piece.whole.bits();
  for (skipSpace(text); take(text, ",");) {
    const StringRef start = text;
    bool read = false;
    if (take(text, "lanes"))
      read = takeRange(text, piece.firstLane, piece.lanes);
    else if (take(text, "bits"))
      read = takeRange(text, piece.firstBit, piece.bits);
    else
      read = (piece.fill = takeExtension(text)) != Fill::Any;
    if (!read)
      return context.expected(start, "'lanes A..B', 'bits A..B', 'zeroext' or 'signext'");
  }
  return take(text, "]") || context.expected(text, "']'");
}

void writePiece(llvm::raw_ostream &out, const Piece &piece) {
  if (!piece.whole)
    return;
  out << " [part " << piece.index << " of " << piece.whole.str();
  if (piece.lanes != piece.whole.lanes())
    out << ", lanes " << piece.firstLane << ".." << piece.firstLane + piece.lanes - 1;
  if (piece.bits != piece.whole.bits())
    out << ", bits " << piece.firstBit << ".." << piece.firstBit + piece.bits - 1;
  if (piece.fill != Fill::Any)
    writeExtension(out << ',', piece.fill);
  out << ']';
}

bool readSlot(Context &context, StringRef detail, StackSlot &slot) {
  if (!take(detail, "<") || !takeNumber(detail, slot.index) || !take(detail, ">"))
    return context.expected(detail, "the slot's number in angle brackets");
  if (detail.empty())
    return true;
  const bool sized = take(detail, "[") && take(detail, "size");
  slot.scalable = take(detail, "vscale") && take(detail, "x");
  if (!sized || !takeNumber(detail, slot.size) || !take(detail, ",") || !take(detail, "align"))
    return context.expected(detail, "'[size N, align N]'");
  if (!takeAlignment(context, detail, slot.alignLog2))
    return false;
  auto &[first, last] = slot.lifetime;
  if (const StringRef start = detail;
      take(detail, ",") && !(take(detail, "live") && takeNumber(detail, first) &&
                             take(detail, "..") && takeNumber(detail, last) && first <= last))
    return context.expected(start, "']', or a lifetime such as ', live 2..5'");
  return detail == "]" || context.expected(detail, "']'");
}

void writeSlot(llvm::raw_ostream &out, const StackSlot &slot) {
  out << '<' << slot.index << '>';
  if (slot.size == 0)
    return;
  out << " [size " << (slot.scalable ? "vscale x " : "") << slot.size << ", align "
      << (uint64_t{1} << slot.alignLog2);
  if (slot.lifetime != Lifetime())
    out << ", live " << slot.lifetime.first << ".." << slot.lifetime.last;
  out << ']';
}

bool readCallee(Context &context, StringRef detail, Callee &callee) {
  take(detail, "<");
  callee.name = trimmed(takeWhile(detail, [](char c) { return c != '('; })).str();
  if (callee.name.empty() || !take(detail, "("))
    return context.expected(detail, "the routine, as in 'libcall<sinf(f32) -> f32>'");
  if (!startsWith(detail, ')') && !takeCalleeValues(context, detail, callee.params))
    return false;
  if (!take(detail, ")"))
    return context.expected(detail, "')'");
  if (take(detail, "->") && !takeCalleeValues(context, detail, callee.results))
    return false;
  return detail == ">" || context.expected(detail, "'>'");
}

void writeCallee(llvm::raw_ostream &out, const Callee &callee) {
  writeCalleeValues(out << '<' << callee.name << '(', callee.params);
  writeCalleeValues(out << (callee.results.empty() ? ")" : ") -> "), callee.results);
  out << '>';
}

bool readMask(Context &context, StringRef detail, llvm::SmallVectorImpl<uint32_t> &mask) {
  if (!take(detail, "<"))
    return context.expected(detail, "a mask, as in 'vector_shuffle<3,u,1,0>'");
  do {
    int32_t lane = -1;
    if (!take(detail, "u") && !takeNumber(detail, lane))
      return context.expected(detail, "a lane number or 'u'");
    mask.push_back(static_cast<uint32_t>(lane));
  } while (take(detail, ","));
  return detail == ">" || context.expected(detail, "',' or '>'");
}

void writeMask(llvm::raw_ostream &out, llvm::ArrayRef<int32_t> mask) {
  char separator = '<';
  for (const int32_t lane : mask) {
    out << std::exchange(separator, ',');
    lane < 0 ? out << 'u' : out << lane;
  }
  out << '>';
}

} // namespace lanefit::text
