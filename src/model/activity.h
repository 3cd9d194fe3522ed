// What an op or span does.
#pragma once

#include <cstdint>
#include <string_view>

namespace fleetprof {

enum class Activity : uint8_t {
  kOther,
  kStep,
  kCompute,
  kCollective,
  kInput,
  kCopy,
  kTransfer,  // From one device to another.
  kCompile,
};

// "compute", "collective" and so on, as in JSON.
inline std::string_view NameOf(Activity activity) {
  constexpr std::string_view kNames[] = {"other", "step", "compute",  "collective",
                                         "input", "copy", "transfer", "compile"};
  return kNames[static_cast<size_t>(activity)];
}

}  // namespace fleetprof
