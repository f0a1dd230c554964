// Writes graphs for scripts. docs/text-format.md lists the keys.
#include "dag/attribute_info.h"
#include "dag/control.h"
#include "dag/data.h"
#include "dag/signature.h"
#include "dag/text/attributes.h"
#include "dag/text/node_writer.h"
#include "dag/text/spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace lanefit {
namespace {

using llvm::StringRef;

constexpr int FormatVersion = 1;

/// The keys that functions and data have in common.
class JsonStream {
protected:
  explicit JsonStream(llvm::raw_ostream &out) : json(out) {}

  void string(StringRef key, StringRef text) {
    json.attribute(key, llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text));
  }
  void stringIfAny(StringRef key, StringRef text) {
    if (!text.empty())
      string(key, text);
  }
  void flagIfSet(StringRef key, bool set) {
    if (set)
      json.attribute(key, true);
  }
  void tag(Tag number) {
    if (number != 0)
      json.attribute("tag", number);
  }
  /// An array with an object for each item, unless there is none.
  template <typename Item, typename Write>
  void objects(StringRef key, const std::vector<Item> &items, Write write) {
    if (items.empty())
      return;
    json.attributeArray(key, [&] {
      for (const Item &item : items)
        json.object([&] { write(item); });
    });
  }
  void attributes(const Attributes &all) {
    objects("attributes", all.list, [&](const Attribute &attribute) {
      const AttributeInfo &row = info(attribute.kind);
      string("name", row.name);
      if (row.value == AttributeInfo::Value::Text)
        string("value", attribute.text);
      else if (row.value != AttributeInfo::Value::Flag)
        json.attribute("value", attribute.number);
    });
  }

  llvm::json::OStream json;
};

class DataWriter : JsonStream {
public:
  explicit DataWriter(llvm::raw_ostream &out) : JsonStream(out) {}

  void write(const Module &module) {
    const auto routine = [&](const Initializer &each) {
      string("function", each.function);
      json.attribute("priority", each.priority);
    };
    json.object([&] {
      json.attribute("version", FormatVersion);
      json.attribute("kind", "data");
      objects("globals", module.globals, [&](const Global &global) { writeGlobal(global); });
      objects("aliases", module.aliases, [&](const Alias &alias) {
        string("name", alias.name);
        string("target", alias.target);
        json.attribute("offset", alias.offset);
        attributes(alias.attributes);
      });
      objects("constructors", module.constructors, routine);
      objects("destructors", module.destructors, routine);
      stringIfAny("assembly", module.assembly);
    });
  }

private:
  void writeGlobal(const Global &global) {
    string("name", global.name);
    flagIfSet("declaration", global.isDeclaration);
    json.attribute("size", global.size);
    string("bytes", llvm::toHex(global.bytes, /*LowerCase=*/true));
    objects("relocations", global.relocations, [&](const Relocation &relocation) {
      json.attribute("offset", relocation.offset);
      json.attribute("size", relocation.size);
      string("symbol", relocation.symbol);
      stringIfAny("base", relocation.base);
      json.attribute("addend", relocation.addend);
    });
    attributes(global.attributes);
    tag(global.tag);
  }
};

class JsonWriter : JsonStream {
public:
  JsonWriter(llvm::raw_ostream &out, const Function &function, const DataModel &model,
             const WriteOptions &options)
      : JsonStream(out), function(function), names(function), model(model), options(options) {}

  void write() {
    json.object([&] {
      json.attribute("version", FormatVersion);
      json.attribute("kind", function.isDump ? "dump" : "function");
      string("name", function.name);
      if (function.isDump)
        string("phase", options.phase.empty() ? function.phase : options.phase);
      params("params", function.params);
      params("results", function.results);
      flagIfSet("variadic", function.isVariadic);
      attributes(function.attributes);
      tag(function.tag);
      json.attributeArray("blocks", [&] {
        for (block = 0; block < function.blocks.size(); ++block)
          json.object([&] { writeBlock(); });
      });
    });
  }

private:
  const Graph &graph() const { return function.blocks[block].graph; }

  void extension(StringRef key, Fill fill) {
    if (fill != Fill::Any)
      json.attribute(key, fill == Fill::Zero ? "zero" : "sign");
  }

  void piece(const Piece &part) {
    if (!part.whole)
      return;
    json.attributeObject("part", [&] {
      json.attribute("of", part.whole.str());
      json.attribute("index", part.index);
      json.attribute("first_lane", part.firstLane);
      json.attribute("lanes", part.lanes);
      json.attribute("first_bit", part.firstBit);
      json.attribute("bits", part.bits);
      extension("fill", part.fill);
    });
  }

  void params(StringRef key, const std::vector<Param> &list) {
    json.attributeArray(key, [&] {
      for (const Param &param : list) {
        json.object([&] {
          string("name", param.name);
          json.attribute("type", param.type.str());
          extension("extension", param.extension);
          piece(param.piece);
          attributes(param.attributes);
          tag(param.tag);
        });
      }
    });
  }

