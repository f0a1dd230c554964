// The forms of operands that a target may lack although it has the operation.
#pragma once

#include "targets/support.h"

#include <array>
#include <string_view>

namespace lanefit {

struct OperandForm {
  size_t feature;
  std::string_view name; ///< In target files.
  std::array<Op, 4> ops; ///< The operations that it qualifies; unused places hold `Op::Result`.
  /// Whether an operation on the type `subject` takes this form. Null for the forms that depend on
  /// more than an `Operation` says, which support.cpp tests where it has the mask or the access.
  bool (*isTaken)(const Operation &operation, Type subject) = nullptr;
};

namespace form {

constexpr bool lastVaries(const Operation &operation, Type) { return !operation.lastIsConstant; }
constexpr bool fixedLaneVaries(const Operation &operation, Type subject) {
  return !operation.lastIsConstant && !subject.isScalable();
}
constexpr bool extendsOddWidth(const Operation &operation, Type) {
  const uint32_t bits = Type::fromRaw(operation.immediate).bits();
  return bits != 8 && bits != 16 && bits != 32;
}
constexpr bool saturatesNarrower(const Operation &operation, Type subject) {
  return Type::fromRaw(operation.immediate).bits() != subject.bits();
}
constexpr bool lastDiffers(const Operation &operation, Type subject) {
  return operation.last != subject;
}

} // namespace form

// clang-format off
inline constexpr auto OperandForms = std::to_array<OperandForm>({
    {feature::MaskedResize, "masked_resize", {Op::MaskedLoad, Op::MaskedStore, Op::VpLoad, Op::VpStore}},
    {feature::VariableLane, "variable_lane", {Op::ExtractVectorElt, Op::InsertVectorElt}, form::fixedLaneVaries},
    {feature::VariableRotate, "variable_rotate", {Op::Rotl, Op::Rotr, Op::Fshl, Op::Fshr}, form::lastVaries},
    {feature::VariableSplice, "variable_splice", {Op::VectorSpliceLeft, Op::VectorSpliceRight}, form::lastVaries},
    {feature::OddInReg, "odd_inreg", {Op::SignExtendInReg}, form::extendsOddWidth},
    {feature::NarrowSaturation, "narrow_saturation", {Op::FpToSIntSat, Op::FpToUIntSat}, form::saturatesNarrower},
    {feature::MixedCopySign, "mixed_copysign", {Op::FCopySign}, form::lastDiffers},
    {feature::MixedConversion, "mixed_conversion", {Op::SIntToFp, Op::UIntToFp, Op::FpToSInt, Op::FpToUInt}},
    {feature::ZipShuffle, "zip_shuffle", {Op::VectorShuffle}},
    {feature::UnzipShuffle, "unzip_shuffle", {Op::VectorShuffle}},
    {feature::OneSourceShuffle, "one_source_shuffle", {Op::VectorShuffle}},
    {feature::TwoSourceShuffle, "two_source_shuffle", {Op::VectorShuffle}},
});
// clang-format on

/// The form with an `isTaken` that qualifies an operation; null if none does.
inline const OperandForm *operandFormOf(Op op) {
  static constexpr auto Rows = [] {
    std::array<uint8_t, OpCount> rows{};
    for (size_t row = 0; row < OperandForms.size(); ++row)
      for (const Op subject : OperandForms[row].ops)
        if (subject != Op::Result && OperandForms[row].isTaken != nullptr)
          rows[static_cast<size_t>(subject)] = static_cast<uint8_t>(row + 1);
    return rows;
  }();
  const size_t row = Rows[static_cast<size_t>(op)];
  return row == 0 ? nullptr : &OperandForms[row - 1];
}

} // namespace lanefit
