// The records that nodes carry, as text. Each reader stands beside the writer that it undoes.
#pragma once

#include "dag/text/context.h"

namespace lanefit::text {

/// The spellings of `Ordering` and `Indexing`.
constexpr std::array<StringRef, 7> OrderingNames = {"",        "unordered", "monotonic", "acquire",
                                                    "release", "acq_rel",   "seq_cst"};
constexpr std::array<StringRef, 5> IndexingNames = {"", "<pre-inc>", "<pre-dec>", "<post-inc>",
                                                    "<post-dec>"};

/// The address space of a memory node whose details name none: that of its pointer's type, or 0.
uint32_t impliedSpace(const Graph &graph, Op op, Flags flags, llvm::ArrayRef<Value> operands);
/// Reads the details of a memory node, brackets included, that moves a value of type `value`. They
/// may be empty.
bool readAccess(Context &context, StringRef detail, Op op, Type value, MemAccess &access);
void writeAccess(llvm::raw_ostream &out, const Graph &graph, Value node, Type value);

/// Removes `zeroext` or `signext`, if one is there.
Fill takeExtension(StringRef &text);
void writeExtension(llvm::raw_ostream &out, Fill fill);

/// Removes `[part 1 of v6i64, lanes 2..3, bits 0..31, zeroext]`, if it is there.
bool takePiece(Context &context, StringRef &text, Piece &piece);
void writePiece(llvm::raw_ostream &out, const Piece &piece);

/// Reads `<3> [size 64, align 16, live 2..5]`.
bool readSlot(Context &context, StringRef detail, StackSlot &slot);
void writeSlot(llvm::raw_ostream &out, const StackSlot &slot);

/// Reads `<__divti3(i128 signext in 2, i128 signext in 2) -> i128 signext in 2>`.
bool readCallee(Context &context, StringRef detail, Callee &callee);
void writeCallee(llvm::raw_ostream &out, const Callee &callee);

/// Reads `<3,u,1,0>`.
bool readMask(Context &context, StringRef detail, llvm::SmallVectorImpl<uint32_t> &mask);
void writeMask(llvm::raw_ostream &out, llvm::ArrayRef<int32_t> mask);

/// Whether `[tag=7]` comes next.
inline bool startsWithTag(StringRef text) { return text.starts_with("[tag="); }
/// Removes that, if it is there.
bool takeTag(Context &context, StringRef &text, Tag &tag);
void writeTag(llvm::raw_ostream &out, Tag tag);

/// Reads `<volatile, inline, align 4, addrspace 1, source align 8>`, which may be empty.
bool readBulkAccess(Context &context, StringRef detail, BulkAccess &access);
void writeBulkAccess(llvm::raw_ostream &out, const Graph &graph, Value node);

/// Removes an alignment in bytes.
bool takeAlignment(Context &context, StringRef &text, uint8_t &log2);

} // namespace lanefit::text
