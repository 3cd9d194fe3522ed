// Numbers a session's events, and works out on demand what queries ask about them.
#pragma once

#include <array>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/spill.h"
#include "timeline/timeline.h"

namespace fleetprof::sql {

// From `begin` up to but not including `end`.
struct IdRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return std::max<int64_t>(end - begin, 0); }
  IdRange Within(IdRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  // The part from `low` to `high`, both included.
  IdRange Between(double low, double high) const;
};

// The texts that an event has from its type, from the most to the least selective.
enum class TypeText { kName, kOp, kLongName, kCategory, kProgram, kKind };

// The events of one track. Its rows are those of the track's columns, then its aggregated events.
class TrackEvents {
 public:
  TrackEvents(const TimelineHost& host, size_t plane, size_t track, int64_t first_id);

  const TimelineHost& host() const { return *host_; }
  size_t plane_index() const { return plane_; }
  size_t track_index() const { return track_index_; }
  const Plane& plane() const { return *whole_plane_; }
  const Track& track() const { return *track_; }
  const Label& LabelOf(size_t row) const { return labels_[TypeIndexOf(row)]; }
  const Steps& StepsOf(size_t row) const { return *steps_[LabelOf(row).is_op]; }
  // From the first start to the last end that an event of those steps may have.
  Interval SpanOf(StepRange steps) const;
  IdRange ids() const { return ids_; }

  // Null for an event that has a place in time.
  const AggregatedEvent* Aggregated(size_t row) const {
    return row < track_->size() ? nullptr : &track_->aggregated[row - track_->size()];
  }
  uint32_t TypeIndexOf(size_t row) const {
    return row < track_->size() ? track_->type[row] : Aggregated(row)->type;
  }
  std::string_view TextOfType(uint32_t index, TypeText which) const;
  double SessionMs(Picos time) const {
    return ToMs(static_cast<double>(time) + host_->clock.shift);
  }

  // Starts to fetch what most queries read of that event.
  void Prefetch(size_t row) const {
    if (row >= track_->size()) return;
    __builtin_prefetch(&track_->type[row]);
    __builtin_prefetch(self_times_.empty() ? &track_->duration[row] : &self_times_[row]);
  }

  // After this, several threads may call SelfTime at once.
  void MeasureSelfTimes();

  // The first call of each of these takes one pass over the track.
  Picos SelfTime(size_t row) {
    if (const AggregatedEvent* total = Aggregated(row)) return total->self;
    if (self_times_.empty()) [[unlikely]]
      MeasureSelfTimes();
    return self_times_[row];
  }
  std::span<const uint32_t> RowsWith(TypeText which, std::string_view text);
  uint32_t StoredIndex(size_t row);

 private:
  using RowsByText = std::unordered_map<std::string_view, SpillVector<uint32_t>>;

  const TimelineHost* host_;
  size_t plane_;
  size_t track_index_;
  const Plane* whole_plane_;
  const Track* track_;
  IdRange ids_;
  std::span<const Label> labels_;
  std::array<const Steps*, 2> steps_;  // Of other events, and of ops.

  SpillVector<Picos> self_times_;
  std::map<TypeText, RowsByText> rows_by_text_;
  SpillVector<uint32_t> stored_aggregated_;
};

// Ids count from 0 through the hosts, their planes and their tracks. For one thread.
class EventIndex {
 public:
  explicit EventIndex(std::shared_ptr<const Timeline> timeline);

  IdRange ids() const { return {0, tracks_.empty() ? 0 : tracks_.back().ids().end}; }
  IdRange IdsOfHost(std::string_view name) const;

  // These two need an id in `ids()`.
  TrackEvents& TrackOf(int64_t id);
  // Valid until the next call.
  absl::StatusOr<std::span<const ArgumentReader::Entry>> ArgumentsOf(int64_t id) {
    if (id != last_id_) FP_RETURN_IF_ERROR(ReadArguments(id));
    return last_arguments_;
  }

 private:
  absl::Status ReadArguments(int64_t id);
  ArgumentReader& ReaderFor(const TimelineHost& host);

  const std::shared_ptr<const Timeline> timeline_;
  std::vector<TrackEvents> tracks_;  // Those with events, by id.
  TrackEvents* last_track_ = nullptr;
  std::unordered_map<std::string_view, IdRange> ids_by_host_;
  // The latest used comes first.
  std::list<std::pair<const TimelineHost*, std::unique_ptr<ArgumentReader>>> readers_;
  // A query asks about one event several times in a row.
  int64_t last_id_ = -1;
  std::span<const ArgumentReader::Entry> last_arguments_;
};

}  // namespace fleetprof::sql
