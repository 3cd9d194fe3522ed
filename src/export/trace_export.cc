#include "export/trace_export.h"

#include <fmt/core.h>

#include "base/in_order.h"
#include "base/text.h"
#include "export/encoding.h"
#include "export/nesting_lanes.h"

namespace fleetprof {
namespace {

void SpreadOverThreads(const ChosenTrack& chosen, ThreadedTrack& threaded) {
  const Track& track = threaded.track;
  threaded.lanes = Column<uint32_t>(track.size());
  NestingLanes lanes;
  for (size_t event = 0, block_end = 0; event < track.size(); ++event) {
    threaded.lanes[event] = ThreadedTrack::kLeftOut;
    if (!chosen.is_wanted(event)) continue;
    const size_t lane = lanes.Place(NearestNs(track.start[event]), NearestNs(track.end(event)));
    threaded.lanes[event] = lane;
    threaded.threads = std::max(threaded.threads, lane + 1);
    ++threaded.events;
    if (event < block_end) continue;
    threaded.blocks.push_back(event);
    block_end = event + ThreadedTrack::kBlockEvents;
  }
}

// Whichever of a track's blocks starts first makes the encoder, and the last to end drops it.
struct EncodedTrack {
  std::once_flag made;
  absl::StatusOr<std::unique_ptr<TrackEncoder>> encoder;
  std::atomic<size_t> blocks_done = 0;
};

}  // namespace

struct TraceExport::Piece : Gzip::Piece {
  size_t size() const { return deflated.size(); }
};

ExportFormat ExportFormat::OfName(std::string_view name) {
  const bool is_gzipped = EndsWithIgnoringCase(name, ".gz");
  if (is_gzipped) name.remove_suffix(3);
  const bool is_perfettos =
      EndsWithIgnoringCase(name, ".pftrace") || EndsWithIgnoringCase(name, ".perfetto-trace");
  return {is_perfettos ? kPerfetto : kChromeJson, is_gzipped};
}

std::string ThreadedTrack::ThreadName(size_t lane) const {
  const std::string name = track.name.empty() ? fmt::format("Thread {}", track.id) : track.name;
  return lane == 0 ? name : fmt::format("{} (overlap {})", name, lane);
}

std::string DescribeBinary(const ArgumentView::Binary& binary) {
  return "(" + CountOf(binary.bytes.size(), "byte") + ")";
}

TraceExport::TraceExport(ExportFormat format, ByteSink sink)
    : encoding_(format.kind == ExportFormat::kPerfetto ? PerfettoEncoding() : ChromeJsonEncoding()),
      sink_(std::move(sink)) {
  if (format.is_gzipped) gzip_.emplace(Gzip::Effort::kFastest);
}

TraceExport::~TraceExport() = default;

absl::Status TraceExport::AddHost(std::string_view name, const Trace& trace, int64_t shift_ns,
                                  std::span<const ChosenTrack> tracks) {
  std::vector<ThreadedTrack> threaded;
  for (const auto& [plane, track, is_wanted] : tracks) {
    threaded.push_back(
        {trace.planes[plane], trace.planes[plane].tracks[track], plane, track, shift_ns});
  }
  ParallelFor(tracks.size(), [&](size_t t) { SpreadOverThreads(tracks[t], threaded[t]); });

  std::vector<std::pair<size_t, size_t>> tasks;  // A track, and one of its blocks.
  const ThreadedTrack* previous = nullptr;
  for (size_t t = 0; t < threaded.size(); ++t) {
    ThreadedTrack& each = threaded[t];
    if (each.events == 0) continue;
    const bool begins_process = previous == nullptr || previous->plane_index != each.plane_index;
    if (begins_process) each.process_name = fmt::format("{} {}", name, each.plane.name);
    each.process = begins_process ? ++last_id_ : previous->process;
    each.first_thread = last_id_ + 1;
    last_id_ += static_cast<int64_t>(each.threads);
    events_written_ += each.events;
    for (size_t block = 0; block < each.blocks.size(); ++block) tasks.emplace_back(t, block);
    previous = &each;
  }

  std::vector<EncodedTrack> encoded(threaded.size());
  const auto new_maker = [&] {
    return [&, arguments = trace.details->NewArgumentReader(), out = BlockOutput()](
               size_t task, const PieceSink<Piece>& give) mutable -> absl::Status {
      const ThreadedTrack& track = threaded[tasks[task].first];
      EncodedTrack& state = encoded[tasks[task].first];
      std::call_once(state.made, [&] { state.encoder = encoding_->For(track, *arguments); });
      FP_RETURN_IF_ERROR(state.encoder.status());
      out.sink = [&](std::string_view piece) { return give(Pack(encoding_->Wrap(piece))); };
      FP_RETURN_IF_ERROR((*state.encoder)->WriteBlock(tasks[task].second, *arguments, out));
      if (++state.blocks_done == track.blocks.size()) state.encoder->reset();
      return out.Flush();
    };
  };
  return MakeInOrder<Piece>(tasks.size(), new_maker,
                            [&](Piece piece) { return Write(std::move(piece)); });
}

absl::Status TraceExport::Finish(std::span<const Problem> problems) {
  std::vector<std::string> lines;
  for (const Problem& problem : problems) lines.push_back(problem.file + ": " + problem.message);
  return Write(Pack(encoding_->Tail(lines)), /*is_last=*/true);
}

TraceExport::Piece TraceExport::Pack(std::string bytes) const {
  return {gzip_ ? gzip_->Deflate(bytes) : Gzip::Piece{std::move(bytes)}};
}

absl::Status TraceExport::Write(Piece piece, bool is_last) {
  if (!std::exchange(has_begun_, true)) FP_RETURN_IF_ERROR(Write(Pack(encoding_->Head())));
  return sink_(gzip_ ? gzip_->Add(std::move(piece), is_last) : std::move(piece.deflated));
}

}  // namespace fleetprof
