#include "formats/xspace_details.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "formats/xspace_arguments.h"

namespace fleetprof::xspace {
namespace {

constexpr auto kLengthDelimited = protozero::pbf_wire_type::length_delimited;

// The entry's stat if it has one, else the number in "name(id)", else its metadata id.
uint64_t ProgramIdOf(const Metadata& program, const StatNames& names) {
  for (const Stat& stat : program.stats) {
    if (NameOf(names, stat.id) == "program_id") return stat.bits;
  }
  uint64_t id = program.id;
  if (const size_t open = program.name.rfind('('); open != std::string_view::npos) {
    std::from_chars(program.name.begin() + open + 1, program.name.end(), id);
  }
  return id;
}

// Picks some of a message's stats by name.
class StatPicker {
 public:
  StatPicker(const StatNames& stat_names, std::span<const std::string_view> wanted)
      : stat_names_(stat_names), picked_(wanted.size()) {
    for (const auto& [id, name] : stat_names) {
      const auto found = std::ranges::find(wanted, name);
      if (found != wanted.end()) slots_[id] = found - wanted.begin();
    }
  }

  std::span<const ArgumentView> FromEvent(protozero::pbf_reader event) {
    std::ranges::fill(picked_, ArgumentView());
    while (event.next(kEventStat >> 3, kLengthDelimited)) Offer(ParseStat(TakeBytes(event)));
    return picked_;
  }

  std::span<const ArgumentView> FromMetadata(const Metadata& metadata) {
    std::ranges::fill(picked_, ArgumentView());
    for (const Stat& stat : metadata.stats) Offer(stat);
    return picked_;
  }

 private:
  void Offer(const Stat& stat) {
    const auto slot = slots_.find(stat.id);
    if (slot != slots_.end()) picked_[slot->second] = stat.View(stat_names_);
  }

  const StatNames& stat_names_;
  absl::flat_hash_map<uint64_t, size_t> slots_;
  std::vector<ArgumentView> picked_;
};

class XSpaceDetails final : public Details {
 public:
  XSpaceDetails(std::shared_ptr<const FileReader> file, std::vector<PlaneSource> planes)
      : file_(std::move(file)), planes_(std::move(planes)) {}

  absl::StatusOr<std::vector<Argument>> Arguments(size_t plane, size_t track,
                                                  uint32_t stored_index) const override {
    const std::unique_ptr<ArgumentReader> reader = NewArgumentReader();
    FP_ASSIGN_OR_RETURN(const auto entries, reader->Read(plane, track, stored_index));
    std::vector<Argument> arguments;
    for (const auto& [name, value] : entries) arguments.push_back(Argument::CopyOf(name, value));
    return arguments;
  }

  std::unique_ptr<ArgumentReader> NewArgumentReader() const override {
    return MakeArgumentReader(*file_, planes_);
  }

  absl::Status VisitEvents(size_t plane, size_t track, std::span<const std::string_view> names,
                           const Visitor& visit) const override {
    StatPicker picker(planes_[plane].stat_names, names);
    size_t index = 0;
    std::string bytes;
    for (const Chunk& chunk : planes_[plane].chunks_by_track[track]) {
      FP_ASSIGN_OR_RETURN(bytes, Read(chunk.extent));
      try {
        protozero::pbf_reader line = Reader(bytes);
        for (uint32_t i = 0; i < chunk.events && line.next(kLineEvent >> 3, kLengthDelimited);
             ++i) {
          visit(index++, picker.FromEvent(line.get_message()));
        }
      } catch (const protozero::exception&) {
        return DamagedAt(chunk.extent.begin);
      }
    }
    return absl::OkStatus();
  }

  absl::Status VisitTypes(size_t plane, std::span<const uint64_t> stored_ids,
                          std::span<const std::string_view> names,
                          const Visitor& visit) const override {
    const PlaneSource& source = planes_[plane];
    StatPicker picker(source.stat_names, names);
    // Entries lie side by side, mostly in the order asked for, so one read serves many.
    constexpr uint64_t kReadAhead = 256 << 10;
    Extent held{};
    std::string bytes;
    for (size_t i = 0; i < stored_ids.size(); ++i) {
      const auto found = source.metadata_by_id.find(stored_ids[i]);
      if (found == source.metadata_by_id.end()) {
        visit(i, picker.FromMetadata({}));
        continue;
      }
      const Extent entry = found->second;
      if (entry.begin < held.begin || entry.end > held.end) {
        const uint64_t ahead = entry.begin < held.begin ? 0 : kReadAhead;
        held = {entry.begin, std::min(entry.end + ahead, file_->size())};
        FP_ASSIGN_OR_RETURN(bytes, Read(held));
      }
      try {
        const auto payload = std::string_view(bytes).substr(entry.begin - held.begin, entry.size());
        visit(i, picker.FromMetadata(ParseMetadataEntry(payload)));
      } catch (const protozero::exception&) {
        return DamagedAt(entry.begin);
      }
    }
    return absl::OkStatus();
  }

  bool MayHave(size_t plane, std::string_view argument) const override {
    return std::ranges::any_of(planes_[plane].stat_names,
                               [&](const auto& entry) { return entry.second == argument; });
  }

  absl::Status VisitPrograms(const ProgramVisitor& visit) const override {
    for (const PlaneSource& plane : planes_) {
      for (const Extent& extent : plane.programs) {
        // A copy, because the visitor may read too.
        FP_ASSIGN_OR_RETURN(const std::string_view scratch, Read(extent));
        const std::string bytes(scratch);
        Metadata program;
        try {
          program = ParseMetadataEntry(bytes);
        } catch (const protozero::exception&) {
          return DamagedAt(extent.begin);
        }
        for (const Stat& stat : program.stats) {
          if (ToLower(NameOf(plane.stat_names, stat.id)) != "hlo proto") continue;
          visit(ProgramIdOf(program, plane.stat_names), stat.bytes);
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::string_view> Read(Extent extent) const {
    FP_ASSIGN_OR_RETURN(const std::string_view bytes, ReadIntoScratch(*file_, extent));
    FP_RETURN_IF_ERROR(file_->CheckUnchanged());
    return bytes;
  }

  std::shared_ptr<const FileReader> file_;
  std::vector<PlaneSource> planes_;
};

}  // namespace

std::shared_ptr<const Details> MakeDetails(std::shared_ptr<const FileReader> file,
                                           std::vector<PlaneSource> planes) {
  return std::make_shared<XSpaceDetails>(std::move(file), std::move(planes));
}

}  // namespace fleetprof::xspace
