#include "import/torch/reader.h"
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>
#include <map>
#include <set>
#include "base/text.h"
#include "import/chrome/outline.h"
#include "import/torch/names.h"
#include "import/torch/track_builder.h"
#include "model/allocators.h"

namespace fleetprof::torch {
namespace {

// What no real trace comes near. An empty track takes far more memory than its event's text.
constexpr size_t kMostTracks = 1 << 20;
constexpr size_t kMostGpus = 1024;

// Where a category's events are shown.
enum class Lane : char { kThread, kOverhead, kStream, kStreamAnnotations, kStreamWaits };

Lane LaneOf(Category category) {
  if (IsDeviceWork(category)) return Lane::kStream;
  if (category == Category::kDeviceAnnotation) return Lane::kStreamAnnotations;
  if (category == Category::kDeviceWait) return Lane::kStreamWaits;
  return category == Category::kOverhead ? Lane::kOverhead : Lane::kThread;
}

struct TrackKey {
  Lane lane;
  std::string process;
  std::string thread;

  auto operator<=>(const TrackKey&) const = default;
};

// The thread's or stream's number: 7 for "7" and for "stream 7".
int64_t NumberOf(const TrackKey& key) {
  constexpr int64_t kFirstWaitLane = 1'000'000;
  const int64_t number = FixedPoint(key.thread.substr(key.thread.rfind(' ') + 1), 0).value_or(0);
  return key.lane == Lane::kStreamWaits && number >= kFirstWaitLane ? number - kFirstWaitLane
                                                                    : number;
}

// What one thread has read of the file.
class alignas(64) Worker {
 public:
  explicit Worker(std::optional<int64_t> only_rank) : only_rank_(only_rank) {}

  void Add(uint64_t offset, const ChromeEvent& event, const KinetoArguments& arguments) {
    if (only_rank_ && FixedPoint(arguments.rank, 0) != only_rank_) return;
    const std::string_view process =
        arguments.own_process.empty() ? event.process : arguments.own_process;
    const Category category = CategoryOf(event);
    if (category == Category::kBookkeeping)
      return AddBookkeeping(offset, process, event, arguments);
    const std::optional<int64_t> start = FixedPoint(event.start, 3);
    const std::optional<int64_t> duration = event.is_span() ? FixedPoint(event.duration, 3) : 0;
    if (!start || !duration || offset > kLongestTraceText ||
        event.text.size() > kLongestEventText) {
      ++skipped;
      return;
    }
    if (*start > 0) first_timed_ns = std::min(first_timed_ns, *start);
    first_ns = std::min(first_ns, *start);
    untimed += *start <= 0;
    if (category == Category::kMemory) AddToPeak(arguments);
    const auto number = static_cast<uint32_t>(
        arguments.number.empty() ? 0 : FixedPoint(arguments.number, 0).value_or(0));
    ChunksOf(LaneOf(category), process, event.thread)
        .Add({*start,
              *duration,
              {offset, event.text.size()},
              KindOf(category, event, arguments),
              number});
  }

  std::deque<std::string> keys;  // Of its kinds.
  std::map<TrackKey, EventChunks> tracks;
  std::map<TrackKey, std::pair<uint64_t, std::string>> thread_names;  // With their offsets.
  uint64_t skipped = 0;
  uint64_t untimed = 0;
  int64_t first_ns = INT64_MAX;
  int64_t first_timed_ns = INT64_MAX;
  std::optional<int64_t> window_end_ns;
  PeaksByGpu peak_bytes;

 private:
  // The report needs it, and reading a packed file's arguments again would double its time.
  void AddToPeak(const KinetoArguments& arguments) {
    const std::optional<int64_t> bytes = AsByteCount(FixedPoint(arguments.allocated, 0));
    if (!bytes) return;
    int64_t& peak =
        peak_bytes[GpuOf(FixedPoint(arguments.device_type, 0), FixedPoint(arguments.device_id, 0))];
    peak = std::max(peak, *bytes);
  }

  void AddBookkeeping(uint64_t offset, std::string_view process, const ChromeEvent& event,
                      const KinetoArguments& arguments) {
    // Spans in two halves and asynchronous ones are not Kineto's, but someone may have added them.
    skipped += event.Is('B') || event.Is('b');
    if (event.name == "Record Window End") window_end_ns = FixedPoint(event.start, 3);
    if (!event.Is('M') || event.name != "thread_name") return;
    thread_names[{Lane::kThread, std::string(process), std::string(event.thread)}] = {
        offset, RawJson{RawJson::Kind::kString, arguments.name}.Text()};
  }

  uint32_t KindOf(Category category, const ChromeEvent& event, const KinetoArguments& arguments) {
    const std::string_view key = arguments.KeyOf(category, event, room_);
    if (const auto known = kinds_.find(absl::string_view(key.data(), key.size()));
        known != kinds_.end())
      return known->second;
    const auto kind = static_cast<uint32_t>(keys.size());
    return kinds_[keys.emplace_back(key)] = kind;
  }

