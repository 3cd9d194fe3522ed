#include <fmt/core.h>
#include <gmock/gmock.h>

#include "import/chrome/outline.h"
#include "store/gzip.h"
#include "store/memory_file.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::Optional;

struct Scanned {
  std::vector<std::string> names;   // In the file's order.
  std::vector<std::string> values;  // Of the argument "v".
  TraceEnd end;
};

absl::StatusOr<Scanned> ScanText(const std::string& bytes, size_t workers = 1) {
  const MemoryFile file(bytes);
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<TraceText> text, TraceText::Open(file));
  std::mutex mutex;
  std::map<uint64_t, std::pair<std::string, std::optional<std::string>>> by_offset;
  const auto add = [&](size_t, uint64_t offset, const ChromeEvent& event, const AllArguments& all) {
    const std::lock_guard lock(mutex);
    const std::optional<RawJson> value = all.Find("v");
    by_offset[offset] = {event.Name(), value ? std::optional(value->Text()) : std::nullopt};
  };
  Scanned scanned;
  FP_ASSIGN_OR_RETURN(scanned.end, text->Scan<AllArguments>(workers, add));
  for (const auto& [offset, event] : by_offset) {
    scanned.names.push_back(event.first);
    if (event.second) scanned.values.push_back(*event.second);
  }
  return scanned;
}

std::string KinetoEvent(std::string_view name, std::string_view arguments = "") {
  return fmt::format(
      "\n  {{\n    \"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"{}\", \"pid\": 1, \"tid\": 1,\n"
      "    \"ts\": 5.250, \"dur\": 2.000,\n    \"args\": {{\n      {}\n    }}\n  }}",
      name, arguments);
}

std::string Between(const std::string& event) {
  return "{\"traceEvents\": [" + KinetoEvent("before") + "," + event + "," + KinetoEvent("after") +
         "\n]}";
}

TEST(ChromeJson, TimesKeepEveryDigit) {
  EXPECT_THAT(FixedPoint("1712195495505582.988", 3), Optional(1712195495505582988));
  EXPECT_THAT(FixedPoint("1623142623531336", 3), Optional(1623142623531336000));
  EXPECT_THAT(FixedPoint("7.0", 3), Optional(7000));
  EXPECT_THAT(FixedPoint("1212862.6726019999", 6), Optional(1212862672602));
  EXPECT_THAT(FixedPoint("1e-06", 6), Optional(1));
  EXPECT_THAT(FixedPoint("1.712195495505582e+15", 3), Optional(1712195495505582000));
  EXPECT_THAT(FixedPoint("-2.5", 3), Optional(-2500));
  for (const char* no_time : {"", "N/A", "nan", "inf", "1x", "99999999999999999999", "1e300"})
    EXPECT_EQ(FixedPoint(no_time, 3), std::nullopt) << no_time;
}

TEST(ChromeJson, NamesThatKinetoFailsToEscapeAreRead) {
  const std::pair<std::string, std::string> written_and_meant[] = {
      {R"(<string>(1): f("a", "b"))", R"(<string>(1): f("a", "b"))"},
      {R"(an odd " quote)", R"(an odd " quote)"},
      {R"(d = {"k"} + ["x"])", R"(d = {"k"} + ["x"])"},
      {"two\nlines", "two\nlines"},
      {"\x01\x7f\xff", "\x01\x7f\\xff"},
      {R"(C:\Users\new\train.py(3): f)", R"(C:\Users\new\train.py(3): f)"},
      {R"(C:\runs\)", R"(C:\runs\)"},
      {R"(sound \"quotes\", \u00e9\\)", "sound \"quotes\", é\\"}};
  for (const auto& [written, meant] : written_and_meant) {
    const absl::StatusOr<Scanned> scanned = ScanText(Between(KinetoEvent(written, R"("v": 1)")));
    ASSERT_OK(scanned);
    EXPECT_THAT(scanned->names, ElementsAre("before", meant, "after"));
    EXPECT_THAT(scanned->values, ElementsAre("1")) << written;
    EXPECT_EQ(scanned->end.skipped, 0);
  }
}

TEST(ChromeJson, ArgumentsThatAreNoJsonLoseNoOther) {
  for (const char* arguments : {R"("Process Group Description": , "v": 1)", R"(, "a": 2,, "v": 1,)",
                                R"("rate": N/A, "v": 1)", R"("a": NaN, "b": -Infinity, "v": 1)",
                                R"("a": ["x"y", "z"], "v": 1)", R"("v": 1, "last": )"}) {
    const absl::StatusOr<Scanned> scanned = ScanText(Between(KinetoEvent("it", arguments)));
    ASSERT_OK(scanned);
    EXPECT_THAT(scanned->names, ElementsAre("before", "it", "after")) << arguments;
    EXPECT_THAT(scanned->values, ElementsAre("1")) << arguments;
  }
}

