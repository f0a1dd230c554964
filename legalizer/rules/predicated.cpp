// The `vp_` forms of lane-wise operations: kept on each chunk with its share of the length, or done
// without their mask and length.
#include "legalizer/rules/rules.h"

#include "targets/support.h"

namespace lanefit {
namespace {

/// The operation with no mask or length, which is right because the lanes that they turn off may
/// be anything. Only a trap must not come from them.
Val ignorePredicate(Builder &b, const Inst &inst, Val mask, Val length) {
  if (inst.op == Op::VpSelect)
    return b.select(inst[0], inst[1], inst[2]);
  if (inst.op == Op::VpMerge)
    return b.select(enabledLanes(b, inst.type, inst[0], length), inst[1], inst[2]);
  if (info(inst.op).newLanes[1] != Pad::One)
    return b.emit(inst).value;
  const Val active = enabledLanes(b, inst.type, mask, length);
  const Val divisor = b.select(active, inst[1], b.constant(inst.type, 1));
  return b.emit(inst.op, inst.type, {inst[0], divisor}, inst.imm, inst.flags);
}

/// Whether the target has the `vp_` form on chunks of these lanes, with no element changed.
bool hasPredicated(Builder &b, const Inst &inst, uint32_t lanes, Flags modifier) {
  const Shape shape = info(inst.op).shape;
  const auto fits = [&](Type type) {
    return b.isLegal(type.withLanes(lanes)) &&
           b.target.has(inst.op, type.withLanes(lanes), modifier);
  };
  if (lanes == Builder::Scalars || (shape != Shape::Compare && !fits(inst.type)))
    return false;
  const Type data = (shape == Shape::Compare ? inst[0].type : inst.type).withLanes(lanes);
  return all_of(inst.args.drop_front(modifier == Flags::Vp ? 0 : 1),
                [&](Val arg) { return fits(arg.type); }) &&
         b.isLegal(b.target.compareResult(data)) &&
         supports(b.target,
                  {inst.op, modifier, inst.type.withLanes(lanes), inst[0].type.withLanes(lanes),
                   inst.imm, inst.args.back().type.withLanes(lanes)});
}

} // namespace

Val lowerPredicated(Builder &b, const Inst &inst, Val mask, Val length) {
  const Flags modifier = mask ? Flags::Vp : Flags::None;
  const uint32_t lanes = lanesFor(b, inst);
  const bool castsConstant = info(inst.op).shape == Shape::Cast && b.constantOf(inst[0]);
  if (castsConstant || !hasPredicated(b, inst, lanes, modifier))
    return ignorePredicate(b, inst, mask, length);

  const Type data =
      (info(inst.op).shape == Shape::Compare ? inst[0].type : inst.type).withLanes(lanes);
  Vals operands(inst.args);
  if (mask)
    operands.push_back(mask);
  llvm::SmallVector<Vals, 4> groups = zipChunks(b, operands, lanes);

  return b.makeChunks(inst.type, groups.size(), [&](uint32_t n) {
    Vals &args = groups[n];
    if (mask)
      args.back() = b.condition(args.back(), data);
    args.push_back(b.chunkLength(length, inst.type, lanes, n));
    const Inst piece{inst.op, inst.type.withLanes(lanes), args, inst.imm, inst.flags | modifier};
    return b.node(piece).value;
  });
}

} // namespace lanefit