  // Launches and their kernels take turns in the file.
  EventChunks& ChunksOf(Lane lane, std::string_view process, std::string_view thread) {
    auto*& latest = latest_[lane == Lane::kThread];
    if (latest == nullptr || latest->first.lane != lane ||
        !AreEqual(latest->first.thread, thread) || !AreEqual(latest->first.process, process))
      latest = &*tracks.try_emplace({lane, std::string(process), std::string(thread)}).first;
    return latest->second;
  }

  std::optional<int64_t> only_rank_;
  std::string room_;
  absl::flat_hash_map<absl::string_view, uint32_t> kinds_;
  std::array<std::pair<const TrackKey, EventChunks>*, 2> latest_{};
};

class FileBuilder {
 public:
  explicit FileBuilder(std::deque<Worker>& workers)
      : workers_(workers), kinds_of_(workers.size()) {}

  absl::StatusOr<KinetoFile> Build(std::shared_ptr<const FileReader> source, TraceEnd end) && {
    JoinKinds();
    FP_RETURN_IF_ERROR(PlanTracks());
    const int64_t origin_ns = FindOrigin();
    TextPlaces places(file_.trace.planes.size());
    for (size_t p = 0; p < places.size(); ++p)
      places[p].resize(file_.trace.planes[p].tracks.size());
    ParallelFor(plans_.size(), [&](size_t i) {
      Plan& plan = plans_[i];
      std::vector<SortedChunk> chunks;
      for (const auto& [worker, own] : plan.parts) {
        for (auto& events : std::move(*own).Take())
          chunks.push_back({std::move(events), kinds_of_[worker]});
      }
      Track& track = TrackOf(plan);
      places[plan.plane][plan.track] = MergeChunks(std::move(chunks), origin_ns, track);
      track.ListTypesUsed(file_.kinds.size());
      for (size_t event = 0; event < track.size(); ++event)
        plan.end = std::max(plan.end, track.end(event));
    });
    FP_RETURN_IF_ERROR(CheckIsOneProcess());

    Trace& trace = file_.trace;
    for (const Plan& plan : plans_) trace.end = std::max(trace.end, plan.end);
    if (const auto zero = ClockZeroOf(end.header, origin_ns); zero && !plans_.empty()) {
      trace.origin_unix_ns = *zero + std::max<int64_t>(origin_ns, 0);
    } else if (!plans_.empty()) {
      trace.undated_origin_ns = origin_ns;
    }
    for (const Worker& worker : workers_) {
      end.skipped += worker.skipped;
      for (const auto& [gpu, bytes] : worker.peak_bytes)
        file_.peak_bytes[gpu] = std::max(file_.peak_bytes[gpu], bytes);
      if (worker.window_end_ns > origin_ns && origin_ns >= 0)
        file_.window_end = std::min(*worker.window_end_ns - origin_ns, kMaxPicos / 1000) * 1000;
    }
    std::ranges::move(end.Losses(), std::back_inserter(trace.warnings));
    file_.is_partial = !trace.warnings.empty();
    file_.header = ReadHeader(end.header);
    const TraceOutline outline = OutlineOfHeader(end.header);
    trace.rank = outline.rank;
    trace.world_size = outline.world_size;
    trace.machine = outline.machine;
    trace.source_bytes = end.size;
    trace.details = MakeEventDetails(std::move(source), std::move(places));
    return std::move(file_);
  }

 private:
  struct Plan {
    TrackKey key;
    std::vector<std::pair<size_t, EventChunks*>> parts;  // By worker.
    size_t plane = kHostPlane;
    size_t track = 0;
    Picos end = 0;
  };

  Track& TrackOf(const Plan& plan) { return file_.trace.planes[plan.plane].tracks[plan.track]; }

  void JoinKinds() {
    absl::flat_hash_map<absl::string_view, uint32_t> numbers;
    for (size_t w = 0; w < workers_.size(); ++w) {
      for (const std::string& key : workers_[w].keys) {
        const auto [entry, is_new] = numbers.try_emplace(key, numbers.size());
        if (is_new) file_.kinds.emplace_back(key);
        kinds_of_[w].push_back(entry->second);
      }
    }
  }

  // Kineto writes 0 for a time that it lacks, which would stretch the trace over days.
  int64_t FindOrigin() {
    constexpr int64_t kHourNs = 3'600'000'000'000;
    int64_t first = INT64_MAX;
    int64_t first_timed = INT64_MAX;
    uint64_t untimed = 0;
    for (const Worker& worker : workers_) {
      first = std::min(first, worker.first_ns);
      first_timed = std::min(first_timed, worker.first_timed_ns);
      untimed += worker.untimed;
    }
    if (untimed == 0 || first_timed < kHourNs || first_timed == INT64_MAX)
      return plans_.empty() ? 0 : first;
    file_.trace.warnings.push_back(
        fmt::format("put {} with no time at the start, with no length", CountOf(untimed, "event")));
    return first_timed;
  }

