// Nodes whose meaning is unknown. They pass through, with their values in parts where it is known
// how they carry those.
#include "dag/opaque_forms.h"
#include "legalizer/rules/plumbing.h"

namespace lanefit {
namespace {

/// Whether an operand can be passed as it is. Besides legal values, that holds of a `Register` or
/// `TargetConstant` of any type, since those only name something.
bool isWhole(Builder &b, Val x) { return x.isWhole() || b.isLegal(x.type); }

Type firstIllegal(Builder &b, const InputNode &input) {
  for (const Type type : input.types)
    if (!b.isLegal(type))
      return type;
  for (const Val &arg : input.args)
    if (!isWhole(b, arg))
      return arg.type;
  return {};
}

Val onlyPart(Builder &b, Val x, Fill fill) {
  const Vals parts = b.parts(x, fill);
  if (parts.size() != 1)
    b.refuse("it has one place for each value, and " + x.type.str() + " takes several registers",
             "pass the parts of the value, or its address");
  return parts[0];
}

Vals repeatForEachPart(Builder &b, const InputNode &input) {
  Val chain = input.args[0];
  for (const Val &part : b.parts(input.args[1]))
    chain = remake(b, input, input.types, {chain, part})[0];
  return {chain};
}

Vals carryInParts(Builder &b, const InputNode &input, OpaqueForm form) {
  Vals args;
  for (const Val &arg : input.args)
    args.push_back(
        isWhole(b, arg)
            ? arg
            : onlyPart(b, arg, form == OpaqueForm::TakesCounts ? Fill::Zero : Fill::Any));
  const Type type = input.types[0];
  if (b.isLegal(type))
    return remake(b, input, input.types, args);

  llvm::SmallVector<Type, 4> types;
  const Val unknown = b.undef(type);
  for (const Val &part :
       form == OpaqueForm::GivesLimbs ? b.parts(unknown) : Vals{onlyPart(b, unknown, Fill::Any)})
    types.push_back(part.type);
  const size_t parts = types.size();
  types.append(input.types.begin() + 1, input.types.end());
  const Vals made = remake(b, input, types, args);
  Vals results{b.fromParts(type, llvm::ArrayRef(made).take_front(parts))};
  results.append(made.begin() + parts, made.end());
  return results;
}

Vals crossEdge(Builder &b, const InputNode &input) {
  Vals args;
  for (const Val &arg : input.args)
    arg.type.isData() ? args.append(b.parts(arg)) : args.push_back(arg);
  return remakeInParts(b, input, args, [&](size_t i) {
    return input.types[i] == Type::integer(1) ? b.model.scalarBooleans : Fill::Any;
  });
}

/// Whether a node has the operands and results that its name stands for.
bool isUsual(Builder &b, const InputNode &input, OpaqueForm form) {
  for (const Type type : input.types.drop_front())
    if (type.isData())
      return false;
  const Type first = input.types[0];
  const auto isCount = [&](Val x) {
    return isWhole(b, x) || (x.type.isInt() && !x.type.isVector());
  };
  switch (form) {
  case OpaqueForm::TakesCounts:
    return b.isLegal(first) && all_of(input.args, isCount);
  case OpaqueForm::KeepsAlive:
    return input.types.size() == 1 && first == Type::chain() && input.args.size() == 2 &&
           input.args[0].type == first;
  case OpaqueForm::GivesLimbs:
    return first == Type::integer(64) && input.args.size() == 1 && !input.args[0].type.isData();
  default:
    return form == OpaqueForm::UsesLowBits;
  }
}

} // namespace

Vals lowerOpaque(Builder &b, const InputNode &input) {
  for (size_t i = 0; i < input.args.size(); ++i)
    if (input.graph.type(input.graph.operand(input.node, i)) == Type::glue() &&
        input.args[i].type != Type::glue())
      b.refuse("it is opaque, and reads a carry that is no longer in glue");
  const Type illegal = firstIllegal(b, input);
  if (!illegal)
    return remake(b, input, input.types, input.args);

  const std::string_view name = input.graph.foreignName(input.node);
  if (name == EdgeNode)
    return crossEdge(b, input);
  if (const OwnNode *own = b.target.ownNode(name))
    return lowerOwnNode(b, input, *own);
  if (const OpaqueForm form = opaqueFormOf(name); isUsual(b, input, form))
    return form == OpaqueForm::KeepsAlive ? repeatForEachPart(b, input)
                                          : carryInParts(b, input, form);
  b.refuse("it is opaque, and its type " + illegal.str() + " is not legal",
           "if it works lane by lane, describe it under \"nodes\" in the target file; otherwise "
           "give the legalizer a hook for it");
}

} // namespace lanefit
