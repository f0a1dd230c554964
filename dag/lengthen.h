// Lengthening a list without setting its new elements, which `resize_for_overwrite` would do for
// any type with default values.
#pragma once

#include "llvm/ADT/SmallVector.h"

namespace lanefit {

/// Adds `count` elements, which the caller must set, and gives the first.
template <typename T>
[[gnu::always_inline]] inline T *lengthen(llvm::SmallVectorImpl<T> &list, size_t count) {
  static_assert(std::is_trivially_copyable_v<T>);
  struct Open : llvm::SmallVectorImpl<T> {
    using llvm::SmallVectorImpl<T>::Size;
  };
  list.reserve(list.size() + count);
  T *const first = list.end();
  list.*&Open::Size += count;
  return first;
}

} // namespace lanefit
