// The instruction for each node.
#include "wasmcc.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

using namespace lanefit;
using llvm::formatv;

namespace wasmcc {
namespace {

constexpr Type Word = Type::integer(32);

/// `i32`, or `i16x8` for a vector.
std::string shape(Type type) {
  return type.element().str() + (type.isVector() ? "x" + std::to_string(type.lanes()) : "");
}

/// The instructions that take the operands as they are. `{0}` is the shape of the result, `{1}`
/// that of the first operand, and `{2}` is `v128` for a vector.
const char *plainInstruction(Op op) {
  using enum Op;
  // clang-format off
  static const std::map<Op, const char *> Names = {
      {Add, "{0}.add"}, {PtrAdd, "{0}.add"}, {Sub, "{0}.sub"}, {Mul, "{0}.mul"},
      {SDiv, "{0}.div_s"}, {UDiv, "{0}.div_u"}, {SRem, "{0}.rem_s"}, {URem, "{0}.rem_u"},
      {And, "{2}.and"}, {Or, "{2}.or"}, {Xor, "{2}.xor"},
      {Shl, "{0}.shl"}, {Srl, "{0}.shr_u"}, {Sra, "{0}.shr_s"}, {Rotl, "{0}.rotl"},
      {Rotr, "{0}.rotr"}, {Ctlz, "{0}.clz"}, {Cttz, "{0}.ctz"}, {Ctpop, "{0}.popcnt"},
      {ShlScalar, "{0}.shl"}, {SrlScalar, "{0}.shr_u"}, {SraScalar, "{0}.shr_s"},
      {Abs, "{0}.abs"}, {SMin, "{0}.min_s"}, {UMin, "{0}.min_u"}, {SMax, "{0}.max_s"},
      {UMax, "{0}.max_u"}, {AvgCeilU, "{0}.avgr_u"},
      {SAddSat, "{0}.add_sat_s"}, {UAddSat, "{0}.add_sat_u"},
      {SSubSat, "{0}.sub_sat_s"}, {USubSat, "{0}.sub_sat_u"},
      {FAdd, "{0}.add"}, {FSub, "{0}.sub"}, {FMul, "{0}.mul"}, {FDiv, "{0}.div"},
      {FNeg, "{0}.neg"}, {FAbs, "{0}.abs"}, {FCopySign, "{0}.copysign"}, {FSqrt, "{0}.sqrt"},
      {FCeil, "{0}.ceil"}, {FFloor, "{0}.floor"}, {FTrunc, "{0}.trunc"}, {FRint, "{0}.nearest"},
      {FNearbyInt, "{0}.nearest"}, {FRoundEven, "{0}.nearest"},
      {FMinimum, "{0}.min"}, {FMaximum, "{0}.max"},
      {SignExtend, "{0}.extend_{1}_s"}, {FpExtend, "{0}.promote_{1}"}, {FpRound, "{0}.demote_{1}"},
      {SIntToFp, "{0}.convert_{1}_s"}, {UIntToFp, "{0}.convert_{1}_u"},
      {FpToSInt, "{0}.trunc_sat_{1}_s"}, {FpToSIntSat, "{0}.trunc_sat_{1}_s"},
      {FpToUInt, "{0}.trunc_sat_{1}_u"}, {FpToUIntSat, "{0}.trunc_sat_{1}_u"},
      {SExtLow, "{0}.extend_low_{1}_s"}, {SExtHigh, "{0}.extend_high_{1}_s"},
      {ZExtLow, "{0}.extend_low_{1}_u"}, {ZExtHigh, "{0}.extend_high_{1}_u"},
      {SMulLow, "{0}.extmul_low_{1}_s"}, {SMulHigh, "{0}.extmul_high_{1}_s"},
      {UMulLow, "{0}.extmul_low_{1}_u"}, {UMulHigh, "{0}.extmul_high_{1}_u"},
      {SIntToFpLow, "{0}.convert_low_{1}_s"}, {UIntToFpLow, "{0}.convert_low_{1}_u"},
      {FpExtendLow, "{0}.promote_low_{1}"}, {FpRoundZero, "{0}.demote_{1}_zero"},
      {FpToSIntZero, "{0}.trunc_sat_{1}_s_zero"}, {FpToUIntZero, "{0}.trunc_sat_{1}_u_zero"},
      {PackSSatS, "{0}.narrow_{1}_s"}, {PackSSatU, "{0}.narrow_{1}_u"},
      {SAddPairs, "{0}.extadd_pairwise_{1}_s"}, {UAddPairs, "{0}.extadd_pairwise_{1}_u"},
      {DotPairs, "{0}.dot_{1}_s"}};
  // clang-format on
  const auto found = Names.find(op);
  return found == Names.end() ? nullptr : found->second;
}

/// Puts the shapes into a pattern of the table above.
std::string spell(std::string pattern, Type result, Type operand) {
  const std::array names{shape(result), shape(operand), valueType(result)};
  for (size_t at = 0; (at = pattern.find('{')) != std::string::npos;)
    pattern.replace(at, 3, names[pattern[at + 1] - '0']);
  return pattern;
}

std::string comparison(Cond cond, Type type) {
  // The low three bits of a condition say whether equal, greater and less make it true.
  static constexpr std::array Orders = {"", "eq", "gt", "ge", "lt", "le", "ne", ""};
  const std::string order = Orders[static_cast<size_t>(cond) & 7];
  const bool hasSign = type.isInt() && cond != Cond::EQ && cond != Cond::NE;
  return shape(type) + "." + order + (!hasSign ? "" : cond >= Cond::GT ? "_s" : "_u");
}

/// Gives a scalar integer another width. Any other value stays as it is.
std::string resize(std::string text, Type from, Type to) {
  if (!to || from.isVector() || to.isVector() || !from.isInt() || !to.isInt() ||
      (from.bits() > 32) == (to.bits() > 32))
    return text;
  return formatv("({0} {1})", from.bits() > 32 ? "i32.wrap_i64" : "i64.extend_i32_u", text);
}

/// Whether a node is a vector of constants, which is spelled out wherever it is used.
bool isLiteral(const Graph &graph, Value node) {
  return graph[node].op == Op::BuildVector && llvm::all_of(graph.operands(node), [&](Value lane) {
           return graph[lane].op == Op::Constant || graph[lane].op == Op::ConstantFP;
         });
}

std::string bitsOf(const Graph &graph, Value node) {
  return "0x" + llvm::utohexstr(graph.immediate(node));
}

class NodeWriter {
public:
  NodeWriter(Context &context, size_t block, Value node)
      : context(context), graph(context.function.blocks[block].graph), block(block), node(node),
        op(graph[node].op), type(graph.type(node)), operands(graph.operands(node)) {}

