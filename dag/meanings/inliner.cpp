// Finding the meaning that fits a node, and putting its nodes in that node's place.
#include "dag/graph_writer.h"
#include "dag/meanings/meanings.h"
#include "dag/signature.h"
#include "dag/text/spelling.h"
#include "lanefit/text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace lanefit {
namespace {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using Values = SmallVector<Value, 8>;

constexpr unsigned DeepestMeaning = 16;

SmallVector<const Meanings::Row *, 4> rowsOf(StringRef name, const DataModel &model) {
  SmallVector<const Meanings::Row *, 4> rows;
  for (const Meanings *meanings : {model.meanings.get(), &Meanings::builtIn()})
    if (meanings != nullptr)
      for (const Meanings::Row &row : meanings->of(name))
        rows.push_back(&row);
  return rows;
}

std::string spelledFlags(Flags flags) {
  std::string words;
  for (const auto &[flag, word] : text::FlagNames)
    words += has(flags, flag) ? std::string(word) + ' ' : "";
  return words;
}

/// The number after a word in the details of an access, or zero.
uint64_t numberAfter(StringRef detail, StringRef word) {
  uint64_t number = 0;
  StringRef rest = detail.split(word).second;
  return rest.consumeInteger(10, number) ? 0 : number;
}

/// A foreign node, with its operands in the graph that is being written.
struct Use {
  std::string name;
  std::string detail;
  SmallVector<Type, 4> types;
  Values operands;
  Flags flags = Flags::None;
};

class Inliner {
public:
  /// `texts` are those that `out` starts with, if any. `instances` keeps the texts that were read.
  Inliner(Graph &out, const Annotations *texts, const DataModel &model,
          llvm::StringMap<Module> &instances, bool isChecking)
      : out(out), writer(out), model(model),
        texts(std::make_shared<Annotations>(texts != nullptr ? *texts : Annotations())),
        instances(instances), isChecking(isChecking) {
    writer.setAnnotations(this->texts);
  }

  /// The values that stand for the results of a node; none if no meaning fits.
  llvm::Expected<Values> expand(Use use, unsigned depth = 0) {
    Value chain = NoValue;
    if (!use.operands.empty() && out.type(use.operands[0]) == Type::chain() &&
        out[use.operands[0]].op != Op::Symbol) {
      chain = use.operands[0];
      use.operands.erase(use.operands.begin());
    }
    if (depth == 0 && startsWithNumber(use))
      use.operands.erase(use.operands.begin());
    if ((use.types.back() == Type::chain()) != (chain != NoValue))
      return Values();
    use.types.pop_back_n(chain != NoValue ? 1 : 0);
    for (const Meanings::Row *row : rowsOf(use.name, model)) {
      llvm::Expected<Values> results = tryRow(*row, use, chain, depth);
      if (!results && depth == 0)
        return llvm::make_error<Diagnostic>("the meaning of '" + use.name +
                                            "' is wrong: " + toString(results.takeError()));
      if (!results || !results->empty())
        return results;
    }
    return Values();
  }

  static Use useOf(const Graph &graph, Value node, Values operands) {
    const Foreign foreign = graph.foreign(node);
    return {std::string(graph.text(foreign.name)), std::string(graph.text(foreign.detail)),
            resultTypes(graph, node), std::move(operands), graph[node].flags};
  }

  /// Copies a node of a graph that has other texts.
  Value adopt(const Graph &from, Value node, ArrayRef<Value> operands, StringRef detail = {}) {
    const Op op = from[node].op;
    const auto append = [&](Payload payload) {
      return writer.append({op, resultTypes(from, node), operands, payload, from[node].flags},
                           origin);
    };
    if (op == Op::Opaque || op == Op::Symbol)
      return append(pack(Foreign{texts->add(from.text(from.foreign(node).name)),
                                 texts->add(from.text(from.foreign(node).detail))}));
    if (op == Op::Register)
      return append(pack(RegisterRef{texts->add(from.text(from.registerRef(node).name))}));
    return accessesMemory(op) ? append(pack(withDetails(from.access(node), detail)))
                              : append(GraphWriter::payload(from, node));
  }

  Value origin = NoValue;

private:
  /// In a DAG, the first operand of an intrinsic is LLVM's number for it.
  bool startsWithNumber(const Use &use) const {
    const auto takesFewer = [&](const Meanings::Row *row) {
      return row->meaning->operands.size() < use.operands.size();
    };
    return StringRef(use.name).starts_with("llvm.") &&
           llvm::all_of(rowsOf(use.name, model), takesFewer) &&
           (out[use.operands[0]].op == Op::Constant ||
            out[use.operands[0]].op == Op::TargetConstant);
  }

