#include "store/local_store.h"

#include <sys/stat.h>

#include <array>
#include <filesystem>

#include "store/confinement.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using test::FailsWith;
using testing::UnorderedElementsAre;

class LocalStoreTest : public testing::Test {
 protected:
  std::string Path(std::string_view relative) { return dir.location().Child(relative).text(); }

  // Relative names of files, and "name: message" for problems.
  std::vector<std::string> Listed() {
    std::vector<std::string> found;
    EXPECT_OK(store.List(dir.location(), {".pb"}, [&](const ListPage& page) {
      for (const FileInfo& file : page.files) {
        found.emplace_back(file.location.RelativeTo(dir.location()));
      }
      for (const Problem& problem : page.problems) {
        found.push_back(fs::path(problem.file).filename().string() + ": " + problem.message);
      }
      return true;
    }));
    return found;
  }

  test::TempDir dir;
  LocalStore store;
};

TEST_F(LocalStoreTest, ListsAnyDepthAndCase) {
  for (const char* name : {"a.pb", ".x/y.pb/B.PB", "c.txt"}) dir.Write(name, "");
  EXPECT_THAT(Listed(), UnorderedElementsAre("a.pb", ".x/y.pb/B.PB"));
}

TEST_F(LocalStoreTest, FollowsLinksButListsEachFolderOnceUnderItsOwnName) {
  const test::TempDir outside;
  outside.Write("far.pb", "");
  dir.Write("runs/7/near.pb", "");
  fs::create_symlink(Path("runs/7"), Path("latest"));
  fs::create_symlink(dir.location().text(), Path("runs/loop"));
  fs::create_symlink(outside.location().text(), Path("mounted"));
  EXPECT_THAT(Listed(), UnorderedElementsAre("runs/7/near.pb", "mounted/far.pb"));
}

TEST_F(LocalStoreTest, NamesWhatLooksLikeAProfileButIsNoFile) {
  fs::create_symlink("nowhere", Path("gone.pb"));
  ASSERT_EQ(mkfifo(Path("pipe.pb").c_str(), 0600), 0);
  EXPECT_THAT(Listed(), UnorderedElementsAre("gone.pb: is a link to a file that does not exist",
                                             "pipe.pb: is a pipe or a device, not a file"));
  EXPECT_THAT(store.Open(dir.location().Child("pipe.pb")),
              FailsWith(StatusCode::kFailedPrecondition, "pipe"));
}

TEST_F(LocalStoreTest, AMissingFolderIsNotAnEmptyOne) {
  EXPECT_THAT(store.List(dir.location().Child("no"), {".pb"}, [](const ListPage&) { return true; }),
              FailsWith(StatusCode::kNotFound, "No such file"));
}

TEST_F(LocalStoreTest, CreateNeverReplacesAndLeavesNothingElse) {
  const Location file = dir.location().Child("new/a.pb");
  ASSERT_OK(store.Create(file, std::array<std::string_view, 2>{"one", "two"}));
  EXPECT_THAT(store.Create(file, std::array<std::string_view, 1>{"three"}),
              FailsWith(StatusCode::kAlreadyExists, "a.pb"));
  EXPECT_EQ(test::ReadFile(file), "onetwo");
  EXPECT_EQ(std::distance(fs::directory_iterator(Path("new")), {}), 1);
}

TEST_F(LocalStoreTest, ListingLeavesOutWhatIsStillBeingWritten) {
  dir.Write(".fleetprof-1.partial/a.pb", "");
  dir.Write(".hidden/b.pb", "");
  EXPECT_THAT(Listed(), UnorderedElementsAre(".hidden/b.pb"));
}

TEST_F(LocalStoreTest, MoveMakesFoldersAndNeverReplaces) {
  const std::string content(3'000'001, 'x');
  const Location moved = dir.location().Child("new/a.pb");
  ASSERT_OK(store.Move(dir.Write("a.pb", content), moved));
  EXPECT_THAT(store.Move(dir.Write("b.pb", "other"), moved),
              FailsWith(StatusCode::kAlreadyExists, "a.pb"));
  EXPECT_TRUE(test::ReadFile(moved) == content);
  EXPECT_THAT(Listed(), UnorderedElementsAre("new/a.pb", "b.pb"));
}

TEST_F(LocalStoreTest, RemoveSparesAFolderThatHoldsSomething) {
  const Location file = dir.Write("folder/a.pb", "");
  EXPECT_FALSE(store.Remove(file.Parent()).ok());
  EXPECT_OK(store.Remove(file));
  EXPECT_OK(store.Remove(file));
  EXPECT_OK(store.Remove(file.Parent()));
  EXPECT_FALSE(fs::exists(Path("folder")));
}

TEST_F(LocalStoreTest, CreateNamesTheObstacle) {
  EXPECT_THAT(store.Create(dir.Write("file", "").Child("logs/a.pb"), {}),
              FailsWith(StatusCode::kFailedPrecondition, "Not a directory"));
}

TEST_F(LocalStoreTest, AFileCutWhileOpenIsAnErrorNotACrash) {
  const auto reader = store.Open(dir.Write("a.pb", "0123456789")).value();
  dir.Write("a.pb", "01");
  std::array<char, 4> bytes{};
  EXPECT_THAT(reader->ReadAt(4, bytes), FailsWith(StatusCode::kAborted, "changed"));
  EXPECT_THAT(reader->CheckUnchanged(), FailsWith(StatusCode::kAborted, "changed"));
}

TEST_F(LocalStoreTest, MoveFollowsNoLinkOutOfAConfinedFolder) {
  const test::TempDir outside;
  const Location file = dir.Write("a.pb", "");
  fs::create_symlink(outside.location().text(), Path("link"));
  ConfineLinksTo({dir.location()});
  const absl::Status moved = store.Move(file, dir.location().Child("link/a.pb"));
  ConfineLinksTo({});
  EXPECT_THAT(moved, FailsWith(StatusCode::kPermissionDenied, "leads out"));
  EXPECT_TRUE(fs::is_empty(outside.location().text()));
}

}  // namespace
}  // namespace fleetprof