  /// What a node computes, if it has no effect.
  std::string pureExpression() const {
    const bool isVolatile = (op == Op::Load || op == Op::LoadIf) && graph.access(node).isVolatile;
    return isVolatile ? "" : expression();
  }

  /// Nothing if WebAssembly has no instruction for the node.
  std::optional<std::string> statement() {
    switch (op) {
    case Op::EntryToken:
    case Op::TokenFactor:
    case Op::Constant:
    case Op::ConstantFP:
    case Op::Undef:
    case Op::Poison:
    case Op::Param:
    case Op::Shared:
      return ""; // The schedule has put the accesses in order, and `read` spells these leaves.
    case Op::Trap:
      return "(unreachable)";
    case Op::Store:
      return store();
    case Op::StoreIf:
      return formatv("(if {0} (then {1}))", arg(3, Word), store());
    case Op::MemCopy:
    case Op::MemMove:
    case Op::MemSet:
      // On no bytes the addresses may be anything, and the instructions would check them even so.
      return formatv("(if {3} (then (memory.{0} {1} {2} {3})))", op == Op::MemSet ? "fill" : "copy",
                     arg(1, Word), arg(2, Word), arg(3, Word));
    case Op::Call:
    case Op::Libcall:
      return call(callSite(graph, node, &context.module));
    case Op::Symbol:
      if (const std::optional<uint64_t> address = context.data.addressOf(graph.symbolName(node)))
        return formatv("(local.set {0} (i32.const {1}))", local(block, node), *address);
      return std::nullopt;
    default:
      const std::string value = expression();
      if (value.empty())
        return std::nullopt;
      return formatv("(local.set {0} {1})", local(block, node), value);
    }
  }

private:
  Type typeOf(size_t operand) const { return graph.type(operands[operand]); }
  std::string arg(size_t operand, Type as = {}) const {
    return read(context, block, operands[operand], as);
  }
  /// A lane's scalar, as `splat` and `replace_lane` take it.
  std::string laneArg(size_t operand) const { return arg(operand, type.element()); }

