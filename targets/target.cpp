#include "lanefit/target.h"

#include "lanefit/function.h"
#include "targets/builtins.h"
#include "targets/description.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <algorithm>

namespace lanefit {
namespace {

llvm::Error unknownTarget(std::string_view typed) {
  const std::vector<std::string> names = Target::builtins();
  const std::vector<std::string_view> choices(names.begin(), names.end());
  return llvm::make_error<Diagnostic>("'" + std::string(typed) +
                                          "' is neither a built-in target nor a file" +
                                          didYouMean(typed, choices),
                                      0, 0, "the built-in targets are " + llvm::join(names, ", "));
}

} // namespace

llvm::Error Where::error(const std::string &message) const {
  return llvm::make_error<Diagnostic>(str() + ": " + message);
}

llvm::Expected<TargetFile> openTarget(std::string_view nameOrPath, std::string_view folder) {
  if (const Builtin *builtin = findBuiltin(nameOrPath))
    return TargetFile{std::string(builtin->name) + ".json", std::string(builtin->text)};
  llvm::SmallString<128> path;
  if (llvm::sys::path::is_relative(nameOrPath))
    path = llvm::StringRef(folder);
  llvm::sys::path::append(path, nameOrPath);
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status))
    return unknownTarget(nameOrPath);
  const Where where{path.str().str(), ""};
  // A device may never end.
  if (!llvm::sys::fs::is_regular_file(status) &&
      status.type() != llvm::sys::fs::file_type::fifo_file)
    return where.error("a target must be a file");
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return where.error(buffer.getError().message());
  return TargetFile{where.file, (*buffer)->getBuffer().str()};
}

llvm::Expected<Target> Target::load(std::string_view nameOrPath) {
  llvm::Expected<TargetFile> file = openTarget(nameOrPath);
  if (!file)
    return file.takeError();
  return parse(file->text, file->name);
}

llvm::Expected<Target> Target::parse(std::string_view json, std::string_view fileName) {
  llvm::Expected<Description> description =
      readDescription({std::string(fileName), std::string(json)});
  if (!description)
    return description.takeError();
  if (llvm::Error error = checkTypes(*description))
    return error;
  auto spec = std::make_shared<TargetSpec>(std::make_shared<Description>(std::move(*description)));
  if (llvm::Error error = checkOperations(*spec))
    return error;
  return Target(std::move(spec));
}

Target TargetSpec::amended(llvm::ArrayRef<OperationRule> rules,
                           llvm::ArrayRef<Type> pointers) const {
  auto changed = std::make_shared<Description>(description());
  for (const Type type : pointers.take_front(MaxLegalTypes - legalTypes.size()))
    changed->legal.push_back({type, {}});
  llvm::append_range(changed->operations, rules);
  return Target(std::make_shared<TargetSpec>(std::move(changed)));
}

std::vector<std::string> Target::builtins() {
  std::vector<std::string> names;
  for (const Builtin &builtin : builtinTargets())
    names.emplace_back(builtin.name);
  std::ranges::sort(names);
  return names;
}

const std::string &Target::name() const { return shared->name; }

const DataModel &Target::model() const { return shared->model; }

bool Target::isLegal(Type type) const { return shared->isLegal(type); }

bool Target::has(Op op, Type type, Flags modifiers) const {
  const bool isOneForm = (modifiers & Modifiers) != Modifiers;
  return static_cast<size_t>(op) < OpCount && isOneForm && shared->has(op, type, modifiers);
}

Step Target::step(Type type) const { return shared->step(type); }

llvm::Expected<std::vector<Part>> Target::parts(Type type) const {
  constexpr uint64_t MostParts = 1U << 22;
  const Layout layout = shared->layout(type);
  if (!layout.part)
    return llvm::make_error<Diagnostic>(name() + " has no scalable vectors, so it cannot hold " +
                                        type.str());
  if (uint64_t{layout.groups} * layout.limbs > MostParts)
    return llvm::make_error<Diagnostic>(type.str() + " has more than the limit of " +
                                        std::to_string(MostParts) + " parts on " + name());
  std::vector<Part> parts;
  parts.reserve(size_t{layout.groups} * layout.limbs);
  for (uint32_t group = 0; group < layout.groups; ++group) {
    for (uint32_t limb = 0; limb < layout.limbs; ++limb) {
      const uint32_t firstLane = group * layout.part.lanes();
      const uint32_t firstBit = limb * layout.part.bits();
      parts.push_back({layout.part,
                       {.whole = type,
                        .firstLane = firstLane,
                        .lanes = std::min(layout.part.lanes(), type.lanes() - firstLane),
                        .firstBit = firstBit,
                        .bits = std::min(layout.part.bits(), type.bits() - firstBit),
                        .index = static_cast<uint32_t>(parts.size())}});
    }
  }
  return parts;
}

} // namespace lanefit
