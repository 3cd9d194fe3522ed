// The benchmark's floor: protozero decodes each event and its stats, a line to a thread, and keeps
// the times and the name's id. It answers nothing. Prints the number of events.
#include <fmt/core.h>

#include <atomic>
#include <vector>

#include "base/parallel.h"
#include "formats/xspace_messages.h"
#include "mapped_file.h"

namespace fleetprof::xspace {
namespace {

struct BareEvent {
  int64_t offset = 0;
  int64_t duration = 0;
  uint32_t name = 0;
  uint32_t stats = 0;  // A checksum, so that they must be read.
};

std::vector<std::string_view> FieldsOf(std::string_view message, uint32_t key) {
  std::vector<std::string_view> fields;
  for (auto reader = Reader(message); reader.next(key >> 3);) fields.push_back(TakeBytes(reader));
  return fields;
}

BareEvent DecodeEvent(protozero::pbf_reader reader) {
  BareEvent event;
  while (reader.next()) {
    if (reader.tag_and_type() == kEventMetadataId) {
      event.name = reader.get_uint32();
    } else if (reader.tag_and_type() == kEventOffsetPs) {
      event.offset = reader.get_int64();
    } else if (reader.tag_and_type() == kEventDurationPs) {
      event.duration = reader.get_int64();
    } else if (reader.tag_and_type() == kEventStat) {
      event.stats ^= ParseStat(TakeBytes(reader)).bits;
    } else {
      reader.skip();
    }
  }
  return event;
}

size_t Decode(std::string_view space) {
  std::vector<std::string_view> lines;
  for (const std::string_view plane : FieldsOf(space, kSpacePlane)) {
    for (const std::string_view line : FieldsOf(plane, kPlaneLine)) lines.push_back(line);
  }
  std::vector<std::vector<BareEvent>> events(lines.size());
  std::atomic<size_t> count = 0;
  ParallelFor(lines.size(), [&](size_t i) {
    for (auto line = Reader(lines[i]); line.next(kLineEvent >> 3);) {
      events[i].push_back(DecodeEvent(line.get_message()));
    }
    count += events[i].size();
  });
  return count;
}

}  // namespace
}  // namespace fleetprof::xspace

int main(int argc, char** argv) {
  size_t events = 0;
  for (int i = 1; i < argc; ++i) {
    events += fleetprof::xspace::Decode(fleetprof::bench::MapFile(argv[i]));
  }
  fmt::print("{}\n", events);
}
