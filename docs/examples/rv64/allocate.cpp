// Register allocation. Each variable gets one place for its whole life: the first register, or else
// word of the stack, that is free wherever it is live. The most densely used ones choose first.
#include "rvcc.h"

using namespace rvcc;
using llvm::formatv, llvm::outs;

namespace {

std::string nameOf(Var reg) { return (reg < F0 ? "x" : "f") + std::to_string(reg % F0); }

class Allocator {
public:
  explicit Allocator(Code &code) : code(code), vars(code.isFloat.size()) {
    for (Code::Block &block : llvm::reverse(code.blocks))
      findRanges(block);
    std::multimap<double, Var, std::greater<>> order;
    for (Var var = 0; var < vars.size(); ++var)
      if (var < Virtual)
        vars[var].place = var;
      else if (!vars[var].ranges.empty())
        order.emplace(vars[var].weight / vars[var].length, var);
    for (const auto &[density, var] : order)
      assign(vars[var], code.isFloat[var]);
  }

  /// From s0 down, a frame holds ra, the old s0, the saved registers, the spills and the slots.
  void print() {
    const int64_t top = code.varargBytes + 16;
    std::string saves;
    for (const Var reg : llvm::concat<const Var>(preserved[0], preserved[1]))
      if (const char *kind = reg < F0 ? "" : "f"; !busy[reg].empty()) {
        saves += formatv("\n{0}sd {1}, {2}(s0)", kind, nameOf(reg), spills -= 8);
        epilogue += formatv("{0}ld {1}, {2}(s0)\n", kind, nameOf(reg), spills);
      }
    epilogue += formatv("addi sp, s0, -16\nld ra, 8(sp)\nld s0, 0(sp)\naddi sp, sp, {0}", top);
    slots = (spills - 8 * int64_t(busy.size() - Virtual) - code.slotBytes) & -16;
    outs() << formatv("addi sp, sp, -{0}\nsd ra, 8(sp)\nsd s0, 0(sp)\naddi s0, sp, 16\n", top);
    print({Inst::Effect, "addi sp, $a" + saves, {S0}, slots});
    for (const Code::Block &block : code.blocks)
      for (const Inst &inst : block.insts)
        inst.kind >= Inst::Copies ? printCopies(inst.vars) : print(inst);
  }

private:
  struct Variable {
    std::vector<std::pair<uint32_t, uint32_t>> ranges; ///< Both ends are included.
    Vars partners;                                     ///< It is copied from or to these.
    double weight = 0, length = 0;
    bool crossesCall = false;
    Var place = lanefit::NoValue;
  };

  /// Walks a block backward, counting moments as it goes, and drops what nothing reads.
  void findRanges(Code::Block &block) {
    std::map<Var, uint32_t> live; // Each with the moment of its last use.
    for (const Var var : block.liveOut)
      live[var] = now + 1;
    const auto close = [&](Var var, uint32_t since) {
      vars[var].ranges.emplace_back(since, now);
      vars[var].length += now - since + 1;
      vars[var].crossesCall |= lastCall >= since;
    };
    for (Inst &inst : llvm::reverse(block.insts)) {
      if (inst.kind == Inst::Pure && !live.contains(inst.vars[0]))
        inst = {Inst::Copies, ""};
      for (const bool writes : {true, false}) {
        lastCall = inst.kind == Inst::Call ? now + 1 : lastCall;
        ++now;
        for (size_t i = 0; i < inst.vars.size(); ++i) {
          const Var var = inst.vars[i];
          if (inst.writes(i) != writes || var < Virtual)
            continue;
          vars[var].weight += 1 << 3 * std::min(block.loopDepth, 4U);
          if (inst.kind >= Inst::Copies)
            vars[var].partners.push_back(inst.vars[i ^ 1]);
          if (!writes)
            live.try_emplace(var, now);
          else if (inst.kind != Inst::Edge)
            close(var, live.contains(var) ? live.extract(var).mapped() : now);
        }
      }
    }
    for (const auto &[var, since] : live)
      close(var, since);
  }

