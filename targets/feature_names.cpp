#include "targets/feature_names.h"
#include "targets/operand_forms.h"

namespace lanefit {

std::vector<FeatureName> featureNames() {
  std::vector<FeatureName> names = {{"extload", feature::extendingLoad(Fill::Any)},
                                    {"zextload", feature::extendingLoad(Fill::Zero)},
                                    {"sextload", feature::extendingLoad(Fill::Sign)},
                                    {"truncstore", feature::TruncatingStore},
                                    {"compressed_access", feature::CompressedAccess},
                                    {"indexed_access", feature::IndexedAccess},
                                    {"jump_table", feature::JumpTable, true}};
  for (const OperandForm &form : OperandForms)
    names.push_back({form.name, form.feature, true});
  for (size_t i = 0; i <= static_cast<size_t>(Cond::True2); ++i)
    names.push_back({name(static_cast<Cond>(i)), feature::of(static_cast<Cond>(i))});
  for (size_t i = 0; i < OpCount; ++i) {
    const auto op = static_cast<Op>(i);
    const OpInfo &row = info(op);
    // Transfers are for front ends; they are always lowered.
    if (op == Op::TransferRead || op == Op::TransferWrite)
      continue;
    names.push_back({row.name, feature::of(op), row.optIn});
    if (!row.alias.empty())
      names.push_back({row.alias, feature::of(op), row.optIn});
    if (!row.strict.empty())
      names.push_back({row.strict, feature::of(op, Flags::Strict)});
    if (!row.vp.empty())
      names.push_back({row.vp, feature::of(op, Flags::Vp)});
    else if (row.name.find("vp_") != std::string_view::npos)
      names.push_back({row.name, feature::of(op, Flags::Vp)});
  }
  return names;
}

Features requiredFeatures(Type type, bool scalable) {
  Features features;
  const auto require = [&](std::initializer_list<Op> ops) {
    for (const Op op : ops)
      features.set(feature::of(op));
  };
  const bool wholeCore = !type.isVector() && !type.isFloat();
  for (size_t i = 0; i < OpCount; ++i)
    if ((OpTable[i].shape <= Shape::Opaque && !OpTable[i].optIn) || (wholeCore && OpTable[i].core))
      require({static_cast<Op>(i)});
  features.set(feature::of(Op::Libcall, Flags::Strict));
  require({Op::Bitcast, Op::Freeze, Op::BuildVector, Op::ExtractVectorElt, Op::Load, Op::Store});
  if (!type.isVector())
    require({Op::Select, Op::LoadIf, Op::StoreIf});
  if (type.isScalable())
    require({Op::SplatVector, Op::StepVector});
  if (scalable)
    require({Op::VScale});
  return features;
}

Features dispensableFeatures() {
  Features features;
  for (const Op op : {Op::Mul, Op::Select, Op::LoadIf, Op::StoreIf})
    features.set(feature::of(op));
  return features.set(feature::extendingLoad(Fill::Any)).set(feature::TruncatingStore);
}

Features logicalFeatures() {
  using enum Op;
  Features features;
  for (size_t i = 0; i < OpCount; ++i)
    features[feature::of(static_cast<Op>(i))] =
        OpTable[i].shape <= Shape::Opaque && !OpTable[i].optIn;
  for (const Op op : {And, Or, Xor, SetCC, Select, VSelect, Freeze, BuildVector, SplatVector,
                      InsertVectorElt, ExtractVectorElt, VectorShuffle, ConcatVectors,
                      InsertSubvector, ExtractSubvector, ReduceAnd, ReduceOr})
    features.set(feature::of(op));
  for (size_t form = feature::MaskedResize; form < feature::Count; ++form)
    features.set(form);
  return features.set(feature::of(Cond::EQ)).set(feature::of(Cond::NE));
}

Features coreFeatures() {
  Features features;
  for (size_t i = 0; i < OpCount; ++i)
    features[feature::of(static_cast<Op>(i))] = OpTable[i].core;
  for (size_t cond = feature::of(Cond::False); cond <= feature::of(Cond::True2); ++cond)
    features.set(cond);
  for (size_t form = feature::MaskedResize; form < feature::Count; ++form)
    features.set(form);
  return features;
}

Features resizingAccesses() {
  Features features;
  for (size_t kind = feature::extendingLoad(Fill::Any); kind <= feature::TruncatingStore; ++kind)
    features.set(kind);
  return features;
}

} // namespace lanefit
