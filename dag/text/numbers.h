// Integer and float constants as text, in both directions.
#pragma once

#include "dag/text/scan.h"
#include "lanefit/type.h"

#include "llvm/ADT/APInt.h"

#include <string>

namespace lanefit::text {

/// A decimal or `0x` integer that fits the width as a signed or as an unsigned number.
std::optional<llvm::APInt> parseInteger(StringRef text, uint32_t bits);

struct FloatConstant {
  llvm::APInt bits;
  bool rounded = false; ///< The text is LLVM's, and may stand for a neighbouring value.
};

/// A decimal or hexadecimal float, `INF`, `nan` or `APFloat(bits)`.
std::optional<FloatConstant> parseFloat(StringRef text, Type type);

/// A text that `parseFloat` reads as the same bits. It reads as rounded only if `constant` is.
std::string floatText(const FloatConstant &constant, Type type);

} // namespace lanefit::text
