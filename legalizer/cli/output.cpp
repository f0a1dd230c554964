#include "legalizer/cli/output.h"

#include "lanefit/function.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

namespace lanefit::cli {

namespace fs = llvm::sys::fs;

Output::~Output() {
  if (file) {
    file->flush();
    file->clear_error();
  }
  if (temporary)
    llvm::consumeError(temporary->discard());
}

llvm::Error Output::open(const std::string &path) {
  if (path.empty() || path == "-" || path == "/dev/stdout")
    return llvm::Error::success();
  name = "'" + path + "'";
  fs::file_status old;
  const bool exists = !fs::status(path, old);
  if (exists && !fs::is_regular_file(old)) {
    // A device or a pipe cannot be replaced, only written to.
    std::error_code error;
    auto direct = std::make_unique<llvm::raw_fd_ostream>(path, error);
    if (error)
      return cannotWrite(name, error);
    file = std::move(direct);
  } else {
    if (exists && !fs::can_write(path))
      return cannotWrite(name, std::make_error_code(std::errc::permission_denied));
    // Through a symbolic link, it is the file behind it that is replaced.
    llvm::SmallString<128> real;
    destination = fs::real_path(path, real) ? path : real.str().str();
    llvm::SmallString<128> model(llvm::sys::path::parent_path(destination));
    llvm::sys::path::append(model, ".lanefit-%%%%%%%%");
    llvm::Expected<fs::TempFile> made = fs::TempFile::create(model);
    if (!made)
      return cannotWrite(name, llvm::errorToErrorCode(made.takeError()));
    temporary.emplace(std::move(*made));
    if (exists)
      if (const std::error_code error = fs::setPermissions(temporary->FD, old.permissions()))
        return cannotWrite(name, error);
    file = std::make_unique<llvm::raw_fd_ostream>(temporary->FD, /*shouldClose=*/false);
  }
  out = failable = file.get();
  return llvm::Error::success();
}

llvm::Error Output::commit() {
  out->flush();
  if (file && file->has_error())
    return cannotWrite(name, file->error());
  if (!temporary)
    return llvm::Error::success();
  const std::error_code error = llvm::errorToErrorCode(temporary->keep(destination));
  temporary.reset();
  return error ? cannotWrite(name, error) : llvm::Error::success();
}

llvm::Error cannotWrite(const std::string &name, std::error_code error) {
  return llvm::make_error<Diagnostic>("cannot write " + name + ": " + error.message());
}

bool replacesAny(const std::string &path, llvm::ArrayRef<std::string> files) {
  if (path.empty() || path == "-" || (fs::exists(path) && !fs::is_regular_file(path)))
    return false;
  return llvm::any_of(
      files, [&](const std::string &file) { return file == path || fs::equivalent(file, path); });
}

} // namespace lanefit::cli
