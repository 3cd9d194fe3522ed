// The small messages of an XSpace, parsed in memory. Views point into the bytes that were given.
// Malformed bytes throw protozero::exception.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/id_map.h"
#include "import/xplane/wire_bytes.h"
#include "import/xplane/xspace_schema.h"
#include "model/argument.h"

namespace fleetprof::xspace {

// A plane's names of stats by id, which doubles as its pool of strings. Valid UTF-8.
using StatNames = absl::flat_hash_map<uint64_t, std::string>;

// Empty for an id with no entry.
std::string_view NameOf(const StatNames& names, uint64_t id);

inline protozero::pbf_reader Reader(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

inline std::string_view TakeBytes(protozero::pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

struct Stat {
  uint64_t id = 0;
  uint32_t value_field = 0;  // One of the kStat fields, or 0 with no value.
  uint64_t bits = 0;
  std::string_view bytes;

  ArgumentView View(const StatNames& names) const;
  Argument ToArgument(const StatNames& names) const {
    return Argument::CopyOf(NameOf(names, id), View(names));
  }
};

[[gnu::always_inline]] inline ArgumentView Stat::View(const StatNames& names) const {
  switch (value_field) {
    case 0:
      return {};
    case kStatInt64:
      return ArgumentView(static_cast<int64_t>(bits));
    case kStatUint64:
      return ArgumentView(bits);
    case kStatDouble:
      return ArgumentView(std::bit_cast<double>(bits));
    case kStatReference:
      return ArgumentView(NameOf(names, bits));
    case kStatText:
      return ArgumentView(bytes);
    default:
      return ArgumentView(ArgumentView::Binary{bytes});
  }
}

inline Stat ParseStat(std::string_view bytes) {
  Stat stat;
  for (protozero::pbf_reader reader = Reader(bytes); reader.next();) {
    const uint32_t field = reader.tag_and_type();
    switch (field) {
      case kStatMetadataId:
        stat.id = reader.get_uint64();
        continue;
      case kStatUint64:
      case kStatInt64:
      case kStatReference:
        stat.bits = reader.get_uint64();
        break;
      case kStatDouble:
        stat.bits = reader.get_fixed64();
        break;
      case kStatText:
      case kStatBytes:
      case kStatCompressedText:
        stat.bytes = TakeBytes(reader);
        break;
      default:
        reader.skip();
        continue;
    }
    stat.value_field = field;
  }
  return stat;
}

// The same, and quicker for an id and then a whole number. A word may be loaded from past the
// stat, as far as `readable_end`.
[[gnu::always_inline]] inline Stat ParseStat(std::string_view bytes, const char* readable_end) {
  std::string_view rest = bytes;
  if (wire::TakeKey(rest, kStatMetadataId)) {
    const uint64_t id = wire::TakeSmallVarint(rest);
    const uint32_t field = rest.empty() ? 0 : static_cast<uint8_t>(rest[0]);
    if (field == kStatUint64 || field == kStatInt64 || field == kStatReference) {
      rest.remove_prefix(1);
      const uint64_t bits = wire::TakeVarint(rest, readable_end);
      if (rest.empty()) return {id, field, bits};
    }
  }
  return ParseStat(bytes);
}

// Calls `visit` with the bytes of each of the event's stats, and returns its metadata id.
template <typename Visit>
[[gnu::always_inline]] inline uint64_t VisitStats(std::string_view event, const char* readable_end,
                                                  const Visit& visit) {
  uint64_t metadata_id = wire::TakeKey(event, kEventMetadataId) ? wire::TakeSmallVarint(event) : 0;
  for (const uint32_t key : {kEventOffsetPs, kEventDurationPs}) {
    if (wire::TakeKey(event, key)) wire::TakeVarint(event, readable_end);
  }
  while (wire::TakeKey(event, kEventStat)) visit(wire::TakePayload(event));
  for (protozero::pbf_reader rest = Reader(event); rest.next();) {
    if (rest.tag_and_type() == kEventMetadataId) {
      metadata_id = rest.get_uint64();
    } else if (rest.tag_and_type() == kEventStat) {
      visit(TakeBytes(rest));
    } else {
      rest.skip();
    }
  }
  return metadata_id;
}

// The stat's id alone, which a writer puts first and once.
[[gnu::always_inline]] inline uint64_t IdOfStat(std::string_view bytes) {
  std::string_view rest = bytes;
  return wire::TakeKey(rest, kStatMetadataId) ? wire::TakeSmallVarint(rest) : ParseStat(bytes).id;
}

// An entry of either of a plane's metadata maps.
struct Metadata {
  uint64_t id = 0;
  std::string_view name;
  std::string_view display_name;
  std::vector<Stat> stats;
};

Metadata ParseMetadataEntry(std::string_view bytes);
// The same, with the stats that `is_wanted` by their ids. It reuses the room in `metadata`.
void ParseMetadataEntry(std::string_view bytes, const IdMap<uint8_t>& is_wanted,
                        Metadata& metadata);

}  // namespace fleetprof::xspace
