// repeat_profile IN OUT MEGABYTES: writes a profile's events again and again, one copy after the
// other in time, as if its job had gone on. Times and identifiers in stats move on with them.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <protozero/pbf_writer.hpp>
#include <set>
#include <string>

#include "import/xplane/xspace_messages.h"
#include "mapped_file.h"

namespace fleetprof::xspace {
namespace {

// Calls `rewrite` for each length-delimited field with this key, and `keep` with any other, whole.
template <typename Rewrite, typename Keep>
void ForFields(std::string_view message, uint32_t key, Rewrite rewrite, Keep keep) {
  for (auto reader = Reader(message); reader.length() > 0;) {
    const size_t begin = message.size() - reader.length();
    reader.next();
    if (reader.tag_and_type() == key) {
      rewrite(TakeBytes(reader));
    } else {
      reader.skip();
      keep(message.substr(begin, message.size() - reader.length() - begin));
    }
  }
}

template <typename Visit>
void ForEach(std::string_view message, uint32_t key, Visit visit) {
  ForFields(message, key, visit, [](std::string_view) {});
}

uint64_t NumberOf(std::string_view message, uint32_t key) {
  auto reader = Reader(message);
  return reader.next(key >> 3) ? reader.get_uint64() : 0;
}

void Append(std::string& message, uint32_t key, std::string_view bytes) {
  protozero::pbf_writer(message).add_bytes(key >> 3, bytes.data(), bytes.size());
}

void Append(std::string& message, uint32_t key, uint64_t number) {
  protozero::pbf_writer(message).add_uint64(key >> 3, number);
}

struct Extents {
  uint64_t period_ps = 0;
  size_t event_bytes = 0;
};

Extents Measure(std::string_view space) {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  size_t bytes = 0;
  ForEach(space, kSpacePlane, [&](std::string_view plane) {
    ForEach(plane, kPlaneLine, [&](std::string_view line) {
      const uint64_t origin = 1000 * NumberOf(line, kLineTimestampNs);
      ForEach(line, kLineEvent, [&](std::string_view event) {
        const uint64_t start = origin + NumberOf(event, kEventOffsetPs);
        begin = std::min(begin, start);
        end = std::max(end, start + NumberOf(event, kEventDurationPs));
        bytes += event.size() + 2;
      });
    });
  });
  constexpr uint64_t kMillisecond = 1'000'000'000;
  return {((end - begin) / kMillisecond + 1) * kMillisecond, bytes};
}

class PlaneRepeater {
 public:
  PlaneRepeater(std::string_view plane, uint64_t period_ps) : period_ps_(period_ps) {
    constexpr uint64_t kIdStride = 100'000;
    static const std::set<std::string_view> identifiers = {
        "_c", "_p", "all_reduce_unique_id", "correlation_id", "id", "parent_id", "run_id"};
    ForEach(plane, kPlaneStatMetadata, [&](std::string_view bytes) {
      const auto [id, name, display_name, stats] = ParseMetadataEntry(bytes);
      if (name == "device_offset_ps") strides_[id] = period_ps;
      if (name == "group_id" || name == "step_num" || name == "iter_num") strides_[id] = 1;
      if (name == "flow") strides_[id] = kIdStride << 2;
      if (identifiers.contains(name)) strides_[id] = kIdStride;
    });
    ForEach(plane, kPlaneEventMetadata, [&](std::string_view entry) {
      new_ids_.try_emplace(NumberOf(entry, kEntryKey), new_ids_.size() + 1);
    });
  }

  // Events' names are numbered from 1, as a profiler does. The shared TPU profile has gaps, which
  // xprof-rs refuses.
  std::string Renumber(std::string_view entry) const {
    constexpr uint32_t kChildIds = Bytes(6);
    const uint64_t id = new_ids_.at(NumberOf(entry, kEntryKey));
    std::string metadata;
    Append(metadata, kMetadataId, id);
    const auto move_children = [&](std::string_view packed) {
      for (const char* next = packed.begin(); next != packed.end();) {
        const auto child = new_ids_.find(protozero::decode_varint(&next, packed.end()));
        if (child != new_ids_.end()) Append(metadata, Varint(6), child->second);
      }
    };
    ForEach(entry, kEntryValue, [&](std::string_view value) {
      ForFields(value, kChildIds, move_children, [&](std::string_view field) {
        if (field[0] != kMetadataId) metadata += field;
      });
    });
    std::string out;
    Append(out, kEntryKey, id);
    Append(out, kEntryValue, metadata);
    return out;
  }

