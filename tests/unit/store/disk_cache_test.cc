#include "store/disk_cache.h"

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "base/parallel.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

namespace fs = std::filesystem;

// Of ten bytes and a seal each.
constexpr size_t kTwoEntries = 40;

class DiskCacheTest : public testing::Test {
 protected:
  // Each call has a cache object of its own, as a new process would.
  std::string Get(const std::string& identity, const std::string& content) {
    const auto reader = DiskCache(folder, kTwoEntries).Get(identity, [&](int fd) {
      ++fills;
      EXPECT_EQ(write(fd, content.data(), content.size()), content.size());
      return absl::OkStatus();
    });
    std::string bytes(reader.value()->size(), '\0');
    EXPECT_OK(reader.value()->ReadAt(0, bytes));
    return bytes;
  }

  std::vector<fs::path> Entries() const { return {fs::directory_iterator(folder.text()), {}}; }

  test::TempDir dir;
  Location folder = dir.location().Child("cache");
  std::atomic<int> fills = 0;
};

TEST_F(DiskCacheTest, ManyCallersFillAnEntryOnce) {
  ConcurrentFor(16, 16, [&](size_t) { EXPECT_EQ(Get("a", "content"), "content"); });
  EXPECT_EQ(fills, 1);
  EXPECT_EQ(Entries().size(), 1);
}

TEST_F(DiskCacheTest, DropsTheLeastRecentlyUsed) {
  Get("a", "aaaaaaaaaa");
  Get("b", "bbbbbbbbbb");
  for (const fs::path& entry : Entries()) {
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  }
  Get("a", "");
  Get("c", "cccccccccc");
  EXPECT_EQ(Get("a", "again"), "aaaaaaaaaa");
  EXPECT_EQ(Get("b", "again"), "again");
}

TEST_F(DiskCacheTest, AFullCacheMakesRoomForManyEntriesAtOnce) {
  DiskCache cache(folder, 100 * 5000);
  for (int i = 0; i < 101; ++i) {
    cache.Keep(std::to_string(i),
               [&](int fd) { return WriteCopy(fd, 0, std::string(5000, 'x'), folder); });
  }
  EXPECT_EQ(Entries().size(), 90);
}

TEST_F(DiskCacheTest, AnEntryPastTheCapacityIsServedButNotKept) {
  EXPECT_EQ(Get("a", std::string(kTwoEntries, 'x')).size(), kTwoEntries);
  EXPECT_THAT(Entries(), testing::IsEmpty());
}

TEST_F(DiskCacheTest, AnEntryThatWasCutIsMadeAgain) {
  Get("a", "content");
  const auto stamp = fs::last_write_time(Entries()[0]);
  fs::resize_file(Entries()[0], 3);
  fs::last_write_time(Entries()[0], stamp);
  EXPECT_EQ(Get("a", "content"), "content");
}

TEST_F(DiskCacheTest, OneWrongByteAnywhereInALargeEntryIsNoticed) {
  const std::string content(9'000'000, 'x');
  DiskCache cache(folder, 2 * content.size());
  const auto fill = [&](int fd) {
    ++fills;
    return WriteCopy(fd, 0, content, folder);
  };
  ASSERT_OK(cache.Get("a", fill));
  ASSERT_OK(cache.Get("a", fill));
  int expected_fills = 1;
  for (const int offset : {0, (4 << 20) - 1, 4 << 20, 8'999'999, 9'000'000}) {
    EXPECT_EQ(fills, expected_fills++);
    std::fstream(Entries()[0]).seekp(offset).put('y');
    EXPECT_EQ(cache.Get("a", fill).value()->size(), content.size());
  }
  EXPECT_EQ(fills, expected_fills);
}

TEST_F(DiskCacheTest, AFailedFillLeavesNothing) {
  EXPECT_THAT(
      DiskCache(folder, kTwoEntries).Get("a", [](int) { return absl::AbortedError("gone"); }),
      test::FailsWith(absl::StatusCode::kAborted, "gone"));
  EXPECT_THAT(Entries(), testing::IsEmpty());
}

TEST_F(DiskCacheTest, WorksWithoutAFolderThatItMayWrite) {
  folder = dir.Write("file", "").Child("cache");
  EXPECT_EQ(Get("a", "content"), "content");
}

TEST_F(DiskCacheTest, AnEntrysSealCannotBeReadAsContent) {
  const auto fill = [&](int fd) { return WriteCopy(fd, 0, "content", folder); };
  const auto entry = DiskCache(folder, kTwoEntries).Get("a", fill).value();
  std::string bytes(2, '\0');
  EXPECT_OK(entry->ReadAt(5, bytes));
  EXPECT_EQ(bytes, "nt");
  EXPECT_THAT(entry->ReadAt(6, bytes), test::FailsWith(absl::StatusCode::kAborted, "past the end"));
}

}  // namespace
}  // namespace fleetprof