  void values(StringRef key, llvm::ArrayRef<Value> list) {
    json.attributeArray(key, [&] {
      for (const Value value : list) {
        const Value node = graph().nodeOf(value);
        json.value(llvm::json::Array{positions[node], value - node});
      }
    });
  }

  void writeBlock() {
    positions.resize(graph().size());
    uint32_t count = 0;
    for (Value node = 0; node < graph().size(); node = graph().next(node))
      positions[node] = count++;
    string("name", function.blocks[block].name);
    params("params", function.blocks[block].params);
    attributes(function.blocks[block].attributes);
    tag(function.blocks[block].tag);
    if (function.blocks[block].origin != NoBlock)
      json.attribute("origin", function.blocks[block].origin);
    text::NodeWriter writer(graph(), model, {&names, block, options.module});
    json.attributeArray("nodes", [&] {
      for (Value node = 0; node < graph().size(); node = graph().next(node))
        json.object([&] { writeNode(writer, node); });
    });
    values("roots", graph().roots());
  }

  void writeNode(text::NodeWriter &writer, Value node) {
    std::string name;
    if (llvm::raw_string_ostream out(name); writer.hasLine(node))
      writer.operand(out, node);
    stringIfAny("name", name);
    string("op", writer.opcode(node));
    bool illegal = false;
    json.attributeArray("types", [&] {
      for (Value result = node; result < graph().next(node); ++result) {
        const Type type = graph().type(result);
        json.value(type.str());
        illegal |= type.isData() && options.isLegal && !options.isLegal(type);
      }
    });
    const Op op = graph()[node].op;
    flagIfSet("illegal", illegal && op != Op::Register && op != Op::TargetConstant);
    values("operands", graph().operands(node));
    writeFlags(writer.flags(node));
    writePayload(node);
    if (isCall(op) || op == Op::Libcall)
      writeCall(callSite(graph(), node, nullptr));
    if (hasEdges(op))
      json.attributeArray("edges", [&] { writeEdges(node); });
    writeSource(graph().source(node));
    if (options.comment && writer.hasLine(node))
      stringIfAny("comment", options.comment(function, block, node));
  }

  void writeFlags(Flags flags) {
    llvm::json::Array words;
    for (const auto &[flag, word] : text::FlagNames)
      if (has(flags, flag))
        words.emplace_back(StringRef(word));
    if (has(flags, Flags::Divergent))
      words.emplace_back("divergent");
    if (!words.empty())
      json.attribute("flags", std::move(words));
  }

  void writeSource(const Source &source) {
    tag(source.tag);
    if (source.line == 0 && source.location == 0)
      return;
    json.attributeObject("source", [&] {
      json.attribute("line", source.line);
      json.attribute("column", source.column);
      stringIfAny("name", graph().text(source.name));
      stringIfAny("location", graph().text(source.location));
    });
  }

  void writeAccess(Op op, const MemAccess &access) {
    const auto ordering = [](Ordering which) { return text::OrderingNames[size_t(which)]; };
    json.attribute("type", access.type.str());
    json.attribute("align", access.align());
    json.attribute("address_space", access.addressSpace);
    stringIfAny("object", graph().text(access.object));
    if (access.offset != 0)
      json.attribute("offset", access.offset);
    extension("extension", access.extension);
    stringIfAny("indexing", text::IndexingNames[size_t(access.indexing)].trim("<>"));
    stringIfAny("ordering", ordering(access.ordering));
    stringIfAny("failure_ordering", ordering(access.failureOrdering));
    flagIfSet("volatile", access.isVolatile);
    flagIfSet("non_temporal", access.nonTemporal);
    flagIfSet("dereferenceable", access.dereferenceable);
    flagIfSet("invariant", access.invariant);
    flagIfSet("compressed", access.compressed);
    if (printedRoles(op, Flags::None).contains(role::Scale)) {
      json.attribute("scale", access.scale);
      json.attribute("signed_index", access.signedIndex);
    }
    stringIfAny("qualifiers", graph().text(access.qualifiers));
    stringIfAny("metadata", graph().text(access.metadata));
  }

  void writeCallee(const Callee &callee) {
    const auto list = [&](StringRef key, llvm::ArrayRef<CalleeValue> all) {
      json.attributeArray(key, [&] {
        for (const CalleeValue &value : all) {
          json.object([&] {
            json.attribute("type", value.type.str());
            extension("extension", value.extension);
            json.attribute("parts", value.parts);
          });
        }
      });
    };
    string("name", callee.name);
    list("params", callee.params);
    list("results", callee.results);
  }