  std::string expression() const {
    if (const char *pattern = plainInstruction(op)) {
      std::string text = "(" + spell(pattern, type, typeOf(0)) + " " + arg(0);
      if (operands.size() > 1)
        text += " " + arg(1, type.isVector() ? Word : type);
      return text + ")";
    }
    const std::string text = scalarOrVector();
    return text.empty() ? vectorOnly() : text;
  }

  std::string scalarOrVector() const {
    switch (op) {
    case Op::FrameIndex:
      return formatv("(i32.add (local.get $frame) (i32.const {0}))",
                     context.frame.offsets.at(graph.slot(node).index));
    case Op::Freeze:
    case Op::AnyExtend:
    case Op::ZeroExtend:
    case Op::Truncate:
    case Op::PtrToInt:
    case Op::IntToPtr:
    case Op::AddrSpaceCast:
      return arg(0, type);
    case Op::Bitcast:
      if (type.isVector() || type == typeOf(0))
        return arg(0);
      return formatv("({0}.reinterpret_{1} {2})", shape(type), shape(typeOf(0)), arg(0));
    case Op::SignExtendInReg:
      return formatv("({0}.extend{1}_s {2})", shape(type), graph.typeOperand(node).bits(), arg(0));
    case Op::SetCC:
      return resize(
          formatv("({0} {1} {2})", comparison(graph.condition(node), typeOf(0)), arg(0), arg(1)),
          Word, type);
    case Op::Select:
      return formatv("(select {0} {1} {2})", arg(1), arg(2), arg(0, Word));
    case Op::Load:
      return load();
    case Op::LoadIf:
      return formatv("(if (result {0}) {1} (then {2}) (else {3}))", valueType(type), arg(2, Word),
                     load(), arg(3));
    default:
      return "";
    }
  }

  std::string vectorOnly() const {
    switch (op) {
    case Op::VSelect:
      return formatv("(v128.bitselect {0} {1} {2})", arg(1), arg(2), arg(0));
    case Op::FMinSelect:
    case Op::FMaxSelect:
      return formatv("({0}.{1} {2} {3})", shape(type), op == Op::FMinSelect ? "pmin" : "pmax",
                     arg(1), arg(0));
    case Op::SignBits:
      return resize(formatv("({0}.bitmask {1})", shape(typeOf(0)), arg(0)), Word, type);
    case Op::AllTrue:
      return resize(formatv("({0}.all_true {1})", shape(typeOf(0)), arg(0)), Word, type);
    case Op::AnyTrue:
      return resize(formatv("(v128.any_true {0})", arg(0)), Word, type);
    case Op::BuildVector:
      return buildVector();
    case Op::VectorShuffle:
      return shuffle();
    case Op::InsertVectorElt:
      return withLane(arg(0), laneAt(2), 1);
    case Op::ExtractVectorElt:
      return resize(formatv("({0}.extract_lane{1} {2} {3})", shape(typeOf(0)),
                            typeOf(0).bits() < 32 ? "_u" : "", laneAt(1), arg(0)),
                    typeOf(0).element(), type);
    default:
      return "";
    }
  }

  /// A lane past the end gives poison, so any will do.
  uint64_t laneAt(size_t operand) const {
    return graph.immediate(operands[operand]) % typeOf(0).lanes();
  }

  /// A vector with an operand in one of its lanes.
  std::string withLane(const std::string &vector, uint64_t lane, size_t operand) const {
    if (const std::string place = laneAddress(operand); !place.empty()) {
      const auto [options, address] = llvm::StringRef(place).split(" (");
      return formatv("(v128.load{0}_lane {1} {2} ({3} {4})", type.bits(), options, lane, address,
                     vector);
    }
    return formatv("({0}.replace_lane {1} {2} {3})", shape(type), lane, vector, laneArg(operand));
  }

