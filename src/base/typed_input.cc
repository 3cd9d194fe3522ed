#include "base/typed_input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <pwd.h>

#include <array>
#include <cerrno>

#include "base/environment.h"
#include "base/text.h"
#include "base/unique_fd.h"

namespace fleetprof {
namespace {

// Of this process's user if `name` is empty.
std::optional<std::string> HomeOf(const std::string& name) {
  if (auto home = GetEnvironment("HOME"); home && name.empty()) return home;
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  if (name.empty()) {
    getpwuid_r(geteuid(), &user, strings.data(), strings.size(), &found);
  } else {
    getpwnam_r(name.c_str(), &user, strings.data(), strings.size(), &found);
  }
  return found != nullptr ? std::optional<std::string>(user.pw_dir) : std::nullopt;
}

std::string FromUtf16(std::string wide, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return wide;
  std::string text(2 * wide.size(), '\0');
  char* in = wide.data();
  char* out = text.data();
  size_t in_left = wide.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? text : wide;
}

absl::StatusOr<std::string> ReadTextFrom(int fd, const std::string& failure, size_t largest) {
  std::string bytes;
  for (std::array<char, 4096> block{}; bytes.size() <= largest;) {
    const ssize_t count = read(fd, block.data(), block.size());
    if (count == 0) return DecodeText(bytes);
    if (count > 0) bytes.append(block.data(), count);
    if (count < 0 && errno != EINTR) return ErrnoError(failure, errno);
  }
  return absl::InvalidArgumentError(
      fmt::format("{}: it is too large, at over {}", failure, FormatBytes(largest)));
}

}  // namespace

std::string ExpandHome(std::string_view path) {
  if (!path.starts_with('~')) return std::string(path);
  const std::string_view first = path.substr(0, path.find('/'));
  return HomeOf(std::string(first.substr(1)))
      .value_or(std::string(first))
      .append(path.substr(first.size()));
}

std::string DecodeText(std::string_view bytes) {
  std::string text(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.find('\0') == 1) {
    text = FromUtf16(std::move(text), "UTF-16LE");
  } else if (bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) {
    text = FromUtf16(std::move(text), "UTF-16BE");
  }
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

absl::StatusOr<std::string> ReadTextFile(std::string_view path, std::string_view name,
                                         size_t largest) {
  const std::string failure = fmt::format("cannot read {}", name);
  if (StartsWithIgnoringCase(path, "file://")) path.remove_prefix(path.find("//") + 2);
  const UniqueFd file(open(ExpandHome(path).c_str(), O_RDONLY | O_CLOEXEC));
  if (file.valid()) return ReadTextFrom(file.get(), failure, largest);
  const int error = errno;
  if (path.find("://") == std::string_view::npos) return ErrnoError(failure, error);
  return absl::InvalidArgumentError(failure + ": it must be a file on this machine");
}

absl::StatusOr<std::string> ReadStandardInput(size_t largest) {
  return ReadTextFrom(STDIN_FILENO, "cannot read standard input", largest);
}

}  // namespace fleetprof
