#include "import/xplane/xspace_arguments.h"

#include <algorithm>
#include <deque>
#include <map>

namespace fleetprof::xspace {
namespace {

// About 20 MB. A parent that was stored after its children lies a few chunks from them.
constexpr size_t kChunksKept = 32;
// A chunk that was dropped is read an event at a time until that has cost as much as reading it
// whole. So no order of events makes each of them cost a chunk.
constexpr int kSingleReadsPerChunk = 256;

class XSpaceArgumentReader final : public ArgumentReader {
 public:
  XSpaceArgumentReader(const FileReader& file, std::span<const PlaneSource> planes)
      : file_(file), planes_(planes), shared_(planes.size()) {}

  absl::StatusOr<std::span<const Entry>> Read(size_t plane, size_t track,
                                              uint32_t stored_index) override {
    std::vector<KnownChunk>& chunks = ChunksOf(plane, track);
    const auto chunk = std::ranges::partition_point(chunks, [&](const KnownChunk& each) {
      return each.first + each.stored.events <= stored_index;
    });
    if (chunk == chunks.end()) return absl::NotFoundError("no such event");
    try {
      FP_ASSIGN_OR_RETURN(const std::string_view event,
                          BytesOf(*chunk, stored_index - chunk->first));
      FP_RETURN_IF_ERROR(Decode(plane, event));
    } catch (const protozero::exception&) {
      return DamagedAt(chunk->stored.extent.begin);
    }
    return std::span<const Entry>(entries_);
  }

 private:
  struct Slice {
    uint32_t begin;
    uint32_t size;
  };

  struct KnownChunk {
    Chunk stored;
    uint32_t first;             // The stored index of its first event.
    std::vector<Slice> events;  // Empty until it has been read.
    std::string bytes;          // Empty unless it is held.
    int single_reads = 0;
  };

  struct Shared {
    std::string bytes;
    std::vector<Entry> entries;
  };

  absl::Status ReadInto(std::string& bytes, Extent extent) const {
    FP_ASSIGN_OR_RETURN(bytes, ReadIntoScratch(file_, extent));
    return file_.CheckUnchanged();
  }

  std::vector<KnownChunk>& ChunksOf(size_t plane, size_t track) {
    const auto [entry, is_new] = chunks_.try_emplace({plane, track});
    if (!is_new) return entry->second;
    uint32_t first = 0;
    for (const Chunk& chunk : planes_[plane].tracks[track].chunks) {
      entry->second.push_back({chunk, first});
      first += chunk.events;
    }
    return entry->second;
  }

  absl::StatusOr<std::string_view> BytesOf(KnownChunk& chunk, uint32_t index) {
    if (chunk.bytes.empty() &&
        (chunk.events.empty() || ++chunk.single_reads > kSingleReadsPerChunk)) {
      FP_RETURN_IF_ERROR(Hold(chunk));
    }
    const auto [begin, size] = chunk.events[index];
    if (!chunk.bytes.empty()) return std::string_view(chunk.bytes).substr(begin, size);
    const uint64_t offset = chunk.stored.extent.begin + begin;
    FP_RETURN_IF_ERROR(ReadInto(single_event_, {offset, offset + size}));
    return std::string_view(single_event_);
  }

  absl::Status Hold(KnownChunk& chunk) {
    std::string bytes;
    FP_RETURN_IF_ERROR(ReadInto(bytes, chunk.stored.extent));
    if (chunk.events.empty()) {
      FP_ASSIGN_OR_RETURN(chunk.events, FindEvents(chunk.stored, bytes));
    }
    if (held_.size() == kChunksKept) {
      std::string().swap(held_.front()->bytes);
      held_.pop_front();
    }
    held_.push_back(&chunk);
    chunk.bytes = std::move(bytes);
    chunk.single_reads = 0;
    return absl::OkStatus();
  }

  static absl::StatusOr<std::vector<Slice>> FindEvents(const Chunk& chunk, std::string_view bytes) {
    if (bytes.size() > UINT32_MAX) return DamagedAt(chunk.extent.begin);
    std::vector<Slice> events;
    events.reserve(chunk.events);
    for (protozero::pbf_reader line = Reader(bytes); events.size() < chunk.events;) {
      if (!line.next(kLineEvent >> 3, protozero::pbf_wire_type::length_delimited)) {
        return DamagedAt(chunk.extent.begin);
      }
      const std::string_view event = TakeBytes(line);
      events.push_back({static_cast<uint32_t>(event.data() - bytes.data()),
                        static_cast<uint32_t>(event.size())});
    }
    return events;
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
    if (const Extent* entry = planes_[plane].FindMetadata(metadata_id)) {
      FP_RETURN_IF_ERROR(ReadInto(shared->bytes, *entry));
      for (const Stat& stat : ParseMetadataEntry(shared->bytes).stats) {
        shared->entries.push_back(EntryOf(plane, stat));
      }
    }
    known = std::move(shared);
    return known.get();
  }

  const FileReader& file_;
  const std::span<const PlaneSource> planes_;
  std::map<std::pair<size_t, size_t>, std::vector<KnownChunk>> chunks_;  // By plane and track.
  std::deque<KnownChunk*> held_;                                         // The oldest comes first.
  std::string single_event_;
  std::vector<absl::flat_hash_map<uint64_t, std::unique_ptr<Shared>>> shared_;  // By plane.
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<ArgumentReader> MakeArgumentReader(const FileReader& file,
                                                   std::span<const PlaneSource> planes) {
  return std::make_unique<XSpaceArgumentReader>(file, planes);
}

}  // namespace fleetprof::xspace
