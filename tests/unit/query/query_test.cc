#include "query/query.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "import/xplane/xspace_reader.h"
#include "model/nesting.h"
#include "store/schemes/store_for.h"
#include "support/scoped_memory_limit.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"
#include "table/arrow.h"
#include "table/export.h"

namespace fleetprof::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

XSpaceBuilder Training() {
  XSpaceBuilder space;
  for (int64_t step = 0; step < 40; ++step) {
    const int64_t start = step * 10 * kMs;
    space.Thread("python")
        .Add("load", start + kMs, 2 * kMs, {{"batch", step}})
        .Add("train", start, 10 * kMs, {{"step_num", step}, {"_r", int64_t{1}}});
    space.Thread("tf_XLAEigen/1").AddOp("dot.1", start + 4 * kMs, (1 + step % 3) * kMs);
  }
  return space;
}

class QueryTest : public ::testing::Test {
 protected:
  void Add(const std::string& host, const XSpaceBuilder& space) {
    dir_.Write(host + ".xplane.pb", space.Bytes());
    session_ = Session(FindSessions(dir_.location()).value().sessions.at(0));
  }

  absl::StatusOr<QueryOutcome> Run(std::string_view sql, const QueryLimits& limits = {}) {
    result_ = {};
    return RunQuery(session_, sql, limits, [&](Table batch) {
      result_.columns = batch.columns;
      std::ranges::move(batch.rows, std::back_inserter(result_.rows));
    });
  }

  // The rows as CSV with a space after each, or the error.
  std::string Ask(std::string_view sql) {
    const absl::StatusOr<QueryOutcome> outcome = Run(sql);
    if (!outcome.ok()) return MessageOf(outcome.status());
    const std::string csv = ToCsv(result_);
    std::string rows;
    for (const std::string_view row : Split(std::string_view(csv).substr(csv.find('\n')), "\r\n")) {
      rows.append(rows.empty() ? "" : " ").append(row);
    }
    return rows;
  }

  TempDir dir_;
  Session session_ = Session::FromBytes({});
  Table result_;
};

TEST_F(QueryTest, EventsHaveTheirTimesStepsAndArguments) {
  Add("a", Training());
  EXPECT_EQ(Ask("SELECT host, device, track, name, start_ms, end_ms, duration_us, self_us, op, "
                "arg(id, 'batch') FROM events WHERE step = 2 ORDER BY start_ms"),
            "a,,python,train,20,30,10000,8000,, a,,python,load,21,23,2000,2000,,2 "
            "a,,tf_XLAEigen/1,dot.1,24,27,3000,3000,dot.1,");
  EXPECT_EQ(Ask("SELECT count(*), sum(value = step) FROM events JOIN arguments ON event_id = id "
                "WHERE arguments.name = 'batch'"),
            "40,40");
  EXPECT_EQ(Ask("SELECT median(duration_us), percentile(start_ms, 12.5), percentile(start_ms, 100) "
                "FROM events WHERE op = 'dot.1'"),
            "2000,52.75,394");
}

TEST_F(QueryTest, AnAggregatedEventIsOneRowWithNoPlaceInTime) {
  XSpaceBuilder space;
  space.Thread("t").events.push_back({"total", 0, 9 * kUs, {{"n", int64_t{1}}}, 3});
  space.Thread("t").Add("timed", kUs, kUs, {{"n", int64_t{2}}});
  space.Thread("only").events.push_back({"alone", 0, kUs, {{"n", int64_t{3}}}, 2});
  Add("a", space);
  EXPECT_EQ(Ask("SELECT name, start_ms, duration_us, occurrences, arg(id, 'n') FROM events"),
            "timed,0,1,1,2 total,,9,3,1 alone,,1,2,3");
}

// A subquery keeps the events from being read as whole columns.
TEST_F(QueryTest, WholeColumnsGiveTheArrowFileThatSqliteDoes) {
  Add("a", Training());
  XSpaceBuilder space;
  for (int64_t i = 0; i < 9000; ++i)
    space.Thread("t").Add(fmt::format("e{}", i % 200), i * kUs, kUs);
  space.Thread("t").events.push_back({"total", 0, 9 * kUs, {}, 3});
  Add("b", space);
  const auto file_of = [&](const std::string& sql) {
    std::string file;
    const auto append = [&](std::string_view bytes) {
      file += bytes;
      return absl::OkStatus();
    };
    const auto write = [&](const ColumnarTable& table) {
      EXPECT_TRUE(WriteArrow(table, append).ok());
    };
    EXPECT_TRUE(RunColumnarQuery(session_, sql, write).ok()) << sql;
    return file;
  };
  for (const std::string filter :
       {"", " WHERE id % 7 = 0", " WHERE start_ms IS NULL", " LIMIT 0"}) {
    const std::string direct = file_of("SELECT * FROM events" + filter);
    EXPECT_TRUE(direct.ends_with("ARROW1"));
    EXPECT_TRUE(direct == file_of("SELECT * FROM (SELECT * FROM events)" + filter)) << filter;
  }
  EXPECT_THAT(file_of("SELECT name || '!', cut FROM events, steps WHERE id = 0"),
              HasSubstr("train!train!"));
}

