#pragma once

#include <fstream>
#include <string>

namespace fleetprof {

// Differs for each machine and each time that it starts. Empty where the kernel does not say.
inline std::string BootId() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace fleetprof
