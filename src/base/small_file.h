#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include "base/text.h"

namespace fleetprof {

// All of it, or nothing if it cannot be read. Its size need not be known, as under /proc.
inline std::string ReadSmallFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// Without the white space around it. Empty if the file cannot be read.
inline std::string FirstLineOf(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return std::string(Trim(line));
}

}  // namespace fleetprof
