#include "import/xla/program_library.h"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include "base/byte_buffer.h"
#include "base/parallel.h"

namespace fleetprof {

const hlo::Module* HostPrograms::Find(uint64_t program_id) const {
  const auto found = modules.find(program_id);
  return found == modules.end() ? nullptr : found->second.get();
}

absl::StatusOr<HostPrograms> ProgramLibrary::Load(const Trace& trace, const Filter& wanted) {
  HostPrograms programs;
  if (trace.details == nullptr) return programs;
  // A few are held at once, so that every core has one to parse.
  std::vector<std::pair<uint64_t, ByteBuffer>> held;
  const auto parse_held = [&] {
    std::vector<const Parsed*> parsed(held.size());
    ParallelFor(held.size(),
                [&](size_t i) { parsed[i] = &Parse(std::exchange(held[i].second, {}).view()); });
    for (size_t i = 0; i < held.size(); ++i) {
      if (parsed[i]->ok()) {
        programs.modules[held[i].first] = **parsed[i];
      } else {
        programs.damaged[held[i].first] = MessageOf(parsed[i]->status());
      }
    }
    held.clear();
  };
  FP_RETURN_IF_ERROR(trace.details->VisitPrograms([&](uint64_t id, std::string_view proto) {
    if (!wanted(id, hlo::Module::NameOf(proto))) return;
    held.emplace_back(id, ByteBuffer()).second.Append(proto);
    if (held.size() == ThreadCount()) parse_held();
  }));
  parse_held();
  return programs;
}

absl::StatusOr<HostPrograms> ProgramLibrary::LoadThoseThatRan(const Trace& trace) {
  absl::flat_hash_set<uint64_t> ran;
  for (const Plane& plane : trace.planes) {
    for (const EventType& type : plane.types) {
      if (type.program_id) ran.insert(*type.program_id);
    }
  }
  if (ran.empty()) return HostPrograms();
  return Load(trace, [&](uint64_t id, std::string_view) { return ran.contains(id); });
}

const ProgramLibrary::Parsed& ProgramLibrary::Parse(std::string_view hlo_proto) {
  const Content content(hlo_proto.size(), std::hash<std::string_view>()(hlo_proto),
                        absl::Hash<std::string_view>()(hlo_proto));
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[content];
  lock.unlock();
  std::call_once(entry.once, [&] { entry.module = hlo::Module::Parse(hlo_proto); });
  return entry.module;
}

}  // namespace fleetprof