TEST_F(QueryTest, WholeColumnsGiveTheCsvAndJsonThatCellsDo) {
  XSpaceBuilder space = Training();
  for (int64_t i = 0; i < 5000; ++i) space.Thread("=\"t\",\xff").Add("e\n", i * 1'234'567, i);
  space.Thread("t").events.push_back({"total", 0, 9 * kUs, {}, 3});
  Add("a", space);
  for (const std::string filter : {"", " WHERE id % 7 = 0", " LIMIT 0"}) {
    std::string text;
    const auto append = [&](std::string_view bytes) {
      text += bytes;
      return absl::OkStatus();
    };
    const auto write = [&](const ColumnarTable& table) {
      EXPECT_TRUE(WriteWholeCsv(table, append).ok() && WriteWholeJson(table, append).ok());
    };
    const std::string sql = "SELECT * FROM events" + filter;
    ASSERT_TRUE(RunQuery(session_, sql, {}, {}, write).ok() && Run(sql).ok());
    EXPECT_TRUE(text == ToCsv(result_) + ToJson(result_)) << filter;
  }
}

// With a unary plus, SQLite sorts the rows itself.
TEST_F(QueryTest, SortingInTheTablesNeverChangesTheAnswer) {
  Add("a", Training());
  XSpaceBuilder space = Training();
  for (int64_t i = 0; i < 300; ++i) {
    Stats stats(i % 3, {"twice", i});
    if (i % 5 == 0) stats.push_back({"größe", "x"});
    space.Thread(i % 2 == 0 ? "t" : "T")
        .Add(i % 4 == 0 ? "é" : fmt::format("e{}", i % 11), i * kMs, i, stats);
  }
  space.Thread("t").events.push_back({"e1", 0, 9 * kUs, {{"twice", "no"}}, 3});
  Add("b", space);
  for (const char* query :
       {"name, group_concat(id), sum(self_us), track FROM events GROUP BY {0}name",
        "op, track_id, group_concat(id) FROM events GROUP BY {0}op, {0}track_id",
        "kind, count(*) FROM events WHERE step > 3 AND host = 'b' GROUP BY {0}kind",
        "track, count(*) FROM events WHERE name = 'e1' GROUP BY {0}track",
        "op, track, name FROM events ORDER BY {0}op DESC, {0}track, {0}name DESC",
        "name, count(*) FROM events GROUP BY {0}name ORDER BY {0}name DESC",
        "name, group_concat(value || event_id || rowid) FROM arguments GROUP BY {0}name",
        "name, count(*) FROM arguments WHERE event_id > 200 GROUP BY {0}name ORDER BY {0}name DESC",
        "name, count(*) FROM arguments WHERE name = 'twice' GROUP BY {0}name"}) {
    const std::string own = "SELECT " + fmt::format(fmt::runtime(query), "");
    const std::string sorted = "SELECT " + fmt::format(fmt::runtime(query), "+");
    EXPECT_THAT(Ask("EXPLAIN QUERY PLAN " + own), Not(HasSubstr("TEMP B-TREE"))) << own;
    EXPECT_THAT(Ask("EXPLAIN QUERY PLAN " + sorted), HasSubstr("TEMP B-TREE")) << own;
    EXPECT_EQ(Ask(own), Ask(sorted)) << own;
    EXPECT_FALSE(result_.rows.empty()) << own;
  }
  // Here the table's order is of no use, or would be wrong.
  for (const char* query :
       {"min({0}op) FROM events", "max({0}op) FROM events", "DISTINCT {0}name FROM events",
        "op FROM events ORDER BY {0}op NULLS LAST",
        "count(*) FROM events GROUP BY {0}track COLLATE NOCASE",
        "op, count(*) FROM steps CROSS JOIN events USING (host, step) GROUP BY {0}op"}) {
    const std::string own = Ask("SELECT " + fmt::format(fmt::runtime(query), ""));
    EXPECT_EQ(own, Ask("SELECT " + fmt::format(fmt::runtime(query), "+"))) << query;
    EXPECT_FALSE(result_.rows.empty()) << query;
  }
}

