// A capture that runs in the background while requests watch it.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "capture/capture.h"
#include "session/discovery/live_listing.h"

namespace fleetprof {

// Thread-safe.
class CaptureJob final : private CaptureObserver {
 public:
  // Starts at once. `plan` has no repeated host. The new session is looked up in `listing`.
  CaptureJob(CapturePlan plan, std::vector<std::string> notices, LiveListing& listing);
  // Gives up the hosts that have not replied, and waits for traces that are being stored.
  ~CaptureJob() override;

  const std::string& id() const { return id_; }

  // Ends the window and keeps the traces, however often it is called.
  void Stop();
  // Also gives up the hosts that have not replied.
  void GiveUp() { interrupts_ = 2; }

  // Whether it has ended, or does by `deadline`.
  bool Ended(std::chrono::steady_clock::time_point deadline = {}) const;

  void Wait() const { running_.wait(); }

  // As docs/api/capture.md has it.
  std::string ToJson() const;

 private:
  struct Host {
    HostOutcome outcome;
    bool replied = false;
    bool done = false;
  };

  void Run(CapturePlan plan, LiveListing& listing);
  std::string_view StatusOf(const Host& host) const;

  int Interrupts() override { return interrupts_; }
  void OnProgress(const CaptureProgress& progress) override;
  void OnNotice(const std::string& text) override;
  void OnWindow(const std::string&) override {}
  void OnHostReplied(const HostOutcome& host) override;
  void OnHostDone(const HostOutcome& host) override;

  const std::string id_;
  std::atomic<int> interrupts_ = 0;

  mutable std::mutex mutex_;
  std::vector<Host> hosts_;
  std::map<Address, size_t> index_of_;
  CaptureProgress progress_{.phase = CapturePhase::kConnecting, .text = "Connecting"};
  std::vector<std::string> notices_;
  std::optional<absl::Status> ending_;  // An error if it failed before any host was contacted.
  std::optional<std::string> session_;
  std::future<void> running_;  // Last, so that it is waited for first.
};

}  // namespace fleetprof
