#pragma once

#include <string>
#include <string_view>

#include "store/location.h"

namespace fleetprof::test {

// A fresh folder that is removed with this object.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const Location& location() const { return location_; }

  // Writes or overwrites a file in place, making its folders.
  Location Write(std::string_view relative, std::string_view content) const;

 private:
  Location location_;
};

std::string ReadFile(const Location& file);

}  // namespace fleetprof::test
