#include "session/load_meter.h"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace fleetprof {
namespace {

// A file is read once for its layout, and once for its events.
constexpr uint64_t kPasses = 2;

struct Registry {
  std::mutex mutex;
  std::vector<const LoadMeter*> meters;
};

Registry& Running() {
  static auto* const registry = new Registry;
  return *registry;
}

class CountingReader final : public FileReader {
 public:
  CountingReader(std::unique_ptr<FileReader> file, std::shared_ptr<std::atomic<uint64_t>> count)
      : file_(std::move(file)), count_(std::move(count)) {}

  const FileInfo& info() const override { return file_->info(); }
  absl::Status CheckUnchanged() const override { return file_->CheckUnchanged(); }

  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    count_->fetch_add(out.size(), std::memory_order_relaxed);
    return file_->ReadAt(offset, out);
  }

 private:
  const std::unique_ptr<FileReader> file_;
  const std::shared_ptr<std::atomic<uint64_t>> count_;
};

}  // namespace

struct LoadMeter::File {
  uint64_t size = 0;
  std::atomic<uint64_t> read = 0;
  std::atomic<bool> done = false;
};

std::vector<LoadProgress> LoadsInProgress() {
  const std::lock_guard lock(Running().mutex);
  std::vector<LoadProgress> loads;
  for (const LoadMeter* meter : Running().meters) loads.push_back(meter->Progress());
  return loads;
}

LoadMeter::LoadMeter(const ListedSession& session)
    : session_(session.name), files_(std::make_shared<std::vector<File>>(session.files.size())) {
  for (size_t i = 0; i < files_->size(); ++i) (*files_)[i].size = session.files[i].file.size;
  const std::lock_guard lock(Running().mutex);
  Running().meters.push_back(this);
}

LoadMeter::~LoadMeter() {
  const std::lock_guard lock(Running().mutex);
  std::erase(Running().meters, this);
}

std::unique_ptr<FileReader> LoadMeter::Watch(size_t index, std::unique_ptr<FileReader> file) const {
  return std::make_unique<CountingReader>(
      std::move(file), std::shared_ptr<std::atomic<uint64_t>>(files_, &(*files_)[index].read));
}

void LoadMeter::Finish(size_t index) const { (*files_)[index].done = true; }

LoadProgress LoadMeter::Progress() const {
  LoadProgress progress{.session = session_, .files = files_->size()};
  for (const File& file : *files_) {
    const bool done = file.done;
    progress.files_done += done ? 1 : 0;
    progress.bytes += file.size;
    progress.bytes_done += done ? file.size : std::min(file.read / kPasses, file.size);
  }
  return progress;
}

}  // namespace fleetprof
