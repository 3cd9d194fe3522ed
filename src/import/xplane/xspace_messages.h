// The small messages of an XSpace, parsed in memory. Views point into the bytes that were given.
// Malformed bytes throw protozero::exception.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "import/xplane/id_map.h"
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
