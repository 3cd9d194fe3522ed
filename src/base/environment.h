#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace fleetprof {

// A variable that is set but empty counts as unset.
inline std::optional<std::string> GetEnvironment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

// Where this user's lasting records go. It may not exist yet.
inline std::string StateDirectory() {
  return GetEnvironment("XDG_STATE_HOME")
             .value_or(GetEnvironment("HOME").value_or("") + "/.local/state") +
         "/fleetprof";
}

}  // namespace fleetprof
