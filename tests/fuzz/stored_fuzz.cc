// The files of the cache and of an index, and the records of instances. An input edits what is
// stored about a sound session before the checksums are made, as a faulty writer would.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "deploy/local/records.h"
#include "harness/fuzzer.h"
#include "harness/profiles.h"
#include "harness/views.h"
#include "session/json.h"
#include "session/report.h"
#include "session/stored/derived_files.h"
#include "session/stored/rows.h"
#include "session/stored/summary.h"
#include "session/stored_tables.h"
#include "store/disk_cache.h"
#include "store/schemes/store_for.h"
#include "timeline/index.h"

namespace fleetprof::test {
namespace {

namespace fs = std::filesystem;
using stored::Kind;

// Of the input.
constexpr uint32_t kTarget = 1, kJob = 2, kView = 3, kEdit = 4, kText = 5;
// Of an edit, which adds to the varint at a place, or puts bytes in its stead. Part 0 is the head.
// Places count from 1, and 0 leaves the edit out.
constexpr uint32_t kPart = 1, kPlace = 2, kAddend = 3, kReplacement = 4;

std::string Edited(std::string bytes, Message input, uint64_t part = 0, uint64_t parts = 1) {
  for (const Message edit : input.Children(kEdit)) {
    const auto place = static_cast<uint64_t>(edit.Int(kPlace));
    if (place == 0 || bytes.empty() || edit.Int(kPart) % parts != part) continue;
    const size_t begin = (place - 1) % bytes.size();
    size_t end = begin;
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && end < bytes.size(); shift += 7) {
      value |= uint64_t{bytes[end] & 0x7fU} << shift;
      if ((bytes[end++] & 0x80) == 0) break;
    }
    bytes.replace(begin, end - begin,
                  edit.Has(kReplacement) ? std::string(edit.Text(kReplacement))
                                         : stored::Encode(value + edit.Int(kAddend)));
  }
  return bytes;
}

ListedSession WriteSession(std::span<const std::string> profiles, std::string_view name) {
  ListedSession session{.name = std::string(name), .location = Scratch().location().Child(name)};
  for (const std::string& profile : profiles) {
    const std::string host = fmt::format("h{}", session.files.size());
    const Location file = Scratch().Write(fmt::format("{}/{}.xplane.pb", name, host), profile);
    // A reader waits to see whether a new file grows.
    std::filesystem::last_write_time(file.text(),
                                     std::chrono::file_clock::now() - std::chrono::hours(1));
    session.files.push_back({host, StoreFor(file).Stat(file).value()});
  }
  return session;
}

// A session of two hosts, and all that is stored about it.
struct Job {
  Job(std::string_view name, std::string (*profile)(int64_t))
      : session(WriteSession({{profile(0), profile(3)}}, name)),
        timeline(Session(session).timeline()),
        report(ReportJson(*Session(session).report())),
        tables_key(stored::TablesKey(session, AllTables(), {})) {
    Require(ViewTables(Session(session)));
    tables = stored::FindInCache(tables_key)->head();
  }

  const HostFile& file(size_t host = 0) const { return session.files[host]; }

  void KeepSummaries() const {
    for (size_t host : {0, 1}) stored::KeepSummary(file(host), timeline->summaries[host]);
  }

