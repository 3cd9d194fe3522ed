#include "import/xplane/xspace_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/expansion.h"
#include "base/parallel.h"
#include "base/text.h"
#include "import/xplane/xspace_limits.h"

namespace fleetprof::xspace {
namespace {

// Inside a plane, a field that overruns its parent is damage and not a short file.
absl::Status InnerStatus(const FieldCursor& cursor) {
  const absl::Status& status = cursor.status();
  return absl::IsOutOfRange(status) ? absl::DataLossError(status.message()) : status;
}

absl::Status ScanSpace(const FileReader& file, Planes planes, Layout& layout) {
  const uint64_t size = file.info().size;
  FieldCursor cursor(file, {0, size}, 4096);
  while (cursor.Next()) {
    if (cursor.key() == kSpacePlane) {
      if (planes == Planes::kWhole && layout.planes.size() == kMostPlanes) return TooManyPlanes();
      layout.planes.push_back({.extent = cursor.payload()});
    } else if (cursor.key() == kSpaceError) {
      layout.errors.push_back(ToValidUtf8(cursor.ReadPayload()));
    } else if (cursor.key() == kSpaceWarning) {
      layout.warnings.push_back(ToValidUtf8(cursor.ReadPayload()));
    } else if (cursor.key() == kSpaceHostname) {
      if (layout.machine.empty()) layout.machine = ToValidUtf8(cursor.ReadPayload());
    } else if (cursor.key() == kSpaceMergerNote) {
      layout.notes.push_back(ToValidUtf8(cursor.ReadPayload()));
    } else if (cursor.key() < kSpaceHostname) {
      return DamagedAt(cursor.payload().begin);
    }
  }
  const bool is_known = cursor.key() <= kSpaceHostname && cursor.key() % 8 == kSpacePlane % 8;
  if (absl::IsOutOfRange(cursor.status()) && is_known) {
    return absl::OutOfRangeError(fmt::format("it has {} of at least {} bytes", FormatCount(size),
                                             FormatCount(cursor.payload().end)));
  }
  return InnerStatus(cursor);
}

// Each gets its own copy of the texts that it refers to.
absl::Status AddOwnStats(const std::vector<std::string>& stats, PlaneLayout& plane) {
  const uint64_t limit = ExpansionLimit(plane.extent.size());
  uint64_t copied = 0;
  for (const std::string& stat : stats) {
    const Argument& added = plane.stats.emplace_back(ParseStat(stat).ToArgument(plane.stat_names));
    copied += added.name.size() + added.View().Text().size();
    if (copied > limit) return TooRepetitive(limit);
  }
  return absl::OkStatus();
}

absl::Status ScanPlane(const FileReader& file, PlaneLayout& plane) {
  FieldCursor cursor(file, plane.extent);
  std::vector<std::string> stats;  // Parsed last, since their names may follow them.
  try {
    while (cursor.Next()) {
      if (cursor.key() == kPlaneName) {
        FP_RETURN_IF_ERROR(CheckNameLength(NameKind::kPlane, cursor.payload().size()));
        plane.name = ToValidUtf8(cursor.ReadPayload());
      } else if (cursor.key() == kPlaneLine) {
        plane.lines.push_back({.extent = cursor.payload()});
      } else if (cursor.key() == kPlaneEventMetadata) {
        plane.event_metadata.push_back(cursor.payload());
      } else if (cursor.key() == kPlaneStatMetadata) {
        const Metadata entry = ParseMetadataEntry(cursor.ReadPayload());
        FP_RETURN_IF_ERROR(CheckNameLength(NameKind::kStat, entry.name.size()));
        plane.stat_names[entry.id] = ToValidUtf8(entry.name);
      } else if (cursor.key() == kPlaneStat) {
        stats.emplace_back(cursor.ReadPayload());
      }
    }
    FP_RETURN_IF_ERROR(AddOwnStats(stats, plane));
  } catch (const protozero::exception&) {
    return DamagedAt(cursor.payload().begin);
  }
  return InnerStatus(cursor);
}

// The fields of a line that start within `range`.
struct Segment {
  LineLayout* line;
  Extent range;

