#include "import/xplane/xspace_events.h"

#include <algorithm>
#include <array>
#include <utility>

namespace fleetprof::xspace {
namespace {

using wire::TakeKey;
using wire::TakePayload;
using wire::TakeSmallVarint;

struct Event {
  TypeKey key;
  Picos offset = 0;
  Picos duration = 0;
  uint64_t occurrences = 0;  // Not 0 if the event is aggregated.
  uint32_t type = 0;
};

// The latest op of one name. In a loop, the next one begins with the very same stats.
struct LatestOp {
  std::string_view stats;
  TypeKey key;
  uint32_t type;
  uint64_t run_id;
};

// Whether a stat in this role means nothing without a whole number.
bool HoldsNumber(Role role) {
  return role == Role::kProgramId || role == Role::kDeviceOrdinal || role == Role::kCorrelationId ||
         role == Role::kRequest || role == Role::kIsFunction || role >= Role::kDeviceDuration;
}

bool IsScope(Role role) { return role == Role::kScope || role == Role::kOuterScope; }

// Whatever does not come in the usual order goes through protozero.
class ChunkDecoder {
 public:
  explicit ChunkDecoder(const ChunkTask& task)
      : task_(task),
        types_(*task.types),
        has_runs_(types_.MayHave(Role::kRunId) && types_.MayHave(Role::kHloOp)),
        has_own_starts_(types_.MayHave(Role::kDeviceOffset)),
        seen_roles_(std::min<size_t>(types_.stat_names().size(), task.chunk.events)) {}

  // False if the bytes do not hold the events that the first pass counted.
  bool Decode(std::string_view bytes) {
    chunk_end_ = bytes.end();
    size_t row = task_.first_event;
    const size_t last_row = row + task_.chunk.events;
    while (!bytes.empty()) {
      std::string_view rest = bytes;
      if (TakeSmallVarint(rest) != kLineEvent) {
        bytes = AfterField(bytes);
        continue;
      }
      if (row == last_row) return false;
      Store(ParseEvent(TakePayload(rest)), row++);
      bytes = rest;
    }
    return row == last_row;
  }

  ChunkResult TakeResult() {
    seen_roles_.ForEach([&](uint64_t id, uint16_t) { result_.stat_ids.push_back(id); });
    return std::move(result_);
  }

 private:
  [[gnu::noinline]] static std::string_view AfterField(std::string_view bytes) {
    protozero::pbf_reader line = Reader(bytes);
    line.next();
    line.skip();
    return bytes.substr(bytes.size() - line.length());
  }

  [[gnu::always_inline]] uint64_t TakeVarint(std::string_view& bytes) const {
    return wire::TakeVarint(bytes, chunk_end_);
  }

  [[gnu::always_inline]] Event ParseEvent(std::string_view bytes) {
    Event event;
    if (TakeKey(bytes, kEventMetadataId)) event.key.metadata_id = TakeSmallVarint(bytes);
    if (TakeKey(bytes, kEventOffsetPs)) event.offset = static_cast<Picos>(TakeVarint(bytes));
    if (TakeKey(bytes, kEventDurationPs)) event.duration = static_cast<Picos>(TakeVarint(bytes));
    const char* const first_stat = bytes.data();
    LatestOp& latest = latest_ops_[event.key.metadata_id % latest_ops_.size()];
    const bool repeats = has_runs_ && latest.key.metadata_id == event.key.metadata_id &&
                         !latest.stats.empty() && bytes.starts_with(latest.stats);
    if (repeats) {
      bytes.remove_prefix(latest.stats.size());
      event.key = latest.key;
      run_id_ = latest.run_id;
    }
    const char* telling_end = nullptr;  // Of the last stat that means something here.
    while (TakeKey(bytes, kEventStat)) {
      if (ReadStat(TakePayload(bytes), event.key)) telling_end = bytes.data();
    }
    if (repeats && telling_end == nullptr && bytes.empty()) {
      event.type = latest.type;
      return event;
    }
    if (!bytes.empty()) ParseInAnyOrder(bytes, event);
    if (!scope_.empty()) TakeScope(event.key);
    event.type = types_.TypeOf(event.key);
    if (has_runs_ && run_id_ && bytes.empty() && SaysOnlyItsRun(event.key))
      latest = {{first_stat, telling_end}, event.key, event.type, *run_id_};
    return event;
  }

