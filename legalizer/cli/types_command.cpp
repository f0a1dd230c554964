// The two commands that look at targets alone: `types` and `targets`.
#include "legalizer/cli/commands.h"
#include "targets/description.h"
#include "targets/vocabulary.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace lanefit::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

void printTable(llvm::raw_ostream &out, const Table &rows, unsigned indent) {
  std::vector<size_t> widths;
  for (const auto &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto &row : rows) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.size(); ++i)
      line += row[i] + std::string(widths[i] + 2 - row[i].size(), ' ');
    out << printable(llvm::StringRef(line).rtrim()) << '\n';
  }
}

Type typeOn(const Target &target, Type type) {
  return type.isPointer() ? type.withElement(target.model().pointer(type.addressSpace())) : type;
}

/// The types that a type goes through, itself first.
std::vector<Type> journey(const Target &target, Type type) {
  std::vector<Type> types{type};
  for (Step step = target.step(type); step.action != Action::Legal && !endsSteps(step.action);
       step = target.step(step.next))
    types.push_back(step.next);
  return types;
}

std::string stepText(const Target &target, Type type) {
  const Step step = target.step(type);
  return step.action == Action::Legal ? "legal"
                                      : std::string(name(step.action)) + " to " + step.next.str();
}

std::string span(const std::string &noun, uint32_t first, uint32_t count) {
  return count == 1
             ? noun + " " + std::to_string(first)
             : noun + "s " + std::to_string(first) + " to " + std::to_string(first + count - 1);
}

std::vector<std::string> partRow(const Part &part) {
  const Piece &piece = part.piece;
  const bool isVector = piece.whole.isVector();
  const bool scalable = piece.whole.isScalable();
  std::string holds;
  std::string padding;
  const auto add = [](std::string &text, const std::string &more) {
    text += (text.empty() ? "" : ", ") + more;
  };
  if (scalable)
    add(holds, std::to_string(piece.lanes) + " x vscale lanes from " +
                   (piece.firstLane == 0 ? "0" : std::to_string(piece.firstLane) + " x vscale"));
  else if (isVector)
    add(holds, span("lane", piece.firstLane, piece.lanes));
  if (!isVector || piece.bits != piece.whole.bits())
    add(holds, span("bit", piece.firstBit, piece.bits));
  if (const uint32_t lanes = part.type.lanes() - piece.lanes; lanes != 0)
    add(padding, scalable ? std::to_string(lanes) + " x vscale lanes" : counted(lanes, "lane"));
  if (const uint32_t bits = part.type.bits() - piece.bits; bits != 0)
    add(padding, counted(bits, "bit") + (part.type.isVector() ? " a lane" : ""));
  return {"part " + std::to_string(piece.index), part.type.str(), holds,
          padding.empty() ? "" : "padding: " + padding};
}

llvm::Error printSteps(llvm::raw_ostream &out, const Target &target, Type type) {
  constexpr size_t MostPartRows = 8;
  llvm::Expected<std::vector<Part>> parts = target.parts(type);
  if (!parts)
    return parts.takeError();
  out << type.str() << " on " << printable(target.name()) << '\n';
  Table steps;
  for (const Type now : journey(target, type))
    steps.push_back({now.str(), stepText(target, now), target.spec().reason(now)});
  printTable(out, steps, 2);
  if (target.isLegal(type))
    return llvm::Error::success();
  Table rows;
  for (size_t i = 0; i < parts->size(); ++i) {
    if (i == MostPartRows - 2 && parts->size() > MostPartRows) {
      rows.push_back({"..."});
      i = parts->size() - 1;
    }
    rows.push_back(partRow((*parts)[i]));
  }
  printTable(out, rows, 2);
  return llvm::Error::success();
}

void printSideBySide(llvm::raw_ostream &out, llvm::ArrayRef<Target> targets, Type spelled) {
  size_t depth = 0;
  for (const Target &target : targets)
    depth = std::max(depth, journey(target, typeOn(target, spelled)).size());
  Table rows(depth + 3, std::vector<std::string>(1));
  rows.front()[0] = spelled.str();
  rows[depth + 1][0] = "parts";
  rows[depth + 2][0] = "padding";
  for (const Target &target : targets) {
    const Type type = typeOn(target, spelled);
    const std::vector<Type> types = journey(target, type);
    const Layout layout = target.spec().layout(type);
    const uint64_t count = uint64_t{layout.groups} * layout.limbs;
    rows.front().push_back(target.name());
    for (size_t i = 0; i < depth; ++i)
      rows[i + 1].push_back(i < types.size() ? stepText(target, types[i]) : "");
    rows[depth + 1].push_back(layout.part ? std::to_string(count) + " x " + layout.part.str()
                                          : "no scalable vectors");
    const uint64_t padding = (count * layout.part.totalBits()) - type.totalBits();
    rows[depth + 2].push_back(!layout.part ? ""
                              : padding == 0
                                  ? "none"
                                  : counted(padding, type.isScalable() ? "x vscale bit" : "bit"));
  }
  printTable(out, rows, 0);
}

