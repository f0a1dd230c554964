#include "legalizer/bridge/export/lanes.h"

#include <numeric>

namespace lanefit::bridge {
namespace {

llvm::ElementCount lanesOf(const llvm::Value *vector) {
  return cast<llvm::VectorType>(vector->getType())->getElementCount();
}

} // namespace

llvm::Value *takeLanes(llvm::IRBuilderBase &ir, llvm::Value *vector, uint32_t first,
                       llvm::ElementCount count) {
  const llvm::ElementCount all = lanesOf(vector);
  if (first == 0 && count == all)
    return vector;
  const uint32_t end = first + count.getKnownMinValue();
  if (!all.isScalable()) {
    llvm::SmallVector<int, 16> mask;
    for (uint32_t lane = first; lane < end; ++lane)
      mask.push_back(lane < all.getFixedValue() ? static_cast<int>(lane) : -1);
    return ir.CreateShuffleVector(vector, mask);
  }
  llvm::Type *element = vector->getType()->getScalarType();
  if (count.isScalable() && end > all.getKnownMinValue()) {
    llvm::Type *longer = llvm::ScalableVectorType::get(element, end);
    vector = ir.CreateInsertVector(longer, llvm::PoisonValue::get(longer), vector, ir.getInt64(0));
  }
  return lanesOf(vector) == count ? vector
                                  : ir.CreateExtractVector(llvm::VectorType::get(element, count),
                                                           vector, ir.getInt64(first));
}

llvm::Value *putLanes(llvm::IRBuilderBase &ir, llvm::Value *vector, llvm::Value *source,
                      uint32_t first, uint32_t count) {
  const llvm::ElementCount all = lanesOf(vector);
  if (all.isScalable()) {
    // An insertion must start at a multiple of its length.
    const uint32_t step = std::gcd(first, count);
    for (uint32_t done = 0; done < count; done += step) {
      llvm::Value *run =
          takeLanes(ir, source, done, llvm::ElementCount::get(step, lanesOf(source).isScalable()));
      vector = lanesOf(run) == all ? run
                                   : ir.CreateInsertVector(vector->getType(), vector, run,
                                                           ir.getInt64(first + done));
    }
    return vector;
  }
  llvm::Value *spread = takeLanes(ir, source, 0, all);
  if (first == 0 && isa<llvm::PoisonValue>(vector))
    return spread;
  llvm::SmallVector<int, 16> mask;
  for (uint32_t lane = 0; lane < all.getFixedValue(); ++lane)
    mask.push_back(
        static_cast<int>(lane - first < count ? all.getFixedValue() + lane - first : lane));
  return ir.CreateShuffleVector(vector, spread, mask);
}

llvm::Value *splat(llvm::IRBuilderBase &ir, llvm::ElementCount count, llvm::Value *lane) {
  llvm::Value *empty = llvm::PoisonValue::get(llvm::VectorType::get(lane->getType(), count));
  return ir.CreateShuffleVector(ir.CreateInsertElement(empty, lane, ir.getInt32(0)),
                                llvm::SmallVector<int, 16>(count.getKnownMinValue(), 0));
}

llvm::Value *joinLanes(llvm::IRBuilderBase &ir, llvm::ArrayRef<llvm::Value *> lanes) {
  llvm::SmallVector<llvm::Constant *, 16> constants;
  for (llvm::Value *lane : lanes)
    constants.push_back(isa<llvm::Constant>(lane) ? cast<llvm::Constant>(lane)
                                                  : llvm::PoisonValue::get(lane->getType()));
  llvm::Value *vector = llvm::ConstantVector::get(constants);
  for (size_t i = 0; i < lanes.size(); ++i)
    if (lanes[i] != constants[i])
      vector = ir.CreateInsertElement(vector, lanes[i], ir.getInt32(i));
  return vector;
}

// Each shuffle spells out all its lanes, so vectors are joined in pairs and not one by one.
llvm::Value *joinVectors(llvm::IRBuilderBase &ir, llvm::ArrayRef<llvm::Value *> vectors,
                         uint32_t lanes) {
  const llvm::ElementCount each = lanesOf(vectors[0]);
  if (vectors.size() == 1)
    return takeLanes(ir, vectors[0], 0, llvm::ElementCount::get(lanes, each.isScalable()));
  const uint32_t step = each.getKnownMinValue();
  if (each.isScalable()) {
    llvm::Value *whole = llvm::PoisonValue::get(
        llvm::ScalableVectorType::get(vectors[0]->getType()->getScalarType(), lanes));
    for (uint32_t i = 0; i < vectors.size(); ++i)
      whole = putLanes(ir, whole, vectors[i], i * step, std::min(step, lanes - (i * step)));
    return whole;
  }
  llvm::SmallVector<int, 16> mask(std::min(2 * step, lanes));
  std::iota(mask.begin(), mask.end(), 0);
  llvm::SmallVector<llvm::Value *, 4> pairs;
  for (size_t i = 0; i < vectors.size(); i += 2)
    pairs.push_back(i + 1 < vectors.size()
                        ? ir.CreateShuffleVector(vectors[i], vectors[i + 1], mask)
                        : ir.CreateShuffleVector(vectors[i], mask));
  return joinVectors(ir, pairs, lanes);
}

} // namespace lanefit::bridge
