#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

// Where a file or folder is: an absolute local path, or a key in a bucket.
class Location {
 public:
  enum class Scheme { kLocal, kGcs, kS3 };

  Location() = default;

  // Takes a path as people type it: relative, with `~`, with trailing slashes, or with
  // file://, gs:// or s3:// in any case. Other schemes are refused with a way round. Nothing need
  // exist there.
  static absl::StatusOr<Location> Parse(std::string_view text);

  // The location of `relative`, a non-empty path with `/` between its parts, under this one.
  Location Child(std::string_view relative) const;

  // The folder that holds this one. The root, and a bucket, are their own parents.
  Location Parent() const;

  // The last part of the path; empty for the local root.
  std::string_view Name() const;

  // The path from `ancestor` down to here; empty if they are equal.
  std::string_view RelativeTo(const Location& ancestor) const;

  Scheme scheme() const;
  bool InBucket() const { return scheme() != Scheme::kLocal; }
  // These need a location in a bucket. The bucket itself has an empty key.
  std::string_view bucket() const;
  std::string_view key() const;
  // Another object of the same bucket. The key is taken as it is.
  Location WithKey(std::string_view key) const;

  // Whether this is `ancestor` or lies under it.
  bool IsWithin(const Location& ancestor) const;

  // The form that is shown to users and given to the system. Parse reads it back.
  const std::string& text() const { return text_; }

  auto operator<=>(const Location&) const = default;

 private:
  explicit Location(std::string text) : text_(std::move(text)) {}

  std::string text_ = "/";
};

}  // namespace fleetprof
