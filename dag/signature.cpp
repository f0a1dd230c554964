#include "dag/signature.h"

namespace lanefit {

Roles resultRoles(Op op, Flags flags, bool indexed) {
  Roles roles;
  for (const char letter : info(op).results) {
    if (indexed && letter == role::Chain)
      roles.add(role::Address);
    roles.add(letter);
  }
  if (has(flags, Flags::Strict) && !roles.isVariadic())
    roles.add(role::Chain);
  return roles;
}

Roles printedRoles(Op op, Flags flags) {
  const OpInfo &row = info(op);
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

Roles operandRoles(Op op, Flags flags, bool indexed) {
  const Roles printed = printedRoles(op, flags);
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

} // namespace lanefit
