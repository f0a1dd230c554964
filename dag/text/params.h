// Parameters, results and the signatures of calls, as text.
#pragma once

#include "dag/text/context.h"

namespace lanefit::text {

/// A list of parameters as it was read.
struct ParamList {
  std::vector<Param> params;
  std::vector<StringRef> names; ///< One for each; empty where there is none.
  /// How many stand before `...`, if the list has that.
  std::optional<uint32_t> fixed;
};

/// Removes a list in parentheses, each item as in `name: type signext [part ...] [inreg] [tag=7]`.
/// It may span lines and hold comments.
bool takeParams(Context &context, StringRef &text, ParamList &list);
/// Removes what follows `->`: such a list, or one result without parentheses.
bool takeResults(Context &context, StringRef &text, std::vector<Param> &results);

/// How `writeParams` writes a list.
struct ParamStyle {
  llvm::ArrayRef<std::string> names{}; ///< Used in place of the parameters' own, if there are any.
  std::optional<uint32_t> fixed{};     ///< Where `...` goes.
  bool oneLine = false;                ///< Otherwise the parts of wider values get a line each.
};
void writeParams(llvm::raw_ostream &out, llvm::ArrayRef<Param> params, ParamStyle style = {});

/// Reads `<tail, (p0, ..., i32 signext) -> i32>` into the attributes and the signature of a call.
/// Either may be absent.
bool readSignature(Context &context, StringRef detail, CallSite &site, bool &hasSignature);
/// Writes the attributes of a call, and the part of a signature that the node holds unless the
/// operands' types say it all.
void writeSignature(llvm::raw_ostream &out, const CallSite &site);

} // namespace lanefit::text
