#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

// Where a file or folder is. A local location is always absolute.
class Location {
 public:
  Location() = default;

  // Takes a path as people type it: relative, with `~`, with trailing slashes, or as file://.
  // Other schemes are refused with a way round. Nothing need exist there.
  static absl::StatusOr<Location> Parse(std::string_view text);

  // The location of `relative`, a non-empty path with `/` between its parts, under this one.
  Location Child(std::string_view relative) const;

  // The folder that holds this one. The root is its own parent.
  Location Parent() const;

  // The last part of the path; empty for the root.
  std::string_view Name() const;

  // The path from `ancestor` down to here; empty if they are equal.
  std::string_view RelativeTo(const Location& ancestor) const;

  // The form that is shown to users and given to the system. Parse reads it back.
  const std::string& text() const { return text_; }

  auto operator<=>(const Location&) const = default;

 private:
  explicit Location(std::string text) : text_(std::move(text)) {}

  std::string text_ = "/";
};

}  // namespace fleetprof
