#include "formats/xspace_arguments.h"

#include <algorithm>
#include <list>

namespace fleetprof::xspace {
namespace {

// About 20 MB. A parent that was stored after its children lies a few chunks from them.
constexpr size_t kChunksKept = 32;

class XSpaceArgumentReader final : public ArgumentReader {
 public:
  XSpaceArgumentReader(const FileReader& file, std::span<const PlaneSource> planes)
      : file_(file), planes_(planes), shared_(planes.size()) {}

  absl::StatusOr<std::span<const Entry>> Read(size_t plane, size_t track,
                                              uint32_t stored_index) override {
    FP_RETURN_IF_ERROR(BringToFront(plane, track, stored_index));
    const HeldChunk& chunk = chunks_.front();
    try {
      FP_RETURN_IF_ERROR(Decode(plane, chunk.events[stored_index - chunk.first]));
    } catch (const protozero::exception&) {
      return DamagedAt(chunk.offset);
    }
    return std::span<const Entry>(entries_);
  }

 private:
  struct HeldChunk {
    size_t plane;
    size_t track;
    uint32_t first;  // The stored index of its first event.
    uint64_t offset;
    std::string bytes;
    std::vector<std::string_view> events;
  };

  struct Shared {
    std::string bytes;
    std::vector<Entry> entries;
  };

  absl::Status ReadInto(std::string& bytes, Extent extent) const {
    FP_ASSIGN_OR_RETURN(bytes, ReadIntoScratch(file_, extent));
    return file_.CheckUnchanged();
  }

  absl::Status BringToFront(size_t plane, size_t track, uint32_t index) {
    const auto held = std::ranges::find_if(chunks_, [&](const HeldChunk& chunk) {
      return chunk.plane == plane && chunk.track == track && index >= chunk.first &&
             index - chunk.first < chunk.events.size();
    });
    if (held != chunks_.end()) {
      chunks_.splice(chunks_.begin(), chunks_, held);
      return absl::OkStatus();
    }
    uint32_t first = 0;
    for (const Chunk& chunk : planes_[plane].chunks_by_track[track]) {
      if (index - first < chunk.events) return Load({plane, track, first}, chunk);
      first += chunk.events;
    }
    return absl::NotFoundError("no such event");
  }

  absl::Status Load(HeldChunk place, const Chunk& chunk) {
    // Made in its node, since its events point into its bytes.
    std::list<HeldChunk> node;
    HeldChunk& held = node.emplace_back(std::move(place));
    held.offset = chunk.extent.begin;
    FP_RETURN_IF_ERROR(ReadInto(held.bytes, chunk.extent));
    held.events.reserve(chunk.events);
    try {
      for (protozero::pbf_reader line = Reader(held.bytes);
           held.events.size() < chunk.events &&
           line.next(kLineEvent >> 3, protozero::pbf_wire_type::length_delimited);) {
        held.events.push_back(TakeBytes(line));
      }
    } catch (const protozero::exception&) {
      return DamagedAt(held.offset);
    }
    if (held.events.size() < chunk.events) return DamagedAt(held.offset);
    if (chunks_.size() == kChunksKept) chunks_.pop_back();
    chunks_.splice(chunks_.begin(), node);
    return absl::OkStatus();
  }

  Entry EntryOf(size_t plane, const Stat& stat) const {
    const StatNames& names = planes_[plane].stat_names;
    return {NameOf(names, stat.id), stat.View(names)};
  }

  absl::Status Decode(size_t plane, std::string_view bytes) {
    entries_.clear();
    uint64_t metadata_id = 0;
    for (protozero::pbf_reader event = Reader(bytes); event.next();) {
      if (event.tag_and_type() == kEventMetadataId) {
        metadata_id = event.get_uint64();
      } else if (event.tag_and_type() == kEventStat) {
        entries_.push_back(EntryOf(plane, ParseStat(TakeBytes(event))));
      } else {
        event.skip();
      }
    }
    FP_ASSIGN_OR_RETURN(const Shared* shared, SharedBy(plane, metadata_id));
    entries_.insert(entries_.begin(), shared->entries.begin(), shared->entries.end());
    return absl::OkStatus();
  }

  absl::StatusOr<const Shared*> SharedBy(size_t plane, uint64_t metadata_id) {
    std::unique_ptr<Shared>& known = shared_[plane][metadata_id];
    if (known != nullptr) return known.get();
    auto shared = std::make_unique<Shared>();
    const auto& extents = planes_[plane].metadata_by_id;
    if (const auto entry = extents.find(metadata_id); entry != extents.end()) {
      FP_RETURN_IF_ERROR(ReadInto(shared->bytes, entry->second));
      for (const Stat& stat : ParseMetadataEntry(shared->bytes).stats) {
        shared->entries.push_back(EntryOf(plane, stat));
      }
    }
    known = std::move(shared);
    return known.get();
  }

  const FileReader& file_;
  const std::span<const PlaneSource> planes_;
  std::list<HeldChunk> chunks_;  // The latest used comes first.
  std::vector<absl::flat_hash_map<uint64_t, std::unique_ptr<Shared>>> shared_;  // By plane.
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<ArgumentReader> MakeArgumentReader(const FileReader& file,
                                                   std::span<const PlaneSource> planes) {
  return std::make_unique<XSpaceArgumentReader>(file, planes);
}

}  // namespace fleetprof::xspace