  // Whether the event being read has no number of its own but that of its run.
  bool SaysOnlyItsRun(const TypeKey& key) const {
    return key.Has(Role::kHloOp) && device_duration_ < 0 && device_offset_ < 0 && range_id_ == 0 &&
           !key.Has(Role::kCorrelationId) && !key.Has(Role::kStepNumber);
  }

  [[gnu::noinline]] void ParseInAnyOrder(std::string_view bytes, Event& event) {
    for (protozero::pbf_reader reader = Reader(bytes); reader.next();) {
      switch (reader.tag_and_type()) {
        case kEventMetadataId:
          event.key.metadata_id = reader.get_uint64();
          break;
        case kEventOffsetPs:
          event.offset = reader.get_int64();
          event.occurrences = 0;
          break;
        case kEventDurationPs:
          event.duration = reader.get_int64();
          break;
        case kEventOccurrences:
          event.occurrences = std::max<int64_t>(reader.get_int64(), 1);
          break;
        case kEventStat:
          ReadAnyStat(TakeBytes(reader), event.key);
          break;
        default:
          reader.skip();
      }
    }
  }

  [[gnu::always_inline]] void TakeNumber(Role role, uint64_t value, TypeKey& key) {
    if (role >= Role::kDeviceDuration) {
      if (role == Role::kRunId) run_id_ = value;
      if (role == Role::kDeviceDuration) device_duration_ = static_cast<Picos>(value);
      if (role == Role::kDeviceOffset) device_offset_ = static_cast<Picos>(value);
      if (role == Role::kRangeId) range_id_ = value;
      if (role == Role::kGraphId) in_graph_ = value > 0;
      return;
    }
    if (role == Role::kCorrelationId) correlation_id_ = value;
    key.Set(role, value, false);
  }

  [[gnu::always_inline]] Role See(uint64_t stat_id) {
    uint16_t& seen = seen_roles_[stat_id];
    if (seen == 0) [[unlikely]]
      seen = 1 + static_cast<uint16_t>(types_.RoleOf(stat_id));
    return static_cast<Role>(seen - 1);
  }

  // False if the stat has no role.
  [[gnu::always_inline]] bool ReadStat(std::string_view bytes, TypeKey& key) {
    std::string_view rest = bytes;
    if (TakeKey(rest, kStatMetadataId)) {
      const uint64_t id = TakeSmallVarint(rest);
      const Role role = See(id);
      if (role == Role::kNone) return false;
      if (IsScope(role)) {
        SeeScope(role, bytes);
        return true;
      }
      const bool is_text = role == Role::kHloOp || role == Role::kHloModule;
      if (role != Role::kStepNumber &&
          (is_text ? TakeKey(rest, kStatReference)
                   : TakeKey(rest, kStatInt64) || TakeKey(rest, kStatUint64))) {
        TakeNumber(role, TakeVarint(rest), key);
        return true;
      }
    }
    ReadAnyStat(bytes, key);
    return true;
  }

  [[gnu::noinline]] void ReadAnyStat(std::string_view bytes, TypeKey& key) {
    const Stat stat = ParseStat(bytes);
    const Role role = See(stat.id);
    if (role == Role::kNone) return;
    if (IsScope(role)) return SeeScope(role, bytes);
    if (role == Role::kStepNumber) step_number_ = stat.View(types_.stat_names()).Integer();
    if (HoldsNumber(role)) {
      const std::optional<int64_t> number = stat.View(types_.stat_names()).Integer();
      if (number) TakeNumber(role, static_cast<uint64_t>(*number), key);
      return;
    }
    const bool is_text = role == Role::kHloOp || role == Role::kHloModule;
    if (!is_text) return TakeNumber(role, stat.bits, key);
    TakeText(role, stat, key);
  }

  void TakeText(Role role, const Stat& stat, TypeKey& key) {
    if (stat.value_field == kStatReference) return key.Set(role, stat.bits, false);
    key.Set(role, types_.InternText(stat.bytes), true);
  }

  // Old GPU profilers give only the outermost annotation.
  void SeeScope(Role role, std::string_view stat) {
    if (role == Role::kScope || scope_.empty()) scope_ = stat;
  }

  // Within a program the annotations name only that program, so they are not even parsed. Nor are
  // those of a host's events, such as the op that asked for memory, unless they name an eager op.
  [[gnu::noinline]] void TakeScope(TypeKey& key) {
    const std::string_view stat = std::exchange(scope_, {});
    if (key.Has(Role::kHloOp) || (types_.is_of_host() && !key.Has(Role::kIsFunction))) return;
    TakeText(Role::kScope, ParseStat(stat), key);
  }

