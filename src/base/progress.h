// Progress and problems on standard error.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace fleetprof {

// One line of progress under a stream of lasting lines. On a terminal the line is redrawn in
// place; in a log it is printed every few seconds. Work that ends quickly shows none. All text is
// made printable first. Thread-safe.
class Progress {
 public:
  Progress();
  ~Progress() { Clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void Update(std::string_view text);
  void PrintLine(std::string_view text);

  // Removes the progress line. Call it before writing to standard output.
  void Clear();

 private:
  void Erase();

  const bool on_terminal_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace fleetprof
