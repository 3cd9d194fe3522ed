#include <fmt/core.h>
#include <cmath>
#include <map>
#include <protozero/pbf_writer.hpp>
#include "base/number.h"
#include "base/spill.h"
#include "base/text.h"
#include "import/copies/rewrite.h"
#include "import/xplane/xspace_schema.h"
#include "store/disk_cache.h"

namespace fleetprof {
namespace {

using namespace xspace;  // NOLINT(google-build-using-namespace): for the schema's many constants.

constexpr uint32_t FieldOf(uint32_t key) { return key >> 3; }

// A TPU's op has these with its name, and not with each of its events.
bool IsSharedByOp(std::string_view argument) {
  constexpr std::string_view kShared[] = {"hlo_category",
                                          "hlo_op",
                                          "tf_op",
                                          "source",
                                          "source_stack",
                                          "flops",
                                          "model_flops",
                                          "bytes_accessed",
                                          "raw_bytes_accessed",
                                          "shape_with_layout",
                                          "symbol_id",
                                          "deduplicated_name",
                                          "program_id"};
  return std::ranges::count(kShared, argument) > 0;
}

// What stands for bytes in a copy, or for the event's name or times.
bool IsNoArgument(std::string_view key, const RawJson& value) {
  return key == "long_name" || key == "start_ps" || key == "duration_ps" ||
         value.raw == "<opaque bytes>" || value.raw == "null" ||
         (value.raw.starts_with('(') &&
          (value.raw.ends_with(" bytes)") || value.raw.ends_with(" byte)")));
}

// A field's key and length, for bytes that follow it.
std::string HeadOf(uint32_t key, uint64_t length) {
  std::string head;
  protozero::write_varint(std::back_inserter(head), key);
  protozero::write_varint(std::back_inserter(head), length);
  return head;
}

class PlaneWriter {
 public:
  explicit PlaneWriter(const CopyLayout::Process& process) : process_(process) {
    protozero::pbf_writer(fields_).add_string(FieldOf(kPlaneName), process.plane);
  }

  void AddLine(const CopyLayout::Thread& thread) {
    std::string head;
    protozero::pbf_writer line(head);
    line.add_int64(FieldOf(kLineId), thread.id);
    line.add_string(FieldOf(kLineName), thread.name);
    lines_[&thread] = head;
  }

  // False if the event has no time.
  bool Add(const CopyLayout::Thread& thread, const ChromeEvent& event,
           const AllArguments& arguments) {
    const auto exact = [&](std::string_view key, std::string_view rounded) {
      const std::optional<RawJson> picoseconds = arguments.Find(key);
      return picoseconds ? picoseconds->Integer() : FixedPoint(rounded, 6);
    };
    const std::optional<Picos> start = exact("start_ps", event.start);
    const std::optional<Picos> duration = exact("duration_ps", event.duration);
    if (!start || !duration) return false;
    const bool is_op = arguments.Find("hlo_category").has_value();
    std::string bytes;
    protozero::pbf_writer message(bytes);
    message.add_uint64(FieldOf(kEventMetadataId),
                       MetadataOf(event, arguments,
                                  is_op ? ProgramAt(*start + *duration / 2) : std::nullopt, is_op));
    message.add_int64(FieldOf(kEventOffsetPs), *start);
    message.add_int64(FieldOf(kEventDurationPs), *duration);
    for (const auto& [key, value] : arguments.list) {
      if (!IsNoArgument(key, value) && !(is_op && IsSharedByOp(key)))
        AddStat(message, kEventStat, key, value);
    }
    lines_[&thread].append(HeadOf(kLineEvent, bytes.size())).append(bytes);
    return true;
  }

  template <typename Write>
  absl::Status WriteTo(const Write& write) const {
    uint64_t size = fields_.size();
    for (const auto& [thread, line] : lines_)
      size += HeadOf(kPlaneLine, line.size()).size() + line.size();
    FP_RETURN_IF_ERROR(write(HeadOf(kSpacePlane, size) + fields_));
    for (const auto& [thread, line] : lines_) {
      FP_RETURN_IF_ERROR(write(HeadOf(kPlaneLine, line.size())));
      FP_RETURN_IF_ERROR(write(line));
    }
    return absl::OkStatus();
  }

 private:
  // JAX's copy leaves an op's program out, and two programs have ops of one name.
  std::optional<uint64_t> ProgramAt(Picos time) const {
    const auto later = std::ranges::upper_bound(process_.programs, time, {},
                                                [](const auto& each) { return each.span.begin; });
    if (later == process_.programs.begin() || later[-1].span.end < time) return std::nullopt;
    return later[-1].program_id;
  }