  std::string NameOf(const TrackKey& key) const {
    if (key.lane == Lane::kOverhead) return "Profiler overhead";
    if (key.lane != Lane::kThread) {
      const std::string stream =
          NumberOf(key) < 0 ? "Device" : fmt::format("Stream #{}", NumberOf(key));
      return stream + (key.lane == Lane::kStream        ? ""
                       : key.lane == Lane::kStreamWaits ? " waits"
                                                        : " annotations");
    }
    // A thread that is named twice has renamed itself.
    std::pair<uint64_t, std::string> latest{0, "thread " + ToValidUtf8(key.thread)};
    for (const Worker& worker : workers_) {
      if (const auto name = worker.thread_names.find(key); name != worker.thread_names.end())
        latest = std::max(latest, name->second);
    }
    return std::string(Trim(latest.second));
  }

  absl::Status PlanTracks() {
    // By GPU, or -1 for the host, and then as they are shown.
    std::map<std::tuple<int64_t, Lane, int64_t, TrackKey>, Plan> ordered;
    for (size_t w = 0; w < workers_.size(); ++w) {
      for (auto& [key, chunks] : workers_[w].tracks) {
        const int64_t gpu = key.lane < Lane::kStream
                                ? -1
                                : std::max<int64_t>(FixedPoint(key.process, 0).value_or(0), 0);
        Plan& plan =
            ordered.try_emplace({gpu, key.lane, NumberOf(key), key}, Plan{key}).first->second;
        plan.parts.emplace_back(w, &chunks);
      }
    }
    std::vector<Plane>& planes = file_.trace.planes;
    planes.push_back({.name = "/host:CPU", .kind = Plane::Kind::kHost});
    file_.gpus = {-1};
    for (auto& [order, plan] : ordered) {
      if (const int64_t gpu = std::get<0>(order); gpu != file_.gpus.back()) {
        planes.push_back({.name = fmt::format("/device:GPU:{}", gpu), .kind = Plane::Kind::kGpu});
        file_.gpus.push_back(gpu);
      }
      if (ordered.size() > kMostTracks || planes.size() > 1 + kMostGpus) {
        return absl::ResourceExhaustedError(
            fmt::format("too large: it has more than the limit of {} or {}",
                        CountOf(kMostTracks, "thread"), CountOf(kMostGpus, "GPU")));
      }
      const TrackRole role = plan.key.lane == Lane::kStream ? TrackRole::kOps : TrackRole::kOther;
      plan.plane = planes.size() - 1;
      plan.track = planes.back().tracks.size();
      planes.back().tracks.push_back(
          {.id = NumberOf(plan.key), .name = NameOf(plan.key), .role = role});
      plans_.push_back(std::move(plan));
    }
    return absl::OkStatus();
  }

  // Correlation ids and steps mean something only within one process.
  absl::Status CheckIsOneProcess() {
    std::set<std::string_view> launching;
    std::set<std::string_view> stepping;
    for (const Plan& plan : plans_) {
      for (const uint32_t used : TrackOf(plan).types_used) {
        const EventKind& kind = file_.kinds[used];
        if (kind.category == Category::kRuntime && LaunchesKernels(kind.name))
          launching.insert(plan.key.process);
        if (kind.category == Category::kAnnotation && ProfilerStepNumber(kind.name))
          stepping.insert(plan.key.process);
      }
    }
    const size_t processes = std::max(launching.size(), stepping.size());
    if (processes <= 1) return absl::OkStatus();
    return absl::InvalidArgumentError(fmt::format(
        "not read: it merges the traces of {} processes, and its events do not say which rank they "
        "are of. Open the ranks' own files",
        processes));
  }

  std::deque<Worker>& workers_;
  std::vector<std::vector<uint32_t>> kinds_of_;  // By worker.
  std::vector<Plan> plans_;
  KinetoFile file_;
};

}  // namespace

absl::StatusOr<KinetoFile> ReadKineto(std::shared_ptr<const FileReader> file, TraceText& text,
                                      std::optional<int64_t> only_rank) {
  std::deque<Worker> workers;
  while (workers.size() < ThreadCount()) workers.emplace_back(only_rank);
  const auto add = [&](size_t worker, const auto&... event) { workers[worker].Add(event...); };
  FP_ASSIGN_OR_RETURN(TraceEnd end, text.Scan<KinetoArguments>(workers.size(), add));
  FP_ASSIGN_OR_RETURN(KinetoFile read, FileBuilder(workers).Build(std::move(file), std::move(end)));
  if (only_rank) read.trace.rank = only_rank;
  return read;
}

}  // namespace fleetprof::torch
