#include <filesystem>
#include <random>

#include "store/schemes/store_for.h"
#include "support/read_trace.h"
#include "support/status_matchers.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using namespace test;
using namespace std::literals;

std::string SmallProfile() {
  XSpaceBuilder space;
  for (int i = 0; i < 8; ++i) space.Thread("main").AddOp("dot." + std::to_string(i % 3), i * 9, 5);
  return space.Bytes();
}

// Of a file whose writer is long gone.
absl::StatusOr<Trace> ReadOld(std::string_view bytes) {
  const TempDir dir;
  const Location file = dir.Write("a", bytes);
  std::filesystem::last_write_time(file.text(), std::chrono::file_clock::now() - 1h);
  return ReadXSpace(StoreFor(file).Open(file).value(), 64);
}

auto IsBecause(const char* cause) { return FailsWith(absl::StatusCode::kDataLoss, cause); }

TEST(Diagnosis, NamesWhatAFileIsInstead) {
  EXPECT_THAT(ReadOld(""), IsBecause("empty"));
  EXPECT_THAT(ReadOld("\x1f\x8b\x08\x00 and so on"sv), IsBecause("gzip"));
  EXPECT_THAT(ReadOld("\n  {\"traceEvents\": []}"), IsBecause("JSON"));
  EXPECT_THAT(ReadOld("<html>403 Forbidden</html>"), IsBecause("HTML"));
  EXPECT_THAT(ReadOld("version https://git-lfs.example/spec\n"), IsBecause("LFS"));
  EXPECT_THAT(ReadOld("hello\n"), IsBecause("text file"));
  EXPECT_THAT(ReadOld(std::string(100, '\0')), IsBecause("zeros"));
  EXPECT_THAT(ReadOld("\x0a\xef\xbf\xbd\x06\x08\x02\x12"), IsBecause("UTF-8"));
  EXPECT_THAT(ReadOld("\x28\x01\x30\x02"), IsBecause("not a profile"));
}

TEST(Diagnosis, EveryCutIsCalledACut) {
  const std::string bytes = SmallProfile();
  for (size_t size = 1; size < bytes.size(); ++size) {
    ASSERT_THAT(ReadOld(bytes.substr(0, size)), IsBecause("cut off")) << size;
  }
}

TEST(Diagnosis, AFileThatGrowsIsStillBeingWritten) {
  const std::string bytes = SmallProfile();
  const TempDir dir;
  const Location file = dir.Write("a", bytes.substr(0, 50));
  auto reader = StoreFor(file).Open(file).value();
  dir.Write("a", bytes.substr(0, 90));
  EXPECT_THAT(ReadXSpace(std::move(reader)),
              FailsWith(absl::StatusCode::kAborted, "still being written"));
}

TEST(Diagnosis, RandomDamageIsReadOrNamedButNeverCrashes) {
  std::mt19937 random(4);
  const std::string original = SmallProfile();
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = original;
    for (int i = 0; i <= round % 3; ++i)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const absl::StatusOr<Trace> trace = ReadOld(bytes);
    if (trace.ok()) continue;
    ++refused;
    ASSERT_TRUE(absl::IsDataLoss(trace.status())) << trace.status();
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace fleetprof
