#include "import/xla/serving/requests.h"

#include <algorithm>

#include "base/expansion.h"
#include "import/xla/links/find_links.h"
#include "import/xla/serving/roots.h"
#include "import/xla/serving/work.h"

namespace fleetprof {
namespace {

Picos BeginOf(const PhaseSpan& each) { return each.span.begin; }

// Gives each instant of `window` to the first phase that runs then. `spans` are in order.
std::array<Picos, kPhaseCount> Apportion(std::span<const PhaseSpan> spans, Interval window) {
  std::array<Picos, kPhaseCount> totals{};
  std::array<Picos, kPhaseCount> running_until;
  running_until.fill(window.begin);
  running_until.back() = window.end;
  Picos now = window.begin;
  const auto advance_to = [&](Picos time) {
    for (size_t phase = 0; phase < kPhaseCount; ++phase) {
      const Picos until = std::clamp(std::min(running_until[phase], time), now, window.end);
      totals[phase] += until - now;
      now = until;
    }
  };
  for (const auto& [span, phase] : spans) {
    advance_to(span.begin);
    Picos& until = running_until[static_cast<size_t>(phase)];
    until = std::max(until, span.end);
  }
  advance_to(window.end);
  return totals;
}

// Adds a batch's work to that of one of its requests.
void Absorb(const Work& batch, Work& request) {
  const auto first = [](std::optional<Picos> a, std::optional<Picos> b) {
    return a && b ? std::min(a, b) : std::max(a, b);
  };
  const size_t own = request.spans.size();
  request.spans.insert(request.spans.end(), batch.spans.begin(), batch.spans.end());
  std::ranges::inplace_merge(request.spans, request.spans.begin() + own, {}, BeginOf);
  request.last_end = std::max(request.last_end, batch.last_end);
  request.merged = first(request.merged, batch.merged);
  request.executed = first(request.executed, batch.executed);
  request.computed = std::max(request.computed, batch.computed);
  request.completed = std::max(request.completed, batch.completed);
  if (request.model.empty()) request.model = batch.model;
}

PhaseTimes PhasesOf(Work work, Interval span, bool has_device) {
  std::array<bool, kPhaseCount> is_known{};
  const auto add = [&](Phase phase, std::optional<Picos> begin, std::optional<Picos> end) {
    if (!begin || !end) return;
    is_known[static_cast<size_t>(phase)] = true;
    work.spans.insert(std::ranges::upper_bound(work.spans, *begin, {}, BeginOf),
                      {{*begin, *end}, phase});
  };
  add(Phase::kPreprocess, span.begin, work.executed);
  add(Phase::kBatchWait, work.scheduled, work.merged);
  add(Phase::kPostprocess, work.completed ? work.completed : work.computed, span.end);
  for (const PhaseSpan& each : work.spans) is_known[static_cast<size_t>(each.phase)] = true;
  for (const Phase phase : {Phase::kToHost, Phase::kToDevice}) {
    is_known[static_cast<size_t>(phase)] |= has_device && work.computed.has_value();
  }
  is_known[static_cast<size_t>(Phase::kOther)] = true;

  const std::array<Picos, kPhaseCount> totals = Apportion(work.spans, span);
  PhaseTimes phases;
  for (size_t phase = 0; phase < kPhaseCount; ++phase) {
    if (is_known[phase]) phases[phase] = totals[phase];
  }
  return phases;
}

Batch BatchOf(uint64_t number, Interval span, const Work& work) {
  Batch batch{.number = number, .span = span, .model = work.model};
  batch.size = work.size_before_padding;
  if (work.size && work.padding && *work.padding >= 0 && *work.size >= *work.padding) {
    batch.size = *work.size - *work.padding;
    batch.padding = work.padding;
  }
  if (work.computed) {
    batch.compute =
        Apportion(work.spans, {span.begin, work.last_end})[static_cast<size_t>(Phase::kCompute)];
  }
  return batch;
}

// The batches that each request is in. The roots of `owners` are the requests, then the batches.
std::vector<std::vector<size_t>> BatchesOfRequests(const ServingRoots& roots, const Links& links,
                                                   Owners& owners) {
  std::vector<std::vector<size_t>> batches(roots.requests.size());
  for (size_t b = 0; b < roots.batches.size(); ++b) {
    std::vector<EventRef> causes = links.Causes(roots.batches[b]);
    if (const auto parent = links.Parent(roots.batches[b])) causes.push_back(*parent);
    for (const EventRef cause : causes) {
      const std::optional<uint32_t> owner = owners.Of(cause);
      if (!owner || *owner >= batches.size()) continue;
      if (batches[*owner].empty() || batches[*owner].back() != b) batches[*owner].push_back(b);
    }
  }
  return batches;
}

void Join(const ServedRequest& request, Batch& batch) {
  ++batch.requests;
  batch.delay = std::max(batch.delay, std::optional(batch.span.begin - request.span.begin));
  if (batch.model.empty()) batch.model = request.model;
}

// Erases the items, which lie beside `refs`, that are outside the steps asked for.
template <typename Item>
void KeepSelected(const HostSlice& host, std::span<const EventRef> refs, SpillVector<Item>& items) {
  SpillVector<Item> kept;
  for (size_t i = 0; i < refs.size(); ++i) {
    if (host.WindowOf(refs[i].plane).Holds(items[i].span.begin)) {
      kept.push_back(std::move(items[i]));
    }
  }
  items = std::move(kept);
}

}  // namespace

absl::StatusOr<Serving> ReadServing(const HostSlice& host) {
  const Trace& trace = host.trace;
  const ServingRoots roots = FindServingRoots(trace);
  std::vector<EventRef> all = roots.requests;
  all.insert(all.end(), roots.batches.begin(), roots.batches.end());
  Serving serving;
  if (all.empty()) return serving;

  FP_ASSIGN_OR_RETURN(const Links links, FindLinks(trace));
  Owners owners(links, all);
  FP_ASSIGN_OR_RETURN(SpillVector<Work> works, GatherWork(host.model, links, owners, all.size()));
  const std::span<Work> batch_works = std::span(works).subspan(roots.requests.size());
  for (size_t b = 0; b < roots.batches.size(); ++b) {
    const Interval span = SpanOf(trace, roots.batches[b]);
    serving.batches.push_back(BatchOf(b, span, batch_works[b]));
    if (!batch_works[b].merged) batch_works[b].merged = span.begin;
  }

  const bool has_device = host.model.UsesAccelerators();
  const std::vector<std::vector<size_t>> batches_of = BatchesOfRequests(roots, links, owners);
  TextAllowance allowance(trace.source_bytes);
  for (size_t r = 0; r < roots.requests.size(); ++r) {
    Work& work = works[r];
    for (const size_t b : batches_of[r]) Absorb(batch_works[b], work);
    const Interval span = SpanOf(trace, roots.requests[r]);
    ServedRequest request{.span = span,
                          .name = std::string(TypeOf(trace, roots.requests[r]).name),
                          .model = work.model,
                          .size = work.size,
                          .overrun = work.last_end - span.end,
                          .outruns_compute = work.computed > span.end};
    request.phases = PhasesOf(std::move(work), span, has_device);
    if (!batches_of[r].empty()) {
      request.batch = batches_of[r].front();
      request.delay = serving.batches[*request.batch].span.begin - span.begin;
    }
    allowance.Spend(request.model.size() * (1 + batches_of[r].size()));
    FP_RETURN_IF_ERROR(allowance.status());
    for (const size_t b : batches_of[r]) Join(request, serving.batches[b]);
    serving.requests.push_back(std::move(request));
  }
  KeepSelected(host, roots.requests, serving.requests);
  KeepSelected(host, roots.batches, serving.batches);
  return serving;
}

}  // namespace fleetprof