  Picos Clamp(Picos value, Picos low) {
    if (value >= low && value <= kMaxPicos) [[likely]]
      return value;
    ++result_.clamped_times;
    return std::clamp(value, low, kMaxPicos);
  }

  [[gnu::always_inline]] void AddToRun(const RunPart& op, const TypeKey& key) {
    const std::pair program(key.program_id, key.device_ordinal);
    std::vector<RunPart>& parts = result_.run_parts;
    if (std::exchange(run_program_, program) != program || parts.empty() ||
        parts.back().run_id != op.run_id) {
      return parts.push_back(op);
    }
    RunPart& part = parts.back();
    ++part.events;
    part.begin = std::min(part.begin, op.begin);
    part.end = std::max(part.end, op.end);
  }

  [[gnu::always_inline]] void Store(const Event& event, size_t row) {
    Track& track = *task_.track;
    const uint32_t type = event.type;
    const Picos duration = Clamp(event.duration, 0);
    const Picos start = Clamp(task_.line_start + Clamp(event.offset, -kMaxPicos), -kMaxPicos);
    track.start[row] = start;
    track.duration[row] = duration;
    track.type[row] = type;
    if (!track.correlation_id.empty()) track.correlation_id[row] = correlation_id_;
    if (!track.own_duration.empty()) {
      const Picos own = std::exchange(device_duration_, -1);
      track.own_duration[row] = own >= 0 && own <= kMaxPicos ? own : duration;
    }
    if (!track.range_id.empty()) {
      // A graph replays the numbers of the run that recorded it.
      const uint32_t range = std::exchange(range_id_, 0);
      track.range_id[row] = std::exchange(in_graph_, false) ? 0 : range;
    }
    const std::optional<uint64_t> run =
        has_runs_ ? std::exchange(run_id_, std::nullopt) : std::nullopt;
    const Picos own_start = std::exchange(device_offset_, -1);
    if (event.occurrences != 0) {
      result_.aggregated.push_back({type, event.occurrences, duration});
      result_.aggregated_rows.push_back(row);
      return;
    }
    if (has_own_starts_) {
      const bool is_stated = own_start >= 0 && own_start <= kMaxPicos;
      result_.own_extent = Hull(result_.own_extent,
                                is_stated ? Interval{own_start, own_start + track.OwnDuration(row)}
                                          : Interval{start, start + duration});
    }
    if (run && event.key.Has(Role::kHloOp))
      AddToRun({*run, type, 1, start, start + duration}, event.key);
    if (event.key.Has(Role::kStepNumber) || event.key.Has(Role::kStepName)) {
      result_.step_markers.push_back(
          {start, duration, type, event.key.Has(Role::kStepNumber) ? step_number_ : std::nullopt});
    }
    if (row > task_.first_event && Precedes(track, row, row - 1)) result_.sorted = false;
    result_.begin = std::min(result_.begin, start);
    result_.end = std::max(result_.end, start + duration);
  }

  const ChunkTask& task_;
  TypeTable& types_;
  const bool has_runs_;
  const bool has_own_starts_;
  ChunkResult result_;
  // Of the last events that had them.
  std::optional<int64_t> step_number_;
  uint32_t correlation_id_ = 0;
  std::pair<uint64_t, int32_t> run_program_;  // And its device.
  // Of the event being read, if it has them.
  Picos device_duration_ = -1;
  Picos device_offset_ = -1;
  std::optional<uint64_t> run_id_;
  uint32_t range_id_ = 0;
  bool in_graph_ = false;
  std::string_view scope_;
  // By stat id, one more than the role of each that an event has had.
  // Not bytes: after a store through a character type, the compiler reloads all that it holds.
  IdMap<uint16_t> seen_roles_;
  std::array<LatestOp, 128> latest_ops_{};  // By metadata id.
  const char* chunk_end_ = nullptr;
};

}  // namespace

absl::StatusOr<ChunkResult> DecodeChunk(const FileReader& file, const ChunkTask& task) {
  FP_ASSIGN_OR_RETURN(const std::string_view bytes, ReadIntoScratch(file, task.chunk.extent));
  try {
    ChunkDecoder decoder(task);
    if (decoder.Decode(bytes)) return decoder.TakeResult();
    return DamagedAt(task.chunk.extent.begin);
  } catch (const protozero::exception&) {
    return DamagedAt(task.chunk.extent.begin);
  }
}

}  // namespace fleetprof::xspace
