#include "store/location.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"

namespace fleetprof {
namespace {

namespace fs = std::filesystem;

// Empty if `text` does not start with "<scheme>://".
std::string SchemeOf(std::string_view text) {
  const size_t end = text.find("://");
  if (end == std::string_view::npos || text.find('/') < end) return {};
  return ToLower(text.substr(0, end));
}

absl::StatusOr<std::string> AbsolutePath(std::string_view typed) {
  std::string path(typed);
  const char* home = std::getenv("HOME");
  if (home != nullptr && (path == "~" || path.starts_with("~/"))) path.replace(0, 1, home);

  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  // Only the file system knows where ".." leads after a symbolic link.
  if (!error && std::ranges::count(Split(path, "/"), "..") > 0) {
    absolute = fs::weakly_canonical(absolute, error);
  }
  if (error) return ErrnoError(fmt::format("cannot resolve {}", typed), error.value());

  path = absolute.lexically_normal().string();
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

}  // namespace

absl::StatusOr<Location> Location::Parse(std::string_view text) {
  const std::string scheme = SchemeOf(text);
  if (scheme == "file") {
    text.remove_prefix(std::string_view("file://").size());
  } else if (!scheme.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("{}: {}:// is not supported. Mount it as a folder, or copy the files to one, "
                    "and give that path",
                    text, scheme));
  }
  if (text.empty()) return absl::InvalidArgumentError("the path is empty");
  FP_ASSIGN_OR_RETURN(std::string path, AbsolutePath(text));
  return Location(std::move(path));
}

Location Location::Child(std::string_view relative) const {
  return Location(fmt::format("{}{}{}", text_, text_.ends_with('/') ? "" : "/", relative));
}

Location Location::Parent() const {
  return Location(text_.substr(0, std::max<size_t>(text_.rfind('/'), 1)));
}

std::string_view Location::Name() const {
  return std::string_view(text_).substr(text_.rfind('/') + 1);
}

std::string_view Location::RelativeTo(const Location& ancestor) const {
  std::string_view rest = std::string_view(text_).substr(ancestor.text_.size());
  if (rest.starts_with('/')) rest.remove_prefix(1);
  return rest;
}

}  // namespace fleetprof
