#pragma once

#include <fstream>
#include <sstream>
#include <string>

namespace fleetprof::fleet {

// All of it, or nothing if it cannot be read. Its size need not be known, as under /proc.
inline std::string ReadSmallFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace fleetprof::fleet
