// The compiled programs of a session. Hosts that hold the same bytes share one parsed module.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "import/xla/hlo/module.h"
#include "model/trace.h"

namespace fleetprof {

// Some programs of one host, by id. They may outlive the trace and the library.
struct HostPrograms {
  std::map<uint64_t, std::shared_ptr<const hlo::Module>> modules;
  std::map<uint64_t, std::string> damaged;  // Why each could not be parsed.

  // Null if the file lacks it, it is damaged, or it was not asked for.
  const hlo::Module* Find(uint64_t program_id) const;
};

// Thread-safe. Each call reads the trace's programs from its file again, and fails only if that
// does.
class ProgramLibrary {
 public:
  using Filter = std::function<bool(uint64_t program_id, std::string_view name)>;

  // `wanted` is asked once about each program in the file.
  absl::StatusOr<HostPrograms> Load(const Trace& trace, const Filter& wanted);
  // Those that some event's `program_id` names.
  absl::StatusOr<HostPrograms> LoadThoseThatRan(const Trace& trace);

 private:
  using Parsed = absl::StatusOr<std::shared_ptr<const hlo::Module>>;
  // The size and two unrelated hashes, which spare keeping the bytes.
  using Content = std::tuple<size_t, size_t, size_t>;
  struct Entry {
    std::once_flag once;
    Parsed module;
  };

  const Parsed& Parse(std::string_view hlo_proto);

  std::mutex mutex_;
  std::map<Content, Entry> entries_;
};

}  // namespace fleetprof
