// What `fleetprof capture` prints.
#pragma once

#include <set>
#include <string>

#include "base/interrupts.h"
#include "base/progress.h"
#include "capture/capture.h"
#include "fleetprof/profile_reply.h"

namespace fleetprof::cli {

// Shows a running capture on standard error, and passes Ctrl-C on to it.
class TerminalObserver final : public CaptureObserver {
 public:
  // `framework`, if it is known, narrows the advice for a host on which no server listens.
  explicit TerminalObserver(std::string framework) : framework_(std::move(framework)) {}

  Progress& progress() { return progress_; }

  int Interrupts() override { return interrupts_.count(); }
  void OnProgress(const CaptureProgress& progress) override { progress_.Update(progress.text); }
  void OnNotice(const std::string& text) override { progress_.PrintLine(text); }
  void OnHostDone(const HostOutcome& host) override;

  // Prints the problem, and its remedy if that is new.
  void Explain(const std::string& host, const absl::Status& problem);

 private:
  const std::string framework_;
  InterruptCounter interrupts_{2};
  Progress progress_;
  std::set<HostFailure> explained_;  // A remedy is given once, however many hosts need it.
};

// A line for each host, then where the session is.
std::string CaptureAsText(const CaptureOutcome& outcome);

// The line that scripts written for `xprofiler` look for. Empty if nothing was stored.
std::string SavedLine(const CaptureOutcome& outcome);

std::string CaptureAsJson(const CaptureOutcome& outcome);

}  // namespace fleetprof::cli