  const ListedSession session;
  const std::shared_ptr<const Timeline> timeline;
  const std::string report;
  const std::string tables_key;
  std::string tables;
};

const Job& JobOf(Message input) {
  static const Job jobs[] = {{"cpu", CpuProfile}, {"gpu", GpuProfile}};
  return Choose(jobs, input.Int(kJob));
}

void KeepHead(const std::string& key, const std::string& head) {
  stored::KeepInCache(key, [&](const stored::AddPart&) { return head; });
}

bool TrySummary(const Job& job, Message input) {
  const std::string bytes = Edited(stored::EncodeSummary(job.timeline->summaries[0]), input);
  if (!stored::DecodeSummary(bytes)) return false;
  job.KeepSummaries();
  KeepHead(stored::CacheKey(Kind::kSummary, job.file()), bytes);
  return Choose(kViews, input.Int(kView))(Session(job.session));
}

bool TryRows(const Job& job, Kind kind, const RowSet& rows, Message input) {
  const uint64_t parts = 1 + 3 * rows.rows.size();  // Each has an outline, events and types.
  const std::string key = stored::CacheKey(kind, job.file());
  stored::KeepInCache(key, [&](const stored::AddPart& add) {
    uint64_t part = 0;
    const auto add_edited = [&](std::string_view bytes) {
      return add(Edited(std::string(bytes), input, ++part, parts));
    };
    return Edited(stored::EncodeRows(rows, add_edited), input, 0, parts);
  });
  if (stored::OpenRows(stored::FindInCache(key)) == nullptr) return false;
  job.KeepSummaries();
  return ViewTimeline(Session(job.session));
}

bool TryTracks(const Job& job, Message input) {
  return TryRows(job, Kind::kTracks, *job.timeline->hosts[0]->tracks, input);
}

bool TryDerivedRows(const Job& job, Message input) {
  return TryRows(job, Kind::kDerived, *job.timeline->index->DerivedOf(0).set, input);
}

bool TryTables(const Job& job, Message input) {
  KeepHead(job.tables_key, Edited(job.tables, input));
  return stored::FindTables(job.tables_key, AllTables()) && ViewTables(Session(job.session));
}

// As a download is kept.
std::string CachedCopyOf(const std::string& content) {
  const auto fill = [&](int fd) { return WriteCopy(fd, 0, content, Location()); };
  const std::unique_ptr<FileReader> entry = DiskCache::Default().Get("copy", fill).value();
  std::string copy(entry->size(), '\0');
  Require(entry->ReadAt(0, copy).ok());
  return copy;
}

// Damage on the disk, which the checksums must keep from changing any answer.
bool TryCacheEntries(const Job& job, Message input) {
  job.KeepSummaries();
  CachedCopyOf(job.report);
  const Location& scratch = Scratch().location();
  for (const auto& entry : fs::recursive_directory_iterator(scratch.Child("cache").text())) {
    if (!entry.is_regular_file()) continue;
    const std::string bytes =
        Edited(ReadFile(Location::Parse(entry.path().string()).value()), input);
    std::ofstream(entry.path(), std::ios::binary) << bytes;
  }
  Require(ReportJson(*Session(job.session).report()) == job.report &&
          CachedCopyOf(job.report) == job.report);
  return true;
}

bool TryInstanceRecord(const Job&, Message input) {
  Scratch().Write("state/fleetprof/instances/a.json", input.Text(kText));
  const std::vector<deploy::Record> records = deploy::Records("instances", {}).All().value();
  Require(records.size() == 1);
  return records[0].readable;
}

constexpr std::array kTargets = {TrySummary, TryTracks,       TryDerivedRows,
                                 TryTables,  TryCacheEntries, TryInstanceRecord};

std::string Target(bool (*target)(const Job&, Message)) {
  return Int(kTarget, std::ranges::find(kTargets, target) - kTargets.begin());
}

}  // namespace

std::vector<std::string> Seeds() {
  std::string edits;
  for (const auto& [part, addend] : {std::pair<int64_t, int64_t>(0, 1), {0, kMaxPicos}, {2, 1}}) {
    edits += Sub(kEdit, Int(kPart, part) + Int(kPlace, 0) + Int(kAddend, addend));
  }
  std::vector<std::string> seeds = {
      Target(TryInstanceRecord) +
      Sub(kText, R"({"version": 1, "platform": "local", "pid": 12, "name": "a%20b", "url": "u"})")};
  for (const int64_t job : {0, 1}) {
    for (const auto target : {TryTracks, TryDerivedRows, TryTables, TryCacheEntries}) {
      seeds.push_back(Target(target) + Int(kJob, job) + edits);
    }
    for (int64_t view = 0; view < std::ssize(kViews); ++view) {
      seeds.push_back(Target(TrySummary) + Int(kJob, job) + Int(kView, view) + edits);
    }
  }
  return seeds;
}

bool Try(Message input) { return Choose(kTargets, input.Int(kTarget))(JobOf(input), input); }

}  // namespace fleetprof::test
