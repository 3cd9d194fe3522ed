#include "session/discovery/trace_sessions.h"

#include <algorithm>

#include <fmt/core.h>
#include "base/text.h"
#include "import/files/profile_names.h"
#include "import/files/trace_names.h"
#include "session/discovery/captures.h"
#include "session/discovery/host_names.h"
#include "session/discovery/rank_folders.h"

namespace fleetprof {
namespace {

constexpr std::string_view kPerfettoCopy = "perfetto_trace";

bool IsFrameworksFolder(const Location& folder) {
  return IsInProfileFolder(folder) || IsNamedByClock(folder);
}

// Those whose names tell that they repeat other files cost no read.
std::vector<FoundFile> WithoutRepeats(const FoundFolders& found) {
  std::set<Location> repeats;  // Each less its suffix.
  for (const ListedSession& folder : found.folders) {
    for (const HostFile& host : folder.files) {
      repeats.insert(folder.location.Child(StemOf(host.file.location.Name())));
      repeats.insert(folder.location.Child(kPerfettoCopy));
    }
  }
  const auto stem_of = [](const FoundFile& each) { return StemOf(each.file.location.Name()); };
  std::vector<FoundFile> files = found.json_files;
  std::erase_if(files, [&](const FoundFile& each) {
    const std::string_view stem = stem_of(each);
    const std::string_view name = each.file.location.Name();
    if (repeats.contains(each.folder.Child(stem))) {
      return stem == kPerfettoCopy || (IsJsonTraceName(name) && !IsTorchProfilerName(name));
    }
    return stem.starts_with(kMergedPrefix) &&
           std::ranges::any_of(found.json_files, [&](const FoundFile& other) {
             return other.folder == each.folder && IsMergedFrom(stem, stem_of(other));
           });
  });
  return files;
}

// XLA's traces have no clock, so as with its XSpaces, a folder is all that groups them.
bool IsHostOfItsFolder(const FoundTrace& trace) {
  const bool is_named_by_xla = IsJsonTraceName(trace.name()) && !IsTorchProfilerName(trace.name());
  if (trace.is_readable()) return trace.outline.writer == TraceWriter::kXla && is_named_by_xla;
  return is_named_by_xla && IsFrameworksFolder(trace.folder) && !trace.rank();
}

// JAX writes its JSON under the name of the XSpace that it repeats. So beside an XSpace that has no
// JSON of its name, as after a renaming, any of `traces` may be that XSpace again.
void DropCopiesOfRenamedXSpaces(std::vector<FoundTrace*>& traces, FoundFolders& found) {
  if (traces.empty()) return;
  std::set<Location> stems;
  for (const FoundFile& json : found.json_files)
    stems.insert(json.folder.Child(StemOf(json.file.location.Name())));
  for (ListedSession& folder : found.folders) {
    const size_t renamed = std::ranges::count_if(folder.files, [&](const HostFile& host) {
      return !stems.contains(folder.location.Child(StemOf(host.file.location.Name())));
    });
    if (renamed == 0) continue;
    const size_t dropped = std::erase_if(
        traces, [&](const FoundTrace* trace) { return trace->folder == folder.location; });
    if (dropped <= renamed) continue;
    folder.problems.push_back(
        {"*.trace.json.gz",
         fmt::format("{} not read, since any may repeat an XSpace here: give each XSpace the name "
                     "of its JSON",
                     CountOf(dropped, "file")),
         Problem::Severity::kWarning});
  }
}

void AddHostsToFolders(std::span<FoundTrace* const> traces, std::vector<ListedSession>& folders) {
  std::map<Location, size_t> index_of;
  for (size_t i = 0; i < folders.size(); ++i) index_of[folders[i].location] = i;
  std::set<size_t> changed;
  for (const FoundTrace* trace : traces) {
    const auto [at, is_new] = index_of.try_emplace(trace->folder, folders.size());
    if (is_new) folders.push_back({.location = trace->folder});
    ListedSession& folder = folders[at->second];
    folder.files.push_back({.file = trace->file});
    std::ranges::copy(trace->copies, std::back_inserter(folder.problems));
    changed.insert(at->second);
  }
  for (const size_t i : changed) NameAndSortHosts(folders[i].files);
}

std::optional<std::string> SharedLayoutOf(const Capture& capture, const Location& root) {
  std::vector<std::string_view> machines;
  for (const FoundTrace* trace : capture.traces) {
    const std::string_view worker = trace->worker();  // HOST_PID, unless the job chose another.
    machines.insert(machines.end(), {trace->outline.machine, worker.substr(0, worker.rfind('_'))});
  }
  const auto layout = LayoutOf(capture.traces.front()->folder, machines, Ranks::kStated, root);
  return layout ? std::optional(layout->shared) : std::nullopt;
}

std::vector<Capture> CapturesOf(std::span<FoundTrace* const> traces, const Location& root,
                                Merging merging, const TraceReader& reader) {
  std::map<Location, std::vector<Capture>> by_folder;
  for (FoundTrace* trace : traces) by_folder[trace->folder].emplace_back(trace);
  std::vector<Capture> captures;
  std::map<std::string, std::vector<Capture>> by_layout;
  for (auto& [folder, parts] : by_folder) {
    for (Capture& capture : JoinCaptures(std::move(parts), reader)) {
      const auto layout = merging == Merging::kOn ? SharedLayoutOf(capture, root) : std::nullopt;
      (layout ? by_layout[*layout] : captures).push_back(std::move(capture));
    }
  }
  for (auto& [layout, parts] : by_layout) {
    std::ranges::move(JoinCaptures(std::move(parts), reader), std::back_inserter(captures));
  }
  std::erase_if(captures, [](const Capture& capture) {
    const FoundTrace& first = *capture.traces.front();
    return !first.is_readable() && !IsJsonTraceName(first.name());
  });
  return captures;
}

// Whether the files that `merged` was made from lie beside it.
bool RepeatsCapture(FoundTrace* merged, const Capture& capture, const TraceReader& reader) {
  const std::optional<int64_t> ours = merged->outline.first_ns;
  const std::optional<int64_t> theirs = capture.outline().first_ns;
  if (capture.traces.front()->folder != merged->folder || !ours || !theirs ||
      std::abs(NearestKinetoTime(*ours, *theirs) - *theirs) > kBeganTogetherNs) {
    return false;
  }
  if (capture.has_all_ranks() && capture.traces.size() > 1) return true;
  reader.Complete({&merged, 1});
  return std::ranges::all_of(merged->outline.parts, [&](const TracePart& part) {
    return capture.ranks.contains(part.name);
  });
}

void AddHostsOf(const FoundTrace& trace, ListedSession& session) {
  for (const TracePart& part : trace.outline.parts) {
    session.files.push_back({.file = trace.file, .stated_name = part.name, .part = part.id});
  }
  if (trace.outline.parts.empty()) {
    const std::optional<int64_t> rank = trace.rank();
    session.files.push_back({.file = trace.file,
                             .stated_name = rank ? RankName(*rank) : std::string(trace.worker()),
                             .rank = rank});
  }
  std::ranges::copy(trace.copies, std::back_inserter(session.problems));
}

ListedSession SessionOf(const Capture& capture) {
  ListedSession session{.is_of_files = true, .world_size = capture.outline().world_size};
  std::map<std::string, Location, decltype(&NaturalLess)> folders(NaturalLess);
  for (const FoundTrace* trace : capture.traces) {
    AddHostsOf(*trace, session);
    folders.emplace(trace->folder.text(), trace->folder);
  }
  for (const auto& [text, folder] : folders) session.merged_from.push_back({.location = folder});
  session.location = session.merged_from.front().location;
  if (session.merged_from.size() == 1) session.merged_from.clear();
  NameAndSortHosts(session.files);
  if (capture.is_doubtful) {
    session.problems.push_back(
        {session.files.front().Label(),
         "another job of this size was traced at the same time, and only their times tell whose "
         "files these are. Give each job a folder of its own",
         Problem::Severity::kWarning});
  }
  return session;
}

// A folder that only has problems, such as a broken link, leaves them to the captures in it.
void HandOverProblems(std::vector<ListedSession>& folders, std::vector<ListedSession>& sessions) {
  std::erase_if(folders, [&](const ListedSession& folder) {
    if (!folder.files.empty()) return false;
    bool has_capture = false;
    for (ListedSession& session : sessions) {
      if (!session.HasFolder(folder.location)) continue;
      std::ranges::copy(folder.problems, std::back_inserter(session.problems));
      has_capture = true;
    }
    return has_capture;
  });
}

// A file that is given as the path is a session whatever it holds. Loading it says what is wrong.
void AddGivenFile(FoundFolders& found, const TraceReader& reader) {
  std::vector<Problem> moot;
  std::vector<FoundTrace> traces = FindTraces(found.json_files, reader, moot);
  FoundTrace* trace =
      traces.empty() ? &traces.emplace_back(FoundTrace{found.json_files.front()}) : &traces.front();
  if (trace->outline.has_parts) reader.Complete({&trace, 1});
  if (trace->is_readable()) return found.folders.push_back(SessionOf(Capture(trace)));
  AddHostsToFolders({&trace, 1}, found.folders);
}

}  // namespace

void AddTraceSessions(FoundFolders& found, Merging merging, const TraceReader& reader) {
  if (found.json_files.empty()) return;
  if (found.root_is_file) return AddGivenFile(found, reader);
  std::vector<FoundTrace> traces = FindTraces(WithoutRepeats(found), reader, found.problems);
  std::vector<FoundTrace*> of_folders;
  std::vector<FoundTrace*> of_ranks;
  std::vector<FoundTrace*> alone;
  for (FoundTrace& trace : traces) {
    const bool is_alone = trace.outline.has_parts || trace.outline.writer == TraceWriter::kXla;
    (IsHostOfItsFolder(trace) ? of_folders : is_alone ? alone : of_ranks).push_back(&trace);
  }
  DropCopiesOfRenamedXSpaces(of_folders, found);
  AddHostsToFolders(of_folders, found.folders);
  std::vector<Capture> captures = CapturesOf(of_ranks, found.root, merging, reader);

  const auto is_export = [](const FoundTrace* trace) {
    return trace->outline.writer == TraceWriter::kFleetprof;
  };
  const bool has_only_exports =
      found.folders.empty() && captures.empty() && std::ranges::all_of(alone, is_export);
  std::erase_if(alone, [&](FoundTrace* trace) {
    if (is_export(trace)) return !has_only_exports;
    if (trace->stem() == kPerfettoCopy) {
      return std::ranges::count(of_folders, trace->folder, &FoundTrace::folder) > 0;
    }
    return std::ranges::any_of(
        captures, [&](const Capture& capture) { return RepeatsCapture(trace, capture, reader); });
  });
  for (FoundTrace* trace : alone) captures.emplace_back(trace);
  std::erase_if(alone, [](const FoundTrace* trace) { return !trace->outline.has_parts; });
  reader.Complete(alone);

  std::vector<ListedSession> sessions;
  std::ranges::transform(captures, std::back_inserter(sessions), SessionOf);
  HandOverProblems(found.folders, sessions);
  std::ranges::move(sessions, std::back_inserter(found.folders));
}

}  // namespace fleetprof