  std::string Repeat(std::string_view line, uint64_t copies) const {
    std::string out;
    std::vector<std::string_view> events;
    std::string trailer;
    ForFields(
        line, kLineEvent, [&](std::string_view event) { events.push_back(event); },
        [&](std::string_view field) { (events.empty() ? out : trailer) += field; });
    for (uint64_t copy = 0; copy < copies; ++copy) {
      for (const std::string_view event : events) Append(out, kLineEvent, Moved(event, copy));
    }
    return out + trailer;
  }

 private:
  std::string Moved(std::string_view event, uint64_t copy) const {
    std::string out;
    const auto move_stat = [&](std::string_view bytes) {
      const Stat stat = ParseStat(bytes);
      const auto stride = strides_.find(stat.id);
      const bool is_number = stat.value_field == kStatInt64 || stat.value_field == kStatUint64;
      if (stride == strides_.end() || !is_number) return Append(out, kEventStat, bytes);
      std::string moved;
      Append(moved, kStatMetadataId, stat.id);
      Append(moved, stat.value_field, stat.bits + copy * stride->second);
      Append(out, kEventStat, moved);
    };
    ForFields(event, kEventStat, move_stat, [&](std::string_view field) {
      if (field[0] == kEventMetadataId) {
        Append(out, kEventMetadataId, new_ids_.at(NumberOf(field, kEventMetadataId)));
      } else if (field[0] == kEventOffsetPs) {
        Append(out, kEventOffsetPs, NumberOf(field, kEventOffsetPs) + copy * period_ps_);
      } else {
        out += field;
      }
    });
    return out;
  }

  const uint64_t period_ps_;
  absl::flat_hash_map<uint64_t, uint64_t> strides_;  // By stat id.
  absl::flat_hash_map<uint64_t, uint64_t> new_ids_;
};

std::string RepeatPlane(std::string_view plane, uint64_t period_ps, uint64_t copies) {
  const PlaneRepeater repeater(plane, period_ps);
  std::string out;
  ForFields(
      plane, kPlaneLine,
      [&](std::string_view line) { Append(out, kPlaneLine, repeater.Repeat(line, copies)); },
      [&](std::string_view field) {
        if (field[0] != kPlaneEventMetadata) return void(out += field);
        ForEach(field, kPlaneEventMetadata, [&](std::string_view entry) {
          Append(out, kPlaneEventMetadata, repeater.Renumber(entry));
        });
      });
  return out;
}

void Repeat(std::string_view space, double bytes, std::ofstream& out) {
  const Extents extents = Measure(space);
  const auto write = [&](uint64_t copies, auto sink) {
    const auto repeat = [&](std::string_view plane) {
      std::string field;
      Append(field, kSpacePlane, RepeatPlane(plane, extents.period_ps, copies));
      sink(field);
    };
    ForFields(space, kSpacePlane, repeat, sink);
  };
  // Later copies are larger, as their numbers are.
  const auto guess = static_cast<uint64_t>(bytes / 20) / extents.event_bytes + 2;
  size_t sample = 0;
  write(guess, [&](std::string_view field) { sample += field.size(); });
  const size_t each = (sample - space.size()) / (guess - 1);
  write(static_cast<uint64_t>(bytes) / each, [&](std::string_view field) { out << field; });
}

}  // namespace
}  // namespace fleetprof::xspace

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "Usage: repeat_profile IN OUT MEGABYTES\n");
    return 2;
  }
  std::ofstream out(argv[2], std::ios::binary);
  fleetprof::xspace::Repeat(fleetprof::bench::MapFile(argv[1]), std::stod(argv[3]) * 1e6, out);
  return out.flush() ? 0 : 1;
}
