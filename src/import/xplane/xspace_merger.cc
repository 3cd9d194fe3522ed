#include "import/xplane/xspace_merger.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <map>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <set>

#include "base/text.h"
#include "import/xplane/xspace_limits.h"
#include "import/xplane/xspace_parts.h"
#include "store/digests.h"

namespace fleetprof::xspace {
namespace {

void AppendInteger(std::string& out, uint32_t key, uint64_t value) {
  protozero::add_varint_to_buffer(&out, key);
  protozero::add_varint_to_buffer(&out, value);
}

void AppendBytes(std::string& out, uint32_t key, std::string_view bytes) {
  AppendInteger(out, key, bytes.size());
  out += bytes;
}

// Copies a message's fields to `out`, but for those that `replace(reader)` consumes.
template <typename Replace>
void Rewrite(std::string_view message, std::string& out, const Replace& replace) {
  protozero::pbf_reader reader = Reader(message);
  for (size_t at = 0; reader.next(); at = message.size() - reader.length()) {
    if (replace(reader)) continue;
    reader.skip();
    out += message.substr(at, message.size() - reader.length() - at);
  }
}

// What the ids of one of a plane's metadata maps are in the output.
class Renumbering {
 public:
  // An unused id: the record's own where it can be, so that most lines are copied as they are.
  uint64_t Claim(uint64_t id) {
    while (!used_.insert(id).second) id = next_++;
    return id;
  }

  // It holds for later records too, until one of them gives the id another meaning.
  void Bind(uint64_t id, uint64_t merged) {
    if (id == merged) {
      moved_.erase(id);
    } else {
      moved_[id] = merged;
    }
  }

  uint64_t operator()(uint64_t id) const {
    const auto found = moved_.find(id);
    return found == moved_.end() ? id : found->second;
  }

  bool MovesAny() const { return !moved_.empty(); }

 private:
  absl::flat_hash_set<uint64_t> used_;
  absl::flat_hash_map<uint64_t, uint64_t> moved_;
  uint64_t next_ = 1;
};

class PlaneMerger {
 public:
  // Appends the part's lines and its new event metadata. `shift_ns` moves relative times.
  void Add(std::string_view plane, int64_t shift_ns, std::string& out) {
    for (const std::string_view entry : FieldsOf(plane, kPlaneStatMetadata)) AddStatName(entry);
    AddEventMetadata(FieldsOf(plane, kPlaneEventMetadata), out);
    AddLines(FieldsOf(plane, kPlaneLine), shift_ns, out);
    for (const std::string_view stat : FieldsOf(plane, kPlaneStat)) AddPlaneStat(stat);
  }

  // Appends the plane's own stats, with the names that they need.
  void Finish(std::string& out) const {
    for (const auto& [name, id] : stat_by_name_) {
      std::string value;
      AppendBytes(value, kMetadataName, name);
      AppendEntry(out, kPlaneStatMetadata, id, value);
    }
    for (const auto& [id, stat] : plane_stats_) AppendBytes(out, kPlaneStat, stat);
  }

 private:
  static void AppendEntry(std::string& out, uint32_t key, uint64_t id, std::string_view value) {
    std::string head;
    AppendInteger(head, kEntryKey, id);
    AppendInteger(head, kEntryValue, value.size());
    AppendInteger(out, key, head.size() + value.size());
    out += head;
    out += value;
  }

  void AddStatName(std::string_view entry) {
    const Metadata metadata = ParseMetadataEntry(entry);
    const auto [known, is_new] = stat_by_name_.try_emplace(std::string(metadata.name));
    if (is_new) known->second = stat_ids_.Claim(metadata.id);
    stat_ids_.Bind(metadata.id, known->second);
  }

