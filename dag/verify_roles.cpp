// Checks a node against the roles of its row in the opcode table.
#include "dag/verify_node.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit {
namespace {

using llvm::Twine;

const char *describe(Domain domain) {
  static constexpr std::array<const char *, 4> Names = {"an integer, float or pointer type",
                                                        "an integer type", "a floating-point type",
                                                        "a pointer type"};
  return Names[static_cast<size_t>(domain)];
}

bool isScalarInt(Type type) { return type.isInt() && !type.isVector(); }

/// The words of payload that a node must have, if that does not depend on its contents.
std::optional<size_t> payloadWords(Op op, Type type) {
  if (accessesMemory(op))
    return sizeof(MemAccess) / 4;
  switch (op) {
  case Op::Constant:
  case Op::ConstantFP:
  case Op::TargetConstant:
    return size_t{llvm::APInt::getNumWords(type.bits())} * 2;
  case Op::Register:
    return sizeof(RegisterRef) / 4;
  case Op::FrameIndex:
    return sizeof(StackSlot) / 4;
  case Op::Symbol:
  case Op::Opaque:
    return sizeof(Foreign) / 4;
  case Op::Shared:
    return sizeof(SharedRef) / 4;
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return sizeof(BulkAccess) / 4;
  case Op::VectorShuffle:
    return type.lanes();
  default:
    return std::nullopt;
  }
}

std::string counted(const Roles &roles, const char *noun) {
  const bool one = roles.least() == 1;
  return ((roles.isVariadic() ? "at least " : "") + Twine(roles.least()) + " " + noun +
          (one ? "" : "s"))
      .str();
}

} // namespace

std::string typeProblem(Type type, const DataModel &model, const Limits &limits) {
  if (type.isData() && type.lanes() > limits.lanes)
    return type.str() + " exceeds the limit of " + std::to_string(limits.lanes) + " lanes";
  if (type.isInt() && type.bits() > limits.integerBits)
    return type.str() + " exceeds the limit of " + std::to_string(limits.integerBits) +
           " bits in an integer";
  if (type.isPointer())
    return type.str() + " must be " + std::to_string(model.pointer(type.addressSpace()).bits()) +
           " bits wide on this target";
  return "no value can have the type " + type.str();
}

std::string_view spelling(Op op, Flags flags) {
  const OpInfo &row = info(op);
  if (has(flags, Flags::Vp) && !row.vp.empty())
    return row.vp;
  return has(flags, Flags::Strict) && !row.strict.empty() ? row.strict : row.name;
}

bool NodeVerifier::run(const NodeSpec &spec) {
  node = spec;
  row = &info(node.op);
  if (!checkTypes() || (has(node.flags, Modifiers) && !checkModifiers()) || !checkPayload())
    return false;
  // A leaf with one result may have any kind of type, which the role `Same` would not allow.
  if (row->shape == Shape::Leaf && row->results == "x" && node.types.size() == 1 &&
      node.operands.empty())
    return checkLeaf();
  return checkRoles() && checkOpcode();
}

bool NodeVerifier::fail(const Twine &message) {
  problem = ("'" + llvm::StringRef(spelling(node.op, node.flags)) + "' " + message).str();
  return false;
}

bool NodeVerifier::requireTypes(bool holds, const char *message) {
  return holds || fail(Twine(message) + ", but goes from " + other.str() + " to " + result().str());
}

bool NodeVerifier::checkTypes() {
  if (node.types.empty() || node.types.size() > MaxResults)
    return fail("must have between 1 and " + Twine(MaxResults) + " results");
  for (const Type type : node.types) {
    if (type != Type::chain() && !isValidType(type, model, limits)) {
      problem = typeProblem(type, model, limits);
      return false;
    }
  }
  for (const Value operand : node.operands)
    if (operand >= graph.size())
      return fail("has an operand that is not in its graph");
  return true;
}

bool NodeVerifier::checkModifiers() {
  const bool strict = has(node.flags, Flags::Strict);
  const bool vp = has(node.flags, Flags::Vp);
  return require(!strict || !row->strict.empty() || node.op == Op::Libcall, "has no strict form") &&
         require(!vp || !row->vp.empty(), "has no vp_ form") &&
         require(!strict || !vp, "cannot be strict as well");
}

