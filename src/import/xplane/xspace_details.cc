#include "import/xplane/xspace_details.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <memory>

#include "base/expansion.h"
#include "base/parallel.h"
#include "base/text.h"
#include "import/xplane/xspace_arguments.h"

namespace fleetprof::xspace {
namespace {

constexpr auto kLengthDelimited = protozero::pbf_wire_type::length_delimited;

// The entry's stat if it has one, else the number in "name(id)", else its metadata id.
uint64_t ProgramIdOf(const Metadata& program, const StatNames& names) {
  for (const Stat& stat : program.stats) {
    if (NameOf(names, stat.id) != "program_id") continue;
    if (const auto number = stat.View(names).Integer()) return static_cast<uint64_t>(*number);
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
      : stat_names_(stat_names),
        slots_(stat_names.size()),
        is_wanted_(stat_names.size()),
        picked_(wanted.size()) {
    for (const auto& [id, name] : stat_names) {
      const auto found = std::ranges::find(wanted, name);
      if (found == wanted.end()) continue;
      slots_[id] = 1 + (found - wanted.begin());
      is_wanted_[id] = 1;
    }
  }

  bool WantsAnyOf(const absl::flat_hash_set<uint64_t>& ids) const {
    return std::ranges::any_of(ids, [&](uint64_t id) { return slots_.Get(id) != 0; });
  }

  std::span<const ArgumentView> Nothing() {
    for (; filled_ != 0; filled_ &= filled_ - 1) {
      for (size_t i = std::countr_zero(filled_); i < picked_.size(); i += 64) picked_[i] = {};
    }
    return picked_;
  }

  // A word may be loaded from past the event, as far as `readable_end`.
  std::span<const ArgumentView> FromEvent(std::string_view event, const char* readable_end) {
    Nothing();
    VisitStats(event, readable_end, [&](std::string_view stat) __attribute__((always_inline)) {
      Offer(stat, readable_end);
    });
    return picked_;
  }

  std::span<const ArgumentView> FromMetadata(std::string_view entry) {
    Nothing();
    ParseMetadataEntry(entry, is_wanted_, metadata_);
    for (const Stat& stat : metadata_.stats) Pick(stat);
    return picked_;
  }

  // Of all the texts that it has picked, which visitors may copy.
  uint64_t text_bytes() const { return text_bytes_; }

 private:
  [[gnu::always_inline]] void Offer(std::string_view stat, const char* readable_end) {
    std::string_view rest = stat;
    if (wire::TakeKey(rest, kStatMetadataId)) {
      const uint32_t slot = slots_.Get(wire::TakeSmallVarint(rest));
      if (slot == 0) return;
      // Built in place: copying a variant that was just written in parts stalls the processor.
      if (wire::TakeKey(rest, kStatUint64)) {
        std::construct_at(&Place(slot), ArgumentView::Value(wire::TakeVarint(rest, readable_end)));
        return;
      }
      if (wire::TakeKey(rest, kStatInt64)) {
        const auto number = static_cast<int64_t>(wire::TakeVarint(rest, readable_end));
        std::construct_at(&Place(slot), ArgumentView::Value(number));
        return;
      }
    }
    OfferAny(stat);
  }

  [[gnu::noinline]] void OfferAny(std::string_view bytes) { Pick(ParseStat(bytes)); }

  void Pick(const Stat& stat) {
    const uint32_t slot = slots_.Get(stat.id);
    if (slot != 0) text_bytes_ += (Place(slot) = stat.View(stat_names_)).Text().size();
  }

  ArgumentView& Place(uint32_t slot) {
    filled_ |= uint64_t{1} << (slot - 1) % 64;
    return picked_[slot - 1];
  }

  const StatNames& stat_names_;
  IdMap<uint32_t> slots_;  // 1 plus an index into `picked_`.
  IdMap<uint8_t> is_wanted_;
  std::vector<ArgumentView> picked_;
  uint64_t filled_ = 0;  // A bit for each of them that has a value; every 64th shares one.
  uint64_t text_bytes_ = 0;
  Metadata metadata_;
};

class XSpaceDetails final : public Details {
 public:
  XSpaceDetails(std::shared_ptr<const FileReader> file, std::vector<PlaneSource> planes)
      : file_(std::move(file)), planes_(std::move(planes)) {
    for (const PlaneSource& plane : planes_) track_count_ += plane.tracks.size();
  }

  absl::StatusOr<std::vector<Argument>> Arguments(size_t plane, size_t track,
                                                  uint32_t stored_index) const override {
    const std::unique_ptr<ArgumentReader> reader = NewArgumentReader();
    FP_ASSIGN_OR_RETURN(const auto entries, reader->Read(plane, track, stored_index));
    std::vector<Argument> arguments;
    const uint64_t limit = ExpansionLimit(file_->size());
    uint64_t copied = 0;
    for (const auto& [name, value] : entries) {
      copied += name.size() + value.Text().size();
      if (copied > limit) return TooRepetitive(limit);
      arguments.push_back(Argument::CopyOf(name, value));
    }
    return arguments;
  }

  std::unique_ptr<ArgumentReader> NewArgumentReader() const override {
    return MakeArgumentReader(*file_, planes_);
  }

  absl::Status VisitEvents(size_t plane, size_t track, std::span<const std::string_view> names,
                           const Visitor& visit, Visits visits) const override {
    const TrackSource& source = planes_[plane].tracks[track];
    const size_t chunks = source.chunks.size();
    const size_t parts = visits == Visits::kInOrder ? 1 : std::min(chunks, 4 * ThreadCount());
    return ParallelForUntilError(parts, [&](size_t part) {
      const size_t first = chunks * part / parts;
      size_t index = 0;
      for (const Chunk& earlier : std::span(source.chunks).first(first)) index += earlier.events;
      StatPicker picker(planes_[plane].stat_names, names);
      return VisitChunks(
          source, std::span(source.chunks).subspan(first, chunks * (part + 1) / parts - first),
          index, picker, visit);
    });
  }

  absl::Status VisitTypes(size_t plane, std::span<const uint64_t> stored_ids,
                          std::span<const std::string_view> names,
                          const Visitor& visit) const override {
    const PlaneSource& source = planes_[plane];
    StatPicker picker(source.stat_names, names);
    // Entries lie side by side, mostly in the order asked for, so one read serves many.
    constexpr uint64_t kReadAhead = 256 << 10;
    const uint64_t limit = ExpansionLimit(file_->size());
    Extent held{};
    std::string bytes;
    for (size_t i = 0; i < stored_ids.size(); ++i) {
      const Extent* found = source.FindMetadata(stored_ids[i]);
      if (found == nullptr) {
        visit(i, picker.Nothing());
        continue;
      }
      const Extent entry = *found;
      if (entry.begin < held.begin || entry.end > held.end) {
        const uint64_t ahead = entry.begin < held.begin ? 0 : kReadAhead;
        held = {entry.begin, std::min(entry.end + ahead, file_->size())};
        FP_RETURN_IF_ERROR(Read(held, bytes));
      }
      try {
        const auto payload = std::string_view(bytes).substr(entry.begin - held.begin, entry.size());
        visit(i, picker.FromMetadata(payload));
      } catch (const protozero::exception&) {
        return DamagedAt(entry.begin);
      }
      if (picker.text_bytes() > limit) return TooRepetitive(limit);
    }
    return absl::OkStatus();
  }

  bool MayHave(size_t plane, std::string_view argument) const override {
    return std::ranges::any_of(planes_[plane].stat_names,
                               [&](const auto& entry) { return entry.second == argument; });
  }

  bool TrackMayHave(size_t plane, size_t track,
                    std::span<const std::string_view> names) const override {
    return std::ranges::any_of(planes_[plane].tracks[track].stat_ids, [&](uint64_t id) {
      return std::ranges::count(names, NameOf(planes_[plane].stat_names, id)) > 0;
    });
  }

  absl::Status VisitPrograms(const ProgramVisitor& visit) const override {
    std::string bytes;
    for (const PlaneSource& plane : planes_) {
      if (!plane.holds_programs) continue;
      for (const Extent& extent : plane.event_metadata) {
        FP_RETURN_IF_ERROR(Read(extent, bytes));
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
  // `index` is that of the first event of `chunks`, which are among the source's.
  absl::Status VisitChunks(const TrackSource& source, std::span<const Chunk> chunks, size_t index,
                           StatPicker& picker, const Visitor& visit) const {
    const bool must_read = picker.WantsAnyOf(source.stat_ids);
    const uint64_t limit = TextLimitOf(source);
    std::string bytes;  // Not the thread's scratch, because the visitor may read too.
    for (const Chunk& chunk : chunks) {
      const size_t end = index + chunk.events;
      while (!must_read && index < end) visit(index++, picker.Nothing());
      if (!must_read) continue;
      FP_RETURN_IF_ERROR(Read(chunk.extent, bytes));
      try {
        protozero::pbf_reader line = Reader(bytes);
        while (index < end && line.next(kLineEvent >> 3, kLengthDelimited)) {
          visit(index++, picker.FromEvent(TakeBytes(line), bytes.data() + bytes.size()));
          if (picker.text_bytes() > limit) return TooRepetitive(limit);
        }
      } catch (const protozero::exception&) {
        return DamagedAt(chunk.extent.begin);
      }
    }
    return absl::OkStatus();
  }

  // What its own bytes allow, and an equal share of what the file's do: the texts lie outside it.
  uint64_t TextLimitOf(const TrackSource& track) const {
    uint64_t size = 0;
    for (const Chunk& chunk : track.chunks) size += chunk.extent.size();
    return ExpansionLimit(size) - ExpansionLimit(0) + ExpansionLimit(file_->size()) / track_count_;
  }

  absl::Status Read(Extent extent, std::string& bytes) const {
    if (bytes.capacity() < extent.size()) {
      bytes.clear();
      bytes.reserve(extent.size());
      PreferHugePages(bytes.data(), extent.size());
    }
    bytes.resize(extent.size());
    FP_RETURN_IF_ERROR(file_->ReadAt(extent.begin, bytes));
    return file_->CheckUnchanged();
  }

  std::shared_ptr<const FileReader> file_;
  std::vector<PlaneSource> planes_;
  size_t track_count_ = 0;
};

}  // namespace

std::shared_ptr<const Details> MakeDetails(std::shared_ptr<const FileReader> file,
                                           std::vector<PlaneSource> planes) {
  return std::make_shared<XSpaceDetails>(std::move(file), std::move(planes));
}

}  // namespace fleetprof::xspace