// A unary plus hides a column from the planner, so SQLite alone tests each row.
TEST_F(QueryTest, SkippingEventsNeverChangesTheAnswer) {
  Add("a", Training());
  Add("b", Training());
  for (const char* condition :
       {"{0}id = 7", "{0}id > 6.5 AND {0}id <= 130", "{0}id < 1e300 AND {0}id > -1e300",
        "{0}id = 3 OR {0}name = 'load'", "{0}id < 'text'", "{0}host = 'b' AND {0}name = 'load'",
        "{0}host = 'B' COLLATE NOCASE", "{0}host IN ('b', 'none', NULL)", "{0}host > 'a'",
        "{0}start_ms = 21", "{0}start_ms > 21 AND {0}start_ms < 104", "{0}end_ms <= 23",
        "{0}end_ms > 395", "{0}step BETWEEN 2.5 AND 7.5 AND {0}op = 'dot.1'", "{0}step > 37",
        "{0}step < 1e30", "{0}track = 'python' AND {0}kind = 'step' AND {0}start_ms >= 100"}) {
    const auto ids = [&](const char* plus) {
      return Ask("SELECT id FROM events WHERE " + fmt::format(fmt::runtime(condition), plus) +
                 " ORDER BY id");
    };
    EXPECT_THAT(ids(""), AllOf(ids("+"), ::testing::MatchesRegex("[0-9 ]+"))) << condition;
  }
  EXPECT_THAT(Ask("EXPLAIN QUERY PLAN SELECT * FROM arguments JOIN events e ON id = event_id "
                  "WHERE host = 'a' AND e.name = 'x' AND start_ms > 1"),
              AllOf(HasSubstr("host=? name=? start_ms>?"), HasSubstr("event_id=?")));
}

TEST_F(QueryTest, SelfTimeIsThatOfTheTimeline) {
  XSpaceBuilder space;
  std::mt19937 random(1);
  const auto add_tree = [&](const auto& self, int64_t begin, int64_t end) -> void {
    space.Thread("t").Add("e", begin * kUs, (end - begin) * kUs);
    for (int64_t at = begin + random() % 3; end - at > 2; at += random() % 3) {
      const int64_t length = random() % (end - at);
      self(self, at, at + length);
      at += length;
    }
  };
  add_tree(add_tree, 0, 2000);
  Add("a", space);
  ASSERT_TRUE(Run("SELECT self_us FROM events").ok());
  const auto timeline = session_.timeline();
  const Track& track = timeline->hosts[0]->trace().planes[0].tracks[0];
  ASSERT_EQ(result_.rows.size(), track.size());
  for (size_t i = 0; i < track.size(); ++i) {
    EXPECT_EQ(std::get<double>(result_.rows[i][0].value()) * kUs,
              SelfTimeOf(track, std::vector<Label>(1), i))
        << i;
  }
}

TEST_F(QueryTest, DeepNestingTakesLinearTime) {
  constexpr int64_t kDepth = 50'000;
  XSpaceBuilder space;
  LineBuilder& line = space.Thread("t");
  for (int64_t i = 0; i < kDepth; ++i) line.Add("e", i * kUs, 2 * (kDepth - i) * kUs);
  Add("a", space);
  EXPECT_EQ(Ask("SELECT min(self_us), max(self_us) FROM events"), "2,2");
}

TEST_F(QueryTest, OnlyWhatIsTouchedIsRead) {
  Add("a", Training());
  Add("b", Training());
  EXPECT_EQ(Ask("SELECT count(*) FROM steps x JOIN steps y USING (step) WHERE x.host = 'a'"), "80");
  EXPECT_EQ(Ask("SELECT host, step FROM steps WHERE for_hosts = 'b' AND for_steps = '3-4'"),
            "b,3 b,4");
  EXPECT_EQ(Ask("SELECT s.host, step FROM hosts h, steps('', '', '', h.host, 5) s"), "a,5 b,5");
  EXPECT_THAT(Ask("SELECT * FROM steps WHERE for_hosts = 'c'"), HasSubstr("no host called 'c'"));
  // No query has read the events, so they are not in the session's cache.
  for (const char* file : {"a.xplane.pb", "b.xplane.pb"}) dir_.Write(file, "no longer a profile");
  EXPECT_THAT(Ask("SELECT count(*) FROM events"), HasSubstr("no file could be read"));
}

TEST_F(QueryTest, AnswersFromTheSpillFile) {
  const ScopedMemoryLimit limit(1);
  Add("a", Training());
  EXPECT_EQ(Ask("SELECT count(*), sum(self_us) FROM events WHERE name = 'train'"), "40,320000");
  EXPECT_EQ(Ask("SELECT count(*) FROM steps x JOIN steps y USING (step)"), "40");
}

