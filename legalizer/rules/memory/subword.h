// Reaching a narrow integer through the aligned word that holds it.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit::memory {

/// The aligned word around an integer of whole bytes that is aligned to at least its own size.
class WordAround {
public:
  /// `field` describes the access to the integer at `address`.
  WordAround(Builder &b, Val address, const MemAccess &field, Type word);

  Val address() const { return start; }
  /// The attributes of an access to the whole word.
  const MemAccess &access() const { return mem; }

  /// The field of a word.
  Val extract(Val word) const;
  /// A word with `value` in the field, and zeros around it.
  Val position(Val value) const;
  /// A word with ones in the field.
  Val mask() const;
  /// `word` with `value` in the field.
  Val insert(Val word, Val value) const;

private:
  Builder &b;
  Type field;
  MemAccess mem;
  Val start;
  Val shift; ///< The number of bits below the field.
};

} // namespace lanefit::memory
