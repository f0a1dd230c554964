// Instruction selection, and the calling convention.
#include "rvcc.h"

#include <llvm/ADT/StringExtras.h>

using namespace lanefit;
using namespace rvcc;
using llvm::formatv;
using Values = llvm::ArrayRef<Value>;
using Row = std::pair<Op, const char *>;

namespace {

/// The nodes that are one instruction. `#` is `s` or `d`, as the float among its values is.
// clang-format off
constexpr auto WithImmediate = std::to_array<Row>({
    {Op::Add, "add"}, {Op::PtrAdd, "add"}, {Op::And, "and"}, {Op::Or, "or"}, {Op::Xor, "xor"},
    {Op::Shl, "sll"}, {Op::Srl, "srl"}, {Op::Sra, "sra"}});
constexpr auto Plain = std::to_array<Row>({
    {Op::Sub, "sub"}, {Op::Mul, "mul"}, {Op::MulHS, "mulh"}, {Op::MulHU, "mulhu"},
    {Op::SDiv, "div"}, {Op::UDiv, "divu"}, {Op::SRem, "rem"}, {Op::URem, "remu"},
    {Op::FAdd, "fadd.#"}, {Op::FSub, "fsub.#"}, {Op::FMul, "fmul.#"}, {Op::FDiv, "fdiv.#"},
    {Op::FSqrt, "fsqrt.#"}, {Op::FMA, "fmadd.#"}, {Op::FNeg, "fneg.#"}, {Op::FAbs, "fabs.#"},
    {Op::FCopySign, "fsgnj.#"}, {Op::FMinimumNum, "fmin.#"}, {Op::FMaximumNum, "fmax.#"},
    {Op::FpExtend, "fcvt.d.s"}, {Op::FpRound, "fcvt.s.d"}, {Op::SIntToFp, "fcvt.#.l"},
    {Op::UIntToFp, "fcvt.#.lu"}, {Op::FpToSInt, "fcvt.l.#"}, {Op::FpToUInt, "fcvt.lu.#"}});
constexpr auto Updates = std::to_array<Row>({
    {Op::AtomicSwap, "swap"}, {Op::AtomicLoadAdd, "add"}, {Op::AtomicLoadAnd, "and"},
    {Op::AtomicLoadOr, "or"}, {Op::AtomicLoadXor, "xor"}, {Op::AtomicLoadMin, "min"},
    {Op::AtomicLoadMax, "max"}, {Op::AtomicLoadUMin, "minu"}, {Op::AtomicLoadUMax, "maxu"}});
// clang-format on

llvm::StringRef find(llvm::ArrayRef<Row> table, Op op) {
  const auto *row = llvm::find_if(table, [&](const auto &each) { return each.first == op; });
  return row == table.end() ? "" : row->second;
}

/// The places of arguments or results: registers, or `Virtual` plus an offset on the stack.
struct Convention {
  explicit Convention(llvm::ArrayRef<Param> params, size_t named = SIZE_MAX) {
    for (const Param &param : params) {
      const Type whole = param.piece.whole ? param.piece.whole : param.type;
      const bool isNamed = places.size() < named;
      if (whole.bits() == 128 && param.piece.index == 0) { // A pair is aligned to its size.
        integers += isNamed ? 0 : integers % 2;
        stack += stack % 16;
      }
      if (whole.isFloat() && !whole.isVector() && whole.bits() <= 64 && isNamed && floats < 8)
        places.push_back(F0 + A0 + floats++);
      else
        places.push_back(integers < 8 ? A0 + integers++
                                      : Virtual + std::exchange(stack, stack + 8));
    }
  }
  Vars places;
  uint32_t integers = 0, floats = 0, stack = 0;
};

/// `eq` or `ltu`, as RISC-V spells a comparison, or the opposite of one on integers.
std::string spelled(Cond cond, bool inverts = false) {
  const std::string word(name(Cond(uint8_t(cond) ^ (inverts ? 7 : 0))).substr(3));
  return word.size() == 2 ? word : word.substr(1) + (word[0] == 'u' ? "u" : "");
}

class Selector {
public:
  Selector(const Module &module, const AssemblyWriter &writer, const Function &function)
      : module(module), writer(writer), function(function) {}

