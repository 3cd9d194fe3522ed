#include "import/xplane/xspace_messages.h"

namespace fleetprof::xspace {

std::string_view NameOf(const StatNames& names, uint64_t id) {
  const auto found = names.find(id);
  return found == names.end() ? std::string_view() : found->second;
}

namespace {

template <typename IsWanted>
void ParseEntry(std::string_view bytes, const IsWanted& is_wanted, Metadata& metadata) {
  metadata = {.stats = std::move(metadata.stats)};
  metadata.stats.clear();
  std::string_view value;
  for (protozero::pbf_reader entry = Reader(bytes); entry.next();) {
    if (entry.tag_and_type() == kEntryKey) {
      metadata.id = entry.get_uint64();
    } else if (entry.tag_and_type() == kEntryValue) {
      value = TakeBytes(entry);
    } else {
      entry.skip();
    }
  }
  for (protozero::pbf_reader reader = Reader(value); reader.next();) {
    switch (reader.tag_and_type()) {
      case kMetadataName:
        metadata.name = TakeBytes(reader);
        break;
      case kMetadataDisplayName:
        metadata.display_name = TakeBytes(reader);
        break;
      case kMetadataStat:
        if (const std::string_view stat = TakeBytes(reader); is_wanted(stat)) {
          metadata.stats.push_back(ParseStat(stat));
        }
        break;
      default:
        reader.skip();
    }
  }
}

}  // namespace

Metadata ParseMetadataEntry(std::string_view bytes) {
  Metadata metadata;
  ParseEntry(bytes, [](std::string_view) { return true; }, metadata);
  return metadata;
}

void ParseMetadataEntry(std::string_view bytes, const IdMap<uint8_t>& is_wanted,
                        Metadata& metadata) {
  ParseEntry(
      bytes, [&](std::string_view stat) { return is_wanted.Get(IdOfStat(stat)) != 0; }, metadata);
}

}  // namespace fleetprof::xspace