  /// What a foreign node says of its access holds of each that its meaning makes.
  MemAccess withDetails(MemAccess access, StringRef detail) const {
    access.object = access.qualifiers = 0;
    access.isVolatile |= detail.contains("volatile ");
    access.addressSpace = numberAfter(detail, ", addrspace ");
    access.metadata = texts->add(detail.substr(detail.find(", !")).ltrim(", ").rtrim(")>"));
    // For want of a known alignment, LLVM gives some intrinsics that of their whole size.
    const uint64_t bytes = numberAfter(detail, "(s") / 8;
    const uint64_t stated = numberAfter(detail, ", align ");
    const uint64_t align = stated != 0 ? stated : bytes;
    if (llvm::isPowerOf2_64(align) && access.type.storeBytes() % align == 0 &&
        (align <= access.type.element().storeBytes() || !access.type.isVector() || stated != 0))
      access.alignLog2 = access.baseAlignLog2 = llvm::Log2_64(align);
    return access;
  }

  bool bindType(const std::string &pattern, Type type, Bindings &bindings) const {
    const std::string wanted = valueOfWord(pattern, bindings).value_or(pattern);
    if (const std::optional<Type> known = model.parseType(wanted))
      return *known == type;
    return type.isData() && !StringRef(pattern).contains('.') &&
           bindings.emplace(pattern, type.str()).second;
  }

  bool bind(const Meaning::Operand &operand, Value value, Bindings &bindings) const {
    const Op op = out[value].op;
    const StringRef symbol = op == Op::Symbol ? out.text(out.foreign(value).name) : "";
    switch (operand.kind) {
    case Meaning::Operand::Immediate:
      if (op == Op::Constant || op == Op::TargetConstant)
        bindings[operand.name] =
            llvm::toString(out.constant(value), 10, /*Signed=*/out.type(value).bits() >= 64);
      if (const std::optional<Cond> cond = text::parseCondition(symbol)) {
        bindings[operand.name] = symbol.str();
        bindings[operand.name + "Code"] = std::to_string(static_cast<int>(*cond));
      }
      return bindings.contains(operand.name);
    case Meaning::Operand::Label:
      if (symbol != "BasicBlock")
        return false;
      bindings[operand.name] = "BasicBlock:ch" + std::string(out.text(out.foreign(value).detail));
      return true;
    case Meaning::Operand::Register:
      return op == Op::Register && out.text(out.registerRef(value).name) == operand.name;
    case Meaning::Operand::Address:
      return op == Op::Symbol && bindType(operand.type, out.type(value), bindings);
    case Meaning::Operand::Data:
      return bindType(operand.type, out.type(value), bindings);
    default:
      return true;
    }
  }

  /// `TargetGlobalAddress:i64<ptr @g> 0 [TF=1]` names `GlobalAddress:i64<ptr @g> 0`.
  Value addressNamedBy(Value symbol) {
    StringRef name = out.text(out.foreign(symbol).name);
    name.consume_front("Target");
    const std::string detail =
        StringRef(out.text(out.foreign(symbol).detail)).rsplit(" [TF=").first.str();
    const TextId plain = texts->add(name.str());
    return writer.append(
        {Op::Symbol, out.type(symbol), {}, pack(Foreign{plain, texts->add(detail)})}, origin);
  }

