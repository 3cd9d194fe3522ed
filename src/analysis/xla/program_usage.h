// The programs of a capture, with what they and their ops cost in it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "analysis/host/host_view.h"
#include "analysis/job/host_part.h"
#include "import/xla/hlo/module.h"

namespace fleetprof {

// A name alone is not enough, since a function is compiled anew for each shape. Nor is an id: off
// TPUs, each process counts its own.
struct ProgramKey {
  std::string name;
  std::optional<uint64_t> id;

  auto operator<=>(const ProgramKey&) const = default;

  std::string ToString() const;  // "name(id)"

  // Whether the text is its name, its id, or both.
  bool IsCalled(std::string_view text) const;
};

struct OpUse {
  uint64_t count = 0;
  double self_us = 0;

  void Add(const OpUse& other) {
    count += other.count;
    self_us += other.self_us;
  }
};

// Summed over devices.
struct Program {
  std::shared_ptr<const hlo::Module> module;  // Null if it is missing, damaged or not needed.
  bool has_hlo = false;
  std::string damage;
  uint64_t hosts = 0;
  std::map<std::string, OpUse, std::less<>> ops;
  std::optional<uint64_t> runs;
  bool runs_are_inferred = false;

  double SelfUs() const;
  // Null if it has no events.
  const OpUse* UseOf(std::string_view op) const;
};

using Programs = std::map<ProgramKey, Program>;

// Two first stages of a table. This one parses every program, and counts its runs.
absl::StatusOr<Programs> MapAllPrograms(const HostView& host);
// This one lists them all, but parses only those that the focus could mean.
absl::StatusOr<Programs> MapFocusedPrograms(const HostView& host);

// A program has the HLO of the first host that holds it.
Programs MergePrograms(std::span<const HostPart<Programs>> hosts);

}  // namespace fleetprof
