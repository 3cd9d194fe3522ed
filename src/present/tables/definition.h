// How a table is declared. Text, CSV, JSON, the HTTP routes and the docs all follow from it.
#pragma once

#include <any>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/host/host_view.h"
#include "analysis/job/clock.h"
#include "analysis/job/host_part.h"
#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

// All hosts, once their traces are gone.
struct SessionView {
  // With `TableDefinition::reads_all_hosts` the whole session, else those that were asked for.
  std::span<const HostSummary> hosts;
  std::span<const HostClock> clocks;  // Beside `hosts`.
  std::vector<size_t> selected;       // The indexes of those that were asked for.
  StepRange steps;
  const Focus& focus;

  // When that host is in the steps that were asked for.
  Windows WindowsOf(size_t host) const {
    return steps.IsUnbounded() ? Windows{{kAllTime}} : hosts[host].steps.WindowsOf(steps);
  }
};

struct Answer {
  Rows rows;
  std::string why_empty;           // Where there is more to say than the definition does.
  std::vector<std::string> notes;  // Sentences that a reader needs: why a column is absent.
};

// Fills a table in two stages. A `map` takes what is needed from one trace, with no knowledge of
// the others, and is called from several threads at once. Tables that name the same `map` share its
// result. An error from it fails that host; one from `reduce` fails the table.
class Recipe {
 public:
  // For a table that needs only the hosts' summaries.
  Recipe(absl::StatusOr<Answer> (*reduce)(const SessionView&))
      : reduce_([reduce](const SessionView& session, auto) { return reduce(session); }) {}

  template <typename Part, typename Host>
  Recipe(absl::StatusOr<Part> (*map)(const Host&),
         absl::StatusOr<Answer> (*reduce)(const SessionView&, std::span<const HostPart<Part>>))
      : map_id_(reinterpret_cast<const void*>(map)),
        map_([map](const HostView& host) -> absl::StatusOr<std::any> {
          FP_ASSIGN_OR_RETURN(Part part, map(host));
          return std::any(std::move(part));
        }),
        reduce_([reduce](const SessionView& session, std::span<const std::any* const> parts) {
          std::vector<HostPart<Part>> typed;
          for (size_t i = 0; i < parts.size(); ++i) {
            const size_t host = session.selected[i];
            typed.push_back(
                {session.hosts[host], session.clocks[host], std::any_cast<const Part&>(*parts[i])});
          }
          return reduce(session, typed);
        }) {}

  // Equal for recipes that share a `map`; null with none.
  const void* map_id() const { return map_id_; }
  absl::StatusOr<std::any> Map(const HostView& host) const { return map_(host); }
  // `parts` lie beside `session.selected`.
  absl::StatusOr<Answer> Reduce(const SessionView& session,
                                std::span<const std::any* const> parts) const {
    return reduce_(session, parts);
  }

 private:
  const void* map_id_ = nullptr;
  std::function<absl::StatusOr<std::any>(const HostView&)> map_;
  std::function<absl::StatusOr<Answer>(const SessionView&, std::span<const std::any* const>)>
      reduce_;
};

struct TableDefinition {
  std::string name;
  std::string question;
  std::string why_empty;
  std::vector<TableColumn> columns;
  Recipe recipe;
  // Its rows hold times on the session's clock, or compare a host with the others.
  bool reads_all_hosts = false;
  // It uses no clock, and no more of a summary than its Outline. So the rest is not worked out.
  bool needs_only_steps = false;
};

// In the order in which they are listed.
const std::vector<TableDefinition>& AllTables();

}  // namespace fleetprof