void printTsv(llvm::raw_ostream &out, llvm::ArrayRef<Target> targets, Type type) {
  out << type.str();
  for (const Target &target : targets) {
    const Step step = target.step(typeOn(target, type));
    out << '\t' << name(step.action) << '\t' << step.next.str();
  }
  out << '\n';
}

void printVocabulary(llvm::raw_ostream &out, const TargetSpec &target) {
  const auto listed = [](llvm::ArrayRef<Type> types) {
    return llvm::join(llvm::map_range(types, std::mem_fn(&Type::str)), " ");
  };
  Table rows{{"types", listed(target.legalTypes)}};
  Table ofDumps;
  for (const VocabularyEntry &entry : vocabulary(target))
    (entry.onlyInDumps ? ofDumps : rows).push_back({entry.name, listed(entry.types)});
  printTable(out, rows, 0);
  printTable(out << "\nOnly in dumps:\n", ofDumps, 0);
}

Status showType(Invocation &call, Type type) {
  const Limits &limits = call.settings.legalize.limits;
  if (type.lanes() > limits.lanes)
    return complain(call.console, Diagnostic(type.str() + " is past the limit of " +
                                                 counted(limits.lanes, "lane"),
                                             0, 0, "--max-lanes raises it"));
  if (type.isInt() && type.bits() > limits.integerBits)
    return complain(call.console, Diagnostic(type.str() + " is past the limit of " +
                                                 counted(limits.integerBits, "integer bit"),
                                             0, 0, "--max-integer-bits raises it"));
  llvm::raw_ostream &out = call.console.out;
  if (call.settings.format == "tsv")
    printTsv(out, call.targets, type);
  else if (call.targets.size() > 1)
    printSideBySide(out, call.targets, type);
  else if (llvm::Error error = printSteps(out, call.target(), typeOn(call.target(), type)))
    return complain(call.console, std::move(error));
  return Status::Ok;
}

} // namespace

Status typesCommand(Invocation &call) {
  std::vector<Type> types;
  for (const std::string &word : call.settings.operands) {
    const std::optional<Type> type = Type::parse(llvm::StringRef(word).trim());
    if (!type)
      return wrongUsage(call.console, "'" + word + "' is not a type" + didYouMeanType(word),
                        "types look like i96, f32, v17f32, nxv2i64, v2p1 or '<4 x float>'");
    types.push_back(*type);
  }
  if (types.empty())
    return wrongUsage(call.console, "no type; name one, such as v17f32");
  Status worst = Status::Ok;
  for (size_t i = 0; i < types.size(); ++i) {
    if (i != 0 && call.settings.format != "tsv")
      call.console.out << '\n';
    worst = std::max(worst, showType(call, types[i]));
  }
  return worst;
}

Status targetsCommand(Invocation &call) {
  const std::vector<std::string> &names = call.settings.operands;
  if (names.size() > 1)
    return wrongUsage(call.console, "targets prints one target at a time");
  if (names.empty() && call.settings.vocabulary)
    return wrongUsage(call.console, "--vocabulary needs a target");
  if (names.empty()) {
    Table rows;
    for (const std::string &name : Target::builtins()) {
      llvm::Expected<Target> target = Target::load(name);
      if (!target)
        return complain(call.console, target.takeError());
      const Description &description = target->spec().description();
      rows.push_back({name, description.isExact ? "instructions" : "types", description.summary});
    }
    printTable(call.console.out, rows, 0);
    return Status::Ok;
  }
  llvm::Expected<TargetFile> file = openTarget(names[0]);
  if (!file)
    return complain(call.console, file.takeError(), Status::Usage);
  llvm::Expected<Target> target = Target::parse(file->text, file->name);
  if (!target)
    return complain(call.console, target.takeError());
  if (call.settings.vocabulary)
    printVocabulary(call.console.out, target->spec());
  else
    call.console.out << file->text;
  return Status::Ok;
}

} // namespace lanefit::cli
