// The types that generated cases are made of.
#pragma once

#include "dag/op_info.h"
#include "lanefit/target.h"
#include "tests/property/random.h"

#include <vector>

namespace lanefit::property {

/// What a parameter or result of a type demands above its bits; mostly nothing.
Fill extensionFor(Type type, Random &random);

/// Draws types that a target must be able to hold: scalable ones only if it has some.
class TypeSource {
public:
  TypeSource(const Target &target, Random &random);

  /// The types that the sweep crosses with each opcode.
  std::vector<Type> spread() const;

  Type element(Domain domain);
  /// A scalar, or a fixed or scalable vector.
  Type any();
  /// A type that differs from `type` in its lanes or in its element, but not in both.
  Type relative(Type type);
  /// A type that `type` can be bitcast to.
  Type sameSize(Type type);
  /// A number that divides `count`.
  uint32_t divisor(uint32_t count);

private:
  uint32_t lanes();

  const Target &target;
  Random &random;
  bool hasScalable;
};

} // namespace lanefit::property