  /// Constant lanes are one literal, and the first other lane is a splat. The rest are put in.
  std::string buildVector() const {
    const auto isConstant = [&](Value lane) {
      return graph[lane].op == Op::Constant || graph[lane].op == Op::ConstantFP;
    };
    const auto isOpen = [&](Value lane) {
      return graph[lane].op == Op::Undef || graph[lane].op == Op::Poison;
    };
    const bool hasConstants = llvm::any_of(operands, isConstant) || llvm::all_of(operands, isOpen);
    const size_t first = hasConstants ? 0 : llvm::find_if_not(operands, isOpen) - operands.begin();
    std::string text = "(" + shape(type) + ".splat " + laneArg(first);
    if (const std::string place = laneAddress(first); !place.empty())
      text = formatv("(v128.load{0}_splat {1}", type.bits(), place);
    if (hasConstants) {
      text = "(v128.const " + shape(type.asInt());
      for (const Value lane : operands)
        text += " " + std::to_string(graph.immediate(lane) & llvm::maxUIntN(type.bits()) &
                                     (isConstant(lane) ? ~uint64_t{0} : 0));
    }
    text += ")";
    for (size_t i = 0; i < operands.size(); ++i)
      if (!isOpen(operands[i]) &&
          (hasConstants ? !isConstant(operands[i]) : operands[i] != operands[first]))
        text = withLane(text, i, i);
    return text;
  }

  /// An undefined lane stays as the first operand has it.
  std::string shuffle() const {
    const auto bytes = static_cast<int32_t>(type.bits() / 8);
    std::string text = "(i8x16.shuffle";
    for (int32_t byte = 0; byte < 16; ++byte) {
      const int32_t source = graph.shuffleMask(node)[byte / bytes];
      text += " " + std::to_string(source < 0 ? byte : (source * bytes) + (byte % bytes));
    }
    return text + " " + arg(0) + " " + arg(1) + ")";
  }

  /// Whether an operand is a node with this opcode whose expression stands in its place.
  bool isNested(size_t operand, Op kind) const {
    return graph[operands[operand]].op == kind &&
           context.waiting.contains({block, operands[operand]});
  }

  /// A small constant becomes the offset of the access. That sum does not wrap, which matters only
  /// for an access to the first kilobyte of memory, at the very bottom of the stack.
  std::string address(size_t operand) const {
    const std::string text = arg(operand, Word);
    const bool isSum =
        typeOf(operand) == Word && (isNested(operand, Op::Add) || isNested(operand, Op::PtrAdd));
    const Value term = isSum ? graph.operands(operands[operand])[1] : NoValue;
    if (!isSum || graph[term].op != Op::Constant || graph.immediate(term) >= 1024)
      return "align=1 " + text;
    const llvm::StringRef terms = llvm::StringRef(text).split(' ').second;
    return formatv("offset={0} align=1 {1}", graph.immediate(term), terms.rsplit(" (").first);
  }

  /// What follows the name of the load that an operand is, if that reads just one lane; else
  /// nothing.
  std::string laneAddress(size_t operand) const {
    if (!isNested(operand, Op::Load) || graph.access(operands[operand]).type.bits() != type.bits())
      return "";
    return llvm::StringRef(arg(operand)).split(' ').second.drop_back().str();
  }

  std::string load() const {
    const MemAccess access = graph.access(node);
    std::string narrow;
    if (access.type != type)
      narrow = std::to_string(access.type.bits()) +
               (type.isVector() ? "x" + std::to_string(type.lanes()) : "") +
               (access.extension == Fill::Sign ? "_s" : "_u");
    return formatv("({0}.load{1} {2})", valueType(type), narrow, address(1));
  }

  std::string store() const {
    const Type stored = graph.access(node).type;
    return formatv("({0}.store{1} {2} {3})", valueType(typeOf(1)),
                   stored == typeOf(1) ? "" : std::to_string(stored.bits()), address(2), arg(1));
  }

  /// A routine is imported with the parts that the node passes and takes. The results come back on
  /// the stack, the last on top.
  std::optional<std::string> call(const CallSite &site) {
    if (site.args.size() > site.fixedParams.value_or(SIZE_MAX))
      return std::nullopt;
    std::string signature, args, copies;
    uint64_t copied = 0;
    for (const auto [param, value] : llvm::zip(site.params, site.args)) {
      signature += " (param " + valueType(param.type) + ")";
      std::string argument = read(context, block, value);
      // What goes by value is copied to the stack, for as long as the call takes.
      if (const Attribute *size = param.attributes.find(Attr::ByVal)) {
        if (param.attributes.number(Attr::Align) > StackAlign)
          return std::nullopt;
        const std::string place = formatv("(i32.add (global.get $stack) (i32.const {0}))", copied);
        copies += formatv("(memory.copy {0} {1} (i32.const {2})) ", place,
                          std::exchange(argument, place), size->number);
        copied += llvm::alignTo(size->number, StackAlign);
      }
      args += " " + argument;
    }
    for (const Param &result : site.results)
      signature += " (result " + valueType(result.type) + ")";

    std::string text;
    if (site.address != NoValue) {
      text = formatv("(call_indirect{0}{1} {2})", signature, args,
                     read(context, block, site.address, Word));
    } else if (site.callee != NoFunction) {
      text =
          formatv("(call ${0}{1})", identifier(context.module.functions[site.callee].name), args);
    } else {
      context.imports.insert(formatv(R"((import "env" {0} (func $env.{1}{2})))",
                                     wasmcc::quoted(site.routine), identifier(site.routine),
                                     signature));
      text = formatv("(call $env.{0}{1})", identifier(site.routine), args);
    }
    for (size_t i = site.results.size(); i-- > 0;)
      text += " (local.set " + local(block, node + i) + ")";
    const auto moveStack = [&](const char *how) {
      return formatv("(global.set $stack (i32.{0} (global.get $stack) (i32.const {1}))) ", how,
                     copied)
          .str();
    };
    return copied == 0 ? text : moveStack("sub") + copies + text + " " + moveStack("add");
  }

