// The benchmark's floor: protozero reads each event's times and name, a line to a thread, and skips
// its stats. It keeps nothing and answers nothing. Prints a checksum.
#include <fmt/core.h>

#include <atomic>
#include <vector>

#include "base/parallel.h"
#include "import/xplane/xspace_messages.h"
#include "mapped_file.h"

namespace fleetprof::xspace {
namespace {

std::vector<std::string_view> FieldsOf(std::string_view message, uint32_t key) {
  std::vector<std::string_view> fields;
  for (auto reader = Reader(message); reader.next(key >> 3);) fields.push_back(TakeBytes(reader));
  return fields;
}

uint64_t SumOfEvent(protozero::pbf_reader event) {
  uint64_t sum = 0;
  while (event.next()) {
    if (event.wire_type() == protozero::pbf_wire_type::varint) {
      sum += event.get_uint64();
    } else {
      event.skip();
    }
  }
  return sum;
}

uint64_t Decode(std::string_view space) {
  std::vector<std::string_view> lines;
  for (const std::string_view plane : FieldsOf(space, kSpacePlane)) {
    for (const std::string_view line : FieldsOf(plane, kPlaneLine)) lines.push_back(line);
  }
  std::atomic<uint64_t> total = 0;
  ParallelFor(lines.size(), [&](size_t i) {
    uint64_t sum = 0;
    for (auto line = Reader(lines[i]); line.next(kLineEvent >> 3);)
      sum += SumOfEvent(line.get_message());
    total += sum;
  });
  return total;
}

}  // namespace
}  // namespace fleetprof::xspace

int main(int argc, char** argv) {
  uint64_t checksum = 0;
  for (int i = 1; i < argc; ++i) {
    checksum += fleetprof::xspace::Decode(fleetprof::bench::MapFile(argv[i]));
  }
  fmt::print("{}\n", checksum);
}
