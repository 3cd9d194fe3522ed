#include "capture/routes/remote_file.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdint>

#include "base/text.h"

namespace fleetprof::routes {
namespace {

constexpr std::string_view kMark = "fleetprof-size:";

// No other process holds the file any more, so it cannot shrink under the mapping.
absl::StatusOr<SharedBytes> Map(const UniqueFd& file) {
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size <= 0) return SharedBytes{.parts = {""}};
  void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return ErrnoError("cannot hold the trace in memory", errno);
  return SharedBytes{.parts = {std::string_view(static_cast<const char*>(start), size)},
                     .owner = std::shared_ptr<void>(start, [size](void* at) { munmap(at, size); })};
}

}  // namespace

absl::StatusOr<SharedBytes> ReadRemoteFile(const RemoteShell& shell, const std::string& path) {
  const UniqueFd output(memfd_create("trace", MFD_CLOEXEC));
  if (!output.valid()) return ErrnoError("cannot hold the trace in memory", errno);
  const std::string script = fmt::format(R"(n=$(wc -c <"$1") && echo {}$n && cat "$1")", kMark);
  FP_RETURN_IF_ERROR(shell({"sh", "-c", script, "sh", path}, output.get()).status());
  FP_ASSIGN_OR_RETURN(SharedBytes bytes, Map(output));

  std::string_view& content = bytes.parts[0];
  const size_t mark = content.find(kMark);
  const size_t end = content.find('\n', mark);
  if (end == std::string_view::npos) return absl::DataLossError("the host sent no file");
  const std::string_view digits = Trim(content.substr(0, end).substr(mark + kMark.size()));
  uint64_t size = 0;
  std::from_chars(digits.begin(), digits.end(), size);
  content.remove_prefix(end + 1);
  if (content.size() < size) {
    return absl::DataLossError(fmt::format("only {} of its {} bytes arrived",
                                           FormatCount(content.size()), FormatCount(size)));
  }
  content = content.substr(0, size);
  return bytes;
}

absl::Status RemoveRemoteFile(const RemoteShell& shell, const std::string& path, bool folder_too) {
  std::string script = R"(rm -f "$1")";
  if (folder_too) script += R"( && { rmdir "${1%/*}" 2>/dev/null; true; })";
  return shell({"sh", "-c", script, "sh", path}, -1).status();
}

}  // namespace fleetprof::routes
