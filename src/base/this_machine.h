#pragma once

#include <unistd.h>

#include <array>
#include <fstream>
#include <string>

namespace fleetprof {

inline std::string MachineName() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

// Differs for each machine and each time that it starts. Empty where the kernel does not say.
inline std::string BootId() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace fleetprof