  void assign(Variable &var, bool isFloat) {
    const auto take = [&](Var place) {
      busy.resize(std::max<size_t>(busy.size(), place + 1));
      for (const auto &[first, last] : var.ranges)
        if (auto it = busy[place].lower_bound(first); it != busy[place].end() && it->second <= last)
          return false;
      for (const auto &[first, last] : var.ranges)
        busy[place][last] = first;
      var.place = place;
      return true;
    };
    Vars registers = var.crossesCall ? Vars() : clobbered[isFloat];
    registers.append(preserved[isFloat]);
    for (const Var partner : var.partners)
      if (llvm::is_contained(registers, vars[partner].place) && take(vars[partner].place))
        return;
    // A second return from setjmp finds the stack as it was left, so then no word serves twice.
    if (llvm::none_of(registers, take))
      for (Var word = code.callsSetjmp ? busy.size() : Virtual; !take(word);)
        ++word;
  }

  void move(Var to, Var from) {
    constexpr std::array Moves{"mv $0, $1", "fmv.x.d $0, $1", "fmv.d.x $0, $1", "fmv.d $0, $1"};
    if (to >= Virtual && from >= Virtual)
      move(T2, std::exchange(from, T2));
    const auto [reg, word] = std::minmax(to, from);
    const std::string access =
        formatv("{0}{1}d $0, $m", reg < F0 ? "" : "f", reg == to ? 'l' : 's');
    if (word < Virtual)
      print({Inst::Effect, Moves[to / F0 * 2 + from / F0], {to, from}});
    else
      print({Inst::Effect, access, {reg, S0}, spills - 8 * int64_t{word - Virtual + 1}});
  }

  void printCopies(const Vars &list) {
    std::vector<lanefit::Copy> copies;
    for (size_t i = 0; i < list.size(); i += 2)
      if (vars[list[i]].place != lanefit::NoValue)
        copies.push_back({vars[list[i]].place, vars[list[i + 1]].place});
    for (const auto [to, from] : lanefit::orderCopies(copies, T0))
      move(to, from);
  }

  /// A variable on the stack passes through one of t0 to t2, or of f0 to f2.
  void print(const Inst &inst) {
    Vars regs;
    for (size_t i = 0, inputs = 0; i < inst.vars.size(); inputs += inst.writes(i++) ? 0 : 1) {
      const Var place = vars[inst.vars[i]].place;
      regs.push_back(place < Virtual ? place : (code.isFloat[inst.vars[i]] ? F0 : T0) + inputs);
      if (place >= Virtual && !inst.writes(i))
        move(regs[i], place);
    }
    int64_t offset = inst.offset + (inst.isSlot ? slots : 0);
    std::string base = regs.empty() ? "" : nameOf(regs.back());
    if (!llvm::isInt<12>(offset))
      outs() << formatv("li t6, {0}\nadd t6, t6, {1}\n", std::exchange(offset, 0),
                        std::exchange(base, "t6"));
    for (size_t i = 0; i < inst.text.size(); ++i)
      if (const char key = inst.text[i] == '$' ? inst.text[++i] : '$'; key == 'm' || key == 'a')
        outs() << formatv(key == 'm' ? "{0}({1})" : "{1}, {0}", offset, base);
      else if (const size_t index = key - '0'; index < regs.size())
        outs() << nameOf(regs[index]);
      else
        outs() << (key == 'e' ? epilogue : inst.text.substr(i, 1));
    outs() << '\n';
    if (inst.writes(0) && vars[inst.vars[0]].place >= Virtual)
      move(vars[inst.vars[0]].place, regs[0]);
  }

  // The integer and the float registers to hand out. Places from `Virtual` on are on the stack.
  const std::array<Vars, 2> clobbered{{{15, 14, 13, 12, 11, 10, 16, 17, 28, 29},
                                       {35, 36, 37, 38, 39, 42, 43, 44, 45, 46, 47, 48, 49}}};
  const std::array<Vars, 2> preserved{{{9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27},
                                       {40, 41, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59}}};
  Code &code;
  std::vector<Variable> vars;
  std::vector<std::map<uint32_t, uint32_t>> busy{Virtual}; // For each place, from last to first.
  uint32_t now = 0, lastCall = 0;
  int64_t spills = -16, slots = 0; // From s0.
  std::string epilogue;
};

} // namespace

void rvcc::allocateAndPrint(Code code) { Allocator(code).print(); }
