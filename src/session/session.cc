#include "session/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "import/files/profile_names.h"
#include "present/findings.h"
#include "present/headline.h"
#include "session/diff.h"
#include "session/load_timeline.h"
#include "session/replayed.h"
#include "session/stored/summary.h"
#include "session/stored_tables.h"

namespace fleetprof {
namespace {

// The least that an answer is charged, which bounds their number.
constexpr size_t kAnswerBytes = 64 << 10;

struct KeptReplay {
  std::vector<Problem> problems;
  std::unique_ptr<const ReplayedJob> job;
};

std::string NameOfRange(StepRange steps) {
  return fmt::format("{} to {}", steps.first, steps.last);
}

size_t CostOf(const KeptReplay& kept) { return kAnswerBytes + kept.job->MemoryBytes(); }
size_t CostOf(const Report& report) { return 1'000'000 + report.grid.MemoryBytes(); }
// An estimate, for a job with tens of thousands of ops.
size_t CostOf(const DiffSide&) { return 32'000'000; }
size_t CostOf(const Timeline& timeline) { return kAnswerBytes + timeline.MemoryBytes(); }

size_t CostOf(const absl::StatusOr<KeptTable>& kept) {
  size_t bytes = kAnswerBytes;
  if (!kept.ok()) return bytes;
  const size_t inline_capacity = SpillString().capacity();
  for (const Cells& row : kept->table.rows) {
    bytes += sizeof(Cells) + row.capacity() * sizeof(Cell);
    for (const Cell& cell : row) {
      const auto* text = std::get_if<SpillString>(&cell.value());
      if (text != nullptr && text->capacity() > inline_capacity) bytes += text->capacity();
    }
  }
  return bytes;
}

size_t CostOf(const absl::StatusOr<RowOrder>& order) {
  if (!order.ok()) return kAnswerBytes;
  return kAnswerBytes + order->rows.capacity() * sizeof(size_t) + order->branches.capacity();
}

bool MayFareBetter(const auto& answer) { return CountErrors(answer.problems) > 0; }
bool MayFareBetter(const absl::StatusOr<RowOrder>&) { return false; }
bool MayFareBetter(const absl::StatusOr<KeptTable>& kept) {
  return !kept.ok() || MayFareBetter(*kept);
}

template <typename T>
absl::StatusOr<std::shared_ptr<const T>> Unwrap(
    const std::shared_ptr<const absl::StatusOr<T>>& outcome) {
  if (!outcome->ok()) return outcome->status();
  return std::shared_ptr<const T>(outcome, &**outcome);
}

KeptTable KeptFrom(FilledTable table, const FilledTables& filled) {
  static std::atomic<uint64_t> fillings = 0;
  return {std::move(table), filled.problems, filled.hosts_read, ++fillings};
}

}  // namespace

Session::Session(ListedSession listed)
    : Session(std::make_shared<const ListedSession>(std::move(listed)),
              std::make_shared<ResultCache>(0), nullptr) {}

Session::Session(std::shared_ptr<const ListedSession> listed, std::shared_ptr<ResultCache> cache,
                 BackgroundQueue* background)
    : listed_(std::move(listed)),
      version_(listed_->Version()),
      cache_(std::move(cache)),
      background_(background) {}

Session Session::FromBytes(const std::map<std::string, std::string>& profiles) {
  HeldFiles files;
  for (const auto& [host, bytes] : profiles)
    files[host] = std::make_shared<const SpillString>(bytes);
  return FromHeldFiles(files);
}

Session Session::FromHeldFiles(const HeldFiles& files) {
  ListedSession listed{.name = "memory"};
  const std::string version = RandomId();
  for (const auto& [name, bytes] : files) {
    const FileInfo file{
        .location = listed.location.Child(name), .size = bytes->size(), .version = version};
    listed.files.push_back({.host = std::string(StemOf(name)), .file = file, .bytes = bytes});
  }
  std::ranges::sort(listed.files, NaturalLess, &HostFile::host);
  return Session(std::move(listed));
}

Session Session::AsLastRead() const {
  Session same = *this;
  same.retries_ = false;
  return same;
}

void Session::Later(std::function<void()> task) const {
  if (background_ != nullptr) return background_->Add(std::move(task));
  const std::lock_guard lock(chores_->mutex);
  chores_->last = std::async(std::launch::async, std::move(task));
}

std::string Session::KeyOf(std::string_view name) const {
  return fmt::format("{}:{}{}", listed_->name.size(), listed_->name, name);
}

template <typename T, typename Make>
std::shared_ptr<const T> Session::Cached(std::string_view name, const Make& make) const {
  const std::string key = KeyOf(name);
  if (retries_) cache_->ForgetIf<T>(key, [](const T& old) { return MayFareBetter(old); });
  return cache_->Get<T>(key, version_, make, [](const T& made) { return CostOf(made); });
}

LoadedJob Session::job(const OnProgress& on_progress) const {
  return LoadJob(*listed_, {.on_progress = on_progress});
}

Report Session::MakeReport(StepRange steps, WithGrid with_grid,
                           const OnProgress& on_progress) const {
  LoadedJob loaded = LoadJob(*listed_, {.on_progress = on_progress, .leaves_lone_summary = true});
  const Job whole(loaded.summaries, loaded.clocks, steps);
  Report made{.session = listed_->name,
              .location = listed_->location,
              .merged_from = listed_->merged_from,
              .problems = std::move(loaded.problems)};
  AllAtOnce({[&] { made.summary = SummariseSession(whole); },
             [&] {
               if (loaded.has_summary_to_keep)
                 stored::KeepSummary(listed_->files[0], loaded.summaries[0]);
             },
             [&] {
               if (with_grid == WithGrid::kYes) made.grid = MakeStepGrid(whole);
             }});
  made.finding = Headline(made.summary, CountErrors(made.problems));
  return made;
}

std::shared_ptr<const Report> Session::report(WithGrid with_grid,
                                              const OnProgress& on_progress) const {
  return Cached<Report>(with_grid == WithGrid::kYes ? "grid" : "",
                        [&] { return MakeReport({}, with_grid, on_progress); });
}

absl::StatusOr<std::shared_ptr<const Report>> Session::report_on(
    StepRange steps, const OnProgress& on_progress) const {
  std::shared_ptr<const Report> made = Cached<Report>(NameOfRange(steps), [&] {
    Report report = MakeReport(steps, WithGrid::kNo, on_progress);
    report.is_of_some_steps = true;
    return report;
  });
  const Summary& summary = made->summary;
  if (summary.hosts.empty() || summary.step_count > 0) return made;
  return absl::NotFoundError(
      "the session has no whole step in that range that all hosts recorded; the table steps lists "
      "those that it has");
}

std::shared_ptr<const ReplayedJob> Session::replayed(StepRange steps) const {
  const auto kept = Cached<KeptReplay>(NameOfRange(steps), [&] {
    auto made = std::make_unique<const ReplayedJob>(job(), steps);
    return KeptReplay{made->problems(), std::move(made)};
  });
  return {kept, kept->job.get()};
}

std::shared_ptr<const DiffSide> Session::diff_side(const OnProgress& on_progress) const {
  return Cached<DiffSide>("", [&] { return ReadDiffSide(*listed_, on_progress); });
}

Session::TableOrError Session::table(std::string_view name, const Selection& selection) const {
  FP_ASSIGN_OR_RETURN(const TableDefinition definition, FindTable(name));
  std::optional<std::string> key;
  const auto fill = [&]() -> absl::StatusOr<KeptTable> {
    FP_ASSIGN_OR_RETURN(FilledTables filled,
                        FillTables(*listed_, {&definition, 1}, selection, &key));
    return KeptFrom(std::move(filled.tables.front()), filled);
  };
  FP_ASSIGN_OR_RETURN(const std::shared_ptr<const KeptTable> kept,
                      Unwrap(Cached<absl::StatusOr<KeptTable>>(
                          stored::SelectionKey(definition.name, selection), fill)));
  if (key) {
    Later([kept, name = *std::move(key)] {
      const FilledTable& table = *kept;
      stored::KeepTables(name, {&table, 1}, kept->hosts_read, kept->problems);
    });
  }
  return kept;
}

Session::TableOrError Session::list_of_tables(const Selection& selection) const {
  const auto fill = [&]() -> absl::StatusOr<KeptTable> {
    const std::vector<TableDefinition>& definitions = AllTables();
    FP_ASSIGN_OR_RETURN(FilledTables filled, FillTables(*listed_, definitions, selection));
    KeptTable list = KeptFrom({.table = ListOfTables(definitions, filled)}, filled);
    // Alone, a table might read fewer hosts, escape another's failure, or give its own as an error.
    if (!selection.hosts.empty() || CountErrors(filled.problems) > 0) return list;
    for (size_t i = 0; i < definitions.size(); ++i) {
      FilledTable& each = filled.tables[i];
      if (each.table.rows.empty() && each.why_empty != definitions[i].why_empty) continue;
      Cached<absl::StatusOr<KeptTable>>(stored::SelectionKey(definitions[i].name, selection),
                                        [&] { return KeptFrom(std::move(each), filled); });
    }
    return list;
  };
  return Unwrap(Cached<absl::StatusOr<KeptTable>>(stored::SelectionKey("", selection), fill));
}

absl::StatusOr<std::shared_ptr<const RowOrder>> Session::order(
    const KeptTable& table, const Arrangement& arrangement) const {
  const auto& [filter, sort, unfold, toggled] = arrangement;
  const std::string name =
      fmt::format("{} {} {} {}:{}{}", table.serial, unfold ? static_cast<int>(*unfold) : -1,
                  fmt::join(toggled, ","), sort.size(), sort, filter);
  return Unwrap(
      Cached<absl::StatusOr<RowOrder>>(name, [&] { return Arrange(table.table, arrangement); }));
}

std::shared_ptr<const Timeline> Session::timeline() const {
  return Cached<Timeline>("", [&] { return MakeTimeline(*listed_, background_); });
}

std::shared_ptr<const Timeline> Session::events() const {
  if (background_ != nullptr) return timeline();
  return Cached<Timeline>("bare", [&] { return MakeBareTimeline(*listed_); });
}

void Session::ForgetTimeline() const {
  cache_->ForgetIf<Timeline>(KeyOf(""), [](const Timeline&) { return true; });
}

}  // namespace fleetprof
