#pragma once

#include <array>
#include <csignal>

namespace fleetprof {

// While it lives, SIGINT and SIGTERM are counted instead of ending the process, up to `limit`; one
// more ends it as usual. SIGPIPE is ignored, because Ctrl-C also ends the reader of a pipeline.
// At most one may exist at a time.
class InterruptCounter {
 public:
  explicit InterruptCounter(int limit);
  ~InterruptCounter();
  InterruptCounter(const InterruptCounter&) = delete;
  InterruptCounter& operator=(const InterruptCounter&) = delete;

  // Signals in quick succession count once: wrappers such as `timeout` deliver one twice.
  int count() const;

 private:
  std::array<struct sigaction, 3> previous_{};
};

}  // namespace fleetprof
