#include "legalizer/cli/output.h"

#include "lanefit/function.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

namespace lanefit::cli {

namespace fs = llvm::sys::fs;

namespace {

/// A device, a pipe or an open descriptor cannot be replaced, only written to. Nor can a link
/// whose file has no name: the link itself would be lost.
bool isStream(const std::string &path) {
  llvm::SmallString<128> real;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         (fs::exists(path) && !fs::is_regular_file(path)) ||
         (fs::is_symlink_file(path) && fs::real_path(path, real));
}

} // namespace

Output::~Output() {
  if (file) {
    file->flush();
    file->clear_error();
  }
  if (!temporary.empty() && !fs::remove(temporary))
    llvm::sys::DontRemoveFileOnSignal(temporary);
}

llvm::Error Output::open(const std::string &path) {
  if (!path.empty() && path != "-" && path != "/dev/stdout") {
    name = "'" + path + "'";
    if (const std::error_code error = isStream(path) ? openDirectly(path) : openTemporary(path))
      return cannotWrite(name, error);
    out = failable = file.get();
  }
  // Left alone, the stream would make a system call for each page.
  constexpr size_t BufferBytes = 1 << 16;
  if (failable != nullptr && !failable->is_displayed())
    failable->SetBufferSize(BufferBytes);
  return llvm::Error::success();
}

std::error_code Output::openDirectly(const std::string &path) {
  std::error_code error;
  file = std::make_unique<llvm::raw_fd_ostream>(path, error, fs::OF_Append);
  return error;
}

std::error_code Output::openTemporary(const std::string &path) {
  const llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(path);
  if (permissions && !fs::can_write(path))
    return std::make_error_code(std::errc::permission_denied);
  // Through a symbolic link, it is the file behind it that is replaced.
  llvm::SmallString<128> real;
  destination = fs::real_path(path, real) ? path : real.str().str();
  // Only the last name is a model: a folder's name may hold a '%' too.
  llvm::SmallString<32> unique;
  fs::createUniquePath(".lanefit-%%%%%%%%%%%%", unique, /*MakeAbsolute=*/false);
  llvm::SmallString<128> beside(llvm::sys::path::parent_path(destination));
  llvm::sys::path::append(beside, unique);
  int descriptor = -1;
  if (const std::error_code error = fs::openFileForWrite(beside, descriptor, fs::CD_CreateNew))
    return error;
  temporary = beside.str().str();
  llvm::sys::RemoveFileOnSignal(temporary);
  file = std::make_unique<llvm::raw_fd_ostream>(descriptor, /*shouldClose=*/true);
  return permissions ? fs::setPermissions(descriptor, *permissions) : std::error_code();
}

llvm::Error Output::commit() {
  out->flush();
  if (!file)
    return llvm::Error::success();
  file->close();
  std::error_code error = file->error();
  if (!error && !temporary.empty())
    error = fs::rename(temporary, destination);
  return error ? cannotWrite(name, error) : llvm::Error::success();
}

llvm::Error cannotWrite(const std::string &name, std::error_code error) {
  return llvm::make_error<Diagnostic>("cannot write " + name + ": " + error.message());
}

bool replacesAny(const std::string &path, llvm::ArrayRef<std::string> files) {
  if (path.empty() || path == "-" || isStream(path))
    return false;
  return llvm::any_of(files, [&](const std::string &file) {
    return file == path || fs::equivalent(file == "-" ? "/dev/stdin" : file, path);
  });
}

} // namespace lanefit::cli
