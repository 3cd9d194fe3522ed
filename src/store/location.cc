#include "store/location.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.h"
#include "base/typed_input.h"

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
  std::string path = ExpandHome(typed);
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

constexpr size_t kSchemeLength = std::string_view("gs://").size();

absl::StatusOr<std::string> BucketPath(std::string_view scheme, std::string_view typed) {
  std::string_view path = typed.substr(kSchemeLength);
  while (path.ends_with('/')) path.remove_suffix(1);
  // The name becomes part of a URL, or of a host name.
  const std::string_view bucket = path.substr(0, path.find('/'));
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (bucket.empty() || bucket.starts_with('.') || !std::ranges::all_of(bucket, is_allowed)) {
    return absl::InvalidArgumentError(
        fmt::format("{}: expected {}://BUCKET or {}://BUCKET/FOLDER, where the bucket's name has "
                    "only letters, digits, '-', '_' and '.'",
                    typed, scheme, scheme));
  }
  return fmt::format("{}://{}", scheme, path);
}

}  // namespace

absl::StatusOr<Location> Location::Parse(std::string_view text) {
  const std::string scheme = SchemeOf(text);
  if (scheme == "gs" || scheme == "s3") {
    FP_ASSIGN_OR_RETURN(std::string path, BucketPath(scheme, text));
    return Location(std::move(path));
  }
  if (scheme == "file") {
    text.remove_prefix(std::string_view("file://").size());
    if (StartsWithIgnoringCase(text, "localhost/")) text.remove_prefix(text.find('/'));
  } else if (StartsWithIgnoringCase(text, "gs:/") || StartsWithIgnoringCase(text, "s3:/")) {
    // As Python's pathlib spells a bucket. A capture would go to a local folder called "gs:".
    return absl::InvalidArgumentError(fmt::format("{}: a slash is missing; a bucket is {}/{}", text,
                                                  text.substr(0, 4), text.substr(4)));
  } else if (!scheme.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("{}: {}:// is not supported. Mount it as a folder and give that path, or copy "
                    "the files to a folder, gs:// or s3://",
                    text, scheme));
  }
  if (text.empty()) return absl::InvalidArgumentError("the path is empty");
  FP_ASSIGN_OR_RETURN(std::string path, AbsolutePath(text));
  return Location(std::move(path));
}

Location Location::Child(std::string_view relative) const {
  return Location(fmt::format("{}{}{}", text_, text_.ends_with('/') ? "" : "/", relative));
}

Location::Scheme Location::scheme() const {
  return text_[0] == '/' ? Scheme::kLocal : text_[0] == 'g' ? Scheme::kGcs : Scheme::kS3;
}

std::string_view Location::bucket() const {
  const std::string_view path = std::string_view(text_).substr(kSchemeLength);
  return path.substr(0, path.find('/'));
}

std::string_view Location::key() const {
  return std::string_view(text_).substr(
      std::min(kSchemeLength + bucket().size() + 1, text_.size()));
}

Location Location::WithKey(std::string_view key) const {
  const std::string root = text_.substr(0, kSchemeLength + bucket().size());
  return Location(key.empty() ? root : fmt::format("{}/{}", root, key));
}

bool Location::IsWithin(const Location& ancestor) const {
  const std::string& prefix = ancestor.text_;
  return text_.starts_with(prefix) &&
         (text_.size() == prefix.size() || prefix == "/" || text_[prefix.size()] == '/');
}

Location Location::Parent() const {
  if (InBucket() && key().empty()) return *this;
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
