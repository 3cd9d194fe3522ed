#include "query/event_index.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "base/spill.h"
#include "model/nesting.h"

namespace fleetprof::sql {
namespace {

// They have the places in the file that no timed event has.
SpillVector<uint32_t> StoredIndexesOfAggregated(const Track& track) {
  std::vector<bool> is_timed(track.size() + track.aggregated.size());
  for (size_t row = 0; row < track.size(); ++row) is_timed[track.StoredIndex(row)] = true;
  SpillVector<uint32_t> indexes;
  for (uint32_t stored = 0; stored < is_timed.size(); ++stored) {
    if (!is_timed[stored]) indexes.push_back(stored);
  }
  return indexes;
}

}  // namespace

IdRange IdRange::Between(double low, double high) const {
  const auto bounded = [](double id) { return static_cast<int64_t>(std::clamp(id, -1.0, 0x1p62)); };
  return Within({bounded(std::ceil(low)), bounded(std::floor(high)) + 1});
}

TrackEvents::TrackEvents(const TimelineHost& host, size_t plane, size_t track, int64_t first_id)
    : host_(&host),
      plane_(plane),
      track_index_(track),
      whole_plane_(&host.trace().planes[plane]),
      track_(&whole_plane_->tracks[track]),
      ids_{first_id, first_id + static_cast<int64_t>(track_->size() + track_->aggregated.size())},
      labels_(host.whole()->LabelsOf(plane, track)),
      steps_{&host.summary.steps.Of(plane, {.is_op = false}),
             &host.summary.steps.Of(plane, {.is_op = true})} {}

Interval TrackEvents::SpanOf(StepRange steps) const {
  return Hull(steps_[0]->Span(steps), steps_[1]->Span(steps));
}

std::string_view TrackEvents::TextOfType(uint32_t index, TypeText which) const {
  const EventType& type = plane().types[index];
  const Label& label = labels_[index];
  switch (which) {
    case TypeText::kName:
      return type.name;
    case TypeText::kOp:
      return label.is_op ? std::string_view(host_->whole()->ops[label.op].name)
                         : std::string_view();
    case TypeText::kLongName:
      return type.long_name;
    case TypeText::kCategory:
      return type.category;
    case TypeText::kProgram:
      return type.program;
    case TypeText::kKind:
      break;
  }
  const bool shows_steps = track_->role == TrackRole::kSteps;
  return NameOf(shows_steps ? Activity::kStep : label.activity);
}

void TrackEvents::MeasureSelfTimes() {
  if (self_times_.empty()) self_times_ = SelfTimesOf(*track_, labels_, 0, track_->size());
}

std::span<const uint32_t> TrackEvents::RowsWith(TypeText which, std::string_view text) {
  RowsByText& rows_by_text = rows_by_text_[which];
  if (rows_by_text.empty()) {
    absl::flat_hash_map<uint32_t, SpillVector<uint32_t>*> by_type;
    for (uint32_t row = 0; row < ids_.size(); ++row) {
      SpillVector<uint32_t>*& rows = by_type[TypeIndexOf(row)];
      if (rows == nullptr) rows = &rows_by_text[TextOfType(TypeIndexOf(row), which)];
      rows->push_back(row);
    }
  }
  const auto found = rows_by_text.find(text);
  return found == rows_by_text.end() ? std::span<const uint32_t>() : found->second;
}

uint32_t TrackEvents::StoredIndex(size_t row) {
  if (row < track_->size()) return track_->StoredIndex(row);
  if (stored_aggregated_.empty()) stored_aggregated_ = StoredIndexesOfAggregated(*track_);
  return stored_aggregated_[row - track_->size()];
}

EventIndex::EventIndex(std::shared_ptr<const Timeline> timeline) : timeline_(std::move(timeline)) {
  for (const auto& host : timeline_->hosts) {
    const int64_t first_id = ids().end;
    for (size_t p = 0; p < host->trace().planes.size(); ++p) {
      for (size_t t = 0; t < host->trace().planes[p].tracks.size(); ++t) {
        TrackEvents events(*host, p, t, ids().end);
        if (events.ids().size() > 0) tracks_.push_back(std::move(events));
      }
    }
    ids_by_host_[host->name] = {first_id, ids().end};
  }
}

IdRange EventIndex::IdsOfHost(std::string_view name) const {
  const auto found = ids_by_host_.find(name);
  return found == ids_by_host_.end() ? IdRange() : found->second;
}

TrackEvents& EventIndex::TrackOf(int64_t id) {
  if (last_track_ == nullptr || id < last_track_->ids().begin || id >= last_track_->ids().end) {
    last_track_ = &*std::ranges::partition_point(
        tracks_, [id](const TrackEvents& track) { return track.ids().end <= id; });
  }
  return *last_track_;
}

absl::Status EventIndex::ReadArguments(int64_t id) {
  last_id_ = -1;
  TrackEvents& track = TrackOf(id);
  const uint32_t stored = track.StoredIndex(id - track.ids().begin);
  FP_ASSIGN_OR_RETURN(
      last_arguments_,
      ReaderFor(track.host()).Read(track.plane_index(), track.track_index(), stored));
  last_id_ = id;
  return absl::OkStatus();
}

ArgumentReader& EventIndex::ReaderFor(const TimelineHost& host) {
  constexpr size_t kReadersKept = 8;
  const auto held =
      std::ranges::find_if(readers_, [&](const auto& each) { return each.first == &host; });
  if (held != readers_.end()) {
    readers_.splice(readers_.begin(), readers_, held);
  } else {
    if (readers_.size() == kReadersKept) readers_.pop_back();
    readers_.emplace_front(&host, host.trace().details->NewArgumentReader());
  }
  return *readers_.front().second;
}

}  // namespace fleetprof::sql
