// Rules for operations that only carry or choose bits, whatever those bits mean.
#pragma once

#include "legalizer/builder.h"

namespace lanefit {

/// For selects, `freeze`, hints and pointer operations on one chunk; empty for anything else.
Val lowerTransport(Builder &b, const Inst &inst);
/// For `select_cc` on any types.
Val lowerSelectCC(Builder &b, const Inst &inst);

} // namespace lanefit
