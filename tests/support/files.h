// Files for tests to work on.
#pragma once

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <gtest/gtest.h>

#include <string>

namespace lanefit::test {

inline std::string readFile(const std::string &path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  EXPECT_TRUE(buffer) << "cannot read " << path;
  return buffer ? (*buffer)->getBuffer().str() : "";
}

inline void writeFile(const std::string &path, std::string_view text) {
  std::error_code error;
  llvm::raw_fd_ostream out(path, error);
  ASSERT_FALSE(error) << "cannot write " << path;
  out << text;
}

/// A fresh folder that goes away with this object.
class Scratch {
public:
  Scratch() { EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("lanefit", folder)); }
  ~Scratch() { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder)); }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  std::string path(std::string_view name) const { return (folder + "/" + name).str(); }
  /// Makes a file and gives its path.
  std::string file(std::string_view name, std::string_view text) const {
    writeFile(path(name), text);
    return path(name);
  }

private:
  llvm::SmallString<128> folder;
};

} // namespace lanefit::test
