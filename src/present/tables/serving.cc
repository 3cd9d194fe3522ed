#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/host/latency.h"
#include "base/text.h"
#include "model/numbers.h"
#include "model/phase_columns.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Serving> MapServing(const HostView& host) {
  return host.importer().ReadServing(host);
}

using Hosts = std::span<const HostPart<Serving>>;

constexpr char kNoRequests[] =
    "no request is marked; in JAX, serve each inside jax.profiler.TraceAnnotation(NAME, _r=-1)";

std::vector<TableColumn> AroundPhases(std::vector<TableColumn> columns,
                                      const std::vector<TableColumn>& after) {
  for (const PhaseColumn& each : kPhaseColumns) columns.push_back({each.name, kMs, each.meaning});
  columns.insert(columns.end(), after.begin(), after.end());
  return columns;
}

Cell Milliseconds(std::optional<Picos> time) { return time ? Cell(ToMs(*time)) : Cell(); }

struct Served {
  const HostPart<Serving>* host;
  const ServedRequest* request;

  Picos latency() const { return request->span.length(); }
  double start_ms() const { return host->SessionMs(request->span.begin); }
};

std::vector<Served> InOrderOfStarts(Hosts hosts) {
  std::vector<Served> all;
  for (const HostPart<Serving>& host : hosts) {
    for (const ServedRequest& request : host.part.requests) all.push_back({&host, &request});
  }
  std::ranges::stable_sort(all, {}, &Served::start_ms);
  return all;
}

// Adds the mean latency of the requests, and that of each phase that any of them shows.
void AppendTimes(std::span<const Served> requests, Cells& row) {
  const auto mean = [&](const auto& time_of) {
    std::optional<double> sum;
    for (const Served& each : requests) {
      if (const std::optional<Picos> time = time_of(each)) sum = sum.value_or(0) + *time;
    }
    return sum ? Cell(ToMs(*sum) / static_cast<double>(requests.size())) : Cell();
  };
  row.push_back(mean([](const Served& each) { return each.latency(); }));
  for (const PhaseColumn& column : kPhaseColumns) {
    row.push_back(mean([&](const Served& each) {
      return each.request->phases[static_cast<size_t>(column.phase)];
    }));
  }
}

std::vector<std::string> NotesOn(std::span<const Served> requests) {
  const uint64_t early = std::ranges::count_if(
      requests, [](const Served& each) { return each.request->outruns_compute; });
  if (early == 0) return {};
  return {
      fmt::format("{} returned before the last op ended, so latency leaves some work out. Wait "
                  "for the result inside the annotation.",
                  CountOf(early, "request"))};
}

absl::StatusOr<Answer> ReduceRequests(const SessionView&, Hosts hosts) {
  const std::vector<Served> all = InOrderOfStarts(hosts);
  Rows rows;
  rows.reserve(all.size());
  for (const Served& each : all) {
    const ServedRequest& request = *each.request;
    Cells row = {each.host->host.name, each.start_ms()};
    AppendTimes({&each, 1}, row);
    row.insert(row.end(), {ToMs(request.overrun), Milliseconds(request.delay), request.size,
                           request.batch, request.name, TextOrNone(request.model)});
    rows.push_back(std::move(row));
  }
  return Answer{.rows = std::move(rows), .notes = NotesOn(all)};
}

double RateOf(std::span<const Served> requests) {
  std::map<const HostPart<Serving>*, std::vector<Interval>> by_host;
  for (const Served& each : requests) by_host[each.host].push_back(each.request->span);
  double rate = 0;
  for (const auto& [host, spans] : by_host) rate += RequestsPerSecond(spans);
  return rate;
}

void AppendStatistics(const Cell& model, std::vector<Served> requests, Rows& rows) {
  constexpr std::pair<const char*, uint32_t> kPercentiles[] = {
      {"min", 0},   {"p50", 500},   {"p75", 750}, {"p90", 900},
      {"p99", 990}, {"p99.9", 999}, {"max", 1000}};
  std::ranges::stable_sort(requests, {}, &Served::latency);
  Cells mean = {"mean"};
  AppendTimes(requests, mean);
  mean.insert(mean.end(), {requests.size(), RateOf(requests), Cell(), Cell(), model});
  rows.push_back(std::move(mean));
  for (const auto& [name, per_mille] : kPercentiles) {
    const Served& at = requests[PercentileIndex(requests.size(), per_mille)];
    Cells row = {name};
    AppendTimes({&at, 1}, row);
    row.insert(row.end(), {Cell(), Cell(), at.host->host.name, at.start_ms(), model});
    rows.push_back(std::move(row));
  }
}

