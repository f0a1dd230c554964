#include "legalizer/bridge/convention.h"

#include "targets/spec.h"

namespace lanefit::bridge {
namespace {

using llvm::Attribute;

bool isKernel(llvm::CallingConv::ID convention) {
  return convention == llvm::CallingConv::SPIR_KERNEL ||
         convention == llvm::CallingConv::PTX_Kernel ||
         convention == llvm::CallingConv::AMDGPU_KERNEL;
}

/// Whether a value is an integer that one wider part carries.
bool isPromoted(const llvm::Type *whole, llvm::ArrayRef<llvm::Type *> carriers) {
  return whole->isIntegerTy() && carriers.size() == 1 && carriers[0] != whole;
}

} // namespace

Convention::Convention(llvm::FunctionType &old, llvm::CallingConv::ID convention,
                       Legality &legality, Crossings &crossings)
    : old(old), crossings(crossings),
      flagType(toIR(legality.target.spec().layout(Type::integer(1)).part, old.getContext())) {
  llvm::LLVMContext &context = old.getContext();
  IRTypes params;
  for (llvm::Type *param : old.params())
    params.append(carriersOf(param));
  IRTypes results = carriersOf(old.getReturnType());

  const Calls limits = isKernel(convention) ? Calls() : legality.target.spec().calls;
  const auto within = [](size_t count, unsigned limit) {
    return limit == 0 ? count : std::min<size_t>(count, limit);
  };
  directResults = within(results.size(), limits.maxResults);
  directParams = within(params.size(), limits.maxParams);
  if (directParams < params.size() || directResults < results.size()) {
    directParams = within(params.size() + 1, limits.maxParams) - 1;
    IRTypes stored(llvm::drop_begin(params, directParams));
    storedParams = stored.size();
    stored.append(results.begin() + directResults, results.end());
    memory = llvm::StructType::get(context, stored);
    params.resize(directParams);
    params.push_back(llvm::PointerType::get(context, legality.shapes.layout.getAllocaAddrSpace()));
    results.resize(directResults);
  }
  type = llvm::FunctionType::get(resultOf(results, context), params, old.isVarArg());
}

IRTypes Convention::carriersOf(llvm::Type *whole) const {
  IRTypes carriers = crossings.carriersOf(whole);
  std::ranges::replace(carriers, llvm::Type::getInt1Ty(whole->getContext()), flagType);
  return carriers;
}

llvm::AttributeList Convention::attributesFor(llvm::AttributeList before, bool isOutward) const {
  llvm::LLVMContext &context = old.getContext();
  const auto ofPart = [&](llvm::Type *whole, const IRTypes &carriers, llvm::AttributeSet had) {
    if (carriers[0] == whole)
      return had.removeAttribute(context, Attribute::Returned);
    const Fill fill = isOutward && isPromoted(whole, carriers) ? extensionOf(had) : Fill::Any;
    return fill == Fill::Any ? llvm::AttributeSet()
                             : llvm::AttributeSet().addAttribute(
                                   context, fill == Fill::Sign ? Attribute::SExt : Attribute::ZExt);
  };
  llvm::SmallVector<llvm::AttributeSet, 8> params;
  for (unsigned i = 0; i < old.getNumParams(); ++i)
    if (const IRTypes carriers = carriersOf(old.getParamType(i)); !carriers.empty())
      params.append(carriers.size(),
                    ofPart(old.getParamType(i), carriers, before.getParamAttrs(i)));
  params.resize(directParams);
  // Only one of the first two parameters may say this.
  for (llvm::AttributeSet &each : llvm::drop_begin(params, std::min(directParams, 2U)))
    each = each.removeAttribute(context, Attribute::StructRet);
  for (unsigned i = old.getNumParams(); i + 2 < before.getNumAttrSets(); ++i)
    params.push_back(before.getParamAttrs(i));

  const IRTypes results = carriersOf(old.getReturnType());
  // These two name parameters by their positions.
  llvm::AttributeSet own = before.getFnAttrs()
                               .removeAttribute(context, Attribute::AllocSize)
                               .removeAttribute(context, "vector-function-abi-variant");
  if (memory)
    own = own.removeAttribute(context, Attribute::Memory)
              .removeAttribute(context, Attribute::Speculatable);
  return llvm::AttributeList::get(context, own,
                                  results.size() == 1
                                      ? ofPart(old.getReturnType(), results, before.getRetAttrs())
                                      : llvm::AttributeSet(),
                                  params);
}

/// `p.elem1` for a lane of a vector that became scalars, and `p.part1` for any other share.
void Convention::nameParameters(llvm::Function &before, llvm::Function &after) const {
  unsigned position = 0;
  for (llvm::Argument &whole : before.args()) {
    const IRTypes carriers = carriersOf(whole.getType());
    const auto *vector = dyn_cast<llvm::FixedVectorType>(whole.getType());
    const bool isLane =
        vector && vector->getNumElements() == carriers.size() && !carriers[0]->isVectorTy();
    for (size_t i = 0; i < carriers.size() && position < directParams; ++i, ++position)
      if (carriers.size() == 1)
        after.getArg(position)->setName(whole.getName());
      else if (whole.hasName())
        after.getArg(position)->setName(whole.getName() + (isLane ? ".elem" : ".part") +
                                        llvm::Twine(i));
  }
}

Values Convention::partsOf(llvm::IRBuilderBase &ir, llvm::Value *whole,
                           llvm::AttributeSet attributes) const {
  const Fill fill = extensionOf(attributes);
  Values parts = crossings.split(ir, whole);
  if (fill != Fill::Any && isPromoted(whole->getType(), crossings.carriersOf(whole->getType()))) {
    const unsigned bits = whole->getType()->getIntegerBitWidth();
    const unsigned all = parts[0]->getType()->getIntegerBitWidth();
    parts[0] = fill == Fill::Sign ? ir.CreateAShr(ir.CreateShl(parts[0], all - bits), all - bits)
                                  : ir.CreateAnd(parts[0], llvm::APInt::getLowBitsSet(all, bits));
  }
  for (llvm::Value *&part : parts)
    if (part->getType()->isIntegerTy(1))
      part = ir.CreateIntCast(part, flagType, fill == Fill::Sign);
  return parts;
}

/// Takes the parts of one value from the front of `parts`.
Values Convention::take(llvm::IRBuilderBase &ir, llvm::Type *whole,
                        llvm::ArrayRef<llvm::Value *> &parts) const {
  Values own;
  for (llvm::Type *carrier : crossings.carriersOf(whole)) {
    llvm::Value *part = parts[own.size()];
    own.push_back(
        part->getType() == carrier ? part : crossings.mayBeUnused(ir.CreateTrunc(part, carrier)));
  }
  parts = parts.drop_front(own.size());
  return own;
}

void Convention::store(llvm::IRBuilderBase &ir, llvm::ArrayRef<llvm::Value *> parts,
                       llvm::Value *slot, unsigned first) const {
  for (llvm::Value *part : parts)
    ir.CreateStore(part, ir.CreateStructGEP(memory, slot, first++));
}

void Convention::load(llvm::IRBuilderBase &ir, Values &parts, llvm::Value *slot, unsigned first,
                      unsigned end) const {
  for (unsigned i = first; i < end; ++i)
    parts.push_back(ir.CreateLoad(memory->getElementType(i), ir.CreateStructGEP(memory, slot, i)));
}

Values Convention::sendArguments(llvm::IRBuilderBase &ir, llvm::CallBase &call,
                                 llvm::AttributeList attributes, llvm::Value *slot) const {
  Values args;
  for (unsigned i = 0; i < old.getNumParams(); ++i)
    args.append(partsOf(ir, call.getArgOperand(i), attributes.getParamAttrs(i)));
  if (memory) {
    store(ir, llvm::ArrayRef(args).drop_front(directParams), slot, 0);
    args.resize(directParams);
    args.push_back(slot);
  }
  args.append(call.arg_begin() + old.getNumParams(), call.arg_end());
  return args;
}

std::vector<Values> Convention::receiveArguments(llvm::IRBuilderBase &ir,
                                                 llvm::Function &function) const {
  Values all(llvm::make_pointer_range(function.args()));
  if (memory)
    load(ir, all, all.pop_back_val(), 0, storedParams);
  llvm::ArrayRef<llvm::Value *> rest = all;
  std::vector<Values> parts;
  for (llvm::Type *param : old.params())
    parts.push_back(take(ir, param, rest));
  return parts;
}

llvm::Value *Convention::sendResult(llvm::IRBuilderBase &ir, llvm::Value *whole,
                                    llvm::AttributeList attributes, llvm::Value *slot) const {
  const Values parts = whole ? partsOf(ir, whole, attributes.getRetAttrs()) : Values();
  store(ir, llvm::ArrayRef(parts).drop_front(directResults), slot, storedParams);
  if (directResults <= 1)
    return directResults == 0 ? nullptr : parts[0];
  llvm::Value *result = llvm::PoisonValue::get(type->getReturnType());
  for (unsigned i = 0; i < directResults; ++i)
    result = ir.Insert(llvm::InsertValueInst::Create(result, parts[i], i));
  return result;
}

Values Convention::receiveResult(llvm::IRBuilderBase &ir, llvm::Value *returned,
                                 llvm::Value *slot) const {
  Values all;
  for (unsigned i = 0; i < directResults; ++i)
    all.push_back(directResults == 1 ? returned
                                     : crossings.mayBeUnused(ir.CreateExtractValue(returned, i)));
  if (memory)
    load(ir, all, slot, storedParams, memory->getNumElements());
  llvm::ArrayRef<llvm::Value *> rest = all;
  return take(ir, old.getReturnType(), rest);
}

} // namespace lanefit::bridge