  absl::Status status;
  Chunk chunk;
  std::optional<int64_t> id;
  std::optional<int64_t> timestamp_ns;
  std::optional<std::string> name;
  std::string display_name;
};

// Scans from `start`, which is taken to be where a field begins.
Segment ScanSegment(const FileReader& file, LineLayout* line, Extent range, uint64_t start) {
  constexpr size_t kOverhang = 1024;
  Segment segment{.line = line, .range = range};
  FieldCursor cursor(file, {start, line->extent.end},
                     std::min<size_t>(range.size() + kOverhang, 1 << 20));
  while (cursor.position() < range.end && cursor.Next()) {
    if (cursor.key() == kLineEvent) {
      segment.chunk.events += 1 + cursor.SkipRun(kLineEvent, range.end);
    } else if (cursor.key() == kLineId) {
      segment.id = static_cast<int64_t>(cursor.varint());
    } else if (cursor.key() == kLineTimestampNs) {
      segment.timestamp_ns = static_cast<int64_t>(cursor.varint());
    } else if (cursor.key() == kLineName || cursor.key() == kLineDisplayName) {
      segment.status = CheckNameLength(NameKind::kLine, cursor.payload().size());
      if (!segment.status.ok()) break;
      (cursor.key() == kLineName ? segment.name.emplace() : segment.display_name) =
          ToValidUtf8(cursor.ReadPayload());
    }
  }
  segment.chunk.extent = {start, cursor.position()};
  segment.status.Update(InnerStatus(cursor));
  return segment;
}

// Whether `bytes` starts with a run of fields that look like events. An event's stats have the
// same field number, but their run soon meets an event's own fields.
bool StartsWithEvents(std::string_view bytes) {
  constexpr int kRun = 8;
  try {
    protozero::pbf_reader reader = Reader(bytes);
    for (int i = 0; i < kRun; ++i) {
      if (!reader.next() || reader.tag_and_type() != kLineEvent) return false;
      protozero::pbf_reader event = reader.get_message();
      if (!event.next(kEventOffsetPs >> 3, protozero::pbf_wire_type::varint)) return false;
    }
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

// Protobuf has no marks to resynchronise on, so this is only a guess.
std::optional<uint64_t> GuessFirstField(const FileReader& file, const Segment& segment) {
  constexpr uint64_t kLookAhead = 8 << 10;
  const uint64_t begin = segment.range.begin;
  const absl::StatusOr<std::string_view> bytes =
      ReadIntoScratch(file, {begin, std::min(begin + kLookAhead, segment.line->extent.end)});
  if (!bytes.ok()) return std::nullopt;
  for (size_t at = 0; (at = bytes->find(static_cast<char>(kLineEvent), at)) < bytes->size(); ++at) {
    if (StartsWithEvents(bytes->substr(at))) return begin + at;
  }
  return std::nullopt;
}

// Every segment is scanned from a guess in parallel. Each guess is then checked against where the
// segment before it really ended, and a wrong one is scanned again.
absl::Status ScanLines(const FileReader& file, Layout& layout, size_t chunk_size) {
  std::vector<Segment> segments;
  for (PlaneLayout& plane : layout.planes) {
    for (LineLayout& line : plane.lines) {
      for (uint64_t at = line.extent.begin; at < line.extent.end; at += chunk_size) {
        segments.push_back(
            {.line = &line, .range = {at, std::min(at + chunk_size, line.extent.end)}});
      }
    }
  }
  const auto is_first = [](const Segment& s) { return s.range.begin == s.line->extent.begin; };
  ParallelFor(segments.size(), [&](size_t i) {
    Segment& segment = segments[i];
    const std::optional<uint64_t> start =
        is_first(segment) ? segment.range.begin : GuessFirstField(file, segment);
    if (start) segment = ScanSegment(file, segment.line, segment.range, *start);
  });

  uint64_t position = 0;
  for (Segment& segment : segments) {
    if (is_first(segment)) position = segment.range.begin;
    if (segment.chunk.extent.begin != position) {
      segment = ScanSegment(file, segment.line, segment.range, position);
    }
    FP_RETURN_IF_ERROR(segment.status);
    position = segment.chunk.extent.end;

    LineLayout& line = *segment.line;
    if (segment.chunk.events > 0) line.chunks.push_back(segment.chunk);
    line.id = segment.id.value_or(line.id);
    line.timestamp_ns = segment.timestamp_ns.value_or(line.timestamp_ns);
    if (!segment.display_name.empty()) line.name = segment.display_name;
    if (line.name.empty() && segment.name) line.name = *segment.name;
  }
  return absl::OkStatus();
}

void JoinPlaneParts(Layout& layout) {
  absl::flat_hash_map<std::string, size_t> index_of;
  for (PlaneLayout& part : std::exchange(layout.planes, {})) {
    const auto [entry, is_new] = index_of.try_emplace(part.name, layout.planes.size());
    if (is_new) layout.planes.push_back({.name = part.name});
    PlaneLayout& plane = layout.planes[entry->second];
    std::ranges::move(part.lines, std::back_inserter(plane.lines));
    std::ranges::move(part.event_metadata, std::back_inserter(plane.event_metadata));
    std::ranges::move(part.stats, std::back_inserter(plane.stats));
    plane.stat_names.merge(part.stat_names);
  }
}

}  // namespace

absl::StatusOr<Layout> ScanLayout(const FileReader& file, Planes planes, size_t chunk_size) {
  Layout layout;
  FP_RETURN_IF_ERROR(ScanSpace(file, planes, layout));
  FP_RETURN_IF_ERROR(ParallelForUntilError(
      layout.planes.size(), [&](size_t i) { return ScanPlane(file, layout.planes[i]); }));
  FP_RETURN_IF_ERROR(ScanLines(file, layout, chunk_size));
  if (planes == Planes::kInParts) JoinPlaneParts(layout);
  return layout;
}

}  // namespace fleetprof::xspace