bool NodeVerifier::checkPayload() {
  const std::optional<size_t> words = payloadWords(node.op, result());
  if (!words || *words == node.payload.size())
    return true;
  if (node.op == Op::VectorShuffle)
    return fail("has " + Twine(node.payload.size()) + " mask entries for " + result().str());
  return fail("lacks its attributes");
}

bool NodeVerifier::checkRoles() {
  const bool indexed = accessesMemory(node.op) && payload<MemAccess>().indexing != Indexing::None;
  if (indexed && row->operands.find(role::Offset) == std::string_view::npos)
    return fail("cannot be indexed");
  form = &signature(node.op, node.flags, indexed);
  const Roles &results = form->results;
  const Roles &roles = form->operands;
  llvm::ArrayRef<Type> types = node.types;
  llvm::ArrayRef<Value> operands = node.operands;
  if (node.op == Op::CopyToReg || node.op == Op::CopyFromReg) {
    types = types.drop_back(types.back() == Type::glue());
    operands = operands.drop_back(!operands.empty() && graph.type(operands.back()) == Type::glue());
  }
  if (!results.allows(types.size()) && (node.op != Op::EntryToken || types.size() != 1))
    return fail("gives " + counted(results, "result") + ", not " + Twine(types.size()));
  if (!roles.allows(operands.size()))
    return fail("takes " + counted(roles, "operand") + ", not " + Twine(operands.size()));

  const auto firstOperand = [&](char letter) {
    const size_t position = roles.find(letter);
    return position < operands.size() ? operand(position) : Type();
  };
  same = results[0] == role::Same ? result() : firstOperand(role::Same);
  other = firstOperand(role::Other);
  if (row->shape == Shape::Reduction || node.op == Op::ExtractVectorElt)
    lanes = other;
  else if (node.op == Op::Histogram)
    lanes = firstOperand(role::Index);
  else
    lanes = same ? same : result();

  for (size_t i = 0; i < types.size(); ++i)
    if (!fits(results[i], types[i]))
      return failRole(results[i], types[i], "result", i);
  for (size_t i = 0; i < operands.size(); ++i)
    if (!fits(roles[i], operand(i)))
      return failRole(roles[i], operand(i), "operand", i);
  return true;
}

bool NodeVerifier::failRole(char letter, Type type, const char *what, size_t position) {
  return fail("needs " + expectation(letter) + " as " + what + " " + Twine(position) + ", not " +
              type.str());
}

bool NodeVerifier::fits(char letter, Type type) const {
  if (letter == role::Same)
    return type == same && (inDomain(type, row->domain) ||
                            (node.op == Op::CopyFromReg && type.kind() == Kind::Opaque));
  if (letter == role::Chain || letter == role::Free)
    return type == Type::chain() || letter == role::Free;
  switch (letter) {
  case role::Other:
    return type == other && inDomain(type, row->from);
  case role::Amount:
  case role::Bool:
  case role::Mask:
    return type.isInt() && type.sameShape(lanes);
  case role::Index:
    return (type.isInt() || type.isPointer()) && type.isVector() && type.sameShape(lanes);
  case role::Element:
    return type == lanes.element() ||
           (isScalarInt(type) && lanes.isInt() && type.bits() > lanes.bits());
  case role::Address:
    return (type.isInt() || type.isPointer()) && !type.isVector() && type.bits() >= 8;
  case role::Glue:
    return type == Type::glue();
  default:
    // On some machines only the register of a pointer can hold a size.
    return isScalarInt(type) ||
           (type.isPointer() && !type.isVector() && (node.op == Op::StackAlloc || isBulk(node.op)));
  }
}

std::string NodeVerifier::expectation(char letter) const {
  switch (letter) {
  case role::Same:
    return inDomain(same, row->domain) ? same.str() : describe(row->domain);
  case role::Other:
    return inDomain(other, row->from) ? other.str() : describe(row->from);
  case role::Amount:
    return lanes.isVector() ? "integers with the lanes of " + lanes.str() : "a scalar integer";
  case role::Bool:
  case role::Mask:
    return lanes.isVector() ? "booleans with the lanes of " + lanes.str() : "a scalar boolean";
  case role::Index:
    return "a vector of integers or pointers with the lanes of " + lanes.str();
  case role::Element:
    return "a lane of " + lanes.str();
  case role::Address:
    return "an address";
  case role::Chain:
    return "a chain";
  case role::Glue:
    return "glue";
  default:
    return "a scalar integer";
  }
}

} // namespace lanefit
