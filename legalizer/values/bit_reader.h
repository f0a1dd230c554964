// Cutting and joining the bits of scalar integers.
#pragma once

#include "legalizer/values/registers.h"

#include "llvm/Support/SaveAndRestore.h"

namespace lanefit {

/// Hands out the bits of a row of integers, from the least significant up.
class BitReader {
public:
  BitReader(Builder &b, llvm::ArrayRef<Val> integers)
      : b(b), limb(b.limbType(integers[0].type)), isRow(integers.size() > 1) {
    for (const Val &integer : integers) {
      if (integer.type.bits() <= limb.bits()) {
        pieces.push_back(integer);
        continue;
      }
      pieces.append(b.limbs(integer));
      pieces.back() = b.narrow(pieces.back(), (integer.type.bits() - 1) % limb.bits() + 1);
    }
  }

  /// Bits that several lanes will be cut from, none of which may catch poison from the others.
  Val takeShared(uint32_t bits) {
    const llvm::SaveAndRestore freezing(freezes, isRow);
    return take(bits);
  }

  Val take(uint32_t bits) {
    if (bits <= limb.bits())
      return takeShort(bits);
    Vals limbs;
    for (uint32_t done = 0; done < bits; done += limb.bits())
      limbs.push_back(
          b.resize(takeShort(std::min(limb.bits(), bits - done)), limb.bits(), Fill::Any));
    return b.fromLimbs(Type::integer(bits), limbs);
  }

private:
  Val takeShort(uint32_t bits) {
    Val taken;
    for (uint32_t have = 0; have < bits;) {
      const Val piece = pieces[next];
      if (used != 0 && piece.type == limb && bits > limb.bits() - used && canFunnel()) {
        std::tie(taken, have) = funnel(bits);
        continue;
      }
      const uint32_t count = std::min(bits - have, piece.type.bits() - used);
      if (!piece.isUndef()) {
        // Junk above the last piece falls off the top; all others need zeros there.
        const Val low = lowBits(freezes && count < bits ? b.freeze(piece) : piece, count);
        const Val placed =
            b.shl(b.resize(low, bits, have + count == bits ? Fill::Any : Fill::Zero), have);
        taken = taken ? b.bitOr(taken, placed) : placed;
      }
      have += count;
      advance(count);
    }
    return taken ? taken : b.undef(Type::integer(bits));
  }

  void advance(uint32_t count) {
    used += count;
    if (used == pieces[next].type.bits()) {
      ++next;
      used = 0;
    }
  }

  bool canFunnel() {
    return b.has(Op::Fshr, limb) && b.isComputed(pieces[next]) && !pieces[next + 1].isLazy();
  }

  /// The rest of a whole limb and the start of the next piece in one shift, and how many bits
  /// of the wanted ones that is.
  std::pair<Val, uint32_t> funnel(uint32_t bits) {
    const auto guarded = [&](Val piece) { return freezes ? b.freeze(piece) : piece; };
    const Val low = guarded(pieces[next]);
    const Val high = guarded(pieces[next + 1]);
    const uint32_t shift = used;
    const uint32_t rest = limb.bits() - used;
    const uint32_t count = std::min(bits - rest, high.type.bits());
    advance(rest);
    advance(count);
    const Val above = b.resize(high, limb.bits(), rest + count == bits ? Fill::Any : Fill::Zero);
    return {b.narrow(b.op(Op::Fshr, above, low, b.constant(limb, shift)), bits), rest + count};
  }

  /// The next `count` bits of a piece. It is shifted in its register, so that it needs no mask.
  Val lowBits(Val piece, uint32_t count) {
    if (used == 0)
      return b.narrow(piece, count);
    const uint32_t width = registerOf(b, piece).bits();
    return b.narrow(b.srl(b.resize(piece, width, Fill::Any), used), count);
  }

  Builder &b;
  Type limb;
  bool isRow;
  bool freezes = false;
  Vals pieces;
  size_t next = 0;
  uint32_t used = 0;
};

} // namespace lanefit