  Code run() {
    code.isFloat.resize(Virtual + live.size());
    code.slotBytes = frame.size + slack;
    code.varargBytes = function.isVariadic ? 64 : 0;
    const std::vector<uint32_t> order = blockOrder(function), depths = loopDepths(function);
    for (size_t i = 0; i < order.size(); ++i) {
      graph = &function.blocks[block = order[i]].graph;
      next = i + 1 < order.size() ? order[i + 1] : NoBlock;
      code.blocks.push_back({depths[block]});
      for (const uint32_t variable : live.liveOut(block))
        code.blocks.back().liveOut.push_back(Virtual + variable);
      block == 0 ? enter() : emit(labelOf(block) + ":");
      for (const Value node : graph->schedule())
        if ((opOf(node) == Op::Opaque || !graph->operands(node).empty()) &&
            node != graph->roots().front())
          selectNode(node, graph->operands(node));
      for (const Value value : graph->shared())
        if (const Var held = use(value); held != var(value))
          copy({var(value), held});
      terminate(graph->roots().front(), graph->edges(graph->roots().front()));
    }
    for (uint32_t i = 0; i < function.blocks.size(); ++i)
      if (function.blocks[i].attributes.has(Attr::Label) && !isTarget[i])
        emit(addressOf(i) + ":"); // No `jump_indirect` goes there, so any address will do.
    return std::move(code);
  }

private:
  void refuse(const llvm::Twine &what) const {
    orExit(llvm::make_error<Diagnostic>(("@" + function.name + ": cannot compile " + what).str()));
  }
  Inst &add(Inst inst) { return code.blocks.back().insts.emplace_back(std::move(inst)); }
  void emit(const std::string &text, const Vars &vars = {}) { add({Inst::Effect, text, vars}); }
  void copy(const Vars &pairs) { add({Inst::Copies, "", pairs}); }
  Var fresh(bool isFloat = false) {
    code.isFloat.push_back(isFloat);
    return code.isFloat.size() - 1;
  }
  Var compute(const std::string &text, Vars inputs = {}, bool isFloat = false) {
    inputs.insert(inputs.begin(), fresh(isFloat));
    return add({Inst::Pure, text, inputs}).vars[0];
  }
  Var number(int64_t value) { return value == 0 ? Zero : compute(formatv("li $0, {0}", value)); }
  Var toFloat(Var bits, Type type) {
    return compute(type.bits() == 32 ? "fmv.w.x $0, $1" : "fmv.d.x $0, $1", {bits}, true);
  }
  Var typed(uint32_t variable, Type type) {
    code.isFloat[Virtual + variable] = type.isFloat();
    return Virtual + variable;
  }
  Var var(Value value) { return typed(live.variable(block, value), graph->type(value)); }
  Op opOf(Value value) const { return (*graph)[value].op; }
  int64_t bitsOf(Value value) const { return graph->immediate(value); }
  bool isSmall(Value x) const { return opOf(x) == Op::Constant && llvm::isInt<12>(bitsOf(x)); }
  std::string symbol(llvm::StringRef name) const {
    return llvm::join(llvm::split(writer.symbol(name), '$'), "$$");
  }
  std::string labelOf(size_t i) {
    return formatv(".L{0}_{1}", &function - module.functions.data(), i);
  }
  std::string addressOf(size_t i) {
    return symbol(function.blocks[i].attributes.text(Attr::Label));
  }

