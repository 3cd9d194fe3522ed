#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"
#include "server/page/parts.h"
#include "table/export.h"

namespace fleetprof {
namespace {

constexpr size_t kBytesForHosts = 650'000;  // A thousand, with names of 200 bytes.
constexpr size_t kBytesForList = 50'000;
constexpr size_t kBytesForLayers = 100'000;

// Keeps as many of the `candidates`, which are indexes, as fit. They stay in the order of their
// indexes, which it returns.
std::vector<size_t> TakeForemost(Json& items, std::vector<size_t> candidates, size_t bytes,
                                 PageRoom& room) {
  candidates.resize(candidates.size() - room.TakeFirstOf(items, bytes));
  std::map<size_t, Json> by_index;
  for (size_t i = 0; i < candidates.size(); ++i) by_index[candidates[i]] = std::move(items[i]);
  items.clear();
  for (auto& [index, item] : by_index) items.push_back(std::move(item));
  std::ranges::sort(candidates);
  return candidates;
}

std::vector<size_t> StragglersFirst(const Summary& summary) {
  std::map<std::string_view, double> lost_ms;
  for (const Straggler& late : summary.stragglers) lost_ms[late.host] = late.lost_ms;
  std::vector<size_t> hosts(summary.hosts.size());
  std::iota(hosts.begin(), hosts.end(), 0);
  std::ranges::stable_sort(hosts, std::greater(),
                           [&](size_t h) { return lost_ms[summary.hosts[h].name]; });
  return hosts;
}

// Puts those that fit into `report`, and counts the others there.
void AddHosts(const Summary& summary, Json all, size_t limit, PageRoom& room, Json& report) {
  std::vector<size_t> wanted = StragglersFirst(summary);
  wanted.resize(std::min(wanted.size(), limit));
  Json hosts = Json::array();
  for (const size_t h : wanted) hosts.push_back(std::move(all[h]));
  const std::vector<size_t> kept = TakeForemost(hosts, wanted, kBytesForHosts, room);

  size_t devices = 0;
  size_t unused = 0;
  for (size_t h = 0; h < summary.hosts.size(); ++h) {
    if (std::ranges::binary_search(kept, h)) continue;
    devices += summary.hosts[h].devices;
    unused += summary.hosts[h].unused_devices.size();
  }
  const size_t dropped = summary.hosts.size() - kept.size();
  report["hosts"] = std::move(hosts);
  report["omitted"]["hosts"] = dropped;
  report["omitted"]["devices"] = devices;
  room.NoteLeftOut(dropped, summary.hosts.size(), "host",
                   " from the table of hosts, where stragglers come first. The means and the heat "
                   "map cover them all");
  if (unused > 0) {
    room.Note(fmt::format("On those hosts, the means leave out {} that ran next to nothing.",
                          CountOf(unused, "device")));
  }
}

// A path may name its owner or a private bucket, and the page would not even show it.
void DropWhatIsNotShown(Json& report) {
  report["location"] = "";
  for (Json& folder : report["merged_from"]) folder["location"] = "";
  for (Json& finding : report["findings"]) finding["hosts"] = finding["fix"] = Json::array();
  for (Json& straggler : report["stragglers"]) straggler.erase("devices");
  report.erase("top_ops");
  report.erase("problems");
}

}  // namespace

Json ReportPart(const Report& report, const ModelWork& work, std::optional<size_t> limit,
                PageRoom& room) {
  struct List {
    const char* path;
    std::string_view noun;
    std::optional<size_t> limit;
  };
  const List lists[] = {
      {"/findings", "finding", limit},     {"/stragglers", "straggler", limit},
      {"/top_op_groups", "top op", limit}, {"/steps/other_kinds", "other step name"},
      {"/merged_from", "merged folder"},   {"/not_measured", "unmeasured figure"}};
  Json json = ReportObject(report, work);
  DropWhatIsNotShown(json);
  Json hosts = std::exchange(json["hosts"], Json::array());
  std::vector<Json> taken_out;
  for (const List& list : lists)
    taken_out.push_back(std::exchange(json[Json::json_pointer(list.path)], Json::array()));
  // What remains is a few numbers and texts, for which there is always room.
  room.Take(json, SIZE_MAX);

  for (size_t i = 0; i < std::size(lists); ++i) {
    Json& items = taken_out[i];
    const size_t all = items.size();
    items.get_ref<Json::array_t&>().resize(std::min(all, lists[i].limit.value_or(all)));
    room.TakeFirstOf(items, kBytesForList);
    room.NoteLeftOut(all - items.size(), all, lists[i].noun);
    json[Json::json_pointer(lists[i].path)] = std::move(items);
  }
  json["omitted"]["findings"] = report.summary.findings.size() - json["findings"].size();
  AddHosts(report.summary, std::move(hosts), limit.value_or(SIZE_MAX), room, json);
  return json;
}

Json ProblemsPart(std::vector<Problem> problems, PageRoom& room) {
  std::ranges::stable_sort(problems, {}, &Problem::severity);
  Json list = ToJson(problems);
  room.NoteLeftOut(room.TakeFirstOf(list, kBytesForList), problems.size(), "problem",
                   " with the files. Errors come before warnings");
  return list;
}

Json LayersPart(const KeptTable& layers, PageRoom& room) {
  constexpr size_t kMostLayers = 500;  // More than fit.
  const Table& table = layers.table;
  // A layer takes no longer than the one around it, and comes after it, so what is kept is a tree.
  const SpillVector<size_t> order = Arrange(table, {.sort = "-total_us"})->rows;
  const std::vector<size_t> longest(order.begin(),
                                    order.begin() + std::min<ptrdiff_t>(order.size(), kMostLayers));
  Json rows = Json::parse(ToJson(table, longest));
  for (Json& row : rows) row.erase("source");
  TakeForemost(rows, longest, kBytesForLayers, room);
  room.NoteLeftOut(order.size() - rows.size(), order.size(), "layer", ": the shortest");
  Json notes = layers.notes;
  room.NoteLeftOut(room.TakeFirstOf(notes, kBytesForList), layers.notes.size(), "note",
                   " on the layers");
  return {{"rows", std::move(rows)}, {"notes", std::move(notes)}};
}

}  // namespace fleetprof
