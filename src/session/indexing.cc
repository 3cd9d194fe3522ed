#include "session/indexing.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "base/parallel.h"
#include "session/stored/rows.h"
#include "session/stored/summary.h"
#include "store/digests.h"

namespace fleetprof {
namespace {

using stored::Kind;

bool IsCurrent(stored::DerivedFiles& derived_files, const HostFile& host) {
  const auto is_there = [&](Kind kind) { return derived_files.FindInIndex(kind, host) != nullptr; };
  return is_there(Kind::kSummary) && is_there(Kind::kTracks) && is_there(Kind::kDerived);
}

absl::Status IndexHost(stored::DerivedFiles& derived_files, HostReader& reader) {
  const HostFile& host = reader.host();
  FP_RETURN_IF_ERROR(reader.Read());
  const auto add = [&](Kind kind, const stored::Content& content) {
    return reader.IsLasting()
               ? derived_files.AddToIndex(kind, host, content)
               : absl::AbortedError("it is still being written; index it again in a moment");
  };
  const auto add_rows = [&](Kind kind, const RowSet& rows) {
    return add(kind,
               [&](const stored::AddPart& add_part) { return stored::EncodeRows(rows, add_part); });
  };
  const HostModel& model = *reader.model();
  const HostSummary summary = Summarise(host.host, model, reader.programs());
  FP_RETURN_IF_ERROR(
      add(Kind::kSummary, [&](const stored::AddPart&) { return stored::EncodeSummary(summary); }));
  RowSet tracks = TracksOf(reader.model());
  AddStepsRow(model.trace, summary.steps, tracks);
  FP_RETURN_IF_ERROR(add_rows(Kind::kTracks, std::exchange(tracks, {})));

  return add_rows(Kind::kDerived, DerivedRowsOf(*reader.model(), summary.steps,
                                                ReadOrigins(model, reader.programs())));
}

}  // namespace

std::vector<HostFile> FilesOfShard(std::span<const ListedSession> sessions, Shard shard) {
  std::map<std::pair<Location, std::optional<int64_t>>, const HostFile*> in_order;
  for (const ListedSession& session : sessions) {
    for (const HostFile& host : session.files) in_order[{host.file.location, host.part}] = &host;
  }
  std::map<Location, uint64_t> turns;
  std::vector<HostFile> files;
  for (const auto& [key, host] : in_order) {
    // Folders begin at different shards, or the first would get every session of one host.
    const Location folder = host->file.location.Parent();
    uint64_t& turn = turns.try_emplace(folder, Crc32c(folder.text())).first->second;
    if (turn++ % shard.count == shard.index) files.push_back(*host);
  }
  return files;
}

IndexOutcome WriteIndex(std::span<const HostFile> files, Rewrite rewrite,
                        const OnProgress& on_progress) {
  stored::DerivedFiles derived_files;
  std::atomic<size_t> current = 0;
  const auto index = [&](size_t, HostReader& reader) {
    if (rewrite == Rewrite::kAll || !IsCurrent(derived_files, reader.host())) {
      return IndexHost(derived_files, reader);
    }
    ++current;
    return absl::OkStatus();
  };
  // Twice the cores, so that some download while others are decoded.
  const std::vector<absl::Status> outcomes =
      VisitHosts("index", files, 2 * ThreadCount(), index, on_progress);
  IndexOutcome outcome{.current = current};
  for (size_t i = 0; i < files.size(); ++i) {
    if (outcomes[i].ok()) continue;
    outcome.problems.push_back({files[i].file.location.text(), MessageOf(outcomes[i])});
  }
  outcome.written = files.size() - outcome.current - outcome.problems.size();
  std::ranges::sort(outcome.problems, {}, &Problem::file);
  return outcome;
}

}  // namespace fleetprof
