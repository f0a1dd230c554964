// Changing the layout of a fixed vector with the instructions of SIMD machines.
#include "legalizer/values/collect.h"
#include "legalizer/values/regroup.h"

#include "dag/simd.h"

namespace lanefit {
namespace {

Op extensionOf(Fill fill, bool high) {
  if (fill == Fill::Sign)
    return high ? Op::SExtHigh : Op::SExtLow;
  return high ? Op::ZExtHigh : Op::ZExtLow;
}

bool extendsDirectly(Builder &b, Type wide, Fill fill) {
  return b.has(extensionOf(fill, false), wide) && b.has(extensionOf(fill, true), wide);
}

/// A target with any shuffle spreads lanes in one step, so only one without is helped by zips.
bool extendsByZips(Builder &b, Type narrow) {
  const Features &has = b.features(narrow);
  return b.isLegal(widerLanes(narrow)) && b.has(Op::VectorShuffle, narrow) &&
         has[feature::ZipShuffle] && !has[feature::TwoSourceShuffle];
}

/// Extends half of the lanes of a register, if need be by zipping them with what goes above.
Val extendHalf(Builder &b, Val reg, Fill fill, bool high) {
  const Type wide = widerLanes(reg.type);
  if (extendsDirectly(b, wide, fill))
    return b.node(extensionOf(fill, high), wide, {reg});
  const Val zero = b.constant(reg.type, 0);
  Val above = fill == Fill::Sign ? b.sext(b.compare(Cond::LT, reg, zero), reg.type.bits()) : zero;
  if (b.model.bigEndian)
    std::swap(reg, above);
  llvm::SmallVector<int32_t, 32> zip;
  const auto half = static_cast<int32_t>(wide.lanes());
  int32_t lane = high ? half : 0;
  for (int32_t *to = lengthen(zip, reg.type.lanes()); to != zip.end(); ++lane) {
    *to++ = lane;
    *to++ = lane + (2 * half);
  }
  return bitcastRegister(b, shuffleRegisters(b, reg, above, zip), wide);
}

/// The registers of the chunks, with `fill` above each lane.
Vals filled(Builder &b, Vals chunks, Type held, Fill fill) {
  for (Val &chunk : chunks)
    chunk = b.held(b.value(b.resize(chunk, held.bits(), fill)));
  return chunks;
}

Vals widen(Builder &b, const Vals &chunks, uint32_t lanes, Type held, Type reg, Fill fill) {
  for (Type type = held; type != reg; type = widerLanes(type))
    if (!extendsDirectly(b, widerLanes(type), fill) && !extendsByZips(b, type))
      return {};
  Vals regs = filled(b, chunks, held, fill);
  while (regs[0].type != reg) {
    Vals wider;
    for (uint32_t i = 0; i < ceilDiv(lanes, regs[0].type.lanes() / 2); ++i)
      wider.push_back(extendHalf(b, regs[i / 2], fill, i % 2 == 1));
    regs = std::move(wider);
  }
  return regs;
}

/// Values that fit the narrow lanes already pass unchanged through packs that saturate.
Vals narrow(Builder &b, const Vals &chunks, Type held, Type reg, Fill fill) {
  const bool usesTopBit = fill == Fill::Zero && chunks[0].type.bits() == reg.bits();
  const auto packTo = [&](Type type) {
    return type == reg && usesTopBit ? Op::PackSSatU : Op::PackSSatS;
  };
  for (Type type = reg; type != held; type = widerLanes(type))
    if (!b.has(packTo(type), type) || !b.isLegal(widerLanes(type)))
      return {};
  Vals regs = filled(b, chunks, held, fill);
  while (regs[0].type != reg) {
    const Type type = narrowerLanes(regs[0].type);
    Vals packed;
    for (size_t i = 0; i < regs.size(); i += 2)
      packed.push_back(
          b.node(packTo(type), type, {regs[i], regs[std::min(i + 1, regs.size() - 1)]}));
    regs = std::move(packed);
  }
  return regs;
}

/// The one type of register that all the chunks lie in; none if they do not.
Type commonRegister(Builder &b, llvm::ArrayRef<Val> chunks) {
  const Type held = registerOf(b, chunks[0]);
  const bool isCommon = all_of(chunks, [&](Val chunk) {
    return (chunk.isInOneRegister() || chunk.isLazy()) && registerOf(b, chunk) == held;
  });
  return isCommon ? held : Type();
}

} // namespace

Vals repackByHalves(Builder &b, Val x, Type reg, Fill wanted) {
  const uint32_t lanes = b.chunkLanes(x);
  if (!b.movesByHalves || !x.type.isInt() || lanes == Builder::Scalars || lanes == reg.lanes())
    return {};
  const Vals chunks = b.chunks(x, lanes);
  const Type held = commonRegister(b, chunks);
  if (held.totalBits() != reg.totalBits() || held.isBool() || reg.isBool() ||
      held.bits() < x.type.bits())
    return {};

  const auto allHave = [&](Fill fill) {
    return all_of(chunks, [&](Val chunk) { return b.isFilled(chunk, fill); });
  };
  const bool prefersSign = wanted == Fill::Any
                               ? x.type.isBool() || (!allHave(Fill::Zero) && allHave(Fill::Sign))
                               : wanted == Fill::Sign;
  const Fill first = prefersSign ? Fill::Sign : Fill::Zero;
  for (const Fill fill : {first, Fill::Sign}) {
    Vals regs = held.bits() < reg.bits() ? widen(b, chunks, x.type.lanes(), held, reg, fill)
                                         : narrow(b, chunks, held, reg, fill);
    for (Val &made : regs)
      made = b.narrow(made, x.type.bits(), fill);
    if (!regs.empty())
      return regs;
  }
  return {};
}

Vals maskToBits(Builder &b, Val mask) {
  const uint32_t lanes = b.chunkLanes(mask);
  if (!mask.type.isBool() || lanes == Builder::Scalars || b.model.bigEndian)
    return {};
  Vals chunks = b.chunks(mask, lanes);
  Type reg = commonRegister(b, chunks);
  // Packing into bytes first is shorter than joining the bits of several registers.
  const Type bytes = rowOf(Type::integer(8), std::max<uint64_t>(reg.totalBits(), 16));
  if ((chunks.size() > 1 || !b.has(Op::SignBits, reg)) && reg && b.has(Op::SignBits, bytes))
    if (Vals packed = repackByHalves(b, mask, bytes, Fill::Sign); !packed.empty()) {
      chunks = std::move(packed);
      reg = bytes;
    }
  if (reg && !b.has(Op::SignBits, reg) && b.has(Op::SignBits, bytes)) {
    chunks = b.chunks(mask, bytes.lanes());
    reg = bytes;
  }
  if (!reg || !b.has(Op::SignBits, reg))
    return {};
  const Type word = b.carrier(Type::integer(std::max(reg.lanes(), b.model.intBits)));
  if (!b.isLegal(word))
    return {};
  uint32_t left = mask.type.lanes();
  for (Val &chunk : chunks) {
    const uint32_t live = std::min(left, reg.lanes());
    left -= live;
    const Val signs = b.sext(chunk, reg.bits());
    // Padding may be poison, and leaves junk above the live bits.
    chunk = live == reg.lanes() ? b.narrow(b.node(Op::SignBits, word, {signs}), live, Fill::Zero)
                                : b.narrow(b.node(Op::SignBits, word, {b.freeze(signs)}), live);
  }
  return chunks;
}

} // namespace lanefit