  /// The variable that holds a value. A constant or an address is made anew for each use.
  Var use(Value value) {
    const Op op = opOf(value);
    const Type type = graph->type(value);
    if (op == Op::Constant || op == Op::ConstantFP || op == Op::Undef || op == Op::Poison)
      return type.isFloat() ? toFloat(number(bitsOf(value)), type) : number(bitsOf(value));
    if (op == Op::Symbol) {
      const std::string name = graph->symbolName(value);
      if (writer.attributesOf(name).has(Attr::ThreadLocal))
        return compute("la.tls.ie $0, " + symbol(name) + "\nadd $0, $0, tp");
      return compute((writer.isNear(name) ? "lla $0, " : "la $0, ") + symbol(name));
    }
    if (op != Op::FrameIndex)
      return var(value);
    const int64_t offset = frame.offsets.at(graph->slot(value).index);
    const Var sum = add({Inst::Pure, "addi $0, $a", {fresh(), S0}, offset + slack, true}).vars[0];
    if (slack == 0)
      return sum;
    return compute("sub t5, $1, $2\nand t5, t5, $3\nadd $0, t5, $2",
                   {sum, number(offset), number(~slack)});
  }

  /// Adds an access, with a constant offset and a slot's place folded into its address.
  void access(Inst inst, Value address) {
    if (const Values sum = graph->operands(address);
        (opOf(address) == Op::Add || opOf(address) == Op::PtrAdd) && isSmall(sum[1]))
      std::tie(address, inst.offset) = std::pair(sum[0], bitsOf(sum[1]));
    inst.isSlot = opOf(address) == Op::FrameIndex && slack == 0;
    inst.offset += inst.isSlot ? frame.offsets.at(graph->slot(address).index) : 0;
    inst.vars.push_back(inst.isSlot ? S0 : use(address));
    add(inst);
  }

  void selectAccess(Value node, Op op, Values in) {
    const MemAccess memory = graph->access(node);
    const char width = "bhwd"[llvm::Log2_32(memory.type.bits() / 8)];
    const char *kind = memory.type.isFloat() ? "f" : "";
    const char *sign = memory.extension == Fill::Zero && width != 'd' ? "u" : "";
    const char *end = *sign == 'u' ? "zext.w $0, t5" : "mv $0, t5";
    if (memory.ordering > Ordering::Monotonic)
      emit("fence rw, rw");
    if (op == Op::Load || op == Op::AtomicLoad)
      access({Inst::Result, formatv("{0}l{1}{2} $0, $m", kind, width, sign), {var(node)}}, in[0]);
    else if (op == Op::Store || op == Op::AtomicStore)
      access({Inst::Effect, formatv("{0}s{1} $0, $m", kind, width), {use(in[0])}}, in[1]);
    else if (op == Op::LoadIf)
      define(node, in,
             formatv("bnez $2, 1f\n{3} $0, $3\nj 2f\n1: {0}l{1}{2} $0, ($1)\n2:", kind, width, sign,
                     *kind == 'f' ? "fmv.d" : "mv"));
    else if (op == Op::StoreIf)
      emit(formatv("beqz $2, 1f\n{0}s{1} $0, ($1)\n1:", kind, width),
           {use(in[0]), use(in[1]), use(in[2])});
    else if (op != Op::AtomicCmpSwap)
      define(node, in, formatv("amo{0}.{1} t5, $2, ($1)\n{2}", find(Updates, op), width, end));
    else
      define(node, in,
             formatv("1: lr.{0} t5, ($1)\nbne t5, $2, 2f\nsc.{0} t6, $3, ($1)\n"
                     "bnez t6, 1b\n2: {1}",
                     width, end));
    if (memory.ordering > Ordering::Monotonic)
      emit("fence rw, rw");
  }

  /// Adds the instructions for a node, which are needed for their effect too if it gives a chain.
  void define(Value node, Values in, const std::string &text) {
    Vars vars{var(node)};
    for (const Value operand : in)
      vars.push_back(use(operand));
    add({(*graph)[node].results > 1 ? Inst::Result : Inst::Pure, text, vars});
  }

