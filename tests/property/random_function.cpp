#include "tests/property/cases.h"

#include "tests/property/value_source.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::property {
namespace {

/// Writes one function of a module. Every block takes the pointer to free memory first.
class FunctionWriter {
public:
  FunctionWriter(llvm::ArrayRef<Form> forms, const Target &target, Random &random, Module &module)
      : forms(forms), target(target), random(random), types(target, random), module(module),
        theme(types.any()), params(someParams(true)), results(someParams(false)),
        builder(target.model(), "f" + std::to_string(module.functions.size()), params, results,
                &module),
        values(builder, target, random, false) {
    values.enter(0, params.size());
  }

  void addNodes(uint32_t count);
  void addCall();
  void addDiamond();
  void addLoop();
  llvm::Error finish();

private:
  std::vector<Param> someParams(bool withMemory);
  std::vector<Ref> argumentsFor(llvm::ArrayRef<Param> wanted, bool withMemory);
  uint32_t addBlock(const std::vector<Param> &blockParams);
  const Form &pickForm();

  llvm::ArrayRef<Form> forms;
  const Target &target;
  Random &random;
  TypeSource types;
  Module &module;
  Type theme;
  std::vector<Param> params;
  std::vector<Param> results;
  FunctionBuilder builder;
  ValueSource values;
};

std::vector<Param> FunctionWriter::someParams(bool withMemory) {
  std::vector<Param> list;
  if (withMemory)
    list.push_back({.name = "memory", .type = target.model().pointer()});
  for (uint32_t count = random.below(4); count > 0; --count) {
    const Type type = random.oneIn(2) ? theme : types.relative(theme);
    list.push_back({.type = type, .extension = extensionFor(type, random)});
  }
  return list;
}

std::vector<Ref> FunctionWriter::argumentsFor(llvm::ArrayRef<Param> wanted, bool withMemory) {
  std::vector<Ref> args;
  for (const Param &param : wanted)
    args.push_back(withMemory && args.empty() ? values.memory() : values.value(param.type));
  return args;
}

uint32_t FunctionWriter::addBlock(const std::vector<Param> &blockParams) {
  std::vector<Param> phis = blockParams;
  for (Param &phi : phis)
    phi.extension = Fill::Any;
  return builder.addBlock("", std::move(phis));
}

/// Half of the nodes are of the core or move lanes, since those carry fills and layouts along.
const Form &FunctionWriter::pickForm() {
  const bool wantsCommon = random.oneIn(2);
  for (int attempt = 0;; ++attempt) {
    const Form &form = forms[random.below(forms.size())];
    const OpInfo &row = info(form.op);
    if (!wantsCommon || attempt == 20 ||
        (form.modifier == Flags::None && (row.core || row.shape == Shape::Structure)))
      return form;
  }
}

void FunctionWriter::addNodes(uint32_t count) {
  for (uint32_t attempts = 40 * count; count > 0 && attempts > 0; --attempts) {
    Type focus = values.recentType().value_or(theme);
    if (random.oneIn(6) || focus.totalBits() > 4096)
      focus = types.relative(theme);
    if (const std::optional<Plan> plan = planNode(pickForm(), focus, target, random)) {
      values.add(*plan);
      --count;
    }
  }
}

void FunctionWriter::addCall() {
  if (module.functions.empty())
    return;
  const uint32_t position = random.below(module.functions.size());
  const Function &callee = module.functions[position];
  const Ref call = builder.call(position, argumentsFor(callee.params, true));
  for (uint32_t i = 0; i < callee.results.size(); ++i)
    values.offer(builder.result(call, i));
}

void FunctionWriter::addDiamond() {
  const std::vector<Param> sideParams = someParams(true);
  const std::vector<Param> joinParams = someParams(true);
  const uint32_t side = addBlock(sideParams);
  const uint32_t join = addBlock(joinParams);
  const std::vector<Ref> toSide = argumentsFor(sideParams, true);
  const std::vector<Ref> toJoin = argumentsFor(joinParams, true);
  const Ref condition = values.boolean(Type::integer(1));
  values.storeUnused();
  builder.branch(condition, side, toSide, join, toJoin);

  values.enter(side, sideParams.size());
  addNodes(random.below(3));
  const std::vector<Ref> fromSide = argumentsFor(joinParams, true);
  values.storeUnused();
  builder.jump(join, fromSide);
  values.enter(join, joinParams.size());
}

void FunctionWriter::addLoop() {
  const std::vector<Param> carried = someParams(true);
  const Type counter = Type::integer(random.pick({3U, 8U, 32U, 70U}));
  std::vector<Param> loopParams = carried;
  loopParams.push_back({.name = "left", .type = counter});
  const uint32_t loop = addBlock(loopParams);
  const uint32_t exit = addBlock(carried);
  std::vector<Ref> args = argumentsFor(carried, true);
  args.push_back(builder.integer(counter, random.between(1, 3)));
  values.storeUnused();
  builder.jump(loop, args);

  values.enter(loop, carried.size());
  addNodes(1 + random.below(2));
  args = argumentsFor(carried, true);
  values.storeUnused();
  const Ref left = builder.node(
      Op::Sub, counter,
      {builder.param(static_cast<uint32_t>(carried.size())), builder.integer(counter, 1)});
  args.push_back(left);
  builder.branch(builder.compare(Cond::NE, left, builder.integer(counter, 0)), loop, args, exit,
                 llvm::ArrayRef(args).drop_back());
  values.enter(exit, carried.size());
}

llvm::Error FunctionWriter::finish() {
  const std::vector<Ref> returned = argumentsFor(results, false);
  values.storeUnused();
  builder.ret(returned);
  llvm::Expected<Function> function = builder.finish();
  if (!function)
    return function.takeError();
  module.functions.push_back(std::move(*function));
  return llvm::Error::success();
}

} // namespace

llvm::Expected<Module> randomGraph(llvm::ArrayRef<Form> forms, const Target &target,
                                   Random &random) {
  Module module;
  FunctionWriter writer(forms, target, random, module);
  writer.addNodes(2 + random.below(5));
  if (llvm::Error error = writer.finish())
    return error;
  return module;
}

llvm::Expected<Module> randomFunctions(llvm::ArrayRef<Form> forms, const Target &target,
                                       Random &random) {
  Module module;
  for (uint32_t count = 1 + random.below(2); count > 0; --count) {
    FunctionWriter writer(forms, target, random, module);
    for (uint32_t steps = 1 + random.below(2); steps > 0; --steps) {
      writer.addNodes(random.below(2));
      writer.addCall();
      random.oneIn(2) ? writer.addDiamond() : writer.addLoop();
    }
    if (llvm::Error error = writer.finish())
      return error;
  }
  return module;
}

} // namespace lanefit::property
