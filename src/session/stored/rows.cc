#include "session/stored/rows.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "base/spill.h"
#include "session/stored/forms.h"

namespace fleetprof::stored {

// Where a row lies in its file.
struct RowParts {
  Part outline;
  Part types;
  std::vector<Part> blocks;
  bool has_own_durations = false;
  std::optional<Part> overruns;
};

template <>
struct Form<Plane::Kind> : EnumForm<Plane::Kind::kOther> {};
template <>
struct Form<RowKind> : EnumForm<RowKind::kGaps> {};

template <>
struct Form<Direction> : EnumForm<Direction::kOnDevices> {};
template <>
struct Form<ThreadCall> : EnumForm<ThreadCall::kGive> {};

FP_STORED_FIELDS(EventType, name, long_name, op, program, category, scope, program_id, stored_id,
                 device_ordinal, marks_step, marks_request, has_correlation_id, is_replayed,
                 is_input_stage, is_eager_call);
FP_STORED_FIELDS(Label, activity, direction, call, is_op, yields, is_kernel, is_bare_kernel,
                 is_framework_op, is_python_frame, is_noise, unit, op);
FP_STORED_FIELDS(RowPlane, index, name, kind);
FP_STORED_FIELDS(RowFacts, name, plane, stored_track, kind, runs_ops, is_op_line, extent,
                 lane_sizes);
FP_STORED_FIELDS(RowParts, outline, types, blocks, has_own_durations, overruns);
FP_STORED_FIELDS(Overrun, event, length);
FP_STORED_FIELDS(Density, begin, part_length, counts);

namespace {

constexpr size_t kBlockEvents = 1 << 18;
constexpr size_t kLeastEventBytes = 3;

// Numbers a row's types in the order of their first use.
class TypeWriter {
 public:
  explicit TypeWriter(const RowTypes& all) : all_(all), numbers_(all.types.size(), kUnused) {}

  uint32_t NumberOf(uint32_t type) {
    if (numbers_[type] == kUnused) {
      numbers_[type] = types_.size();
      types_.push_back(all_.types[type]);
      labels_.push_back(all_.labels[type]);
    }
    return numbers_[type];
  }

  void KeepOnlyNames() {
    for (EventType& type : types_) type = {.name = type.name};
  }

  std::string Finish() const { return Encode(types_, labels_); }

 private:
  static constexpr uint32_t kUnused = UINT32_MAX;