  void selectNode(Value node, Values in) {
    const Op op = opOf(node);
    in = in.drop_front(!in.empty() && graph->type(in[0]) == Type::chain());
    const Type real = graph->type(in.empty() || graph->type(node).isFloat() ? node : in[0]);
    const char *format = real.bits() == 32 ? "s" : "d";
    if (!find(WithImmediate, op).empty()) {
      const int64_t mask = find(WithImmediate, op).starts_with("s") ? 63 : -1;
      const std::string last = isSmall(in[1]) ? std::to_string(bitsOf(in[1]) & mask) : "$2";
      return define(node, in.drop_back(isSmall(in[1])),
                    find(WithImmediate, op).str() + " $0, $1, " + last);
    }
    if (!find(Plain, op).empty()) {
      const std::string operands = std::string(" $0, $1, $2, $3").substr(0, 3 + 4 * in.size());
      const char *mode = op == Op::FpToSInt || op == Op::FpToUInt ? ", rtz" : "";
      return define(node, in,
                    llvm::join(llvm::split(find(Plain, op), '#'), format) + operands + mode);
    }
    if (!find(Updates, op).empty() || op == Op::Load || op == Op::Store || op == Op::AtomicLoad ||
        op == Op::AtomicStore || op == Op::AtomicCmpSwap || op == Op::LoadIf || op == Op::StoreIf)
      return selectAccess(node, op, in);
    switch (op) {
    case Op::SetCC:
      if (const Cond cond = graph->condition(node); real.isFloat())
        define(node, in, formatv("f{0}.{1} $0, $1, $2", spelled(cond), format));
      else if (cond == Cond::EQ || cond == Cond::NE)
        define(node, in, formatv("xor $0, $1, $2\ns{0}z $0, $0", spelled(cond)));
      else if (uint8_t(cond) % 2 != 0) // It holds for equal values.
        define(node, in, formatv("s{0} $0, $1, $2\nxori $0, $0, 1", spelled(cond, true)));
      else
        define(node, in, formatv("s{0} $0, $1, $2", spelled(cond)));
      return;
    case Op::SignExtendInReg:
      if (const uint32_t shift = 64 - graph->typeOperand(node).bits(); shift != 32)
        return define(node, in, formatv("slli $0, $1, {0}\nsrai $0, $0, {0}", shift));
      return define(node, in, "sext.w $0, $1");
    case Op::Opaque:
      if (const llvm::StringRef own = graph->text(graph->foreign(node).name);
          own.starts_with("fcvt.w"))
        return define(node, in, formatv("{0}.{1} $0, $1, rtz", own, format));
      return refuse(graph->text(graph->foreign(node).name));
    case Op::GetRounding: // The machine numbers the first four modes in swapped pairs.
      return define(node, in, "frrm t5\nslti t6, t5, 4\nxor $0, t5, t6");
    case Op::Freeze:
    case Op::Bitcast:
      return copy({var(node), use(in[0])});
    case Op::Call:
    case Op::Libcall:
      return call(node, callSite(*graph, node, &module));
    case Op::StackAlloc:
      return define(node, in,
                    formatv("sub t5, sp, $1\nli t6, -{0}\nand sp, t5, t6\nmv $0, sp",
                            std::max<int64_t>(bitsOf(node), 16)));
    case Op::StackSave:
      return define(node, in, "mv $0, sp");
    case Op::StackRestore:
      return emit("mv sp, $0", {use(in[0])});
    case Op::VaStart:
      return emit("add t5, s0, $1\nsd t5, 0($0)",
                  {use(in[0]), number(8 * incoming.integers + incoming.stack)});
    case Op::VaCopy:
      return emit("ld t5, 0($1)\nsd t5, 0($0)", {use(in[0]), use(in[1])});
    case Op::Fence:
    case Op::Trap:
      return emit(op == Op::Fence ? "fence rw, rw" : "unimp");
    default:
      if (op != Op::TokenFactor && op != Op::VaEnd)
        refuse(name(op));
    }
  }

  /// Where values go. Only arguments can lie on the stack.
  Vars placesOf(llvm::ArrayRef<Param> params, size_t named, bool hasStack) const {
    const Convention convention(params, named);
    for (const Param &param : params)
      if (param.attributes.has(Attr::ByVal) || param.attributes.has(Attr::Nest))
        refuse("'byval' or 'nest', which lp64d does not have");
    if (convention.stack != 0 && !hasStack)
      refuse("results, or arguments of a tail call, that do not fit in registers");
    return convention.places;
  }

