// Searching and lengthening the short lists that the legalizer works with.
#pragma once

#include "llvm/ADT/SmallVector.h"

#include <algorithm>

namespace lanefit {

// These are plain loops. LLVM's functions of the same names lead to loops that libstdc++ unrolls
// four times, which is slower on a few elements.
using std::ranges::all_of;
using std::ranges::any_of;
using std::ranges::find;
using std::ranges::find_if;
using std::ranges::none_of;

bool contains(const auto &list, const auto &element) {
  return any_of(list, [&](const auto &other) { return other == element; });
}

/// Adds `count` elements, which the caller must set, and gives the first. `resize_for_overwrite`
/// would set those of any type with default values.
template <typename T>
[[gnu::always_inline]] inline T *lengthen(llvm::SmallVectorImpl<T> &list, size_t count) {
  static_assert(std::is_trivially_copyable_v<T>);
  struct Open : llvm::SmallVectorImpl<T> {
    using llvm::SmallVectorImpl<T>::Size;
  };
  if (LLVM_UNLIKELY(list.capacity() < list.size() + count))
    list.reserve(list.size() + count);
  T *const first = list.end();
  list.*&Open::Size += count;
  return first;
}

} // namespace lanefit