absl::StatusOr<Answer> ReduceLatency(const SessionView&, Hosts hosts) {
  const std::vector<Served> all = InOrderOfStarts(hosts);
  std::map<std::string_view, std::vector<Served>> by_model;
  for (const Served& each : all) by_model[each.request->model].push_back(each);
  Rows rows;
  if (by_model.size() > 1) AppendStatistics("(all)", all, rows);
  for (auto& [model, requests] : by_model) {
    AppendStatistics(TextOrNone(model), std::move(requests), rows);
  }
  return Answer{.rows = std::move(rows), .notes = NotesOn(all)};
}

absl::StatusOr<Answer> ReduceBatches(const SessionView&, Hosts hosts) {
  Rows rows;
  for (const HostPart<Serving>& host : hosts) {
    for (const Batch& batch : host.part.batches) {
      const Cell efficiency =
          batch.padding ? Ratio(*batch.size, *batch.size + *batch.padding) : Cell();
      rows.push_back({host.host.name, batch.number, host.SessionMs(batch.span.begin),
                      ToMs(batch.span.length()), Milliseconds(batch.compute),
                      Milliseconds(batch.delay), batch.requests, batch.size, batch.padding,
                      efficiency, TextOrNone(batch.model)});
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition RequestsTable() {
  return {.name = "requests",
          .question = "What made up each request's latency?",
          .why_empty = kNoRequests,
          .columns = AroundPhases(
              {{"host", Unit::kText, "The host that served it"},
               {"start_ms", kMs, "On the session's clock"},
               {"latency_ms", kMs, "Until it returned; the next eight columns add up to it"}},
              {{"overrun_ms", kMs, "How long its work, or its batch, went on after that", kDetail},
               {"delay_ms", kMs, "From its start to that of its first batch", kDetail},
               {"size", Unit::kCount, "The rows that it put in batches", kDetail},
               {"batch", Unit::kNumber, "Its first batch, among the host's `batches`"},
               {"name", Unit::kText, "Of the event that marks it", kDetail},
               {"model", Unit::kLongText, "Its `model_id`"}}),
          .recipe = {MapServing, ReduceRequests},
          .reads_all_hosts = true};
}

TableDefinition RequestLatencyTable() {
  return {
      .name = "request_latency",
      .question = "How slow are typical requests and the worst, and why?",
      .why_empty = kNoRequests,
      .columns = AroundPhases(
          {{"statistic", Unit::kText, "The mean, or the one request at a percentile"},
           {"latency_ms", kMs, "The next eight columns add up to it"}},
          {{"requests", Unit::kCount, "How many the mean is of"},
           {"per_s", Unit::kDecimal, "Requests a second, summed over hosts"},
           {"host", Unit::kText, "Of the request at the percentile", kDetail},
           {"start_ms", kMs, "Of that request, on the session's clock", kDetail},
           {"model", Unit::kLongText, "Each has its own rows; with several, `(all)` comes first"}}),
      .recipe = {MapServing, ReduceLatency},
      .reads_all_hosts = true};
}

TableDefinition BatchesTable() {
  return {
      .name = "batches",
      .question = "How full are a server's batches, and how long do requests wait for them?",
      .why_empty =
          "no batch of requests was recorded (a ProcessBatch event, or a step of vLLM or SGLang)",
      .columns = {{"host", Unit::kText, "The host that ran it"},
                  {"batch", Unit::kNumber, "A count from 0 on each host"},
                  {"start_ms", kMs, "On the session's clock"},
                  {"duration_ms", kMs, "Its processing"},
                  {"compute_ms", kMs, "While a device worked on it; with no accelerator, an op"},
                  {"delay_ms", kMs, "From the start of its first request to its own"},
                  {"requests", Unit::kCount, "Those in it that the capture holds whole"},
                  {"size", Unit::kCount, "Rows that requests gave it"},
                  {"padding", Unit::kCount, "Rows added to reach an allowed size"},
                  {"efficiency", Unit::kShare, "`size` over `size` plus `padding`"},
                  {"model", Unit::kLongText, "Its `model_id`, or that of its requests"}},
      .recipe = {MapServing, ReduceBatches},
      .reads_all_hosts = true};
}

}  // namespace fleetprof
