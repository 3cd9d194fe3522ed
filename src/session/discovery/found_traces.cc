#include "session/discovery/found_traces.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "import/files/profile_names.h"
#include "import/files/trace_names.h"
#include "session/discovery/copies.h"
#include "session/discovery/sampling.h"

namespace fleetprof {
namespace {

using ContentKind = JsonContents::Kind;

// torch.profiler writes the rank ahead of the events. An on-demand trace, or a tool that rewrote
// one, may write it after them.
bool MayStateRankAtItsEnd(const FoundTrace& trace) {
  const TraceOutline& outline = trace.outline;
  return outline.writer == TraceWriter::kKineto && !outline.rank && !outline.has_parts &&
         !IsTorchProfilerName(trace.name());
}

// Unpacked beside its original, set aside by `collect` before it was whole, or downloaded twice.
bool IsCopyOfTrace(const FoundTrace& copy, const FoundTrace& original, const TraceReader& reader) {
  constexpr int64_t kSecondNs = 1'000'000'000;
  if (copy.stem() != original.stem()) {
    return IsMadeFrom(copy.stem(), original.stem()) && copy.file.size == original.file.size &&
           reader.facts.HaveEqualBytes(copy.file, original.file, reader.reading());
  }
  const TraceOutline& a = copy.outline;
  const TraceOutline& b = original.outline;
  if (!copy.is_readable()) return true;
  if (a.writer != b.writer || a.rank != b.rank) return false;
  if (!a.is_cut || !a.first_ns || !b.first_ns) return a.first_ns == b.first_ns;
  return std::abs(NearestKinetoTime(*a.first_ns, *b.first_ns) - *b.first_ns) < kSecondNs;
}

std::vector<FoundTrace> WithoutCopies(std::vector<FoundTrace> traces, const TraceReader& reader) {
  std::ranges::stable_sort(traces, {}, [](const FoundTrace& trace) {
    return std::pair(!trace.is_readable(), trace.name().size());
  });
  std::vector<FoundTrace> kept;
  // A copy has the stem of its original, or else its rank and size.
  std::multimap<std::pair<Location, std::string>, size_t> by_stem_or_size;
  for (FoundTrace& trace : traces) {
    const std::pair<Location, std::string> keys[] = {
        {trace.folder, std::string(trace.stem())},
        {trace.folder, fmt::format("{}/{}", trace.rank().value_or(-1), trace.file.size)}};
    FoundTrace* original = nullptr;
    for (const auto& key : keys) {
      for (auto [at, end] = by_stem_or_size.equal_range(key); at != end && !original; ++at) {
        if (IsCopyOfTrace(trace, kept[at->second], reader)) original = &kept[at->second];
      }
    }
    if (original != nullptr) {
      original->copies.push_back(CopyWarning(trace.name(), original->name()));
      continue;
    }
    if (trace.is_readable()) {
      for (const auto& key : keys) by_stem_or_size.emplace(key, kept.size());
    }
    kept.push_back(std::move(trace));
  }
  return kept;
}

}  // namespace

std::string_view FoundTrace::stem() const { return StemOf(name()); }

std::string_view FoundTrace::worker() const { return SplitWorkerAndTime(stem()).worker; }

std::optional<int64_t> FoundTrace::rank() const {
  return outline.rank || outline.has_parts ? outline.rank : RankInName(stem());
}

void TraceReader::Complete(std::span<FoundTrace* const> traces) const {
  ConcurrentFor(traces.size(), std::min(threads, ThreadCount()), [&](size_t i) {
    FoundTrace& trace = *traces[i];
    if (trace.outline.is_complete) return;
    const auto whole = facts.ContentsOf(trace.file, OutlineDepth::kWhole, reading());
    if (whole.ok() && whole->kind == ContentKind::kTrace) trace.outline = whole->outline;
  });
}

std::vector<FoundTrace> FindTraces(std::span<const FoundFile> files, const TraceReader& reader,
                                   std::vector<Problem>& problems) {
  std::vector<Location> places;
  for (const FoundFile& each : files) places.push_back(each.file.location);
  std::vector<absl::StatusOr<JsonContents>> heads(files.size());  // UNKNOWN unless it is read.
  VisitUnlessDataset(places, reader.threads, [&](size_t i) {
    heads[i] = reader.facts.ContentsOf(files[i].file, OutlineDepth::kHead, reader.reading());
    return heads[i].ok() && heads[i]->kind == ContentKind::kTrace;
  });

  std::vector<FoundTrace> traces;
  bool has_warned = false;
  for (size_t i = 0; i < files.size(); ++i) {
    const absl::Status& status = heads[i].status();
    if (absl::IsUnknown(status)) continue;
    const bool is_named_as_trace = IsJsonTraceName(places[i].Name());
    JsonContents head = std::move(heads[i]).value_or(JsonContents());
    if (head.kind == ContentKind::kTrace || head.kind == ContentKind::kUnclear) {
      traces.push_back({files[i], std::move(head.outline)});
    } else if (head.kind == ContentKind::kOtherJson && is_named_as_trace) {
      problems.push_back({places[i].text(),
                          "not read: it is JSON, but no trace of PyTorch, JAX or TensorFlow",
                          Problem::Severity::kWarning});
    }
    if (absl::IsUnavailable(status) && !is_named_as_trace && !std::exchange(has_warned, true)) {
      problems.push_back(
          {places[i].text(),
           "it may be a trace, as may others that could not be read: " + MessageOf(status),
           Problem::Severity::kWarning});
    }
  }
  traces = WithoutCopies(std::move(traces), reader);
  std::vector<FoundTrace*> unranked;
  for (FoundTrace& trace : traces) {
    if (MayStateRankAtItsEnd(trace)) unranked.push_back(&trace);
  }
  reader.Complete(unranked);
  return traces;
}

}  // namespace fleetprof
