// Puts foreign nodes into LLVM's DAG just before it selects instructions, runs the code natively or
// under qemu, and holds the results against the nodes' meanings.
//
// A sample has a line with a triple, features and vscale, a line of parameters, and then nodes in
// the syntax of a meaning's body. The result of each line that starts with `check` is compared.
#include "dag/meanings/meanings.h"
#include "dag/semantics/random.h"
#include "dag/text/spelling.h"
#include "lanefit/text.h"
#include "legalizer/bridge/tool/replay.h"
#include "legalizer/bridge/types.h"
#include "tests/support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/CodeGen/SelectionDAGTargetInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <gtest/gtest.h>

#include <filesystem>

namespace lanefit::tool {
namespace {

using llvm::SDValue;
using llvm::StringRef;

constexpr const char *Folder = LANEFIT_SOURCE_DIR "/tests/instructions/samples";

std::vector<std::string> sampleNames() {
  std::vector<std::string> names;
  for (const auto &entry : std::filesystem::directory_iterator(Folder))
    names.push_back(entry.path().stem().string());
  llvm::sort(names);
  return names;
}

struct Sample {
  /// `cast` takes the place of each `bitcast`.
  explicit Sample(const std::string &name, const std::string &cast = "bitcast") {
    const std::string file = test::readFile(Folder + ("/" + name + ".txt"));
    llvm::SmallVector<StringRef> lines;
    StringRef(file).split(lines, '\n');
    llvm::SmallVector<StringRef> words;
    lines[0].split(words, ' ');
    machine = {.triple = words[0].str(), .features = words[1].str()};
    vscale = std::stoul(words[2].str());
    const std::string filled =
        llvm::cantFail(fillIn(std::vector<std::string>(lines.begin() + 2, lines.end()), {}));
    std::string body;
    std::vector<std::string> types;
    std::vector<std::string> results;
    for (StringRef line : llvm::split(filled, '\n')) {
      if (line.consume_front("check ")) {
        checked.push_back(line.str());
        types.push_back(line.take_until([](char c) { return c == ' ' || c == ','; }).str());
        body += results.emplace_back("r" + std::to_string(results.size())) + ": ";
      }
      const auto [result, operand] = line.split("= bitcast ");
      body += (operand.empty() ? line.str() : (result + "= " + cast + " " + operand).str()) + '\n';
    }
    module = llvm::cantFail(readModule("function @f(" + lines[1].str() + ") -> (" +
                                           llvm::join(types, ", ") + ") {\n" + body + "return " +
                                           llvm::join(results, ", ") + "\n}\n",
                                       {}));
  }

  Machine machine;
  uint32_t vscale;
  Module module;
  std::vector<std::string> checked;
};

/// `lanefit_call` with a load for each parameter, and a store of some loaded value for each result.
void addPlaceholders(llvm::Module &module, const Function &function) {
  llvm::IRBuilder<> builder(module.getContext());
  auto *caller = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                                        llvm::GlobalValue::ExternalLinkage, "lanefit_call", module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", caller));
  const auto at = [&](uint64_t first, uint64_t position) {
    return builder.CreateIntToPtr(builder.getInt64(first + position * Trials::Spacing),
                                  builder.getPtrTy());
  };
  const auto load = [&](Type type, llvm::Value *address) {
    return builder.CreateLoad(bridge::toIR(type, module.getContext()), address,
                              /*isVolatile=*/true);
  };
  for (const auto [i, param] : llvm::enumerate(function.params))
    load(param.type, at(Trials::Arguments, i));
  for (const auto [i, result] : llvm::enumerate(function.results))
    builder.CreateStore(builder.CreateFreeze(load(result.type, at(Trials::Results, i))),
                        at(Trials::Results, i), /*isVolatile=*/true);
  builder.CreateRetVoid();
}

class Injector {
public:
  Injector(llvm::SelectionDAG &dag, const Graph &graph) : dag(dag), graph(graph) {}

  /// Makes each store write a result of the graph.
  void run() {
    dag.AssignTopologicalOrder();
    std::vector<llvm::StoreSDNode *> stores;
    for (llvm::SDNode &node : dag.allnodes())
      if (auto *store = llvm::dyn_cast<llvm::StoreSDNode>(&node))
        stores.push_back(store);
      else if (llvm::isa<llvm::LoadSDNode>(node))
        loads.emplace_back(&node, 0);
    const Value end = graph.roots().front();
    for (Value node = 0; node < end; node = graph.next(node))
      for (unsigned result = 0; result < graph[node].results; ++result)
        made.push_back(result == 0 ? make(node) : made[node].getValue(result));
    for (const auto [store, result] : llvm::zip(stores, graph.operands(end).drop_front()))
      dag.UpdateNodeOperands(store, store->getChain(),
                             dag.getBitcast(store->getValue().getValueType(), made[result]),
                             store->getBasePtr(), store->getOffset());
    dag.RemoveDeadNodes();
  }

private:
  llvm::EVT typeOf(Value value) const {
    return llvm::EVT::getEVT(bridge::toIR(graph.type(value), *dag.getContext()));
  }

  unsigned opcodeNamed(StringRef name) const {
    for (unsigned opcode = llvm::ISD::BUILTIN_OP_END;; ++opcode)
      if (const char *known = name.starts_with("X86")
                                  ? dag.getTargetLoweringInfo().getTargetNodeName(opcode)
                                  : dag.getSelectionDAGInfo().getTargetNodeName(opcode);
          known != nullptr && name == known)
        return opcode;
  }