  void writeSlot(const StackSlot &slot) {
    json.attribute("index", slot.index);
    if (slot.size == 0)
      return;
    json.attribute("size", slot.size);
    json.attribute("align", uint64_t{1} << slot.alignLog2);
    flagIfSet("scalable", slot.scalable);
    if (slot.lifetime != Lifetime())
      json.attribute("live", llvm::json::Array{slot.lifetime.first, slot.lifetime.last});
  }

  void writeEdges(Value node) {
    const llvm::SmallVector<Edge, 2> edges = graph().edges(node);
    const auto cases =
        graph()[node].op == Op::Switch ? graph().cases(node) : std::vector<llvm::APInt>();
    for (size_t i = 0; i < edges.size(); ++i) {
      json.object([&] {
        json.attribute("block", edges[i].block);
        values("args", edges[i].args);
        if (i != 0 && !cases.empty())
          json.attribute("case", "0x" + llvm::toString(cases[i - 1], 16, false));
        if (edges[i].weight != 0)
          json.attribute("weight", edges[i].weight);
        tag(edges[i].tag);
      });
    }
  }

  void writeCall(const CallSite &site) {
    attributes(site.attributes);
    if (site.callee == NoFunction) {
      json.attributeObject("signature", [&] {
        params("params", site.params);
        params("results", site.results);
        if (site.fixedParams)
          json.attribute("fixed_params", *site.fixedParams);
      });
      return;
    }
    if (options.module != nullptr && site.callee < options.module->functions.size())
      string("callee", options.module->functions[site.callee].name);
    if (!site.params.empty())
      params("variadic_params", site.params);
  }

  void writeBulk(Op op, const BulkAccess &access) {
    json.attribute("align", uint64_t{1} << access.alignLog2);
    json.attribute("address_space", access.addressSpace);
    if (op != Op::MemSet) {
      json.attribute("source_align", uint64_t{1} << access.sourceAlignLog2);
      json.attribute("source_address_space", access.sourceAddressSpace);
    }
    flagIfSet("volatile", access.isVolatile);
    flagIfSet("inline", access.alwaysInline);
  }

  void writePayload(Value node) {
    switch (graph()[node].op) {
    case Op::Constant:
    case Op::ConstantFP:
    case Op::TargetConstant:
      json.attribute("bits", "0x" + llvm::toString(graph().constant(node), 16, false));
      return flagIfSet("rounded", has(graph()[node].flags, Flags::Rounded));
    case Op::Register:
      string("register", graph().text(graph().registerRef(node).name));
      return piece(graph().registerRef(node).piece);
    case Op::FrameIndex:
      return json.attributeObject("slot", [&] { writeSlot(graph().slot(node)); });
    case Op::Symbol:
      stringIfAny("symbol", graph().symbolName(node));
      [[fallthrough]];
    case Op::Opaque:
      return string("detail", graph().text(graph().foreign(node).detail));
    case Op::VectorShuffle:
      return json.attribute("mask", llvm::json::Array(graph().shuffleMask(node)));
    case Op::Libcall:
      return json.attributeObject("routine", [&] { writeCallee(graph().callee(node)); });
    case Op::Shared:
      json.attribute("block", graph().sharedRef(node).block);
      return json.attribute("position", graph().sharedRef(node).position);
    case Op::Fence:
      return string("ordering", text::OrderingNames[graph().immediate(node)]);
    case Op::StackAlloc:
      return json.attribute("align", graph().immediate(node));
    case Op::AddrSpaceCast:
      json.attribute("from_space", graph().immediate(node) >> 32);
      return json.attribute("to_space", graph().immediate(node) & UINT32_MAX);
    default:
      writeImmediate(node);
    }
  }

  void writeImmediate(Value node) {
    const Op op = graph()[node].op;
    const Roles &roles = printedRoles(op, graph()[node].flags);
    if (accessesMemory(op))
      json.attributeObject("memory", [&] { writeAccess(op, graph().access(node)); });
    else if (isBulk(op))
      json.attributeObject("memory", [&] { writeBulk(op, graph().bulkAccess(node)); });
    else if (roles.contains(role::CondCode))
      string("condition", name(graph().condition(node)));
    else if (roles.contains(role::ValueType))
      json.attribute("value_type", graph().typeOperand(node).str());
    else if (op == Op::Param || op == Op::AssertAlign || llvm::any_of(roles.view(), isImmediate))
      json.attribute("immediate", static_cast<int64_t>(graph().immediate(node)));
  }

  const Function &function;
  const text::FunctionNames names;
  const DataModel &model;
  const WriteOptions &options;
  uint32_t block = 0;
  std::vector<uint32_t> positions; // Of each node in its block's array.
};

} // namespace

void writeJson(llvm::raw_ostream &out, const Function &function, const DataModel &model,
               const WriteOptions &options) {
  JsonWriter(out, function, model, options).write();
  out << '\n';
}

void writeDataJson(llvm::raw_ostream &out, const Module &module) {
  if (!hasData(module))
    return;
  DataWriter(out).write(module);
  out << '\n';
}

} // namespace lanefit
