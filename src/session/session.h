// All that can be asked of one session's profiles. The command line, the server and SQL go through
// it, and so share one way of loading and one cache.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/background_queue.h"
#include "base/result_cache.h"
#include "session/load.h"
#include "session/report.h"
#include "session/tables.h"
#include "table/arrange.h"
#include "timeline/timeline.h"

namespace fleetprof {

struct DiffSide;
class ReplayedJob;

enum class WithGrid { kNo, kYes };

struct KeptTable : FilledTable {
  std::vector<Problem> problems;
  size_t hosts_read = 0;
  uint64_t serial = 0;  // Differs for each filling.
};

// A cheap handle on one version of a session's files. It reads nothing until it is asked, and keeps
// its answers in a cache that its copies share. An answer for which a file could not be read is
// made again when it is next asked for, since the cause may have passed. Thread-safe.
class Session {
 public:
  using TableOrError = absl::StatusOr<std::shared_ptr<const KeptTable>>;

  // For one command. Its cache keeps the latest answer of each kind.
  explicit Session(ListedSession listed);
  // For a viewer. `background` stores the timeline's rows, and must outlive the timeline.
  Session(std::shared_ptr<const ListedSession> listed, std::shared_ptr<ResultCache> cache,
          BackgroundQueue* background);
  // From each host's name and the bytes of its profile. No answer goes to the disk cache.
  static Session FromBytes(const std::map<std::string, std::string>& profiles);
  // The same without a copy, from the names that their files would have, such as a.xplane.pb.
  using HeldFiles = std::map<std::string, std::shared_ptr<const SpillString>>;
  static Session FromHeldFiles(const HeldFiles& files);

  const ListedSession& listed() const { return *listed_; }
  const std::string& version() const { return version_; }

  // The same session, which repeats its last answers even if they lack a file.
  Session AsLastRead() const;

  // Each host's summary, on one clock. Only the disk cache keeps them.
  LoadedJob job(const OnProgress& on_progress = {}) const;

  std::shared_ptr<const Report> report(WithGrid with_grid = WithGrid::kNo,
                                       const OnProgress& on_progress = {}) const;
  // The report on some of the steps. Where they are slower than the others, its findings say why.
  // NOT_FOUND if the session has none of them.
  absl::StatusOr<std::shared_ptr<const Report>> report_on(StepRange steps,
                                                          const OnProgress& on_progress = {}) const;

  std::shared_ptr<const ReplayedJob> replayed(StepRange steps = {}) const;

  std::shared_ptr<const DiffSide> diff_side(const OnProgress& on_progress = {}) const;

  // NOT_FOUND for a table or a selected host that does not exist.
  TableOrError table(std::string_view name, const Selection& selection = {}) const;
  // A row for each table, from one reading of the files. The tables themselves are kept too.
  TableOrError list_of_tables(const Selection& selection = {}) const;
  // Kept, so that the next page of a large table needs no sorting.
  absl::StatusOr<std::shared_ptr<const RowOrder>> order(const KeptTable& table,
                                                        const Arrangement& arrangement) const;

  std::shared_ptr<const Timeline> timeline() const;
  // For queries. A viewer shares its timeline with them; elsewhere the rows are left out.
  std::shared_ptr<const Timeline> events() const;
  // For a timeline that could no longer read one of its files, such as a copy in the disk cache.
  void ForgetTimeline() const;

 private:
  template <typename T, typename Make>
  std::shared_ptr<const T> Cached(std::string_view name, const Make& make) const;
  std::string KeyOf(std::string_view name) const;
  // For writing to the disk cache, which no answer should wait for.
  void Later(std::function<void()> task) const;
  Report MakeReport(StepRange steps, WithGrid with_grid, const OnProgress& on_progress) const;

  std::shared_ptr<const ListedSession> listed_;
  std::string version_;
  std::shared_ptr<ResultCache> cache_;
  BackgroundQueue* background_;  // Null outside a viewer.
  // A command's own, which its last handle waits for.
  struct Chores {
    std::mutex mutex;
    std::future<void> last;
  };
  std::shared_ptr<Chores> chores_ = std::make_shared<Chores>();
  bool retries_ = true;
};

}  // namespace fleetprof