  /// Copies arguments or results from their places to the variables from `first` on.
  void receive(llvm::ArrayRef<Param> params, Var first, bool hasStack) {
    Vars held, pairs, places = placesOf(params, SIZE_MAX, hasStack);
    for (const Var place : places)
      if (held.push_back(fresh(place / F0 == 1)); place < Virtual)
        pairs.append({held.back(), place});
    copy(pairs);
    for (size_t i = 0; i < params.size(); ++i) {
      const Type type = params[i].type;
      if (places[i] >= Virtual)
        add({Inst::Pure, "ld $0, $m", {held[i], S0}, places[i] - Virtual + code.varargBytes});
      const bool converts = type.isFloat() && !code.isFloat[held[i]];
      copy({typed(first + i, type), converts ? toFloat(held[i], type) : held[i]});
    }
  }

  /// The reverse. It also makes the copies in `pairs`.
  void send(llvm::ArrayRef<Param> params, Values values, const Vars &places, Vars pairs = {}) {
    for (size_t i = 0; i < params.size(); ++i) {
      const char *store = params[i].type.isFloat() ? "fsd $0, $m" : "sd $0, $m";
      if (places[i] >= Virtual)
        add({Inst::Effect, store, {use(values[i]), Sp}, places[i] - Virtual});
      else if (places[i] >= F0 && !params[i].type.isFloat()) // A half lies under ones.
        pairs.append({places[i], compute("or $0, $1, $2", {use(values[i]), number(-0x10000)})});
      else
        pairs.append({places[i], use(values[i])});
    }
    copy(pairs);
  }

  void enter() {
    for (int i = 0; i < code.varargBytes / 8; ++i)
      emit(formatv("sd a{0}, {1}(s0)", i, 8 * i));
    receive(function.params, live.param(0, 0), true);
  }

  /// Inline assembly is a call. It may have one operand, which it both reads and writes, in a0.
  void call(Value node, const CallSite &site) {
    const std::string name =
        site.callee != NoFunction ? module.functions[site.callee].name : site.routine;
    const bool isTail = opOf(node) == Op::TailCall, isInline = site.attributes.has(Attr::Assembly);
    if ((name == "llvm.frameaddress.p0" || name == "llvm.returnaddress") &&
        use(site.args[0]) == Zero)
      return copy({var(node), name == "llvm.returnaddress" ? compute("ld $0, -8(s0)") : S0});
    llvm::StringRef constraints = site.attributes.text(Attr::Constraints);
    constraints.consume_back("~{memory}");
    if (name.starts_with("llvm.") ||
        !llvm::is_contained(std::array{"", "r", "=r", "=r,0"}, constraints.rtrim(',')))
      refuse(isInline ? "the constraints " + constraints.str() : name);
    code.callsSetjmp |= site.attributes.has(Attr::ReturnsTwice);

    const size_t named = site.fixedParams.value_or(SIZE_MAX);
    const int64_t bytes = llvm::alignTo(Convention(site.params, named).stack, 16);
    if (bytes != 0)
      add({Inst::Effect, "addi sp, $a", {Sp}, -bytes});
    Vars target; // `call` takes no name in quotes.
    if (!isInline && (name.empty() || symbol(name)[0] == '"'))
      target = {T1, name.empty() ? use(site.address) : compute("la $0, " + symbol(name))};
    send(site.params, site.args, placesOf(site.params, named, !isTail), target);
    if (isTail)
      return emit(target.empty() ? "$e\ntail " + symbol(name) : "$e\njr t1");
    const std::string text = target.empty() ? "call " + symbol(name) : "jalr t1";
    add({Inst::Call, isInline ? std::string(site.attributes.text(Attr::Assembly)) : text, {A0}});
    if (bytes != 0)
      add({Inst::Effect, "addi sp, $a", {Sp}, bytes});
    receive(site.results, live.variable(block, node), false);
  }