  // One name can stand for ops of two programs, so entries are told apart by all that they hold.
  // One that holds only a name means what that name meant in an earlier record.
  void AddEventMetadata(const std::vector<std::string_view>& entries, std::string& out) {
    std::vector<std::pair<std::string, uint64_t>> new_names;
    for (const std::string_view entry : entries) {
      const uint64_t id = IntegerOf(entry, kEntryKey);
      std::string value;
      Rewrite(FieldOf(entry, kEntryValue), value, [&](protozero::pbf_reader& field) {
        if (field.tag_and_type() == kMetadataStat) {
          AppendStat(value, kMetadataStat, TakeBytes(field));
          return true;
        }
        if (field.tag_and_type() != kMetadataId) return false;
        field.skip();
        return true;
      });
      if (value.empty()) continue;
      const auto [known, is_new] = event_by_digest_.try_emplace(Sha256(value));
      if (is_new) {
        known->second = event_ids_.Claim(id);
        AppendEntry(out, kPlaneEventMetadata, known->second, value);
        std::string bare_name;
        AppendBytes(bare_name, kMetadataName, FieldOf(value, kMetadataName));
        new_names.emplace_back(Sha256(bare_name), known->second);
      }
      event_ids_.Bind(id, known->second);
    }
    event_by_digest_.insert(new_names.begin(), new_names.end());
  }

  void AddLines(const std::vector<std::string_view>& lines, int64_t shift_ns, std::string& out) {
    absl::flat_hash_map<int64_t, size_t> uses;
    for (const std::string_view line : lines) ++uses[IntegerOf(line, kLineId)];
    std::string renumbered;
    for (std::string_view line : lines) {
      // Of a repeated field that is not a list, the last counts.
      std::string overrides;
      // Writers that set no ids tell lines apart by name.
      if (const int64_t id = IntegerOf(line, kLineId); uses[id] == 1) {
        AppendBytes(overrides, kLineDisplayName, FirstNameOf(id, line));
      }
      if (const int64_t start = IntegerOf(line, kLineTimestampNs); start < kFirstUnixNs) {
        AppendInteger(overrides, kLineTimestampNs, static_cast<uint64_t>(start) + shift_ns);
      }
      if (event_ids_.MovesAny() || stat_ids_.MovesAny()) {
        renumbered.clear();
        AppendRenumbered(renumbered, line);
        line = renumbered;
      }
      AppendInteger(out, kPlaneLine, line.size() + overrides.size());
      out += line;
      out += overrides;
    }
  }

  // A GPU stream's name lists what it did, which differs from record to record.
  const std::string& FirstNameOf(int64_t id, std::string_view line) {
    std::string& name = line_names_[id];
    if (name.empty()) name = FieldOf(line, kLineDisplayName);
    if (name.empty()) name = FieldOf(line, kLineName);
    return name;
  }

  void AppendRenumbered(std::string& out, std::string_view line) {
    std::string event;
    Rewrite(line, out, [&](protozero::pbf_reader& line_field) {
      if (line_field.tag_and_type() != kLineEvent) return false;
      const std::string_view stored = TakeBytes(line_field);
      event.clear();
      AppendInteger(event, kEventMetadataId, event_ids_(IntegerOf(stored, kEventMetadataId)));
      Rewrite(stored, event, [&](protozero::pbf_reader& field) {
        if (field.tag_and_type() == kEventStat) {
          AppendStat(event, kEventStat, TakeBytes(field));
          return true;
        }
        if (field.tag_and_type() != kEventMetadataId) return false;
        field.skip();
        return true;
      });
      AppendBytes(out, kLineEvent, event);
      return true;
    });
  }

  const std::string& Renumbered(std::string_view stat) {
    stat_.clear();
    AppendInteger(stat_, kStatMetadataId, stat_ids_(IntegerOf(stat, kStatMetadataId)));
    Rewrite(stat, stat_, [&](protozero::pbf_reader& field) {
      const uint32_t key = field.tag_and_type();
      if (key != kStatMetadataId && key != kStatReference) return false;
      const uint64_t id = field.get_uint64();
      if (key == kStatReference) AppendInteger(stat_, key, stat_ids_(id));
      return true;
    });
    return stat_;
  }

  void AppendStat(std::string& out, uint32_t key, std::string_view stat) {
    AppendBytes(out, key, Renumbered(stat));
  }

