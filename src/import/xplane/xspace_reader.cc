#include "import/xplane/xspace_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "base/text.h"
#include "import/xplane/diagnosis.h"
#include "import/xplane/riegeli_framing.h"
#include "import/xplane/riegeli_xspace.h"
#include "import/xplane/xspace_details.h"
#include "import/xplane/xspace_events.h"
#include "import/xplane/xspace_parts.h"

namespace fleetprof {
namespace xspace {
namespace {

bool IsNumbered(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

Plane::Kind KindOfPlane(std::string_view name) {
  if (name.starts_with("/host:")) return Plane::Kind::kHost;
  if (IsNumbered(name, "/device:TPU:")) return Plane::Kind::kTpu;
  if (name.starts_with("/device:GPU:")) return Plane::Kind::kGpu;
  return Plane::Kind::kOther;
}

// The recorded start of the capture, else the earliest line that has Unix time.
std::optional<int64_t> FindOrigin(const Layout& layout) {
  std::optional<int64_t> earliest_line;
  for (const PlaneLayout& plane : layout.planes) {
    for (const Argument& stat : plane.stats) {
      if (stat.name != kStartTimeStat) continue;
      if (const int64_t start = stat.View().Integer().value_or(0); start > 0) return start;
    }
    for (const LineLayout& line : plane.lines) {
      if (line.timestamp_ns < kFirstUnixNs || line.chunks.empty()) continue;
      earliest_line = std::min(earliest_line.value_or(INT64_MAX), line.timestamp_ns);
    }
  }
  return earliest_line;
}

template <typename T>
Column<T> Gather(const Column<T>& values, const Column<uint32_t>& rows) {
  Column<T> gathered(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) gathered[i] = values[rows[i]];
  return gathered;
}

// Sorts the track's rows and removes `dropped`, which is in rising order.
void Reorder(Track& track, const std::vector<uint32_t>& dropped) {
  Column<uint32_t> rows(track.size() - dropped.size());
  for (uint32_t row = 0, kept = 0; row < track.size(); ++row) {
    if (!std::ranges::binary_search(dropped, row)) rows[kept++] = row;
  }
  std::ranges::stable_sort(rows, [&](uint32_t a, uint32_t b) { return Precedes(track, a, b); });
  track.start = Gather(track.start, rows);
  track.duration = Gather(track.duration, rows);
  track.type = Gather(track.type, rows);
  if (!track.correlation_id.empty()) track.correlation_id = Gather(track.correlation_id, rows);
  if (!track.own_duration.empty()) track.own_duration = Gather(track.own_duration, rows);
  if (!track.range_id.empty()) track.range_id = Gather(track.range_id, rows);
  track.stored_index = std::move(rows);
}

void PrepareToFill(Track& track) {
  for (auto* times : {&track.start, &track.duration, &track.own_duration}) times->PrepareToFill();
  for (auto* ids : {&track.type, &track.correlation_id, &track.range_id}) ids->PrepareToFill();
}

class TraceBuilder {
 public:
  TraceBuilder(std::shared_ptr<const FileReader> file, Layout layout)
      : file_(std::move(file)), layout_(std::move(layout)), sources_(layout_.planes.size()) {}

  absl::StatusOr<Trace> Build() {
    trace_.origin_unix_ns = FindOrigin(layout_);
    trace_.planes.resize(layout_.planes.size());
    for (size_t i = 0; i < layout_.planes.size(); ++i) FP_RETURN_IF_ERROR(PlanPlane(i));

    FP_RETURN_IF_ERROR(ParallelForUntilError(types_.size(), [&](size_t i) {
      // A plane with no events may hold gigabytes of HLO, which can wait until it is asked for.
      return layout_.planes[i].lines.empty() ? absl::OkStatus() : types_[i].ReadMetadata(*file_);
    }));
    ParallelFor(tasks_by_track_.size(),
                [&](size_t i) { PrepareToFill(*tasks_[tasks_by_track_[i].first].track); });
    results_.resize(tasks_.size());
    FP_RETURN_IF_ERROR(ParallelForUntilError(tasks_.size(), [&](size_t i) {
      FP_ASSIGN_OR_RETURN(results_[i], DecodeChunk(*file_, tasks_[i]));
      return absl::OkStatus();
    }));
    ParallelFor(tasks_by_track_.size(), [&](size_t i) { FinishTrack(tasks_by_track_[i]); });
    Finish();
    return std::move(trace_);
  }

 private:
  struct TaskRange {
    size_t first;
    size_t last;
    TrackSource* source;
  };

  // Makes the plane's tracks at their full size, and a task for each chunk.
  absl::Status PlanPlane(size_t index) {
    const PlaneLayout& layout = layout_.planes[index];
    Plane& plane = trace_.planes[index];
    plane.name = layout.name;
    plane.kind = KindOfPlane(layout.name);
    types_.emplace_back(layout, plane);

    // Lines with one id are one timeline. The name is compared too, for writers that set no ids.
    std::map<std::pair<int64_t, std::string_view>, size_t> track_of;
    std::vector<std::vector<const LineLayout*>> lines_by_track;
    for (const LineLayout& line : layout.lines) {
      const auto [entry, is_new] = track_of.try_emplace({line.id, line.name}, track_of.size());
      if (is_new) lines_by_track.emplace_back();
      lines_by_track[entry->second].push_back(&line);
    }
    plane.tracks.resize(lines_by_track.size());
    sources_[index].tracks.resize(lines_by_track.size());
    for (size_t i = 0; i < lines_by_track.size(); ++i) {
      FP_RETURN_IF_ERROR(PlanTrack(lines_by_track[i], plane.tracks[i], sources_[index].tracks[i]));
    }
    return absl::OkStatus();
  }

  absl::Status PlanTrack(const std::vector<const LineLayout*>& lines, Track& track,
                         TrackSource& source) {
    track.id = lines.front()->id;
    track.name = lines.front()->name;
    const size_t first_task = tasks_.size();
    size_t events = 0;
    for (const LineLayout* line : lines) {
      for (const Chunk& chunk : line->chunks) {
        tasks_.push_back({chunk, &types_.back(), &track, events, StartOf(*line)});
        source.chunks.push_back(chunk);
        events += chunk.events;
      }
    }
    if (events > UINT32_MAX) {
      return absl::ResourceExhaustedError("one of its threads has more than 2^32 events");
    }
    track.start = Column<Picos>(events);
    track.duration = Column<Picos>(events);
    track.type = Column<uint32_t>(events);
    const TypeTable& types = types_.back();
    if (types.MayHave(Role::kCorrelationId)) track.correlation_id = Column<uint32_t>(events);
    if (types.MayHave(Role::kDeviceDuration)) track.own_duration = Column<Picos>(events);
    if (types.MayHave(Role::kRangeId)) track.range_id = Column<uint32_t>(events);
    if (events > 0) tasks_by_track_.push_back({first_task, tasks_.size(), &source});
    return absl::OkStatus();
  }

  // Subtracts in nanoseconds first: Unix time in picoseconds overflows.
  Picos StartOf(const LineLayout& line) {
    int64_t nanoseconds = line.timestamp_ns;
    if (nanoseconds >= kFirstUnixNs) nanoseconds -= *trace_.origin_unix_ns;
    const int64_t clamped = std::clamp(nanoseconds, -kMaxPicos / 1000, kMaxPicos / 1000);
    clamped_times_ += clamped != nanoseconds;
    return clamped * 1000;
  }

  void FinishTrack(TaskRange range) {
    Track& track = *tasks_[range.first].track;
    bool sorted = true;
    std::vector<uint32_t> dropped;
    std::optional<Interval> own_extent;
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    for (size_t i = range.first; i < range.last; ++i) {
      const size_t row = tasks_[i].first_event;
      sorted = sorted && results_[i].sorted && (row == 0 || !Precedes(track, row, row - 1));
      append(track.step_markers, results_[i].step_markers);
      append(track.run_parts, results_[i].run_parts);
      append(track.aggregated, results_[i].aggregated);
      append(dropped, results_[i].aggregated_rows);
      if (const Interval own = results_[i].own_extent; own.length() >= 0) Extend(own_extent, own);
      range.source->stat_ids.insert(results_[i].stat_ids.begin(), results_[i].stat_ids.end());
    }
    if (own_extent) track.own_extent.emplace(own_extent->begin, own_extent->end);
    if (!sorted || !dropped.empty()) Reorder(track, dropped);
    track.ListTypesUsed(tasks_[range.first].types->size());
  }

  void Finish() {
    Picos begin = kMaxPicos;
    Picos end = -kMaxPicos;
    for (const ChunkResult& result : results_) {
      begin = std::min(begin, result.begin);
      end = std::max(end, result.end);
      clamped_times_ += result.clamped_times;
    }
    if (begin <= end) std::tie(trace_.begin, trace_.end) = std::pair(begin, end);

    trace_.warnings = layout_.notes;
    for (const std::string& error : layout_.errors) {
      trace_.warnings.push_back("the profiler recorded an error: " + error);
    }
    for (const std::string& warning : layout_.warnings) {
      trace_.warnings.push_back("the profiler recorded a warning: " + warning);
    }
    if (clamped_times_ > 0) {
      trace_.warnings.push_back(
          fmt::format("{} out of range (a negative duration, or over 26 days) moved to the limit",
                      CountOf(clamped_times_, "time")));
    }

    trace_.machine = layout_.machine;
    trace_.source_bytes = file_->size();
    for (size_t i = 0; i < sources_.size(); ++i) {
      PlaneLayout& layout = layout_.planes[i];
      trace_.planes[i].arguments = std::move(layout.stats);
      sources_[i].entries = types_[i].TakeEntries();
      sources_[i].stat_names = std::move(layout.stat_names);
      sources_[i].event_metadata = std::move(layout.event_metadata);
      sources_[i].holds_programs = layout.name == "/host:metadata";
    }
    trace_.details = MakeDetails(file_, std::move(sources_));
  }

  std::shared_ptr<const FileReader> file_;
  Layout layout_;
  Trace trace_;
  std::vector<PlaneSource> sources_;
  std::deque<TypeTable> types_;
  std::vector<ChunkTask> tasks_;
  std::vector<TaskRange> tasks_by_track_;
  std::vector<ChunkResult> results_;
  uint64_t clamped_times_ = 0;
};

absl::StatusOr<Trace> Decode(const std::shared_ptr<const FileReader>& file, Layout layout) {
  const auto is_real = [](const PlaneLayout& p) { return !p.name.empty() || !p.lines.empty(); };
  if (std::ranges::none_of(layout.planes, is_real) && layout.errors.empty() &&
      layout.warnings.empty()) {
    return absl::DataLossError("not a profile: it holds no planes");
  }
  FP_ASSIGN_OR_RETURN(Trace trace, TraceBuilder(file, std::move(layout)).Build());
  FP_RETURN_IF_ERROR(file->CheckUnchanged());

  return trace;
}

absl::StatusOr<Trace> DecodeAnyForm(std::shared_ptr<const FileReader> file, size_t chunk_size) {
  FP_ASSIGN_OR_RETURN(const bool is_riegeli, riegeli::HasSignature(*file));
  if (is_riegeli) {
    FP_ASSIGN_OR_RETURN(file, OpenMerged(*file));
  }
  FP_ASSIGN_OR_RETURN(
      Layout layout, ScanLayout(*file, is_riegeli ? Planes::kInParts : Planes::kWhole, chunk_size));
  return Decode(file, std::move(layout));
}

}  // namespace
}  // namespace xspace

absl::StatusOr<Trace> ReadXSpace(std::shared_ptr<const FileReader> file, size_t chunk_size) {
  absl::StatusOr<Trace> trace = xspace::DecodeAnyForm(file, chunk_size);
  if (!trace.ok()) return Diagnose(*file, trace.status());
  return trace;
}

}  // namespace fleetprof
