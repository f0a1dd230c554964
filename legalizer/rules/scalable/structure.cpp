// The structural shape on scalable vectors: which rule serves which opcode.
#include "legalizer/rules/rules.h"
#include "legalizer/rules/scalable/scalable.h"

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
    const bool fits = llvm::MulOverflow(step, int64_t{lanes}, product) == 0;
    const Val scaled = b.scaled(type.element(), type, fits ? product : lanes);
    const Val distance = b.splat(chunk, b.mul(scaled, b.constant(scaled.type, fits ? 1 : step)));
    while (chunks.size() * lanes < type.lanes())
      chunks.push_back(b.add(chunks.back(), distance));
  }
  return b.fromChunks(type, chunks);
}

} // namespace

Val limitedInOneChunk(Builder &b, const Inst &inst) {
  if ((!inst.type.isScalable() && !b.isLegal(inst.type)) || inst.op == Op::VectorSplice)
    return {};
  // Padding lies past the length.
  const size_t vectors = inst.op == Op::VpSplice ? 2 : 1;
  const uint32_t lanes = workingLanes(b, inst[0]);
  const Type chunk = inst.type.withLanes(lanes);
  if (inst.type.lanes() > lanes || !hasMasked(b, inst.op, registerType(b, chunk)))
    return {};
  // An undefined chunk asks for the usual registers, whichever the others lie in.
  Vals chunks{b.undef(chunk)};
  for (const Val x : inst.args.take_front(vectors))
    chunks.push_back(b.chunks(x, lanes)[0]);
  const auto rule = [&](llvm::ArrayRef<Val> registers, Type type) {
    Vals args(registers.drop_front());
    args.push_back(b.condition(b.chunks(inst[vectors], lanes)[0], type));
    for (const Val length : inst.args.drop_front(vectors + 1))
      args.push_back(asIndex(b, length));
    return Vals{b.node({inst.op, type, args, inst.imm}).value};
  };
  return b.fromChunks(inst.type, onRegisters(b, chunks, rule));
}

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
    return concat(b, inst.args);
  case Op::InsertSubvector:
    return inst[1].type.isScalable() ? insertSubvector(b, inst[0], inst[1], first)
                                     : insertFixed(b, inst[0], inst[1], inst.imm);
  case Op::ExtractSubvector:
    return type.isScalable() ? assemble(b, type, Run{inst[0], first, type.lanes()})
                             : extractFixed(b, type, inst[0], inst.imm);
  case Op::VectorReverse:
    return reverse(b, inst[0]);
  case Op::VectorSpliceLeft:
  case Op::VectorSpliceRight:
    return splice(b, inst.op, inst[0], inst[1], inst[2]);
  default:
    b.refuse("it has no meaning on scalable vectors");
  }
}

} // namespace lanefit
