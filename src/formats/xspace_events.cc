#include "formats/xspace_events.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace fleetprof::xspace {
namespace {

struct Event {
  TypeKey key;
  Picos offset = 0;
  Picos duration = 0;
  uint64_t occurrences = 0;  // Not 0 if the event is aggregated.
};

[[gnu::noinline]] std::pair<uint64_t, const char*> DecodeAnyVarint(const char* next,
                                                                   const char* end) {
  const uint64_t value = protozero::decode_varint(&next, end);
  return {value, next};
}

// Removes a varint from the front of `bytes`. Offsets take five to seven bytes, so those are
// gathered in one word, with no branch on each byte.
[[gnu::always_inline]] inline uint64_t TakeVarint(std::string_view& bytes) {
  if (!bytes.empty() && static_cast<int8_t>(bytes[0]) >= 0) {
    const uint64_t value = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    return value;
  }
  uint64_t word = ~uint64_t{0};
  if (std::endian::native == std::endian::little && bytes.size() >= sizeof word) {
    std::memcpy(&word, bytes.data(), sizeof word);
  }
  if (const uint64_t stops = ~word & 0x8080808080808080; stops != 0) {
    bytes.remove_prefix(std::countr_zero(stops) / 8 + 1);
    word &= (stops ^ (stops - 1)) & 0x7f7f7f7f7f7f7f7f;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
  }
  const auto [value, next] = DecodeAnyVarint(bytes.begin(), bytes.end());
  bytes = {next, bytes.end()};
  return value;
}

// Removes the key from the front of `bytes` if it is there.
inline bool TakeKey(std::string_view& bytes, uint32_t key) {
  if (bytes.empty() || static_cast<uint8_t>(bytes[0]) != key) return false;
  bytes.remove_prefix(1);
  return true;
}

[[gnu::always_inline]] inline std::string_view TakePayload(std::string_view& bytes) {
  const uint64_t size = TakeVarint(bytes);
  if (size > bytes.size()) throw protozero::end_of_buffer_exception();
  const std::string_view payload(bytes.data(), size);
  bytes.remove_prefix(size);
  return payload;
}

// Writers emit fields in order, so each message is first read on that assumption, which is much
// faster. Whatever is left over goes through protozero.
class ChunkDecoder {
 public:
  explicit ChunkDecoder(const ChunkTask& task) : task_(task), types_(*task.types) {}

  // False if the bytes do not hold the events that the first pass counted.
  bool Decode(std::string_view bytes) {
    size_t row = task_.first_event;
    const size_t last_row = row + task_.chunk.events;
    while (!bytes.empty()) {
      std::string_view rest = bytes;
      const uint64_t key = TakeVarint(rest);
      if (key != kLineEvent) {
        bytes = AfterField(bytes);
        continue;
      }
      if (row == last_row) return false;
      Store(ParseEvent(TakePayload(rest)), row++);
      bytes = rest;
    }
    return row == last_row;
  }

  ChunkResult TakeResult() { return std::move(result_); }

 private:
  [[gnu::noinline]] static std::string_view AfterField(std::string_view bytes) {
    protozero::pbf_reader line = Reader(bytes);
    line.next();
    line.skip();
    return bytes.substr(bytes.size() - line.length());
  }

  Event ParseEvent(std::string_view bytes) {
    Event event;
    if (TakeKey(bytes, kEventMetadataId)) event.key.metadata_id = TakeVarint(bytes);
    if (TakeKey(bytes, kEventOffsetPs)) event.offset = static_cast<Picos>(TakeVarint(bytes));
    if (TakeKey(bytes, kEventDurationPs)) event.duration = static_cast<Picos>(TakeVarint(bytes));
    while (TakeKey(bytes, kEventStat)) ReadStat(TakePayload(bytes), event.key);
    if (!bytes.empty()) ParseInAnyOrder(bytes, event);
    return event;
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
    if (role == Role::kDeviceDuration) {
      device_duration_ = static_cast<Picos>(value);
      return;
    }
    if (role == Role::kCorrelationId) correlation_id_ = value;
    key.Set(role, value, false);
  }

  [[gnu::always_inline]] void ReadStat(std::string_view bytes, TypeKey& key) {
    if (bytes.size() > 3 && bytes[0] == kStatMetadataId && static_cast<int8_t>(bytes[1]) >= 0) {
      const Role role = types_.RoleOf(static_cast<uint8_t>(bytes[1]));
      if (role == Role::kNone) return;
      const bool is_text = role == Role::kHloOp || role == Role::kHloModule;
      const auto field = static_cast<uint8_t>(bytes[2]);
      if (role != Role::kStepNumber &&
          (is_text ? field == kStatReference : field == kStatInt64 || field == kStatUint64)) {
        bytes.remove_prefix(3);
        return TakeNumber(role, TakeVarint(bytes), key);
      }
    }
    ReadAnyStat(bytes, key);
  }

  [[gnu::noinline]] void ReadAnyStat(std::string_view bytes, TypeKey& key) {
    const Stat stat = ParseStat(bytes);
    const Role role = types_.RoleOf(stat.id);
    if (role == Role::kNone) return;
    if (role == Role::kStepNumber) step_number_ = stat.View(types_.stat_names()).Integer();
    const bool is_text = role == Role::kHloOp || role == Role::kHloModule;
    if (!is_text || stat.value_field == kStatReference) return TakeNumber(role, stat.bits, key);
    const auto [entry, is_new] = text_ids_.try_emplace(stat.bytes);
    if (is_new) entry->second = types_.InternText(stat.bytes);
    key.Set(role, entry->second, true);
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

  // The two durations always differ by some rounding.
  void Retime(size_t row, Picos duration) {
    constexpr Picos kNanosecond = 1000;
    const Picos own = std::min(std::exchange(device_duration_, -1), kMaxPicos);
    if (std::abs(own - duration) > std::max(kNanosecond, duration / 10'000)) {
      result_.retimed.push_back({static_cast<uint32_t>(row), own});
    }
  }

  void Store(const Event& event, size_t row) {
    Track& track = *task_.track;
    const uint32_t type = TypeOf(event.key);
    const Picos duration = Clamp(event.duration, 0);
    const Picos start = Clamp(task_.line_start + Clamp(event.offset, -kMaxPicos), -kMaxPicos);
    track.start[row] = start;
    track.duration[row] = duration;
    track.type[row] = type;
    if (!track.correlation_id.empty()) track.correlation_id[row] = correlation_id_;
    if (device_duration_ >= 0) Retime(row, duration);
    if (event.occurrences != 0) {
      result_.aggregated.push_back({type, event.occurrences, duration});
      result_.aggregated_rows.push_back(row);
      return;
    }
    if (event.key.Has(Role::kStepNumber) || event.key.Has(Role::kStepName)) {
      result_.step_markers.push_back(
          {start, duration, type, event.key.Has(Role::kStepNumber) ? step_number_ : std::nullopt});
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
  // Of the last events that had them.
  std::optional<int64_t> step_number_;
  uint32_t correlation_id_ = 0;
  Picos device_duration_ = -1;  // Of the event being read, if it has one.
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