  const RowTypes& all_;
  std::vector<uint32_t> numbers_;
  std::vector<EventType> types_;
  std::vector<Label> labels_;
};

// The types point into the bytes, so they keep them. `read_rest` is for what follows them.
std::optional<RowTypes> DecodeTypes(std::optional<std::string> bytes,
                                    const std::function<void(Decoder&, size_t count)>& read_rest) {
  if (!bytes) return std::nullopt;
  const auto held =
      std::make_shared<std::tuple<std::string, std::vector<EventType>, std::vector<Label>>>();
  auto& [text, types, labels] = *held;
  text = *std::move(bytes);
  Decoder in(text);
  in.Get(types, labels);
  if (read_rest) read_rest(in, types.size());
  if (!in.Finished() || types.size() != labels.size()) return std::nullopt;
  return RowTypes{types, labels, held};
}

// Times are written as distances from earlier ones, so any bytes give times that are in order.
uint64_t Distance(Picos from, Picos to) { return static_cast<uint64_t>(to - from); }

Picos TimeAfter(Decoder& in, Picos from, Picos latest) {
  uint64_t distance = 0;
  in.Get(distance);
  return in.Require(distance <= Distance(from, latest)) ? from + static_cast<Picos>(distance)
                                                        : from;
}

uint32_t TypeBelow(Decoder& in, size_t count) {
  uint32_t type = 0;
  in.Get(type);
  in.Require(type < count);
  return type;
}

std::string EncodeOutline(const TrackRow& row) {
  TypeWriter types(row.events->types);
  Encoder out;
  for (size_t lane = 0; lane < row.facts.lane_sizes.size(); ++lane) {
    Picos time = row.facts.extent.begin;
    for (const Cluster& cluster : row.events->index.Outline(lane)) {
      out.Put(cluster.count, Distance(time, cluster.begin), Distance(cluster.begin, cluster.end),
              types.NumberOf(cluster.type));
      if (cluster.count > 1) out.Put(Distance(0, cluster.duration));
      time = cluster.end;
    }
  }
  types.KeepOnlyNames();
  return types.Finish() + std::move(out).Finish();
}

std::vector<Cluster> DecodeLane(Decoder& in, Interval extent, uint32_t events, size_t types) {
  std::vector<Cluster> lane;
  for (Picos time = extent.begin; events > 0 && in.ok(); time = lane.back().end) {
    Cluster& cluster = lane.emplace_back();
    in.Get(cluster.count);
    if (in.Require(cluster.count > 0 && cluster.count <= events)) events -= cluster.count;
    cluster.begin = TimeAfter(in, time, extent.end);
    cluster.end = TimeAfter(in, cluster.begin, extent.end);
    cluster.type = TypeBelow(in, types);
    const Picos length = cluster.end - cluster.begin;
    cluster.duration = cluster.count > 1 ? TimeAfter(in, 0, length) : length;
  }
  return lane;
}

RowParts EncodeRow(const TrackRow& row, const AddPart& add_part) {
  RowParts parts{.outline = add_part(EncodeOutline(row))};
  const Track& track = *row.events->track;
  TypeWriter types(row.events->types);
  for (size_t first = 0; first < track.size(); first += kBlockEvents) {
    Encoder out;
    Picos time = row.facts.extent.begin;
    for (size_t i = first; i < std::min(first + kBlockEvents, track.size()); ++i) {
      out.Put(Distance(time, track.start[i]), Distance(0, track.duration[i]),
              types.NumberOf(track.type[i]));
      if (!track.own_duration.empty()) out.Put(track.own_duration[i] - track.duration[i]);
      time = track.start[i];
    }
    parts.blocks.push_back(add_part(std::move(out).Finish()));
  }
  parts.types = add_part(types.Finish());
  parts.has_own_durations = !track.own_duration.empty();
  if (!track.overruns.empty()) parts.overruns = add_part(Encode(track.overruns));
  return parts;
}

bool DecodeBlock(std::string_view bytes, Interval extent, size_t first, size_t types,
                 Track& track) {
  Decoder in(bytes);
  Picos time = extent.begin;
  for (size_t i = first; i < std::min(first + kBlockEvents, track.size()); ++i) {
    track.start[i] = time = TimeAfter(in, time, extent.end);
    track.duration[i] = TimeAfter(in, time, extent.end) - time;
    track.type[i] = TypeBelow(in, types);
    if (track.own_duration.empty()) continue;
    Picos excess = 0;
    in.Get(excess);
    const bool is_time =
        in.Require(excess >= -track.duration[i] && excess <= kMaxPicos - track.duration[i]);
    track.own_duration[i] = track.duration[i] + (is_time ? excess : 0);
  }
  return in.Finished();
}

bool DecodeOverruns(const std::optional<std::string>& bytes, Track& track) {
  if (!bytes) return false;
  Decoder in(*bytes);
  in.Get(track.overruns);
  const auto is_sound = [&](Overrun each) {
    return each.event < track.size() && each.length > 0 && each.length <= 2 * kMaxPicos;
  };
  return in.Finished() && std::ranges::is_sorted(track.overruns, {}, &Overrun::event) &&
         std::ranges::all_of(track.overruns, is_sound);
}

bool IsSound(const RowFacts& facts, const RowParts& parts) {
  const uint64_t events = facts.EventCount();
  return events > 0 && events <= UINT32_MAX && facts.extent.length() >= 0 &&
         parts.blocks.size() == (events + kBlockEvents - 1) / kBlockEvents &&
         (facts.plane || (!facts.stored_track && !facts.runs_ops));
}

void DecodeCounter(Decoder& in, std::vector<CounterRow>& counters) {
  std::string name;
  std::optional<RowPlane> plane;
  bool counts_bytes = false;
  SpillVector<Picos> times;
  SpillVector<double> values;
  in.Get(name, plane, counts_bytes, times, values);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!in.Require(!times.empty() && times.size() == values.size() &&
                  std::ranges::is_sorted(times) && times.front() >= -kMaxPicos &&
                  times.back() <= kMaxPicos && std::ranges::all_of(values, is_finite))) {
    return;
  }
  counters.push_back({std::move(name), std::move(plane), counts_bytes,
                      CounterIndex(std::move(times), std::move(values))});
}

class RowInFile final : public StoredRow {
 public:
  RowInFile(std::shared_ptr<const File> file, RowFacts facts, RowParts parts)
      : file_(std::move(file)), facts_(std::move(facts)), parts_(std::move(parts)) {}