  // The first value counts, but the capture stops when its last record does.
  void AddPlaneStat(std::string_view stored) {
    const std::string& stat = Renumbered(stored);
    const uint64_t id = ParseStat(stat).id;
    const auto [kept, is_new] = plane_stats_.try_emplace(id, stat);
    const auto stop_time = stat_by_name_.find(kStopTimeStat);
    const bool is_stop_time = stop_time != stat_by_name_.end() && stop_time->second == id;
    if (is_stop_time && ParseStat(stat).bits > ParseStat(kept->second).bits) kept->second = stat;
  }

  Renumbering event_ids_;
  Renumbering stat_ids_;
  absl::flat_hash_map<std::string, uint64_t> event_by_digest_;
  std::map<std::string, uint64_t, std::less<>> stat_by_name_;
  absl::flat_hash_map<int64_t, std::string> line_names_;
  std::map<uint64_t, std::string> plane_stats_;
  std::string stat_;  // Scratch.
};

class SpaceMerger final : public Merger {
 public:
  explicit SpaceMerger(Sink sink) : sink_(std::move(sink)) {}

  absl::Status Add(std::string_view record) override {
    ++records_;
    try {
      const std::vector<std::string_view> planes = FieldsOf(record, kSpacePlane);
      if (planes.size() > kMostPlanes) return TooManyPlanes();
      const int64_t shift_ns = ShiftOf(planes);
      for (const std::string_view plane : planes) {
        const std::string_view name = FieldOf(plane, kPlaneName);
        std::string part;
        part.reserve(plane.size() + plane.size() / 8);
        AppendBytes(part, kPlaneName, name);
        planes_[std::string(name)].Add(plane, shift_ns, part);
        if (planes_.size() > kMostPlanes) return TooManyPlanes();
        FP_RETURN_IF_ERROR(Write(kSpacePlane, part));
      }
      return WriteNewTexts(record);
    } catch (const protozero::exception&) {
      return absl::DataLossError(
          fmt::format("not a profile: it is a Riegeli file, but its record {} is no XSpace",
                      FormatCount(records_)));
    }
  }

  absl::Status Finish(std::span<const std::string> notes) override {
    for (const auto& [name, plane] : planes_) {
      std::string part;
      AppendBytes(part, kPlaneName, name);
      plane.Finish(part);
      FP_RETURN_IF_ERROR(Write(kSpacePlane, part));
    }
    for (const std::string& note : notes) FP_RETURN_IF_ERROR(Write(kSpaceMergerNote, note));
    return absl::OkStatus();
  }

 private:
  // A record that has a start of its own counts its times from that, and not from the first's.
  int64_t ShiftOf(const std::vector<std::string_view>& planes) {
    for (const std::string_view plane : planes) {
      const std::optional<int64_t> start = RecordedTime(plane, kStartTimeStat);
      if (!start) continue;
      if (!first_start_) first_start_ = start;
      return *start - *first_start_;
    }
    return 0;
  }

  absl::Status WriteNewTexts(std::string_view record) {
    for (const uint32_t key : {kSpaceError, kSpaceWarning, kSpaceHostname}) {
      for (const std::string_view text : FieldsOf(record, key)) {
        if (texts_.emplace(key, text).second) FP_RETURN_IF_ERROR(Write(key, text));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Write(uint32_t key, std::string_view payload) {
    std::string head;
    AppendInteger(head, key, payload.size());
    FP_RETURN_IF_ERROR(sink_(head));
    return sink_(payload);
  }

  Sink sink_;
  uint64_t records_ = 0;
  std::optional<int64_t> first_start_;
  std::map<std::string, PlaneMerger> planes_;
  std::set<std::pair<uint32_t, std::string>> texts_;
};

}  // namespace

std::unique_ptr<Merger> MakeMerger(Merger::Sink sink) {
  return std::make_unique<SpaceMerger>(std::move(sink));
}

}  // namespace fleetprof::xspace
