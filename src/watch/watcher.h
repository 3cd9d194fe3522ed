// Watches a job: opens a window, judges it, keeps what matters, and waits for the next.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "capture/capture.h"
#include "watch/hosts.h"
#include "watch/record.h"
#include "watch/schedule.h"

namespace fleetprof::watch {

struct WatchPlan {
  CapturePlan capture;                // Its duration is not used.
  NamedHosts* named_hosts = nullptr;  // If set, it gives the hosts.
  std::string name;
  Pacing pacing;
  uint64_t keep_bytes = 10'000'000'000;
  bool forgets = false;  // What an earlier run learnt, and its open alerts.
  int windows = 0;       // It ends after this many. Zero is never.
};

struct WatchObserver {
  std::function<bool()> stopped;  // Polled.
  std::function<void(const std::string& text)> notice;
  // Called once the window is in the history, and its session is stored.
  std::function<void(const Record& record)> on_window;
};

// Returns when it is stopped or has taken its windows. It fails if it cannot begin, or once another
// watcher has taken its name, or if it seems to crash the job. All else that goes wrong is told in
// a record.
absl::Status Watch(const WatchPlan& plan, const WatchObserver& observer);

}  // namespace fleetprof::watch