  uint64_t MetadataOf(const ChromeEvent& event, const AllArguments& arguments,
                      std::optional<uint64_t> program, bool is_op) {
    std::string fields;
    protozero::pbf_writer metadata(fields);
    const std::optional<RawJson> long_name = arguments.Find("long_name");
    metadata.add_string(FieldOf(kMetadataName), long_name ? long_name->Text() : event.Name());
    if (long_name) metadata.add_string(FieldOf(kMetadataDisplayName), event.Name());
    for (const auto& [key, value] : arguments.list) {
      if (is_op && IsSharedByOp(key)) AddStat(metadata, kMetadataStat, key, value);
    }
    if (program && !arguments.Find("program_id"))
      AddStat(metadata, kMetadataStat, "program_id", {.raw = std::to_string(*program)});
    return NumberOf(std::move(fields), kPlaneEventMetadata, event_ids_);
  }

  uint64_t StatId(std::string_view name) {
    std::string fields;
    protozero::pbf_writer(fields).add_string(FieldOf(kMetadataName), name.data(), name.size());
    return NumberOf(std::move(fields), kPlaneStatMetadata, stat_ids_);
  }

  // Adds an entry with those fields to one of the plane's maps, unless it is there.
  uint64_t NumberOf(std::string fields, uint32_t map,
                    absl::flat_hash_map<std::string, uint64_t>& ids) {
    const auto [known, is_new] = ids.try_emplace(fields, ids.size() + 1);
    if (!is_new) return known->second;
    protozero::pbf_writer(fields).add_uint64(FieldOf(kMetadataId), known->second);
    std::string entry;
    protozero::pbf_writer writer(entry);
    writer.add_uint64(FieldOf(kEntryKey), known->second);
    writer.add_message(FieldOf(kEntryValue), fields);
    protozero::pbf_writer(fields_).add_message(FieldOf(map), entry);
    return known->second;
  }

  // JAX writes every value as text.
  void AddStat(protozero::pbf_writer& owner, uint32_t field, std::string_view name,
               const RawJson& value) {
    std::string bytes;
    protozero::pbf_writer stat(bytes);
    stat.add_uint64(FieldOf(kStatMetadataId), StatId(name));
    if (const auto integer = NumberIn<int64_t>(value.raw)) {
      stat.add_int64(FieldOf(kStatInt64), *integer);
    } else if (const auto large = NumberIn<uint64_t>(value.raw)) {
      stat.add_uint64(FieldOf(kStatUint64), *large);
    } else if (const auto real = NumberIn<double>(value.raw); real && std::isfinite(*real)) {
      stat.add_double(FieldOf(kStatDouble), *real);
    } else {
      stat.add_string(FieldOf(kStatText), value.Text());
    }
    owner.add_message(FieldOf(field), bytes);
  }

  const CopyLayout::Process& process_;
  std::string fields_;  // All but the lines.
  std::map<const CopyLayout::Thread*, SpillString> lines_;
  absl::flat_hash_map<std::string, uint64_t> event_ids_;
  absl::flat_hash_map<std::string, uint64_t> stat_ids_;
};

// XLA's converter stops at one of these, and leaves no word of it.
bool IsAtConverterLimit(uint64_t events) { return events == 1'000'000 || events == 5'000'000; }

}  // namespace

absl::Status WriteAsXSpace(const FileReader& file, const CopyLayout& layout, int fd) {
  std::vector<PlaneWriter> planes(layout.processes.begin(), layout.processes.end());
  for (const CopyLayout::Thread& thread : layout.threads) planes[thread.process].AddLine(thread);
  uint64_t events = 0;
  uint64_t untimed = 0;
  const auto add = [&](size_t, uint64_t, const ChromeEvent& event, const AllArguments& arguments) {
    const CopyLayout::Thread* thread = event.is_span() ? layout.ThreadOf(event) : nullptr;
    if (thread != nullptr)
      ++(planes[thread->process].Add(*thread, event, arguments) ? events : untimed);
  };
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<TraceText> text, TraceText::Open(file));
  FP_ASSIGN_OR_RETURN(TraceEnd end, text->Scan<AllArguments>(1, add));
  end.skipped += untimed;
  std::vector<std::string> losses = end.Losses();
  if (IsAtConverterLimit(events) && FindValue(end.header, "highres-ticks"))
    losses.push_back(
        fmt::format("its writer stopped at its limit of {}", CountOf(events, "event")));

  uint64_t written = 0;
  const auto write = [&](std::string_view bytes) {
    return WriteCopy(fd, std::exchange(written, written + bytes.size()), bytes,
                     file.info().location);
  };
  // A trace with no events is still one.
  const CopyLayout::Process idle{"/host:CPU"};
  if (planes.empty()) planes.emplace_back(idle);
  for (const PlaneWriter& plane : planes) FP_RETURN_IF_ERROR(plane.WriteTo(write));
  for (const std::string& loss : losses)
    FP_RETURN_IF_ERROR(write(HeadOf(kSpaceMergerNote, loss.size()) + loss));
  return absl::OkStatus();
}

}  // namespace fleetprof
