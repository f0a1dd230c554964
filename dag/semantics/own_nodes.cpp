#include "dag/semantics/own_nodes.h"

#include "dag/signature.h"

namespace lanefit::eval {
namespace {

/// An operand that holds data.
struct Operand {
  const Datum *datum;
  NewBits newBits; ///< `Unfit` for all that are never promoted.
  Program::Widths widths;
};

SmallVector<Operand, 4> operandsOf(const Step &step, ArrayRef<NewBits> newBits) {
  SmallVector<Operand, 4> operands;
  for (size_t i = 0; i < step.operands.size(); ++i) {
    const Datum &datum = step.frame[step.operands[i]];
    if (datum.lanes.empty())
      continue;
    const auto &known = step.machine.program.ownWidths;
    const auto widths = known.find({nodeName(step.graph, step.node), i});
    const uint32_t bits = datum.lanes[0].bits.width();
    if (i < newBits.size() && promotes(newBits[i]) && !datum.type.isFloat() &&
        widths != known.end())
      operands.push_back({&datum, newBits[i], widths->second});
    else
      operands.push_back({&datum, NewBits::Unfit, {bits, bits}});
  }
  return operands;
}

const Lane &laneOf(const Operand &operand, size_t lane) {
  return operand.datum->lanes[operand.datum->type.isVector() ? lane : 0];
}

/// Whether the lanes are defined, and those that were promoted have the new bits that they need.
Flag areFit(ArrayRef<Operand> operands, size_t lane) {
  Flag withZeros = true;
  Flag withSigns = true;
  for (const Operand &operand : operands) {
    const Lane &held = laneOf(operand, lane);
    const auto fits = [&](NewBits forEither) {
      const NewBits wanted = operand.newBits == NewBits::Either ? forEither : operand.newBits;
      return wanted == NewBits::Any || held.bits.width() <= operand.widths.most
                 ? held.known()
                 : held.known() && held.bits.fits(operand.widths.most, wanted == NewBits::Sign);
    };
    withZeros = withZeros && fits(NewBits::Zero);
    withSigns = withSigns && fits(NewBits::Sign);
  }
  return withZeros || withSigns;
}

/// The bits of an operand that one bit of a result may depend on, always in the same width. If the
/// operand is promoted with junk, those are only the bits that every use with this result bit has.
Bits seenBy(uint32_t bit, const Operand &operand, size_t lane) {
  const auto [least, most] = operand.widths;
  const uint32_t seen = operand.newBits == NewBits::Any ? std::clamp(bit + 1, least, most) : most;
  return laneOf(operand, lane).bits.resize(seen, operand.newBits == NewBits::Sign).zext(most);
}

/// Makes a lane in pieces of a fixed width, so that a wider one starts with the same bits.
Bits unknownLane(Machine &machine, const std::string &function, ArrayRef<Operand> operands,
                 size_t lane, uint32_t width) {
  const auto variesByBit = [](const Operand &operand) {
    return operand.newBits == NewBits::Any && operand.widths.least != operand.widths.most;
  };
  const uint32_t piece = llvm::any_of(operands, variesByBit) ? 1 : 64;
  Bits bits = Bits::of(llvm::alignTo(width, piece), 0);
  for (uint32_t bit = 0; bit < width; bit += piece) {
    SmallVector<Bits, 4> args{Bits::of(32, bit)};
    for (const Operand &operand : operands)
      args.push_back(seenBy(bit, operand, lane));
    bits.insert(machine.domain.unknown(function, args, piece), bit);
  }
  return bits.slice(0, width);
}

} // namespace

void evaluateOwnNode(const Step &step, ArrayRef<NewBits> newBits) {
  Machine &machine = step.machine;
  const SmallVector<Operand, 4> operands = operandsOf(step, newBits);
  std::string name(nodeName(step.graph, step.node));
  for (const Operand &operand : operands)
    name += ":" + (operand.newBits == NewBits::Unfit ? std::to_string(operand.widths.most) : "");
  for (Value result = step.node; result < step.graph.next(step.node); ++result) {
    const Type type = step.graph.type(result);
    const bool mayGrow = !type.isFloat() && promotesResults(newBits);
    const std::string function = name + ":" + std::to_string(result - step.node) + ":" +
                                 (mayGrow ? "" : std::to_string(type.bits()));
    for (size_t lane = 0; type.isData() && lane < machine.lanes(type); ++lane) {
      // A conversion may give more lanes than it takes.
      SmallVector<Operand, 4> given = operands;
      llvm::erase_if(given, [&](const Operand &operand) {
        return operand.datum->type.isVector() && lane >= operand.datum->lanes.size();
      });
      const Bits bits = unknownLane(machine, function, given, lane, type.bits());
      step.frame[result].lanes.push_back(machine.poisonIf(!areFit(given, lane), Lane(bits)));
    }
  }
}

} // namespace lanefit::eval
