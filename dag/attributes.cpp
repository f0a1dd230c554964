#include "dag/attribute_info.h"

#include "lanefit/function.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <array>

namespace lanefit {
namespace {

constexpr std::array Table{
#define LANEFIT_ATTRIBUTE(Name, spelling, value, places, group)                                    \
  AttributeInfo{spelling, AttributeInfo::Value::value, places, AttributeInfo::Group::group},
#include "lanefit/attributes.def"
};

const char *nameOf(AttributePlace place) {
  constexpr std::array Names{"a function",  "a global", "an alias",
                             "a parameter", "a call",   "a block"};
  return Names[llvm::Log2_32(place)];
}

/// What is wrong with one attribute; empty if nothing is.
std::string problemWith(const Attribute &attribute, AttributePlace place) {
  using Value = AttributeInfo::Value;
  const AttributeInfo &row = info(attribute.kind);
  if ((row.places & place) == 0)
    return std::string("cannot stand on ") + nameOf(place);
  if (row.value != Value::Text && !attribute.text.empty())
    return "takes no text";
  if ((row.value == Value::Flag || row.value == Value::Text) && attribute.number != 0)
    return "takes no number";
  if (row.value == Value::Alignment &&
      (!llvm::isPowerOf2_64(attribute.number) || attribute.number > uint64_t{1} << 32))
    return "needs a power of two, up to 2^32";
  return {};
}

} // namespace

const AttributeInfo &info(Attr kind) { return Table[static_cast<size_t>(kind)]; }

std::string_view name(Attr kind) { return info(kind).name; }

std::optional<Attr> attributeNamed(llvm::StringRef name) {
  for (size_t i = 0; i < Table.size(); ++i)
    if (name == llvm::StringRef(Table[i].name))
      return static_cast<Attr>(i);
  return std::nullopt;
}

const Attribute *Attributes::find(Attr kind) const {
  const auto found = llvm::find_if(list, [&](const Attribute &each) { return each.kind == kind; });
  return found == list.end() ? nullptr : &*found;
}

uint64_t Attributes::number(Attr kind, uint64_t otherwise) const {
  const Attribute *found = find(kind);
  return found != nullptr ? found->number : otherwise;
}

std::string_view Attributes::text(Attr kind) const {
  const Attribute *found = find(kind);
  return found != nullptr ? found->text : std::string_view();
}

Attributes &Attributes::add(Attr kind, uint64_t number) {
  list.push_back({kind, number});
  return *this;
}

Attributes &Attributes::add(Attr kind, std::string_view text) {
  list.push_back({kind, 0, std::string(text)});
  return *this;
}

llvm::Error verifyAttributes(const Attributes &attributes, AttributePlace place) {
  using Group = AttributeInfo::Group;
  llvm::SmallVector<Attr, 8> seen;
  for (const Attribute &attribute : attributes.list) {
    if (static_cast<size_t>(attribute.kind) >= Table.size())
      return llvm::make_error<Diagnostic>("no such attribute");
    const AttributeInfo &row = info(attribute.kind);
    std::string problem = problemWith(attribute, place);
    for (const Attr other : seen)
      if (other == attribute.kind)
        problem = "is given twice";
      else if (row.group > Group::Many && row.group == info(other).group)
        problem = "contradicts '" + std::string(name(other)) + "'";
    if (!problem.empty())
      return llvm::make_error<Diagnostic>("'" + std::string(row.name) + "' " + problem);
    if (row.group != Group::Many)
      seen.push_back(attribute.kind);
  }
  return llvm::Error::success();
}

} // namespace lanefit
