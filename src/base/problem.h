#pragma once

#include <string>

namespace fleetprof {

// Something the user must know about one file or folder, which does not stop the rest.
struct Problem {
  enum class Severity {
    kError,    // Its data is missing from the result.
    kWarning,  // Its data is there, with a caveat.
  };

  std::string file;
  std::string message;
  Severity severity = Severity::kError;

  bool operator==(const Problem&) const = default;
};

}  // namespace fleetprof
