// The layers of docs/architecture.md, held against what the sources include and name.
#include "tests/support/files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>

#include <filesystem>

namespace lanefit {
namespace {

/// A folder, and the files that its own may include besides each other, by the start of their path.
struct Layer {
  llvm::StringRef folder;
  std::vector<llvm::StringRef> uses;
};

/// The first row whose folder holds a file is that file's.
std::vector<Layer> layers() {
  const std::vector<llvm::StringRef> forRules = {
      "legalizer/values/builder.h",   "legalizer/values/val.h",
      "legalizer/values/fold.h",      "legalizer/values/permute.h",
      "legalizer/values/registers.h", "legalizer/values/last_resorts.h"};
  const auto above = [](std::vector<llvm::StringRef> uses) {
    uses.insert(uses.end(), {"dag/", "targets/", "legalizer/include/"});
    return uses;
  };
  std::vector<llvm::StringRef> forPass = forRules;
  forPass.insert(forPass.end(), {"legalizer/rules/", "legalizer/emit/draft.h"});
  return {
      {"dag/include/", {}},
      {"dag/check/", {"dag/"}},
      {"dag/", {}},
      {"targets/", {"dag/"}},
      {"legalizer/include/", {"dag/include/", "targets/include/"}},
      {"legalizer/emit/", above({})},
      {"legalizer/values/", above({"legalizer/emit/"})},
      {"legalizer/rules/", above(forRules)},
      {"legalizer/pass/", above(forPass)},
      {"legalizer/combine/", above({"legalizer/emit/"})},
      {"legalizer/pipeline.cpp", above({"legalizer/combine/", "legalizer/pass/"})},
      {"legalizer/capi/", above({})},
      {"legalizer/cli/", above({})},
      {"legalizer/bridge/", above({"legalizer/cli/"})},
  };
}

struct SourceFile {
  std::string path; ///< From the top of the project.
  std::string text;
};

std::vector<SourceFile> sources() {
  std::vector<SourceFile> files;
  for (const char *top : {"dag", "targets", "legalizer"})
    for (const auto &entry : std::filesystem::recursive_directory_iterator(top))
      if (entry.path().extension() == ".cpp" || entry.path().extension() == ".h")
        files.push_back({entry.path().generic_string(), test::readFile(entry.path().string())});
  return files;
}

/// What a file includes, with the public headers under their whole path.
std::vector<std::string> includesOf(llvm::StringRef text) {
  std::vector<std::string> paths;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    if (!line.consume_front("#include \""))
      continue;
    std::string path = line.split('"').first.str();
    for (const char *top : {"dag", "targets", "legalizer", "legalizer/bridge"})
      if (const std::string whole = top + ("/include/" + path); std::filesystem::exists(whole))
        path = whole;
    paths.push_back(path);
  }
  return paths;
}

bool liesIn(llvm::StringRef path, llvm::StringRef folder) { return path.starts_with(folder); }

TEST(Layers, IncludesPointDown) {
  const std::vector<Layer> table = layers();
  const std::vector<SourceFile> files = sources();
  ASSERT_GT(files.size(), 100U);
  for (const SourceFile &file : files) {
    const auto layer =
        llvm::find_if(table, [&](const Layer &row) { return liesIn(file.path, row.folder); });
    ASSERT_NE(layer, table.end()) << file.path << " is in no layer";
    for (const std::string &path : includesOf(file.text)) {
      const auto holdsIt = [&](llvm::StringRef folder) { return liesIn(path, folder); };
      EXPECT_TRUE(!std::filesystem::exists(path) || holdsIt(layer->folder) ||
                  llvm::any_of(layer->uses, holdsIt))
          << file.path << " includes " << path;
      EXPECT_FALSE(holdsIt("dag/check/") && liesIn(file.path, "dag/semantics/"))
          << file.path << " includes " << path;
    }
  }
}

TEST(Layers, OnlyTheBridgeUsesMoreOfLlvmThanAdtAndSupport) {
  const llvm::Regex allowed("^llvm/(ADT|Support|Config)/");
  for (const SourceFile &file : sources())
    for (const std::string &path : includesOf(file.text))
      EXPECT_TRUE(!liesIn(path, "llvm/") || allowed.match(path) ||
                  liesIn(file.path, "legalizer/bridge/"))
          << file.path << " includes " << path;
}

TEST(Layers, OnlyValuesNamesTheFormOfAValue) {
  const llvm::Regex form("Form::(Legal|Carried|Limbs|Chunks|Constant|Splat|Undef)|poolOf");
  size_t readers = 0;
  for (const SourceFile &file : sources()) {
    const bool reads = liesIn(file.path, "legalizer/") && form.match(file.text);
    EXPECT_TRUE(!reads || liesIn(file.path, "legalizer/values/")) << file.path;
    readers += reads ? 1 : 0;
  }
  EXPECT_GT(readers, 0U);
}

} // namespace
} // namespace lanefit
