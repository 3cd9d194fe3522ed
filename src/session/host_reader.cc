#include "session/host_reader.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "analysis/host/growth.h"
#include "base/memory_limit.h"
#include "base/parallel.h"
#include "import/files/profile_names.h"
#include "import/import_host.h"
#include "session/stored/summary.h"
#include "store/archive/archive.h"
#include "store/memory_file.h"
#include "store/unpack.h"

namespace fleetprof {
namespace {

// Shares out the memory that traces are expected to take. One file may always be read.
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

absl::StatusOr<std::unique_ptr<FileReader>> OpenProfile(const HostFile& host) {
  if (host.bytes != nullptr) return std::make_unique<MemoryFile>(host.bytes, host.file);
  return OpenListed(host.file);
}

// An XSpace takes about its unpacked size, and JSON a sixth of it. How much a file unpacks to is
// not known until it is unpacked, so these ratios are at the high end of real profiles'.
uint64_t MemoryFor(const FileReader& file) {
  constexpr uint64_t kXSpacePacking = 10;
  constexpr uint64_t kJsonPacking = 36;
  constexpr uint64_t kJsonPerModelByte = 6;
  const bool is_packed = PackingOf(file).value_or(Packing::kNone) != Packing::kNone;
  if (!MayNameJsonTrace(file.info().location.Name())) {
    return file.size() * (is_packed ? kXSpacePacking : 1);
  }
  return file.size() * (is_packed ? kJsonPacking : 1) / kJsonPerModelByte;
}

}  // namespace

// Analyses go on without the details that they cannot read. What they then say is not to be kept.
class HostReader::WatchedFile final : public FileReader {
 public:
  WatchedFile(std::unique_ptr<FileReader> file, std::shared_ptr<std::atomic<uint64_t>> bytes_read)
      : file_(std::move(file)), bytes_read_(std::move(bytes_read)) {}

  const FileInfo& info() const override { return file_->info(); }
  absl::Status CheckUnchanged() const override { return Notice(file_->CheckUnchanged()); }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    if (bytes_read_) bytes_read_->fetch_add(out.size(), std::memory_order_relaxed);
    return Notice(file_->ReadAt(offset, out));
  }

  bool has_failed() const { return has_failed_; }

 private:
  absl::Status Notice(absl::Status status) const {
    if (!status.ok()) has_failed_ = true;
    return status;
  }

  const std::unique_ptr<FileReader> file_;
  const std::shared_ptr<std::atomic<uint64_t>> bytes_read_;
  mutable std::atomic<bool> has_failed_ = false;
};

HostReader::~HostReader() {
  model_.reset();
  if (file_ != nullptr) AllTurns().Give(turn_bytes_);
}

bool HostReader::FindSummary(stored::DerivedFiles& derived_files) {
  if (IsLasting()) summary_ = stored::FindSummary(derived_files, host_);
  return summary_.has_value();
}

absl::Status HostReader::Read() {
  if (model_ != nullptr) return absl::OkStatus();
  FP_ASSIGN_OR_RETURN(std::unique_ptr<FileReader> file, OpenProfile(host_));
  turn_bytes_ = MemoryFor(*file);
  file_ = std::make_shared<WatchedFile>(std::move(file), bytes_read_);
  if (!IsAsListed()) summary_.reset();
  AllTurns().Take(turn_bytes_);
  FP_ASSIGN_OR_RETURN(HostModel read, ImportHost(file_, host_.part));
  model_ = std::make_shared<const HostModel>(std::move(read));
  return CheckGrowth(*model_);
}

HostSummary& HostReader::summary() {
  if (SummariseWithoutKeeping()) stored::KeepSummary(host_, *summary_);
  return *summary_;
}

bool HostReader::SummariseWithoutKeeping() {
  if (summary_) return false;
  summary_ = Summarise(host_.host, *model_, *programs_);
  return IsLasting();
}

void HostReader::OutlineSummary() { summary_ = Outline(host_.host, *model_); }

bool HostReader::IsAsListed() const { return file_->info().version == host_.file.version; }

bool HostReader::IsLasting() const {
  if (host_.bytes != nullptr) return false;
  return file_ == nullptr ||
         (IsAsListed() && !file_->has_failed() && stored::HasSettled(host_.file));
}

}  // namespace fleetprof
