#include "support/temp_dir.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace fleetprof::test {

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "fleetprof-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  location_ = Location::Parse(pattern).value();
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(location_.text(), ignored);
}

Location TempDir::Write(std::string_view relative, std::string_view content) const {
  Location file = location_.Child(relative);
  std::filesystem::create_directories(file.Parent().text());
  std::ofstream(file.text(), std::ios::binary) << content;
  return file;
}

std::string ReadFile(const Location& file) {
  std::ostringstream content;
  content << std::ifstream(file.text(), std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace fleetprof::test
