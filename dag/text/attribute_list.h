// Lists of attributes, such as `[internal, align=8, section=".data"]`.
#pragma once

#include "dag/attribute_info.h"
#include "dag/text/context.h"

namespace lanefit::text {

/// Removes one attribute, and appends it.
bool takeAttribute(Context &context, StringRef &text, Attributes &attributes);
/// Removes a list in square brackets, if one is there, and checks that it suits its place.
bool takeAttributes(Context &context, StringRef &text, Attributes &attributes,
                    AttributePlace place);

/// Writes the attributes with commas between them.
void writeBareAttributes(llvm::raw_ostream &out, const Attributes &attributes);
/// Writes a space and the list in its brackets, unless it is empty.
void writeAttributes(llvm::raw_ostream &out, const Attributes &attributes);

} // namespace lanefit::text
