// A watcher's state in Prometheus's text format. The names are public.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "watch/record.h"

namespace fleetprof::watch {

// Thread-safe.
class Metrics {
 public:
  explicit Metrics(std::string watch_name) : name_(std::move(watch_name)) {}

  void Add(const Record& record);

  // A figure that was not measured is left out.
  std::string Text() const;

 private:
  const std::string name_;
  mutable std::mutex mutex_;
  std::optional<Record> latest_;
  std::map<State, uint64_t> windows_;
  std::map<std::string, uint64_t> alerts_;  // By kind.
};

}  // namespace fleetprof::watch
