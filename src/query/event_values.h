// The value of each column of `events`, for SQLite's cursor and for whole columns alike.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "query/event_index.h"

namespace fleetprof::sql {

// In the order of EventsSchema.
enum EventColumn {
  kId,
  kHost,
  kDevice,
  kTrack,
  kName,
  kStartMs,
  kEndMs,
  kDurationUs,
  kSelfUs,
  kStep,
  kKind,
  kProgram,
  kProgramId,
  kOp,
  kCategory,
  kOccurrences,
  kTrackId,
  kLongName,
  kExecutions,
};

std::optional<TypeText> TypeTextOf(int column);

// Empty for the host's own threads.
std::string_view DeviceOf(const Plane& plane);

// Whether all events of a track have the same text in that column.
inline bool IsOfTrack(int column) {
  return column == kHost || column == kDevice || column == kTrack || column == kTrackId;
}

// Every text column follows from an event's track and type. The result lies in `digits` if that is
// no longer empty, and otherwise lasts as long as the events.
std::optional<std::string_view> TextValue(const TrackEvents& events, uint32_t type, int column,
                                          std::string& digits);

// For the columns from kStartMs to kSelfUs.
[[gnu::always_inline]] inline std::optional<double> TimeValue(TrackEvents& events, size_t row,
                                                              int column) {
  const auto in_us = [](Picos time) { return static_cast<double>(time) / 1e6; };
  if (column == kSelfUs) return in_us(events.SelfTime(row));
  const Track& track = events.track();
  const AggregatedEvent* total = events.Aggregated(row);
  if (column == kDurationUs) return in_us(total ? total->duration : track.duration[row]);
  if (total != nullptr) return std::nullopt;
  return events.SessionMs(column == kStartMs ? track.start[row] : track.end(row));
}

// For kOccurrences and kExecutions.
[[gnu::always_inline]] inline std::optional<uint64_t> CountValue(const TrackEvents& events,
                                                                 size_t row, int column) {
  const AggregatedEvent* total = events.Aggregated(row);
  if (column == kOccurrences) return total ? total->occurrences : 1;
  const Label& label = events.LabelOf(row);
  if (!label.is_op) return std::nullopt;
  return total ? total->occurrences : label.is_bare_kernel || !events.track().Continues(row);
}

// Gives kStep. It tries the last answer first, since a track's events come in order of time.
class StepFinder {
 public:
  [[gnu::always_inline]] std::optional<int64_t> NumberOf(const TrackEvents& events, size_t row) {
    if (events.Aggregated(row) != nullptr) return std::nullopt;
    const Steps& steps = events.StepsOf(row);
    const Picos start = events.track().start[row];
    Answer& last = last_[events.LabelOf(row).is_op];
    if (&steps != last.steps || start < last.times.begin || start >= last.times.end) {
      last = Find(steps, start);
    }
    if (last.step == nullptr) return std::nullopt;
    return last.step->number;
  }

 private:
  struct Answer {
    const Steps* steps = nullptr;
    Interval times{};            // For which it holds.
    const Step* step = nullptr;  // Null between steps.
  };

  static Answer Find(const Steps& steps, Picos time);

  std::array<Answer, 2> last_;  // Ops have other steps than the events between them.
};

}  // namespace fleetprof::sql
