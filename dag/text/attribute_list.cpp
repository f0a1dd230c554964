#include "dag/text/attribute_list.h"

#include "dag/symbols.h"
#include "dag/text/attributes.h"

namespace lanefit::text {

bool takeAttribute(Context &context, StringRef &text, Attributes &attributes) {
  const StringRef start = text;
  const std::optional<Attr> kind = attributeNamed(takeWord(text));
  if (!kind)
    return context.expected(start, "an attribute, such as 'internal' or 'align=8'");
  Attribute &attribute = attributes.list.emplace_back(Attribute{*kind});
  const AttributeInfo::Value value = info(*kind).value;
  if (value == AttributeInfo::Value::Flag)
    return true;
  if (!take(text, "="))
    return context.expected(text, "'=' and the value of " + quoted(name(*kind)));
  if (value != AttributeInfo::Value::Text)
    return takeNumber(text, attribute.number) || context.expected(text, "a number");
  const StringRef rest = text;
  const bool isRead = startsWith(text, '"') ? takeEscaped(text, attribute.text)
                                            : !(attribute.text = takeWord(text).str()).empty();
  skipSpace(text);
  return isRead || context.expected(rest, "a word, or a text in double quotes");
}

bool takeAttributes(Context &context, StringRef &text, Attributes &attributes,
                    AttributePlace place) {
  const StringRef start = text;
  if (startsWithTag(text) || !take(text, "["))
    return true;
  do {
    if (!takeAttribute(context, text, attributes))
      return false;
  } while (take(text, ","));
  if (!take(text, "]"))
    return context.expected(text, "',' or ']'");
  llvm::Error error = verifyAttributes(attributes, place);
  return !error || context.fail(start, llvm::toString(std::move(error)));
}

void writeBareAttributes(llvm::raw_ostream &out, const Attributes &attributes) {
  llvm::interleaveComma(attributes.list, out, [&](const Attribute &attribute) {
    out << name(attribute.kind);
    const std::string &text = attribute.text;
    const bool isWord = !text.empty() && llvm::all_of(text, isAlphanumeric);
    if (const AttributeInfo::Value value = info(attribute.kind).value;
        value == AttributeInfo::Value::Text)
      out << '=' << (isWord ? text : escaped(text));
    else if (value != AttributeInfo::Value::Flag)
      out << '=' << attribute.number;
  });
}

void writeAttributes(llvm::raw_ostream &out, const Attributes &attributes) {
  if (attributes.list.empty())
    return;
  writeBareAttributes(out << " [", attributes);
  out << ']';
}

} // namespace lanefit::text