  Context &context;
  const Graph &graph;
  size_t block;
  Value node;
  Op op;
  Type type;
  llvm::ArrayRef<Value> operands;
};

} // namespace

std::string valueType(Type type) { return type.isVector() ? "v128" : type.str(); }
std::string local(size_t block, Value value) { return formatv("$b{0}v{1}", block, value); }
std::string paramLocal(size_t block, size_t position) {
  return formatv("$b{0}p{1}", block, position);
}

std::string read(Context &context, size_t block, Value value, Type as) {
  const Graph &graph = context.function.blocks[block].graph;
  const Type type = graph.type(value);
  switch (graph[value].op) {
  case Op::Shared: {
    const SharedRef ref = graph.sharedRef(value);
    return read(context, ref.block, context.function.blocks[ref.block].graph.shared()[ref.position],
                as);
  }
  case Op::Param:
    return resize("(local.get " + paramLocal(block, graph.immediate(value)) + ")", type, as);
  case Op::Constant:
    return resize(formatv("({0}.const {1})", type.str(), bitsOf(graph, value)), type, as);
  case Op::ConstantFP:
    return formatv("({0}.reinterpret_{1} ({1}.const {2}))", type.str(), type.asInt().str(),
                   bitsOf(graph, value));
  case Op::Undef:
  case Op::Poison:
    return type.isVector() ? "(v128.const i64x2 0 0)"
                           : resize("(" + type.str() + ".const 0)", type, as);
  default:
    if (isLiteral(graph, value))
      return NodeWriter(context, block, value).pureExpression();
    if (const auto found = context.waiting.find({block, value}); found != context.waiting.end())
      return resize(found->second, type, as);
    return resize("(local.get " + local(block, value) + ")", type, as);
  }
}

llvm::Error writeNode(llvm::raw_ostream &out, Context &context, size_t block, Value node,
                      bool hasOneUser) {
  constexpr size_t LongestExpression = 2000;
  const Graph &graph = context.function.blocks[block].graph;
  if (isLiteral(graph, node))
    return llvm::Error::success();
  NodeWriter writer(context, block, node);
  const std::string pure = writer.pureExpression();
  const std::optional<std::string> statement = writer.statement();
  for (const Value operand : graph.operands(node))
    context.waiting.erase({block, operand});
  if (hasOneUser && !pure.empty() && pure.size() < LongestExpression) {
    context.waiting[{block, node}] = pure;
    if (llvm::StringRef(pure).contains(".load"))
      context.waitingLoads.emplace_back(block, node);
    return llvm::Error::success();
  }
  if (!statement) {
    const Op op = graph[node].op;
    if (op == Op::Symbol)
      return llvm::make_error<Diagnostic>("@" + context.function.name + " refers to @" +
                                          graph.symbolName(node) + ", which has no address here");
    return llvm::make_error<Diagnostic>("@" + context.function.name + " needs a '" +
                                        std::string(name(op)) + "', which wasmcc does not emit");
  }
  if (statement->empty())
    return llvm::Error::success();
  // No load may wait past an effect.
  if (pure.empty())
    for (const auto &place : std::exchange(context.waitingLoads, {}))
      if (place.first == block && context.waiting.contains(place))
        out << "    (local.set " << local(block, place.second) << ' '
            << context.waiting.extract(place).mapped() << ")\n";
  out << "    " << *statement << '\n';
  return llvm::Error::success();
}

} // namespace wasmcc