TEST(ChromeJson, AnEventBeyondRepairIsCountedAndTheNextIsRead) {
  for (const std::string& broken :
       {KinetoEvent("it").substr(0, 40), KinetoEvent("it", "\"a\": [[1, 2"),
        std::string("\n  {\"ph\" \"X\"}"), std::string(100, '[')}) {
    const absl::StatusOr<Scanned> scanned = ScanText(Between(broken));
    ASSERT_OK(scanned);
    EXPECT_THAT(scanned->names, ElementsAre("before", "after")) << broken;
    EXPECT_EQ(scanned->end.skipped, 1);
    EXPECT_FALSE(scanned->end.is_cut);
  }
}

TEST(ChromeJson, AFileThatIsCutAnywhereGivesTheEventsBeforeTheCut) {
  const std::string whole = Between(KinetoEvent("it", R"("v": [1, {"a": "}"}])"));
  for (size_t size = whole.find('[') + 1; size < whole.size(); ++size) {
    const std::string text = whole.substr(0, size);
    const absl::StatusOr<Scanned> scanned = ScanText(text);
    ASSERT_OK(scanned);
    size_t ended = 0;
    for (size_t at = 0; (at = text.find("\n  }", at + 1)) != text.npos;) ++ended;
    EXPECT_EQ(scanned->names.size(), ended) << text;
    EXPECT_TRUE(scanned->end.is_cut) << text;
  }
}

TEST(ChromeJson, BlocksAndWorkersChangeNothing) {
  // What looks like the start of an event lies inside each, and one is longer than a block.
  const std::string decoy = R"([{"name": "},{"}, {"name": "a", "ts": 1}, {"pid": 2}])";
  std::string text = "\xef\xbb\xbf{\"user\": \"\\\"traceEvents\\\": [\", \"traceEvents\":[";
  std::vector<std::string> names;
  for (int i = 0; i < 20'000; ++i) {
    names.push_back(std::to_string(i) + std::string(i == 9000 ? 700'000 : i % 37, 'x'));
    text += fmt::format(R"({{"name":"{}","args":{{"v":{}}},"ph":"X"}},)", names.back(), decoy);
  }
  text.back() = ']';
  text += R"(, "after": [{"id": 1}, {"id": 2}], "baseTimeNanoseconds": 7})";
  for (const std::string& bytes : {text, Gzip(Gzip::Effort::kFastest).Compress(text, true)}) {
    const absl::StatusOr<Scanned> scanned = ScanText(bytes, 3);
    ASSERT_OK(scanned);
    EXPECT_TRUE(scanned->names == names);
    EXPECT_THAT(scanned->end.Losses(), ElementsAre());
    EXPECT_EQ(scanned->end.size, text.size());
    EXPECT_THAT(FindValue(scanned->end.header, "baseTimeNanoseconds").value().Integer(),
                Optional(7));
  }
}

TEST(ChromeJson, AnEventBeyondTheLimitIsRefusedByName) {
  EXPECT_THAT(ScanText(Between(KinetoEvent(std::string(kLongestJsonPart + (1 << 20), 'x')))),
              FailsWith(absl::StatusCode::kResourceExhausted, "with no new event"));
}

TEST(ChromeJson, ABrokenKeyOfTheHeaderHidesNoOther) {
  const MemoryFile file(
      R"({"note": "say "hi", ok", "INFO": ["a "b" c"], "host_name": "n1", "traceEvents": [)" +
      KinetoEvent("it") +
      R"(], "distributedInfo": {"backend": "x"y", "rank": 3, "world_size": 8}, "baseTimeNanoseconds": 1700000000000000000})");
  const absl::StatusOr<TraceOutline> outline = ReadTraceOutline(file, OutlineDepth::kWhole);
  ASSERT_OK(outline);
  EXPECT_EQ(outline->writer, TraceWriter::kKineto);
  EXPECT_EQ(outline->machine, "n1");
  EXPECT_THAT(outline->rank, Optional(3));
  EXPECT_THAT(outline->world_size, Optional(8));
  EXPECT_THAT(outline->first_ns, Optional(1700000000000005250));
  EXPECT_THAT(outline->last_ns, Optional(1700000000000007250));
}

TEST(ChromeJson, OtherJsonAndAnXSpaceThatBeginsLikeJsonAreNoTrace) {
  for (const std::string& bytes :
       {std::string(R"({"schema": "1.0.1", "nodes": []})"), std::string("[1, 2]"),
        std::string("[]"), std::string(R"([{"text": "a sample", "name": "b"}])"),
        std::string("\n{\x12\x09/host:CPU")}) {
    const absl::StatusOr<TraceOutline> outline =
        ReadTraceOutline(MemoryFile(bytes), OutlineDepth::kWhole);
    ASSERT_OK(outline);
    EXPECT_EQ(outline->writer, TraceWriter::kNone) << bytes;
  }
}

}  // namespace
}  // namespace fleetprof
