#include "formats/xspace_messages.h"

#include <bit>

namespace fleetprof::xspace {

std::string_view NameOf(const StatNames& names, uint64_t id) {
  const auto found = names.find(id);
  return found == names.end() ? std::string_view() : found->second;
}

ArgumentView Stat::View(const StatNames& names) const {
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

Metadata ParseMetadataEntry(std::string_view bytes) {
  Metadata metadata;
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
        metadata.stats.push_back(ParseStat(TakeBytes(reader)));
        break;
      default:
        reader.skip();
    }
  }
  return metadata;
}

}  // namespace fleetprof::xspace
