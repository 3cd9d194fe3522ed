// How people and their programs hear from `fleetprof watch`.
#pragma once

#include <future>
#include <memory>
#include <set>
#include <string>

#include "cli/capture_output.h"
#include "server/http/http_server.h"
#include "watch/metrics.h"

namespace fleetprof::cli {

// A line for the window, and under it one for its alert and for each recovery.
std::string WindowAsText(const watch::Record& record);

// Says on standard error why a host is missing, once each time that it goes.
class MissingHostNotices {
 public:
  explicit MissingHostNotices(TerminalObserver& terminal) : terminal_(terminal) {}

  void Add(const watch::Reading& reading);

 private:
  TerminalObserver& terminal_;
  std::set<std::string> missing_;
};

// Runs the user's shell commands in order, on another thread, so that a slow one delays no window.
class Hooks {
 public:
  explicit Hooks(Progress& progress) : progress_(progress) {}
  // Waits for those that remain.
  ~Hooks();
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;

  // It does nothing if `command` is empty.
  void Run(std::string flag, std::string command, const Json& input);

 private:
  Progress& progress_;
  std::future<void> last_;
};

class MetricsService final : public HttpService {
 public:
  explicit MetricsService(const watch::Metrics& metrics) : metrics_(metrics) {}

  Pace PaceOf(const Request&) const override { return Pace::kInstant; }
  Response Answer(const Request& request) override;

 private:
  const watch::Metrics& metrics_;
};

}  // namespace fleetprof::cli