  std::optional<RowOutline> ReadOutline() const override;
  std::optional<RowTypes> ReadTypes() const override;
  std::shared_ptr<const RowEvents> ReadEvents(RowTypes types) const override;

 private:
  const std::shared_ptr<const File> file_;
  const RowFacts facts_;
  const RowParts parts_;
};

std::optional<RowOutline> RowInFile::ReadOutline() const {
  std::vector<std::vector<Cluster>> lanes;
  std::optional<RowTypes> types =
      DecodeTypes(file_->Read(parts_.outline), [&](Decoder& in, size_t count) {
        for (const uint32_t events : facts_.lane_sizes) {
          lanes.push_back(DecodeLane(in, facts_.extent, events, count));
        }
      });
  if (!types) return std::nullopt;
  return RowOutline{*std::move(types), std::move(lanes)};
}

std::optional<RowTypes> RowInFile::ReadTypes() const {
  return DecodeTypes(file_->Read(parts_.types), nullptr);
}

std::shared_ptr<const RowEvents> RowInFile::ReadEvents(RowTypes types) const {
  constexpr size_t kReadsAtOnce = 8;
  const size_t size = facts_.EventCount();
  const auto track = std::make_shared<Track>(Track{.start = Column<Picos>(size),
                                                   .duration = Column<Picos>(size),
                                                   .type = Column<uint32_t>(size)});
  if (parts_.has_own_durations) track->own_duration = Column<Picos>(size);
  std::atomic<bool> sound =
      !parts_.overruns || DecodeOverruns(file_->Read(*parts_.overruns), *track);
  ConcurrentFor(parts_.blocks.size(), std::max(kReadsAtOnce, ThreadCount()), [&](size_t i) {
    const std::optional<std::string> bytes = sound ? file_->Read(parts_.blocks[i]) : std::nullopt;
    if (!bytes ||
        !DecodeBlock(*bytes, facts_.extent, i * kBlockEvents, types.types.size(), *track)) {
      sound = false;
    }
  });
  for (size_t first = kBlockEvents; sound && first < size; first += kBlockEvents) {
    sound = track->start[first - 1] <= track->start[first];
  }
  if (!sound) return nullptr;
  auto events = std::make_shared<const RowEvents>(track, std::move(types));
  return events->LaneSizes() == facts_.lane_sizes ? events : nullptr;
}

}  // namespace

std::string EncodeRows(const RowSet& set, const AddPart& add_part) {
  Encoder head;
  head.Put(set.problems, set.density, set.rows.size());
  for (const TrackRow& row : set.rows) head.Put(row.facts, EncodeRow(row, add_part));
  head.Put(set.counters.size());
  for (const auto& [name, plane, counts_bytes, readings] : set.counters) {
    head.Put(name, plane, counts_bytes, readings.times(), readings.values());
  }
  return std::move(head).Finish();
}

void KeepRows(Kind kind, const HostFile& host, const RowSet& set) {
  KeepInCache(CacheKey(kind, host), [&](const AddPart& add) { return EncodeRows(set, add); });
}

std::shared_ptr<const RowSet> OpenRows(const std::shared_ptr<const File>& file) {
  if (file == nullptr) return nullptr;
  RowSet set;
  Decoder in(file->head());
  in.Get(set.problems, set.density);
  in.Require(set.density.part_length > 0);
  uint64_t events = 0;
  for (size_t left = in.Length(); left > 0 && in.ok(); --left) {
    TrackRow& row = set.rows.emplace_back();
    RowParts parts;
    in.Get(row.facts, parts);
    events += row.facts.EventCount();
    // The rows can claim no more memory than the file has bytes to fill.
    in.Require(IsSound(row.facts, parts) && file->Holds({.size = events * kLeastEventBytes}));
    row.stored = std::make_shared<const RowInFile>(file, row.facts, std::move(parts));
  }
  for (size_t left = in.Length(); left > 0 && in.ok(); --left) DecodeCounter(in, set.counters);
  return in.Finished() ? std::make_shared<const RowSet>(std::move(set)) : nullptr;
}

}  // namespace fleetprof::stored
