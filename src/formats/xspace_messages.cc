#include "formats/xspace_messages.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace fleetprof::xspace {

std::string_view NameOf(const StatNames& names, uint64_t id) {
  const auto found = names.find(id);
  return found == names.end() ? std::string_view() : found->second;
}

std::string_view Stat::Text(const StatNames& names) const {
  if (value_field == kStatReference) return NameOf(names, bits);
  return value_field == kStatText ? bytes : std::string_view();
}

std::optional<int64_t> Stat::Integer(const StatNames& names) const {
  if (value_field == kStatInt64 || value_field == kStatUint64) return static_cast<int64_t>(bits);
  if (value_field == kStatDouble) {
    const auto number = std::bit_cast<double>(bits);
    if (std::abs(number) < 0x1p62 && number == std::floor(number)) {
      return static_cast<int64_t>(number);
    }
  }
  const std::string_view text = Text(names);
  int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || rest != text.end()) return std::nullopt;
  return number;
}

Argument Stat::ToArgument(const StatNames& names) const {
  Argument argument{.name = std::string(NameOf(names, id))};
  if (value_field == kStatInt64) {
    argument.value = static_cast<int64_t>(bits);
  } else if (value_field == kStatUint64) {
    argument.value = bits;
  } else if (value_field == kStatDouble) {
    argument.value = std::bit_cast<double>(bits);
  } else if (value_field == kStatText || value_field == kStatReference) {
    argument.value = ToValidUtf8(Text(names));
  } else if (value_field != 0) {
    argument.value = Argument::Bytes{bytes.size()};
  }
  return argument;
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
