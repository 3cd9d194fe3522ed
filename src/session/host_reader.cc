#include "session/host_reader.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "analysis/host/growth.h"
#include "base/memory_limit.h"
#include "base/parallel.h"
#include "import/import_host.h"
#include "session/stored/summary.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

// A file's size stands for the memory that its trace will take. One file may always be read.
class Turns {
 public:
  void Take(uint64_t bytes) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] {
      return files_ == 0 || (files_ < ThreadCount() && bytes_ + bytes <= MemoryLimit() / 2);
    });
    ++files_;
    bytes_ += bytes;
  }

  void Give(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    --files_;
    bytes_ -= bytes;
    freed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  size_t files_ = 0;
  uint64_t bytes_ = 0;
};

Turns& AllTurns() {
  static auto* const turns = new Turns;
  return *turns;
}

}  // namespace

// Analyses go on without the details that they cannot read. What they then say is not to be kept.
class HostReader::NoticingFile final : public FileReader {
 public:
  explicit NoticingFile(std::unique_ptr<FileReader> file) : file_(std::move(file)) {}

  const FileInfo& info() const override { return file_->info(); }
  absl::Status CheckUnchanged() const override { return Notice(file_->CheckUnchanged()); }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    return Notice(file_->ReadAt(offset, out));
  }

  bool has_failed() const { return has_failed_; }

 private:
  absl::Status Notice(absl::Status status) const {
    if (!status.ok()) has_failed_ = true;
    return status;
  }

  const std::unique_ptr<FileReader> file_;
  mutable std::atomic<bool> has_failed_ = false;
};

HostReader::~HostReader() {
  trace_.reset();
  if (file_ != nullptr) AllTurns().Give(file_->size());
}

absl::Status HostReader::Read() {
  const FileInfo& listed = host_.file;
  FP_ASSIGN_OR_RETURN(std::unique_ptr<FileReader> file,
                      StoreFor(listed.location).OpenListed(listed));
  file_ = std::make_shared<NoticingFile>(watch_ ? watch_(std::move(file)) : std::move(file));
  AllTurns().Take(file_->size());
  FP_ASSIGN_OR_RETURN(HostModel read, ImportHost(file_));
  trace_ = std::make_shared<const HostModel>(std::move(read));
  return CheckGrowth(*trace_);
}

HostSummary HostReader::Summarise() const {
  HostSummary summary = fleetprof::Summarise(host_.host, *trace_);
  if (IsLasting()) stored::KeepSummary(host_.file, summary);
  return summary;
}

bool HostReader::IsAsListed() const { return file_->info().version == host_.file.version; }

bool HostReader::IsLasting() const {
  return file_ == nullptr ||
         (IsAsListed() && !file_->has_failed() && stored::HasSettled(host_.file));
}

}  // namespace fleetprof
