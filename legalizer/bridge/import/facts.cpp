#include "legalizer/bridge/import/facts.h"

#include "legalizer/bridge/types.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Comdat.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalIFunc.h"
#include "llvm/IR/GlobalVariable.h"

#include <array>

namespace lanefit::bridge {
namespace {

using IRAttribute = llvm::Attribute;
using llvm::StringRef;

/// Code that ignores these is still right. They go by name, since each LLVM has others.
bool onlyAdvises(StringRef name) {
  static constexpr StringRef Names =
      // On parameters and results.
      "align allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable "
      "dereferenceable_or_null immarg initializes noalias nocapture nofpclass nonnull noundef "
      "range readnone readonly returned writable writeonly "
      // On functions and calls.
      "alloc-family allockind allocsize alwaysinline approx-func-fp-math builtin cold hot "
      "function-inline-cost-multiplier "
      "inlinehint memory min-legal-vector-width minsize mustprogress no-builtins no-infs-fp-math "
      "no-nans-fp-math no-signed-zeros-fp-math no-trapping-math nobuiltin nocallback "
      "nocreateundeforpoison nofree noinline norecurse nosync nounwind optdebug optnone optsize "
      "speculatable stack-protector-buffer-size unsafe-fp-math willreturn "
      // The target file stands in for these.
      "target-cpu target-features tune-cpu";
  static const llvm::StringSet<> All = [] {
    llvm::StringSet<> all;
    for (const StringRef each : llvm::split(Names, ' '))
      all.insert(each);
    return all;
  }();
  return All.contains(name) || name.starts_with("no-builtin-");
}

void addOther(Attributes &facts, IRAttribute attribute) {
  if (!attribute.isStringAttribute()) {
    if (!onlyAdvises(IRAttribute::getNameFromAttrKind(attribute.getKindAsEnum())))
      facts.add(Attr::Other, attribute.getAsString());
  } else if (!onlyAdvises(attribute.getKindAsString())) {
    const StringRef value = attribute.getValueAsString();
    facts.add(Attr::Other,
              (attribute.getKindAsString() + (value.empty() ? "" : "=") + value).str());
  }
}

IRAttribute::AttrKind kindOf(IRAttribute attribute) {
  return attribute.isStringAttribute() ? IRAttribute::None : attribute.getKindAsEnum();
}

/// lanefit's own name for an attribute, if it has one.
std::optional<Attr> attrFor(IRAttribute attribute) {
  static constexpr auto Known = std::to_array<std::pair<IRAttribute::AttrKind, Attr>>({
      {IRAttribute::ByVal, Attr::ByVal},
      {IRAttribute::ByRef, Attr::ByRef},
      {IRAttribute::StructRet, Attr::StructReturn},
      {IRAttribute::InReg, Attr::InReg},
      {IRAttribute::Nest, Attr::Nest},
      {IRAttribute::ReturnsTwice, Attr::ReturnsTwice},
      {IRAttribute::NoReturn, Attr::NoReturn},
      {IRAttribute::StackAlignment, Attr::AlignStack},
  });
  for (const auto &[kind, attr] : Known)
    if (kind == kindOf(attribute))
      return attr;
  return std::nullopt;
}

/// For an attribute that names no type.
void addAttribute(Attributes &facts, IRAttribute attribute) {
  const std::optional<Attr> kind = attrFor(attribute);
  if (!kind)
    addOther(facts, attribute);
  else if (attribute.isIntAttribute())
    facts.add(*kind, attribute.getValueAsInt());
  else
    facts.add(*kind);
}

/// The keyword of a convention in IR, or `cc` and its number for the rarer ones.
std::string conventionName(unsigned convention) {
  namespace CC = llvm::CallingConv;
  static constexpr std::array<std::pair<unsigned, StringRef>, 17> Names = {{
      {CC::Fast, "fastcc"},
      {CC::Cold, "coldcc"},
      {CC::Tail, "tailcc"},
      {CC::GHC, "ghccc"},
      {CC::Swift, "swiftcc"},
      {CC::SwiftTail, "swifttailcc"},
      {CC::PreserveMost, "preserve_mostcc"},
      {CC::PreserveAll, "preserve_allcc"},
      {CC::X86_StdCall, "x86_stdcallcc"},
      {CC::X86_FastCall, "x86_fastcallcc"},
      {CC::X86_ThisCall, "x86_thiscallcc"},
      {CC::Win64, "win64cc"},
      {CC::ARM_AAPCS, "arm_aapcscc"},
      {CC::ARM_AAPCS_VFP, "arm_aapcs_vfpcc"},
      {CC::SPIR_KERNEL, "spir_kernel"},
      {CC::PTX_Kernel, "ptx_kernel"},
      {CC::AMDGPU_KERNEL, "amdgpu_kernel"},
  }};
  for (const auto &[number, name] : Names)
    if (number == convention)
      return name.str();
  return "cc" + std::to_string(convention);
}

StringRef modelName(llvm::GlobalValue::ThreadLocalMode mode) {
  if (mode == llvm::GlobalValue::LocalDynamicTLSModel)
    return "localdynamic";
  return mode == llvm::GlobalValue::InitialExecTLSModel ? "initialexec" : "localexec";
}

} // namespace

bool isSymbol(const llvm::Value &value) {
  return isa<llvm::GlobalValue, llvm::BlockAddress, llvm::DSOLocalEquivalent, llvm::NoCFIValue>(
      value);
}

Attributes symbolFacts(const llvm::GlobalValue &symbol) {
  const auto *variable = dyn_cast<llvm::GlobalVariable>(&symbol);
  Attributes facts;
  for (const auto &[holds, kind] : {
           std::pair(symbol.hasPrivateLinkage(), Attr::Private),
           {symbol.hasInternalLinkage(), Attr::Internal},
           {symbol.hasWeakLinkage() || symbol.hasExternalWeakLinkage(), Attr::Weak},
           {symbol.hasLinkOnceLinkage(), Attr::LinkOnce},
           {symbol.hasCommonLinkage(), Attr::Common},
           {symbol.hasAvailableExternallyLinkage(), Attr::AvailableExternally},
           {symbol.hasHiddenVisibility(), Attr::Hidden},
           {symbol.hasProtectedVisibility(), Attr::Protected},
           {symbol.isDSOLocal() && !symbol.hasLocalLinkage(), Attr::DsoLocal},
           {symbol.hasDLLImportStorageClass(), Attr::DllImport},
           {symbol.hasDLLExportStorageClass(), Attr::DllExport},
           {variable && variable->isConstant(), Attr::Constant},
           {variable && variable->isExternallyInitialized(), Attr::ExternallyInitialized},
           {symbol.isThreadLocal(), Attr::ThreadLocal},
           {isa<llvm::GlobalIFunc>(symbol), Attr::IFunc},
       })
    if (holds)
      facts.add(kind);
  if (symbol.getThreadLocalMode() > llvm::GlobalValue::GeneralDynamicTLSModel)
    facts.add(Attr::TlsModel, modelName(symbol.getThreadLocalMode()));
  if (symbol.getAddressSpace() != 0)
    facts.add(Attr::AddressSpace, symbol.getAddressSpace());
  if (symbol.hasPartition())
    facts.add(Attr::Other, "partition=" + symbol.getPartition().str());

  const auto *function = dyn_cast<llvm::Function>(&symbol);
  if (!variable && !function)
    return facts;
  if (symbol.hasSection())
    facts.add(Attr::Section, symbol.getSection());
  if (symbol.hasComdat())
    facts.add(Attr::Comdat, symbol.getComdat()->getName());
  if (function && function->getAlign())
    facts.add(Attr::Align, function->getAlign()->value());
  if (variable)
    for (const IRAttribute attribute : variable->getAttributes())
      addOther(facts, attribute);
  return facts;
}

void addCallFacts(Attributes &facts, unsigned convention, llvm::AttributeSet attributes) {
  if (convention != llvm::CallingConv::C)
    facts.add(Attr::Convention, conventionName(convention));
  for (const IRAttribute attribute : attributes)
    addAttribute(facts, attribute);
}

Attributes paramFacts(llvm::AttributeSet attributes, const llvm::DataLayout &layout) {
  Attributes facts;
  for (const IRAttribute attribute : attributes) {
    const std::optional<Attr> kind = attrFor(attribute);
    if (kind && attribute.isTypeAttribute()) {
      llvm::Type *type = attribute.getValueAsType();
      facts.add(*kind, leastBytes(layout.getTypeAllocSize(type)));
      facts.add(Attr::Align,
                attributes.getAlignment().value_or(layout.getABITypeAlign(type)).value());
    } else if (kindOf(attribute) != IRAttribute::SExt && kindOf(attribute) != IRAttribute::ZExt) {
      addAttribute(facts, attribute);
    }
  }
  return facts;
}

StringRef refusedAttribute(llvm::AttributeList attributes) {
  // The address of each of these is not ordinary memory, but the stack of the call or a register.
  for (const auto kind :
       {IRAttribute::InAlloca, IRAttribute::Preallocated, IRAttribute::SwiftError})
    if (attributes.hasAttrSomewhere(kind))
      return IRAttribute::getNameFromAttrKind(kind);
  return {};
}

} // namespace lanefit::bridge