  SDValue make(Value node) const {
    const llvm::SDLoc place;
    const Op op = graph[node].op;
    llvm::SmallVector<SDValue> operands;
    for (const Value operand : graph.operands(node))
      operands.push_back(made[operand]);
    if (op == Op::Param || op == Op::Bitcast)
      return dag.getBitcast(typeOf(node),
                            op == Op::Param ? loads[graph.immediate(node)] : operands[0]);
    if (op == Op::Constant || op == Op::TargetConstant)
      return dag.getConstant(graph.constant(node), place, typeOf(node), op == Op::TargetConstant);
    if (op == Op::Undef || op == Op::EntryToken)
      return op == Op::Undef ? dag.getUNDEF(typeOf(node)) : dag.getEntryNode();
    const StringRef name = graph.text(graph.foreign(node).name);
    if (op == Op::Symbol)
      return dag.getCondCode(static_cast<llvm::ISD::CondCode>(*text::parseCondition(name)));
    llvm::SmallVector<llvm::EVT> types;
    for (Value result = node; result < graph.next(node); ++result)
      types.push_back(typeOf(result));
    if (!name.starts_with("llvm."))
      return dag.getNode(opcodeNamed(name), place, types, operands);
    const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID(name);
    operands.insert(operands.begin(), dag.getTargetConstant(id, place, llvm::MVT::i64));
    return dag.getNode(llvm::ISD::INTRINSIC_WO_CHAIN, place, types, operands);
  }

  llvm::SelectionDAG &dag;
  const Graph &graph;
  std::vector<SDValue> loads;
  std::vector<SDValue> made;
};

class Instructions : public testing::TestWithParam<std::string> {};

TEST_P(Instructions, DoWhatTheirMeaningsSay) {
  const Sample sample(GetParam());
  const Function &function = sample.module.functions[0];
  llvm::LLVMContext context;
  llvm::Module module("sample", context);
  auto generator = prepare(module, sample.machine);
  if (!generator)
    GTEST_SKIP() << toString(generator.takeError());
  addPlaceholders(module, function);

  // LLVM turns intrinsics into its own nodes while it legalizes.
  const bool isEarly = StringRef(GetParam()).ends_with("intrinsics");
  const auto inject = [&](llvm::SelectionDAG &dag, const std::string &, Phase phase,
                          llvm::function_ref<void()> run) {
    if (isEarly && phase == Phase::Legalized)
      Injector(dag, function.blocks[0].graph).run();
    run();
    if (!isEarly && phase == Phase::LegalCombined)
      Injector(dag, function.blocks[0].graph).run();
  };
  const std::optional<std::string> object = emitObject(module, **generator, inject);
  ASSERT_TRUE(object);
  llvm::Expected<Trials> trials = makeTrials(function, sample.module, {}, {}, sample.vscale);
  ASSERT_TRUE(static_cast<bool>(trials)) << toString(trials.takeError());
  llvm::Expected<std::string> difference =
      runTrials(*trials, *object, {}, sample.machine.triple, sample.vscale);
  if (!difference)
    GTEST_SKIP() << toString(difference.takeError());
  unsigned result = 0;
  (void)StringRef(*difference)
      .split(" of result ")
      .second.split(' ')
      .first.getAsInteger(10, result);
  EXPECT_EQ(*difference, "") << sample.checked[result];
}

// What an instruction does with its registers does not depend on the byte order of memory.
TEST_P(Instructions, MeanTheSameOnABigEndianMachine) {
  const Sample sample(GetParam(), "helper.regroup");
  const Function &function = sample.module.functions[0];
  eval::Random random(1);
  for (unsigned trial = 0; trial < 16; ++trial) {
    RunOptions options{.vscale = sample.vscale};
    for (const Param &param : function.params) {
      // Small numbers are needed as the amounts of shifts.
      const unsigned bits = trial % 2 == 0 ? param.type.bits() : std::min(param.type.bits(), 3U);
      std::vector<std::string> lanes(size_t{param.type.lanes()} *
                                     (param.type.isScalable() ? sample.vscale : 1));
      for (std::string &lane : lanes)
        lane = "0x" + llvm::utohexstr(random.next() >> (64 - bits));
      options.inputs.push_back({param.name, llvm::join(lanes, ",")});
    }
    DataModel model{.maxVScale = sample.vscale};
    RunResult little;
    RunResult big;
    ASSERT_EQ(toString(run(function, model, options).moveInto(little)), "");
    model.bigEndian = true;
    ASSERT_EQ(toString(run(function, model, options).moveInto(big)), "");
    ASSERT_EQ(little.results.size(), sample.checked.size()) << little.trap;
    ASSERT_EQ(big.results.size(), sample.checked.size()) << big.trap;
    for (size_t i = 0; i < sample.checked.size(); ++i)
      EXPECT_EQ(big.results[i].value, little.results[i].value) << sample.checked[i];
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, Instructions, testing::ValuesIn(sampleNames()),
                         [](const auto &sample) { return sample.param; });

} // namespace
} // namespace lanefit::tool

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  return lanefit::tool::readOptions(1, argv, "") ? RUN_ALL_TESTS() : 1;
}
