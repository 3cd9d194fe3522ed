// Decodes one host's file, within the memory that all such readings share.
#pragma once

#include <functional>
#include <memory>

#include "analysis/host/host_summary.h"
#include "session/discovery/discovery.h"
#include "model/host_model.h"

namespace fleetprof {

// Many files download at once, but no more are being worked on than there are cores and memory
// for. A reader holds its turn from Read until it is destroyed. For one thread.
class HostReader {
 public:
  // Wraps the opened file, to count what is read.
  using Watcher = std::function<std::unique_ptr<FileReader>(std::unique_ptr<FileReader>)>;

  explicit HostReader(const HostFile& host, Watcher watch = {})
      : host_(host), watch_(std::move(watch)) {}
  ~HostReader();
  HostReader(const HostReader&) = delete;
  HostReader& operator=(const HostReader&) = delete;

  const HostFile& host() const { return host_; }

  // Call it at most once. The functions after it need it to have succeeded.
  absl::Status Read();
  const std::shared_ptr<const HostModel>& trace() const { return trace_; }
  // The summary goes into the disk cache as well.
  HostSummary Summarise() const;

  // Whether it read the version that the listing found.
  bool IsAsListed() const;
  // Whether what was made of the trace so far may be stored under that version: it is as listed,
  // and no read has failed. True before Read.
  bool IsLasting() const;

 private:
  class NoticingFile;

  const HostFile& host_;
  const Watcher watch_;
  std::shared_ptr<const NoticingFile> file_;  // It has a turn once this is set.
  std::shared_ptr<const HostModel> trace_;
};

}  // namespace fleetprof
