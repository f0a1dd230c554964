// APFloat's name for each float type.
#pragma once

#include "lanefit/type.h"

#include "llvm/ADT/APFloat.h"

namespace lanefit {

inline const llvm::fltSemantics &semantics(Type type) {
  using llvm::APFloat;
  switch (type.kind()) {
  case Kind::F16:
    return APFloat::IEEEhalf();
  case Kind::BF16:
    return APFloat::BFloat();
  case Kind::F32:
    return APFloat::IEEEsingle();
  case Kind::F64:
    return APFloat::IEEEdouble();
  case Kind::F80:
    return APFloat::x87DoubleExtended();
  default:
    return APFloat::IEEEquad();
  }
}

} // namespace lanefit
