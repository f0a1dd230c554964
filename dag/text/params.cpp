#include "dag/text/params.h"

#include "dag/text/attribute_list.h"
#include "dag/text/attributes.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::text {
namespace {

bool takeParam(Context &context, StringRef &text, Param &param, StringRef &name) {
  StringRef rest = text;
  name = takeWord(rest);
  if (take(rest, ":"))
    text = rest;
  else
    name = {};
  param.name = name.str();
  param.extension = takeExtension(text);
  if (!context.takeType(text, param.type))
    return false;
  skipSpace(text);
  if (param.extension == Fill::Any)
    param.extension = takeExtension(text);
  rest = text;
  const bool hasPiece = take(rest, "[") && rest.starts_with("part");
  return (!hasPiece || takePiece(context, text, param.piece)) &&
         takeAttributes(context, text, param.attributes, OnParam) &&
         takeTag(context, text, param.tag);
}

bool saysMoreThanItsType(const Param &param) {
  return param.extension != Fill::Any || param.piece.whole || param.tag != 0 ||
         !param.attributes.list.empty();
}

} // namespace

bool takeParams(Context &context, StringRef &text, ParamList &list) {
  if (!take(text, "("))
    return context.expected(text, "'('");
  for (skipComments(text); !take(text, ")"); skipComments(text)) {
    if (!list.fixed && takeKeyword(text, "..."))
      list.fixed = static_cast<uint32_t>(list.params.size());
    else if (!takeParam(context, text, list.params.emplace_back(), list.names.emplace_back()))
      return false;
    skipComments(text);
    if (!take(text, ",") && !startsWith(text, ')'))
      return context.expected(text, "',' or ')'");
  }
  return true;
}

bool takeResults(Context &context, StringRef &text, std::vector<Param> &results) {
  const StringRef start = text;
  if (StringRef name; !startsWith(text, '('))
    return takeParam(context, text, results.emplace_back(), name);
  ParamList list;
  if (!takeParams(context, text, list))
    return false;
  results = std::move(list.params);
  return !list.fixed || context.fail(start, "results cannot be variadic");
}

void writeParams(llvm::raw_ostream &out, llvm::ArrayRef<Param> params, ParamStyle style) {
  const bool tall = !style.oneLine && params.size() > 1 &&
                    llvm::any_of(params, [](const Param &p) { return bool(p.piece.whole); });
  const char *separator = tall ? "\n    " : "";
  const auto item = [&]() -> llvm::raw_ostream & {
    return out << std::exchange(separator, tall ? ",\n    " : ", ");
  };
  out << '(';
  for (size_t i = 0; i < params.size(); ++i) {
    if (style.fixed == i)
      item() << "...";
    item();
    if (const std::string &name = style.names.empty() ? params[i].name : style.names[i];
        !name.empty() && llvm::all_of(name, isWordCharacter))
      out << name << ": ";
    out << params[i].type.str();
    writeExtension(out, params[i].extension);
    writePiece(out, params[i].piece);
    writeAttributes(out, params[i].attributes);
    writeTag(out, params[i].tag);
  }
  if (style.fixed == params.size())
    item() << "...";
  out << ')';
}

bool readSignature(Context &context, StringRef detail, CallSite &site, bool &hasSignature) {
  ParamList list;
  if (!take(detail, "<"))
    return context.expected(detail, "a signature, as in 'call<(i32) -> i32>'");
  while (!detail.empty() && isLetter(detail.front())) {
    if (!takeAttribute(context, detail, site.attributes))
      return false;
    if (!take(detail, ","))
      return detail == ">" || context.expected(detail, "',' or '>'");
  }
  hasSignature = true;
  if (!takeParams(context, detail, list) ||
      (take(detail, "->") && !takeResults(context, detail, site.results)))
    return false;
  site.params = std::move(list.params);
  site.fixedParams = list.fixed;
  return detail == ">" || context.expected(detail, "'>'");
}

void writeSignature(llvm::raw_ostream &out, const CallSite &site) {
  const bool isDirect = site.callee != NoFunction;
  const bool hasSignature = !isDirect || llvm::any_of(site.params, saysMoreThanItsType);
  const bool hasAttributes = !site.attributes.list.empty();
  if (!hasSignature && !hasAttributes)
    return;
  writeBareAttributes(out << '<', site.attributes);
  if (hasSignature)
    writeParams(out << (hasAttributes ? ", " : ""), site.params,
                {.fixed = isDirect ? std::optional(0U) : site.fixedParams, .oneLine = true});
  if (!site.results.empty())
    writeParams(out << " -> ", site.results, {.oneLine = true});
  out << '>';
}

} // namespace lanefit::text
