// The structural shape on scalable vectors: which rule serves which opcode.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/scalable.h"

#include "llvm/Support/MathExtras.h"

namespace lanefit {
namespace scalable {
namespace {

/// The first chunk of a step vector.
Val firstSteps(Builder &b, Type chunk, int64_t step) {
  const Type carrier = b.carrier(chunk);
  if (b.has(Op::StepVector, carrier)) {
    const Val steps = b.node(Op::StepVector, carrier, {}, pack(static_cast<uint64_t>(step)));
    return b.resize(steps, chunk.bits(), Fill::Any);
  }
  const uint32_t bits = countingBits(b, chunk);
  Val numbers;
  if (!b.isLegal(carrier) && b.limbType(chunk).bits() >= bits) {
    numbers = b.zext(b.laneNumbers(b.limbType(chunk)), chunk.bits());
  } else if (carrier.isBool()) {
    numbers = b.narrow(b.laneNumbers(chunk.withBits(8)), 1);
  } else {
    // A table of the numbers, each in all its limbs.
    const Type limb = b.isLegal(carrier) ? carrier : b.limbType(chunk);
    numbers = b.constant(chunk, 0);
    for (uint32_t shift = 0; shift < std::min(bits, chunk.bits()); shift += limb.bits()) {
      const Val digits =
          fromEachLane(b, limb, [&](Val lane) { return b.zext(b.srl(lane, shift), limb.bits()); });
      numbers = b.bitOr(numbers, b.shl(b.zext(digits, chunk.bits()), shift));
    }
  }
  return b.mul(numbers, b.constant(chunk, step));
}

Val stepVector(Builder &b, Type type, int64_t step) {
  const uint32_t lanes = b.chunkLanes(type);
  const Type chunk = type.withLanes(lanes);
  Vals chunks{firstSteps(b, chunk, step)};
  if (type.lanes() > lanes) {
    int64_t product = 0;
    Val distance;
    if (llvm::MulOverflow(step, int64_t{lanes}, product) == 0) {
      distance = b.scaled(type.element(), type, product);
    } else {
      distance = b.scaled(type.element(), type, lanes);
      distance = b.mul(distance, b.constant(type.element(), step));
    }
    distance = b.splat(chunk, distance);
    while (chunks.size() * lanes < type.lanes())
      chunks.push_back(b.add(chunks.back(), distance));
  }
  return b.fromChunks(type, chunks);
}

/// A `vp_` permutation of `vectors` vectors that fit one chunk, as one node for each register; else
/// nothing. Padding lies past the length.
Val limitedInOneChunk(Builder &b, const Inst &inst, size_t vectors) {
  const uint32_t lanes = workingLanes(b, inst[0]);
  if (inst.type.lanes() > lanes ||
      !hasMasked(b, inst.op, registerType(b, inst.type.withLanes(lanes))))
    return {};
  Vals chunks;
  for (const Val x : inst.args.take_front(vectors))
    chunks.push_back(b.chunks(x, lanes)[0]);
  const Val mask = b.chunks(inst[vectors], lanes)[0];
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type type) {
    const bool isHad = hasMasked(b, inst.op, type);
    Vals args(registers.begin(), registers.end());
    args.push_back(isHad ? b.condition(mask, type) : mask);
    for (const Val length : inst.args.drop_front(vectors + 1))
      args.push_back(asIndex(b, length));
    const Inst node{inst.op, type, args, inst.imm};
    return Vals{isHad ? b.node(node).value : lowerScalableStructure(b, node)};
  };
  return b.fromChunks(inst.type, onRegisters(b, chunks, rule));
}

// The mask only makes lanes poison, so the forms that are made of splices leave it out.

/// Moves the first `length` lanes of `x` to its top.
Val raise(Builder &b, Val x, Val length) {
  const Val gap = b.sub(laneCount(b, x.type), length);
  return splice(b, Op::VectorSpliceRight, b.undef(x.type), x, gap);
}

Val limitedReverse(Builder &b, const Inst &inst) {
  if (const Val result = limitedInOneChunk(b, inst, 1))
    return result;
  return reverse(b, raise(b, inst[0], asIndex(b, inst[2])));
}

Val limitedSplice(Builder &b, const Inst &inst) {
  if (const Val result = limitedInOneChunk(b, inst, 2))
    return result;
  const Val length = asIndex(b, inst[3]);
  const auto offset = static_cast<int64_t>(inst.imm);
  const Val kept = offset < 0 ? b.constant(length.type, -offset)
                              : b.sub(length, b.constant(length.type, offset));
  return splice(b, Op::VectorSpliceRight, raise(b, inst[0], length), inst[1], kept);
}

Val signedSplice(Builder &b, const Inst &inst) {
  const bool fromEnd = static_cast<int64_t>(inst.imm) < 0;
  const auto offset = static_cast<int64_t>(fromEnd ? 0 - inst.imm : inst.imm);
  return splice(b, fromEnd ? Op::VectorSpliceRight : Op::VectorSpliceLeft, inst[0], inst[1],
                b.laneIndex(offset));
}

} // namespace
} // namespace scalable

Val lowerScalableStructure(Builder &b, const Inst &inst) {
  using namespace scalable;
  const Type type = inst.type;
  const auto first = static_cast<uint32_t>(inst.imm);
  switch (inst.op) {
  case Op::Bitcast:
    return bitcast(b, inst[0], type);
  case Op::ScalarToVector:
    return b.constantOf(inst[0]) ? b.splat(type, inst[0])
                                 : insertElement(b, b.undef(type), inst[0], b.laneIndex(0));
  case Op::StepVector:
    return stepVector(b, type, static_cast<int64_t>(inst.imm));
  case Op::InsertVectorElt:
    return insertElement(b, inst[0], inst[1], inst[2]);
  case Op::ExtractVectorElt:
    return extractElement(b, inst[0], inst[1]);
  case Op::ConcatVectors:
    return concat(b, type, inst.args);
  case Op::InsertSubvector:
    return inst[1].type.isScalable() ? insertSubvector(b, inst[0], inst[1], first)
                                     : insertFixed(b, inst[0], inst[1], inst.imm);
  case Op::ExtractSubvector:
    return type.isScalable() ? assemble(b, type, Run{inst[0], first, type.lanes()})
                             : extractFixed(b, type, inst[0], inst.imm);
  case Op::VectorReverse:
    return reverse(b, inst[0]);
  case Op::VpReverse:
    return limitedReverse(b, inst);
  case Op::VectorSplice:
    return signedSplice(b, inst);
  case Op::VectorSpliceLeft:
  case Op::VectorSpliceRight:
    return splice(b, inst.op, inst[0], inst[1], inst[2]);
  case Op::VpSplice:
    return limitedSplice(b, inst);
  case Op::VectorCompress:
    return scalable::compress(b, inst[0], inst[1], inst[2]);
  default:
    b.refuse("it has no meaning on scalable vectors");
  }
}

} // namespace lanefit
