#include "formats/xspace_events.h"

#include <algorithm>

namespace fleetprof::xspace {
namespace {

struct Event {
  TypeKey key;
  Picos offset = 0;
  Picos duration = 0;
  std::optional<uint64_t> occurrences;
  std::optional<int64_t> step_number;
};

class ChunkDecoder {
 public:
  explicit ChunkDecoder(const ChunkTask& task) : task_(task), types_(*task.types) {}

  // False if the bytes do not hold the events that the first pass counted.
  bool Decode(std::string_view bytes) {
    size_t row = task_.first_event;
    const size_t last_row = row + task_.chunk.events;
    for (protozero::pbf_reader line = Reader(bytes); line.next();) {
      if (line.tag_and_type() != kLineEvent) {
        line.skip();
      } else if (row == last_row) {
        return false;
      } else {
        Store(ParseEvent(line.get_message()), row++);
      }
    }
    return row == last_row;
  }

  ChunkResult TakeResult() { return std::move(result_); }

 private:
  Event ParseEvent(protozero::pbf_reader reader) {
    Event event;
    while (reader.next()) {
      switch (reader.tag_and_type()) {
        case kEventMetadataId:
          event.key.metadata_id = reader.get_uint64();
          break;
        case kEventOffsetPs:
          event.offset = reader.get_int64();
          event.occurrences.reset();
          break;
        case kEventDurationPs:
          event.duration = reader.get_int64();
          break;
        case kEventOccurrences:
          event.occurrences = std::max<int64_t>(reader.get_int64(), 1);
          break;
        case kEventStat:
          if (const std::string_view stat = TakeBytes(reader); MayMatter(stat)) {
            Apply(ParseStat(stat), event);
          }
          break;
        default:
          reader.skip();
      }
    }
    return event;
  }

  // Most stats start with a one-byte id that has no role, and need no parsing.
  bool MayMatter(std::string_view stat) const {
    if (stat.size() < 2 || stat[0] != kStatMetadataId || static_cast<int8_t>(stat[1]) < 0) {
      return true;
    }
    return types_.RoleOf(stat[1]) != Role::kNone;
  }

  void Apply(const Stat& stat, Event& event) {
    const Role role = types_.RoleOf(stat.id);
    TypeKey& key = event.key;
    switch (role) {
      case Role::kNone:
      case Role::kHloCategory:
        return;
      case Role::kHloOp:
        key.hlo_op = TextId(stat, role, key);
        break;
      case Role::kHloModule:
        key.hlo_module = TextId(stat, role, key);
        break;
      case Role::kProgramId:
        key.program_id = stat.bits;
        break;
      case Role::kDeviceOrdinal:
        key.device_ordinal = static_cast<int32_t>(stat.bits);
        break;
      case Role::kStepNumber:
        event.step_number = stat.Integer(types_.stat_names());
        break;
      default:
        break;
    }
    key.roles |= TypeKey::Bit(role);
  }

  uint64_t TextId(const Stat& stat, Role role, TypeKey& key) {
    if (stat.value_field == kStatReference) {
      key.inline_text &= ~TypeKey::Bit(role);
      return stat.bits;
    }
    key.inline_text |= TypeKey::Bit(role);
    const auto [entry, is_new] = text_ids_.try_emplace(stat.bytes);
    if (is_new) entry->second = types_.InternText(stat.bytes);
    return entry->second;
  }

  // A small cache in front of the shared table keeps hashing and locking off the common path.
  uint32_t TypeOf(const TypeKey& key) {
    const uint64_t mixed = key.metadata_id + 31 * key.hlo_op + 131 * key.device_ordinal;
    CachedType& cached = recent_types_[mixed % recent_types_.size()];
    if (!cached.filled || cached.key != key) cached = {key, types_.TypeOf(key), true};
    return cached.type;
  }

  Picos Clamp(Picos value, Picos low) {
    const Picos clamped = std::clamp(value, low, kMaxPicos);
    result_.clamped_times += clamped != value;
    return clamped;
  }

  void Store(const Event& event, size_t row) {
    Track& track = *task_.track;
    const uint32_t type = TypeOf(event.key);
    const Picos duration = Clamp(event.duration, 0);
    const Picos start = Clamp(task_.line_start + Clamp(event.offset, -kMaxPicos), -kMaxPicos);
    track.start[row] = start;
    track.duration[row] = duration;
    track.type[row] = type;
    if (event.occurrences) {
      result_.aggregated.push_back({type, *event.occurrences, duration});
      result_.aggregated_rows.push_back(row);
      return;
    }
    if (event.key.Has(Role::kStepNumber) || event.key.Has(Role::kStepName)) {
      result_.step_markers.push_back({start, duration, type, event.step_number});
    }
    if (row > task_.first_event && Precedes(track, row, row - 1)) result_.sorted = false;
    result_.begin = std::min(result_.begin, start);
    result_.end = std::max(result_.end, start + duration);
  }

  struct CachedType {
    TypeKey key;
    uint32_t type = 0;
    bool filled = false;
  };

  const ChunkTask& task_;
  TypeTable& types_;
  ChunkResult result_;
  std::array<CachedType, 512> recent_types_;
  absl::flat_hash_map<std::string_view, uint64_t> text_ids_;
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
