#include "support/xspace_builder.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

// Field numbers are spelled out, so that a slip in the reader's constants cannot hide here too.
namespace fleetprof::test {
namespace {

using protozero::pbf_writer;

constexpr int64_t kProgramId = 7;

class PlaneWriter {
 public:
  std::string Write(const PlaneBuilder& plane) {
    std::string bytes;
    pbf_writer out(bytes);
    out.add_string(2, plane.name);
    for (const LineBuilder& line : plane.lines) out.add_message(3, WriteLine(line));
    for (const auto& [name, metadata] : plane.metadata) IdIn(event_ids_, name);
    for (const auto& [name, id] : event_ids_) {
      std::string value;
      pbf_writer metadata(value);
      metadata.add_int64(1, id);
      metadata.add_string(2, name);
      if (const auto more = plane.metadata.find(name); more != plane.metadata.end()) {
        metadata.add_string(4, more->second.display_name);
        AddStats(metadata, 5, more->second.stats);
      }
      out.add_message(4, Entry(id, value));
    }
    AddStats(out, 6, plane.stats);
    for (const auto& [name, id] : stat_ids_) {
      std::string value;
      pbf_writer(value).add_string(2, name);
      out.add_message(5, Entry(id, value));
    }
    return bytes;
  }

 private:
  using Ids = std::map<std::string, int64_t>;

  static int64_t IdIn(Ids& ids, const std::string& name) {
    return ids.try_emplace(name, ids.size() + 1).first->second;
  }

  static std::string Entry(int64_t key, const std::string& value) {
    std::string bytes;
    pbf_writer out(bytes);
    out.add_int64(1, key);
    out.add_message(2, value);
    return bytes;
  }

  std::string WriteLine(const LineBuilder& line) {
    std::string bytes;
    pbf_writer out(bytes);
    out.add_int64(1, line.id);
    out.add_string(2, line.name);
    out.add_int64(3, line.timestamp_ns);
    for (const LineBuilder::Event& event : line.events) {
      pbf_writer fields(out, 4);
      fields.add_int64(1, IdIn(event_ids_, event.name));
      fields.add_int64(event.occurrences ? 5 : 2, event.occurrences.value_or(event.offset_ps));
      if (event.duration_ps != 0) fields.add_int64(3, event.duration_ps);
      AddStats(fields, 4, event.stats);
    }
    return bytes;
  }

  void AddStats(pbf_writer& parent, uint32_t field, const Stats& stats) {
    for (const auto& [name, value] : stats) {
      pbf_writer out(parent, field);
      out.add_int64(1, IdIn(stat_ids_, name));
      if (const auto* number = std::get_if<double>(&value)) out.add_double(2, *number);
      if (const auto* number = std::get_if<int64_t>(&value)) out.add_int64(4, *number);
      if (const auto* text = std::get_if<InlineText>(&value)) out.add_string(5, text->text);
      if (const auto* raw = std::get_if<RawBytes>(&value)) out.add_bytes(6, raw->bytes);
      if (const auto* text = std::get_if<std::string>(&value)) {
        out.add_uint64(7, IdIn(stat_ids_, *text));
      }
    }
  }

  Ids event_ids_;
  Ids stat_ids_;
};

}  // namespace

LineBuilder& LineBuilder::Add(std::string event_name, int64_t offset_ps, int64_t duration_ps,
                              Stats stats) {
  events.push_back({std::move(event_name), offset_ps, duration_ps, std::move(stats)});
  return *this;
}

LineBuilder& LineBuilder::AddOp(const std::string& op, int64_t offset_ps, int64_t duration_ps,
                                int64_t device_ordinal) {
  return Add(op, offset_ps, duration_ps,
             {{"hlo_op", op},
              {"hlo_module", "jit_step"},
              {"program_id", kProgramId},
              {"device_ordinal", device_ordinal}});
}

LineBuilder& PlaneBuilder::Line(const std::string& line_name) {
  const auto found = std::ranges::find(lines, line_name, &LineBuilder::name);
  if (found != lines.end()) return *found;
  return lines.emplace_back(LineBuilder{.id = std::ssize(lines) + 1, .name = line_name});
}

PlaneBuilder& XSpaceBuilder::Plane(const std::string& name) {
  const auto found = std::ranges::find(planes, name, &PlaneBuilder::name);
  return found != planes.end() ? *found : planes.emplace_back(PlaneBuilder{.name = name});
}

void XSpaceBuilder::SetStartTime(int64_t unix_ns) {
  Plane("Task Environment").stats = {{"profile_start_time", unix_ns}};
}

void XSpaceBuilder::SetOpcodes(const std::map<std::string, std::string>& opcodes_by_name) {
  std::string bytes;
  {
    pbf_writer proto(bytes);
    pbf_writer module(proto, 1);
    pbf_writer computation(module, 3);
    for (const auto& [name, opcode] : opcodes_by_name) {
      pbf_writer instruction(computation, 2);
      instruction.add_string(1, name);
      instruction.add_string(2, opcode);
    }
  }
  Plane("/host:metadata").metadata["jit_step(" + std::to_string(kProgramId) + ")"].stats = {
      {"Hlo Proto", RawBytes{bytes}}};
}

std::string XSpaceBuilder::Bytes() const {
  std::string bytes;
  pbf_writer out(bytes);
  for (const PlaneBuilder& plane : planes) out.add_message(1, PlaneWriter().Write(plane));
  for (const std::string& error : errors) out.add_string(2, error);
  for (const std::string& warning : warnings) out.add_string(3, warning);
  return bytes;
}

}  // namespace fleetprof::test
