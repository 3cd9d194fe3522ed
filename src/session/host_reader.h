// Decodes one host's file, within the memory that all such readings share.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "analysis/host/host_summary.h"
#include "import/xla/program_library.h"
#include "model/host_model.h"
#include "session/stored/derived_files.h"

namespace fleetprof {

// Many files download at once, but no more are being worked on than there are cores and memory
// for. A reader holds its turn from Read until it is destroyed. For one thread at a time, but for
// trace().
class HostReader {
 public:
  // What is read from the file is added to `bytes_read`, for as long as the trace lives.
  // Hosts that are read together share their `programs`.
  explicit HostReader(const HostFile& host, std::shared_ptr<std::atomic<uint64_t>> bytes_read = {},
                      std::shared_ptr<ProgramLibrary> programs = std::make_shared<ProgramLibrary>())
      : host_(host), programs_(std::move(programs)), bytes_read_(std::move(bytes_read)) {}
  ~HostReader();
  HostReader(const HostReader&) = delete;
  HostReader& operator=(const HostReader&) = delete;

  const HostFile& host() const { return host_; }
  ProgramLibrary& programs() const { return *programs_; }

  // Takes the summary from the disk cache or an index, and returns whether there was one.
  bool FindSummary(stored::DerivedFiles& derived_files);

  // Decodes the file unless it has done so. Do not call it again after an error.
  absl::Status Read();
  // Null before Read.
  const std::shared_ptr<const HostModel>& model() const { return model_; }

  // The stored one, or else one made from the trace, which goes into the disk cache as well.
  HostSummary& summary();
  // Before summary(). It makes the summary if it must, and returns whether it is one for the disk
  // cache, which is then the caller's to store.
  bool SummariseWithoutKeeping();
  // After Read. It makes summary() an Outline, which is quicker and is not stored.
  void OutlineSummary();

  // After Read: whether it read the version that the listing found.
  bool IsAsListed() const;
  // Whether what was made of the host so far may be stored under that version: it is a file in a
  // store, as listed, and no read has failed.
  bool IsLasting() const;

 private:
  class WatchedFile;

  const HostFile& host_;
  const std::shared_ptr<ProgramLibrary> programs_;
  const std::shared_ptr<std::atomic<uint64_t>> bytes_read_;
  std::shared_ptr<const WatchedFile> file_;  // It has a turn once this is set.
  uint64_t turn_bytes_ = 0;
  std::shared_ptr<const HostModel> model_;
  std::optional<HostSummary> summary_;
};

}  // namespace fleetprof
