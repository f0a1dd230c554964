#include "dag/signature.h"

namespace lanefit {
namespace {

Roles resultsOf(const OpInfo &row, Flags flags, bool indexed) {
  Roles roles;
  for (const char letter : row.results) {
    if (indexed && letter == role::Chain)
      roles.add(role::Address);
    roles.add(letter);
  }
  if (has(flags, Flags::Strict) && !roles.isVariadic())
    roles.add(role::Chain);
  return roles;
}

Roles printedOf(const OpInfo &row, Flags flags) {
  const bool vp = has(flags, Flags::Vp);
  Roles roles;
  if (has(flags, Flags::Strict))
    roles.add(role::Chain);
  if (vp && row.shape == Shape::Reduction && row.operands.front() != role::Element)
    roles.add(role::Element);
  for (const char letter : row.operands)
    if (!vp || letter != role::Unchanged)
      roles.add(letter);
  if (vp) {
    roles.add(role::Mask);
    roles.add(role::Length);
  }
  return roles;
}

Roles operandsOf(const Roles &printed, bool indexed) {
  Roles roles;
  for (const char letter : printed.view())
    if (!isImmediate(letter))
      roles.add(letter);
  if (printed.isVariadic())
    roles.add('*');
  if (indexed)
    roles.add(role::Number);
  return roles;
}

} // namespace

std::vector<Signature> allSignatures() {
  std::vector<Signature> all;
  all.reserve(4 * OpCount);
  for (const auto &[modifier, isIndexed] : {std::pair(Flags::None, false),
                                            {Flags::Strict, false},
                                            {Flags::Vp, false},
                                            {Flags::None, true}}) {
    for (const OpInfo &row : OpTable) {
      const Roles printed = printedOf(row, modifier);
      all.push_back({resultsOf(row, modifier, isIndexed), printed, operandsOf(printed, isIndexed)});
    }
  }
  return all;
}

} // namespace lanefit