  llvm::Expected<Values> tryRow(const Meanings::Row &row, const Use &use, Value chain,
                                unsigned depth) {
    const Meaning &meaning = *row.meaning;
    Bindings bindings = row.arguments;
    bindings["ACCESSED"] = std::to_string(numberAfter(use.detail, "(s"));
    bindings["BIG_ENDIAN"] = model.bigEndian ? "1" : "0";
    bindings["CHECKING"] = isChecking ? "1" : "0";
    if (use.types.size() != meaning.results.size() ||
        use.operands.size() < meaning.operands.size() ||
        (use.operands.size() > meaning.operands.size() && !meaning.takesMore))
      return Values();
    for (const auto [operand, value] : llvm::zip(meaning.operands, use.operands))
      if (!bind(operand, value, bindings))
        return Values();
    for (const auto [pattern, type] : llvm::zip(meaning.results, use.types))
      if (!bindType(pattern, type, bindings))
        return Values();
    if (!meaning.condition.empty())
      if (llvm::Expected<int64_t> holds = evaluate(meaning.condition, bindings);
          !holds || *holds == 0)
        return holds ? llvm::Expected<Values>(Values()) : holds.takeError();
    if (depth == DeepestMeaning || out.size() > Limits().nodes)
      return llvm::make_error<Diagnostic>("it never ends");

    Values arguments;
    SmallVector<std::string> params;
    for (const auto [operand, value] : llvm::zip(meaning.operands, use.operands)) {
      if (operand.type.empty())
        continue;
      arguments.push_back(operand.kind == Meaning::Operand::Address ? addressNamedBy(value)
                                                                    : value);
      params.push_back(operand.name + ": " + out.type(value).str());
    }
    bindings["FLAGS"] = spelledFlags(use.flags);
    llvm::Expected<std::string> body = fillIn(meaning.body, std::move(bindings));
    if (!body)
      return body.takeError();
    const auto spelled = llvm::map_range(use.types, [](Type type) { return type.str(); });
    const std::string text =
        "function @meaning(" + llvm::join(params, ", ") + ")" +
        (use.types.empty() ? "" : " -> (" + llvm::join(llvm::to_vector(spelled), ", ") + ")") +
        " {\n" + *body + (use.types.empty() ? "return\n}\n" : "}\n");
    Module &module = instances[text];
    if (module.functions.empty())
      if (llvm::Error error = readModule(text, model).moveInto(module))
        return error;
    if (module.functions[0].blocks.size() != 1)
      return llvm::make_error<Diagnostic>("it has several blocks");
    return splice(module.functions[0].blocks[0].graph, arguments, chain, use.detail, depth);
  }

  llvm::Expected<Values> splice(const Graph &body, ArrayRef<Value> arguments, Value chain,
                                StringRef detail, unsigned depth) {
    std::vector<Value> made(body.size(), NoValue);
    for (Value node = 0; node < body.size(); node = body.next(node)) {
      const Op op = body[node].op;
      Values operands;
      for (const Value operand : body.operands(node))
        operands.push_back(made[operand]);
      if (op == Op::Return) {
        std::rotate(operands.begin(), operands.begin() + 1, operands.end());
        operands.pop_back_n(chain == NoValue ? 1 : 0);
        return operands;
      }
      if (llvm::is_contained(operands, NoValue))
        return llvm::make_error<Diagnostic>("it has an effect, and the node has no chain");
      if (op == Op::Param || op == Op::EntryToken) {
        made[node] = op == Op::Param ? arguments[body.immediate(node)] : chain;
        continue;
      }
      if (op != Op::Opaque) {
        std::iota(&made[node], &made[node] + body[node].results,
                  adopt(body, node, operands, detail));
        continue;
      }
      Use inner = useOf(body, node, operands);
      inner.detail = detail.str();
      llvm::Expected<Values> results = expand(inner, depth + 1);
      if (!results)
        return results;
      if (results->empty())
        return llvm::make_error<Diagnostic>("it uses '" + inner.name +
                                            "', which has no meaning on those operands");
      llvm::copy(*results, &made[node]);
    }
    return llvm::make_error<Diagnostic>("it does not return");
  }