  /// The assembler lengthens a branch to a megabyte, which only a very large function can exceed.
  void branch(Cond cond, bool inverts, const Vars &sides, const std::string &label) {
    if (live.size() < 10'000)
      return emit(formatv("b{0} $0, $1, {1}", spelled(cond, inverts), label), sides);
    emit(formatv("b{0} $0, $1, 1f\njump {1}, t6\n1:", spelled(cond, !inverts), label), sides);
  }

  void follow(const Edge &edge, bool isLast) {
    Vars pairs;
    for (const Value arg : edge.args)
      pairs.append({typed(live.param(edge.block, pairs.size() / 2), graph->type(arg)), use(arg)});
    add({Inst::Edge, "", pairs});
    if (!isLast || edge.block != next)
      emit("jump " + labelOf(edge.block) + ", t6");
  }

  void terminate(Value node, llvm::ArrayRef<Edge> edges) {
    const Op op = opOf(node);
    const Values in = graph->operands(node).drop_front();
    // A jump that has arguments, or that goes to an address, leads through a stub.
    std::vector<std::pair<std::string, Edge>> stubs;
    const auto reach = [&](const Edge &edge) {
      return edge.args.empty() ? labelOf(edge.block)
                               : stubs.emplace_back(labelOf(labels++), edge).first;
    };
    if (op == Op::Jump) {
      follow(edges[0], true);
    } else if (op == Op::Branch) {
      const bool areAlike = edges[0].args.empty() == edges[1].args.empty();
      const bool inverts = areAlike ? edges[0].block == next : edges[1].args.empty();
      if (const Values x = graph->operands(in[0]);
          opOf(in[0]) == Op::SetCC && graph->type(x[0]).isInt())
        branch(graph->condition(in[0]), inverts, {use(x[0]), use(x[1])}, reach(edges[inverts]));
      else
        branch(Cond::NE, inverts, {use(in[0]), Zero}, reach(edges[inverts]));
      follow(edges[!inverts], stubs.empty());
    } else if (op == Op::Switch) { // A jump table: the cases count up from zero.
      branch(Cond::UGE, false, {use(in[0]), number(edges.size() - 1)}, reach(edges[0]));
      emit("sll t6, $0, 2\nlla t5, 2f\nadd t6, t6, t5\nlw t6, (t6)\nadd t5, t5, t6", {use(in[0])});
      emit("jr t5\n.p2align 2\n2:");
      llvm::for_each(edges.drop_front(), [&](Edge to) { emit(".word " + reach(to) + " - 2b"); });
    } else if (op == Op::JumpIndirect) {
      // The address of a block is that of the first stub for it. Later jumps must compare.
      for (const Edge &edge : edges)
        if (!std::exchange(isTarget[edge.block], true))
          stubs.emplace_back(addressOf(edge.block), edge);
        else if (!edge.args.empty())
          branch(Cond::EQ, false, {use(in[0]), compute("lla $0, " + addressOf(edge.block))},
                 reach(edge));
      emit("jr $0", {use(in[0])});
    } else if (op == Op::Return) {
      send(function.results, in, placesOf(function.results, SIZE_MAX, false));
      emit("$e\nret");
    } else if (op == Op::TailCall) {
      call(node, callSite(*graph, node, &module));
    } else {
      op == Op::Unreachable ? emit("unimp") : refuse(name(op));
    }
    for (const auto &[label, edge] : stubs) {
      emit(label + ":");
      follow(edge, &label == &stubs.back().first);
    }
  }

  const Module &module;
  const AssemblyWriter &writer;
  const Function &function;
  const llvm::ExitOnError orExit{"rvcc: "};
  const Liveness live{function};
  const FrameLayout frame = orExit(layOutFrame(function));
  const int64_t slack = frame.align > 16 ? frame.align - 1 : 0; // Room to align the slots further.
  const Convention incoming{function.params};
  std::vector<char> isTarget = std::vector<char>(function.blocks.size()); // Of a `jump_indirect`.
  size_t labels = function.blocks.size();
  Code code;
  const Graph *graph = nullptr;
  uint32_t block = 0, next = 0;
};

} // namespace

Code rvcc::select(const Module &module, const AssemblyWriter &writer, const Function &function) {
  return Selector(module, writer, function).run();
}
