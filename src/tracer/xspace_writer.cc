#include "tracer/xspace_writer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "base/text.h"
#include "import/xplane/xspace_schema.h"

namespace fleetprof::tracer {
namespace {

using internal::Kind;
using protozero::pbf_writer;

constexpr int64_t kPicosPerNano = 1000;

// The schema gives each field with its wire type.
constexpr uint32_t Field(uint32_t tag) { return tag >> 3; }

// How the name of an HLO instruction of that kind starts, which is what analyses go by.
std::string_view InstructionPrefix(Kind kind) {
  constexpr std::string_view kPrefixes[] = {"",
                                            "",
                                            "",
                                            "all-reduce.",
                                            "all-gather.",
                                            "all-to-all.",
                                            "reduce-scatter.",
                                            "collective-broadcast.",
                                            "collective-barrier."};
  static_assert(std::size(kPrefixes) == static_cast<size_t>(Kind::kBarrier) + 1);
  return kPrefixes[static_cast<size_t>(kind)];
}

// One of a plane's two tables of names.
class NameTable {
 public:
  uint64_t IdOf(std::string_view name) {
    const auto found = ids_.find(name);
    return found != ids_.end() ? found->second : ids_.emplace(name, ids_.size() + 1).first->second;
  }

  void Write(pbf_writer& plane, uint32_t tag) const {
    for (const auto& [name, id] : ids_) {
      pbf_writer entry(plane, Field(tag));
      entry.add_uint64(Field(xspace::kEntryKey), id);
      pbf_writer metadata(entry, Field(xspace::kEntryValue));
      metadata.add_uint64(Field(xspace::kMetadataId), id);
      // Protobuf refuses the whole file for one string that is not UTF-8.
      metadata.add_string(Field(xspace::kMetadataName), ToValidUtf8(name));
    }
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, uint64_t, Hash, std::equal_to<>> ids_;
};

// The plane is complete when this is destroyed.
class PlaneWriter {
 public:
  PlaneWriter(pbf_writer& space, const char* name) : plane_(space, Field(xspace::kSpacePlane)) {
    plane_.add_string(Field(xspace::kPlaneName), name);
  }

  ~PlaneWriter() {
    event_names_.Write(plane_, xspace::kPlaneEventMetadata);
    stat_names_.Write(plane_, xspace::kPlaneStatMetadata);
  }

  void AddFact(const Argument& fact) { AddStat(plane_, xspace::kPlaneStat, fact); }

  void AddThread(const ThreadRecords& thread, const ThreadEvents& own) {
    pbf_writer line = NewLine(thread.id, fmt::format("{}/{}", ToValidUtf8(thread.name), thread.id));
    auto next = own.arguments.begin();
    for (size_t i = 0; i < own.events.size(); ++i) {
      const Event& event = own.events[i];
      const bool is_cut = event.cut != Event::Cut::kNo;
      pbf_writer out = NewEvent(line, event.name, event.begin);
      out.add_int64(Field(xspace::kEventDurationPs), (event.end - event.begin) * kPicosPerNano);
      if (is_cut) {
        AddStat(out, xspace::kEventStat,
                {"cut", event.cut == Event::Cut::kAtStart ? "start" : "end"});
      } else {
        AddKind(out, event);
      }
      for (; next != own.arguments.end() && next->event == i; ++next) {
        Argument argument = next->argument;
        if (is_cut && argument.name == "step_num") argument.name = "cut_step_num";
        AddStat(out, xspace::kEventStat, argument);
      }
    }
  }

  void AddCounters(const std::vector<Reading>& readings) {
    pbf_writer line = NewLine(0, "_counters_");
    for (const Reading& reading : readings) {
      pbf_writer out = NewEvent(line, reading.counter, reading.time);
      AddStat(out, xspace::kEventStat, {"value", reading.value});
    }
  }

 private:
  pbf_writer NewLine(int64_t id, const std::string& name) {
    pbf_writer line(plane_, Field(xspace::kPlaneLine));
    line.add_int64(Field(xspace::kLineId), id);
    line.add_string(Field(xspace::kLineName), name);
    return line;
  }

  pbf_writer NewEvent(pbf_writer& line, std::string_view name, int64_t begin_ns) {
    pbf_writer event(line, Field(xspace::kLineEvent));
    event.add_uint64(Field(xspace::kEventMetadataId), event_names_.IdOf(name));
    event.add_int64(Field(xspace::kEventOffsetPs), begin_ns * kPicosPerNano);
    return event;
  }

  void AddKind(pbf_writer& out, const Event& event) {
    if (event.kind == Kind::kPlain) return;
    if (event.kind == Kind::kStep) return AddStat(out, xspace::kEventStat, {"_r", 1});
    instruction_.assign(InstructionPrefix(event.kind)).append(event.name);
    if (event.kind != Kind::kOp) {
      // Otherwise a name could be read as half of an asynchronous pair, or as a nested op.
      const auto name = instruction_.end() - std::ssize(event.name);
      std::replace_if(name, instruction_.end(), [](char c) { return c == '-' || c == ':'; }, '_');
    }
    AddStat(out, xspace::kEventStat, {"hlo_op", instruction_});
  }

  void AddStat(pbf_writer& owner, uint32_t tag, const Argument& argument) {
    pbf_writer stat(owner, Field(tag));
    stat.add_uint64(Field(xspace::kStatMetadataId), stat_names_.IdOf(argument.name));
    if (const auto* whole = std::get_if<int64_t>(&argument.value)) {
      stat.add_int64(Field(xspace::kStatInt64), *whole);
    } else if (const auto* natural = std::get_if<uint64_t>(&argument.value)) {
      stat.add_uint64(Field(xspace::kStatUint64), *natural);
    } else if (const auto* real = std::get_if<double>(&argument.value)) {
      stat.add_double(Field(xspace::kStatDouble), *real);
    } else {
      stat.add_uint64(Field(xspace::kStatReference),
                      stat_names_.IdOf(std::get<std::string_view>(argument.value)));
    }
  }

  pbf_writer plane_;
  NameTable event_names_;
  NameTable stat_names_;
  std::string instruction_;
};

}  // namespace

std::string EncodeXSpace(const Recording& recording, const Events& events,
                         const std::string& machine) {
  const int64_t length_ns = recording.end_ns - recording.begin_ns;
  std::string bytes;
  pbf_writer space(bytes);
  {
    PlaneWriter host(space, "/host:CPU");
    for (size_t i = 0; i < events.threads.size(); ++i) {
      if (!events.threads[i].events.empty())
        host.AddThread(recording.threads[i], events.threads[i]);
    }
    if (!events.readings.empty()) host.AddCounters(events.readings);
    host.AddFact({"process_id", getpid()});
  }
  {
    PlaneWriter environment(space, "Task Environment");
    const uint64_t start = recording.start_unix_ns;
    environment.AddFact({"profile_start_time", start});
    environment.AddFact({"profile_stop_time", start + length_ns});
  }
  if (recording.ran_out_of_memory) {
    space.add_string(Field(xspace::kSpaceWarning),
                     fmt::format("the tracer reached its memory limit after {:.3f} s, and later "
                                 "events were dropped: raise memory_limit, or annotate less",
                                 length_ns / 1e9));
  }
  space.add_string(Field(xspace::kSpaceHostname), ToValidUtf8(machine));
  return bytes;
}

}  // namespace fleetprof::tracer