  Graph &out;
  GraphWriter writer;
  const DataModel &model;
  std::shared_ptr<Annotations> texts;
  llvm::StringMap<Module> &instances;
  bool isChecking; // The value of `CHECKING`: false where the legalizer expands a node.
};

bool mayHaveMeaning(const Graph &graph, Value node, const DataModel &model) {
  return graph[node].op == Op::Opaque && hasMeaning(graph.text(graph.foreign(node).name), model);
}

llvm::Error inlineInto(Graph &out, const Graph &graph, const DataModel &model,
                       llvm::StringMap<Module> &instances) {
  Inliner inliner(out, GraphWriter::annotations(graph).get(), model, instances,
                  /*isChecking=*/true);
  GraphWriter writer(out);
  std::vector<Value> made(graph.size());
  for (Value node = 0; node < graph.size(); node = graph.next(node)) {
    Values operands;
    for (const Value operand : graph.operands(node))
      operands.push_back(made[operand]);
    inliner.origin = graph[node].origin;
    Values results;
    if (mayHaveMeaning(graph, node, model))
      if (llvm::Error error =
              inliner.expand(Inliner::useOf(graph, node, operands)).moveInto(results))
        return error;
    llvm::copy(results, &made[node]);
    if (results.empty())
      std::iota(&made[node], &made[node] + graph[node].results,
                writer.append({graph[node].op, resultTypes(graph, node), operands,
                               GraphWriter::payload(graph, node), graph[node].flags},
                              graph[node].origin));
  }
  writer.setRoots(
      llvm::to_vector(llvm::map_range(graph.roots(), [&](Value root) { return made[root]; })));
  return llvm::Error::success();
}

/// Whether a meaning sees what an operand is, and not only its type.
bool isSpelledOut(Op op) {
  return op == Op::Constant || op == Op::TargetConstant || op == Op::Register || op == Op::Symbol;
}

/// Bytes that are equal for two nodes, of any graphs, only if their meanings are.
llvm::SmallString<256> keyOf(const Graph &graph, Value node) {
  llvm::SmallString<256> key;
  const auto add = [&]<typename List>(const List &list) {
    const uint64_t bytes = list.size() * sizeof(list[0]);
    key.append(StringRef(reinterpret_cast<const char *>(&bytes), sizeof(bytes)));
    key.append(StringRef(reinterpret_cast<const char *>(list.data()), bytes));
  };
  const auto spellOut = [&](Value value) {
    const Op op = graph[value].op;
    add(std::array{static_cast<uint32_t>(op), static_cast<uint32_t>(graph[value].flags)});
    add(resultTypes(graph, value));
    if (op == Op::Opaque || op == Op::Symbol) {
      add(graph.text(graph.foreign(value).name));
      add(graph.text(graph.foreign(value).detail));
    } else if (op == Op::Register) {
      add(graph.text(graph.registerRef(value).name));
    } else {
      add(GraphWriter::payload(graph, value));
    }
  };
  spellOut(node);
  for (const Value operand : graph.operands(node)) {
    add(std::array{graph.type(operand).raw(), uint64_t{isSpelledOut(graph[operand].op)}});
    if (isSpelledOut(graph[operand].op))
      spellOut(operand);
  }
  return key;
}

/// Gives an empty graph if no meaning fits.
llvm::Expected<Graph> meaningOf(const Graph &graph, Value node, const DataModel &model,
                                llvm::StringMap<Module> &instances) {
  Graph out;
  Inliner inliner(out, nullptr, model, instances, /*isChecking=*/false);
  GraphWriter writer(out);
  Values operands;
  for (const Value operand : graph.operands(node))
    operands.push_back(
        isSpelledOut(graph[operand].op)
            ? inliner.adopt(graph, operand, {})
            : writer.append({Op::Param, graph.type(operand), {}, pack(uint64_t{operands.size()})}));
  Values results;
  if (llvm::Error error = inliner.expand(Inliner::useOf(graph, node, operands)).moveInto(results))
    return error;
  if (results.empty())
    return Graph();
  results.insert(results.begin(), writer.append({Op::EntryToken, {Type::chain(), Type::glue()}}));
  writer.setRoots(writer.append({Op::Return, Type::chain(), results}));
  SmallVector<Value, 0> renumbered;
  writer.sweep(renumbered);
  return out;
}

} // namespace

bool hasMeaning(StringRef name, const DataModel &model) { return !rowsOf(name, model).empty(); }

llvm::Expected<std::optional<Function>> inlineMeanings(const Function &function,
                                                       const DataModel &model) {
  std::optional<Function> copy;
  llvm::StringMap<Module> instances;
  for (size_t block = 0; block < function.blocks.size(); ++block) {
    const Graph &graph = function.blocks[block].graph;
    Value node = 0;
    while (node < graph.size() && !mayHaveMeaning(graph, node, model))
      node = graph.next(node);
    if (node == graph.size())
      continue;
    if (!copy)
      copy = function;
    if (llvm::Error error = inlineInto(copy->blocks[block].graph = {}, graph, model, instances))
      return error;
  }
  return copy;
}

llvm::Expected<const Graph *> MeaningCache::of(const Graph &graph, Value node,
                                               const DataModel &model) {
  if (!mayHaveMeaning(graph, node, model) ||
      !llvm::all_of(resultTypes(graph, node), [](Type type) { return type.isData(); }))
    return nullptr;
  const llvm::SmallString<256> key = keyOf(graph, node);
  auto known = graphs.find(key);
  if (known == graphs.end()) {
    // Constants are part of the key, so a host that runs for long meets ever new ones.
    constexpr size_t MostKept = 1024;
    if (graphs.size() + instances.size() > MostKept)
      *this = {};
    llvm::Expected<Graph> meaning = meaningOf(graph, node, model, instances);
    if (!meaning)
      return meaning.takeError();
    known = graphs.try_emplace(key, std::move(*meaning)).first;
  }
  return known->second.size() == 0 ? nullptr : &known->second;
}

} // namespace lanefit
