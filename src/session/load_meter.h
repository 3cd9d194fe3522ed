// How far this process has come with the sessions that it is reading.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "session/discovery/discovery.h"

namespace fleetprof {

struct LoadProgress {
  std::string session;
  size_t files = 0;
  size_t files_done = 0;
  uint64_t bytes = 0;
  uint64_t bytes_done = 0;
};

// Oldest first.
std::vector<LoadProgress> LoadsInProgress();

// One reading of a session, which LoadsInProgress lists while this lives. Thread-safe.
class LoadMeter {
 public:
  explicit LoadMeter(const ListedSession& session);
  ~LoadMeter();
  LoadMeter(const LoadMeter&) = delete;
  LoadMeter& operator=(const LoadMeter&) = delete;

  // The same bytes, with reads counted towards the session's file `index`. It may outlive this.
  std::unique_ptr<FileReader> Watch(size_t index, std::unique_ptr<FileReader> file) const;

  void Finish(size_t index) const;

  LoadProgress Progress() const;

 private:
  struct File;
  const std::string session_;
  const std::shared_ptr<std::vector<File>> files_;
};

}  // namespace fleetprof
