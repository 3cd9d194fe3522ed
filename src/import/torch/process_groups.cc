#include "import/torch/process_groups.h"
#include <fmt/format.h>
#include <numeric>
#include "base/text.h"

namespace fleetprof::torch {
namespace {

// "0-7", "1-15 by 2", or "0, 1, 4".
std::string DescribeRanks(const std::vector<int64_t>& ranks) {
  const int64_t stride = ranks.size() > 2 ? ranks[1] - ranks[0] : 0;
  const auto breaks_stride = [&](int64_t a, int64_t b) { return b - a != stride; };
  if (stride > 0 && std::ranges::adjacent_find(ranks, breaks_stride) == ranks.end()) {
    return fmt::format("{}-{}{}", ranks.front(), ranks.back(),
                       stride == 1 ? "" : fmt::format(" by {}", stride));
  }
  constexpr size_t kMostListed = 16;
  const std::span listed = std::span(ranks).first(std::min(ranks.size(), kMostListed));
  return fmt::format("{}{}", fmt::join(listed, ", "), ranks.size() > kMostListed ? ", ..." : "");
}

GroupFacts Named(std::string name, size_t size) {
  const GroupLayout layout{.count = 1, .size = size, .fingerprint = std::hash<std::string>()(name)};
  return {std::move(name), layout};
}

// Two groups may have the same ranks, and on different ranks the same name.
GroupFacts FactsOf(GroupConfig config) {
  const bool is_described = !config.description.empty() && config.description != "undefined";
  GroupFacts group = Named(fmt::format("{} {} [{}]", is_described ? config.description : "group",
                                       config.name, DescribeRanks(config.ranks)),
                           config.ranks.size());
  group.ranks = std::move(config.ranks);
  return group;
}

}  // namespace

GroupFacts StatedGroup(const EventKind& arguments, const Header& header,
                       std::optional<int64_t> world_size) {
  GroupConfig config{.name = arguments.Text(Field::kGroupName),
                     .description = arguments.Text(Field::kGroupDescription),
                     .ranks = RanksIn(arguments.Raw(Field::kGroupRanks))};
  const auto listed = std::ranges::find(header.groups, config.name, &GroupConfig::name);
  if (config.ranks.empty() && listed != header.groups.end()) config.ranks = listed->ranks;
  constexpr int64_t kLargestJob = 1 << 20;
  const int64_t size =
      std::clamp<int64_t>(arguments.Integer(Field::kGroupSize).value_or(0), 0, kLargestJob);
  if (config.ranks.empty() && size == world_size) {
    config.ranks.resize(size);
    std::iota(config.ranks.begin(), config.ranks.end(), 0);
  }
  return config.ranks.empty() ? GroupFacts{.layout = {.size = static_cast<size_t>(size)}}
                              : FactsOf(std::move(config));
}

std::vector<GroupFacts> PossibleGroups(const Header& header, bool is_on_cpu) {
  std::vector<GroupFacts> possible;
  for (const GroupConfig& group : header.groups) {
    const std::string& backends = group.backends;
    const bool has_backend =
        backends.empty() || (is_on_cpu ? Contains(backends, "gloo") || Contains(backends, "mpi")
                                       : Contains(backends, "ccl"));
    if (group.ranks.size() != 1 && has_backend)
      possible.push_back(group.ranks.empty() ? GroupFacts() : FactsOf(group));
  }
  return possible;
}

GroupFacts PairIn(const GroupFacts& group, int64_t sender, int64_t receiver) {
  return Named(
      fmt::format("{}{}{} to {}", group.name, group.name.empty() ? "" : ", ", sender, receiver), 2);
}

std::string_view MeshAxisOf(std::string_view group_name) {
  constexpr std::string_view kPrefix = "mesh_";
  return group_name.starts_with(kPrefix)
             ? group_name.substr(kPrefix.size(), group_name.find(' ') - kPrefix.size())
             : "";
}

}  // namespace fleetprof::torch