TEST_F(QueryTest, OddValuesComeOutWhole) {
  XSpaceBuilder space;
  space.Thread("t").Add("e", 0, 1,
                        {{"blob", RawBytes{std::string("\0\xff", 2)}},
                         {"text", InlineText{"a\xff"}},
                         {"empty", RawBytes{}},
                         {"big", INT64_MAX}});
  Add("a", space);
  EXPECT_EQ(Ask("SELECT value FROM arguments"), R"(x'00ff' a\xff x'' 9223372036854775807)");
  ASSERT_TRUE(Run(R"(SELECT 1 AS a, 2 AS a, 3 AS "a:2", 1e999 AS a)").ok());
  EXPECT_THAT(ToJson(result_), HasSubstr(R"({"a": 1, "a:3": 2, "a:2": 3, "a:4": "Inf"})"));
}

TEST_F(QueryTest, OnlyOneSelectRuns) {
  Add("a", Training());
  const std::string copy = dir_.location().Child("copy.db").text();
  for (const std::string& sql : std::vector<std::string>{
           "ATTACH '" + copy + "' AS x", "VACUUM INTO '" + copy + "'", "VACUUM", "BEGIN",
           "PRAGMA hard_heap_limit = 1", "SELECT * FROM pragma_database_list", "DELETE FROM events",
           "CREATE TEMP TABLE t (x)", "UPDATE sqlite_master SET sql = ''", "DROP TABLE events",
           "SELECT load_extension('x')", "SELECT 1; SELECT 2", "SELECT 1; nonsense", "SELECT ?",
           " ; -- nothing", "", std::string("SELECT 1\0 x", 11), "SELECT percentile(1, 101)"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Run(sql).status())) << sql;
  }
  EXPECT_FALSE(StoreFor(dir_.location()).Stat(dir_.location().Child("copy.db")).ok());
  EXPECT_EQ(Ask("-- first\nSELECT sum(value) FROM json_each('[1, 2]'); ; -- last"), "3");
  EXPECT_THAT(Ask("SELECT * FROM slices"), AllOf(HasSubstr("slices"), HasSubstr("events, argum")));
  EXPECT_THAT(Ask(R"(SELECT "dur" FROM events)"), HasSubstr("dur. events has id, host"));
}

TEST_F(QueryTest, LimitsStopItOrCutItsResult) {
  const std::string endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) ";
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Run(endless + "SELECT max(i) FROM n", {.time = std::chrono::milliseconds(20)}).status()));
  EXPECT_TRUE(absl::IsCancelled(
      Run(endless + "SELECT max(i) FROM n", {.cancelled = [] { return true; }}).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(Run("SELECT zeroblob(2e9)").status()));
  EXPECT_TRUE(Run(endless + "SELECT i FROM n", {.rows = 25'000})->cut);
  EXPECT_EQ(result_.rows.size(), 25'000);
  EXPECT_TRUE(Run(endless + "SELECT i FROM n", {.bytes = 1000})->cut);
  EXPECT_FALSE(Run(endless + "SELECT i FROM n LIMIT 3", {.rows = 3})->cut);
}

class CountedFile final : public FileReader {
 public:
  CountedFile(std::string bytes, std::atomic<size_t>& read)
      : bytes_(std::move(bytes)), info_{.size = bytes_.size()}, read_(read) {}

  const FileInfo& info() const override { return info_; }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    read_ += bytes_.copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }

 private:
  const std::string bytes_;
  const FileInfo info_;
  std::atomic<size_t>& read_;
};

// The bytes read for all arguments in the order of time, over the file's size. The file holds the
// track in `runs` parts, each of which spans its whole time.
double TimesTheFileIsRead(int64_t runs) {
  constexpr int64_t kEvents = 20'000;
  XSpaceBuilder space;
  LineBuilder& line = space.Thread("t");
  for (int64_t run = 0; run < runs; ++run) {
    for (int64_t start = run; start < kEvents; start += runs) {
      line.Add("e", start, 1, {{"start", start}});
    }
  }
  const std::string bytes = space.Bytes();
  std::atomic<size_t> read = 0;
  const Trace trace = ReadXSpace(std::make_unique<CountedFile>(bytes, read), 8192).value();
  read = 0;
  const std::unique_ptr<ArgumentReader> reader = trace.details->NewArgumentReader();
  for (int64_t i = 0; i < kEvents; ++i) {
    const auto entries = reader->Read(0, 0, trace.planes[0].tracks[0].StoredIndex(i)).value();
    EXPECT_EQ(entries[0].value.Integer(), i);
  }
  return static_cast<double>(read) / static_cast<double>(bytes.size());
}

TEST(ArgumentReaderTest, GoingAlongATrackReadsTheFileAboutOnce) {
  EXPECT_LE(TimesTheFileIsRead(2), 1.1);
  EXPECT_LE(TimesTheFileIsRead(100), 4);
}

}  // namespace
}  // namespace fleetprof::test
