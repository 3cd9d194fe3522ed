#include "store/archive/archive.h"

#include <fcntl.h>

#include <filesystem>
#include <map>

#include "base/unique_fd.h"
#include "store/archive/archive_copy.h"
#include "store/gzip.h"
#include "store/memory_file.h"
#include "store/schemes/store_for.h"
#include "support/archive_writer.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

using test::ArchiveFormat;
using test::ArchiveOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using MemberType = test::Member::Type;

std::string AsGzip(std::string_view bytes) {
  return Gzip(Gzip::Effort::kFastest).Compress(bytes, true);
}

class ArchiveTest : public testing::Test {
 protected:
  // Each member's content or problem, by its path. The archive's own is under "".
  std::map<std::string, std::string> Unpack(std::string_view bytes) {
    const Location file = dir.Write("a.tar", bytes);
    const ListPage page = Archive::List(StoreFor(file).Stat(file).value(), {".pb"}).value();
    std::map<std::string, std::string> found;
    for (const FileInfo& member : page.files) {
      std::string& content = found[std::string(member.location.RelativeTo(file))];
      content.resize(member.size);
      EXPECT_OK(OpenListed(member).value()->ReadAt(0, content));
    }
    for (const Problem& problem : page.problems) {
      found[problem.file.substr(std::min(file.text().size() + 1, problem.file.size()))] =
          problem.message;
    }
    return found;
  }

  test::TempDir dir;
};

TEST_F(ArchiveTest, EveryPathStaysInsideAndNoFileIsMade) {
  for (const ArchiveFormat format : {ArchiveFormat::kTar, ArchiveFormat::kZip}) {
    EXPECT_THAT(Unpack(ArchiveOf(format, {{"../../up.pb", "1"},
                                          {"/root.pb", "2"},
                                          {"./a//b/./c.pb", "3"},
                                          {"folder.pb/", "", MemberType::kFolder},
                                          {"other.bin", "4"}})),
                ElementsAre(Pair("__/__/up.pb", "1"), Pair("a/b/c.pb", "3"), Pair("root.pb", "2")));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.location().text()), {}), 1);
  }
}

TEST_F(ArchiveTest, ALinkNeverLeadsOutAndTheLaterOfTwoMembersCounts) {
  const std::string outside = dir.Write("outside.pb", "secret").text();
  EXPECT_THAT(
      Unpack(ArchiveOf(ArchiveFormat::kTar, {{"a.pb", "first"},
                                             {"b.pb", "./a.pb", MemberType::kHardLink},
                                             {"c.pb", outside, MemberType::kHardLink},
                                             {"d.pb", outside, MemberType::kSymbolicLink},
                                             {"a.pb", "second"}})),
      ElementsAre(Pair("a.pb", "second"), Pair("b.pb", "first"),
                  Pair("c.pb", HasSubstr("is a link")), Pair("d.pb", HasSubstr("is a link"))));
}

TEST_F(ArchiveTest, ADamagedMemberOfAZipHidesNoOther) {
  std::string zip = ArchiveOf(ArchiveFormat::kZip, {{"a.pb", "content"}, {"b.pb", "2"}});
  zip[zip.find("content")] = 'C';
  EXPECT_THAT(Unpack(zip), ElementsAre(Pair("a.pb", HasSubstr("CRC")), Pair("b.pb", "2")));
}

TEST_F(ArchiveTest, AWrongChecksumOfThePackingPutsEveryMemberInDoubt) {
  std::string packed =
      AsGzip(ArchiveOf(ArchiveFormat::kTar, {{"a.pb", "1"}, {"b", std::string(99'999, 'b')}}));
  EXPECT_THAT(Unpack(packed + std::string(700, '\0')), ElementsAre(Pair("a.pb", "1")));
  packed[packed.size() - 8] ^= 1;
  EXPECT_THAT(Unpack(packed), ElementsAre(Pair("", HasSubstr("damaged"))));
}

TEST_F(ArchiveTest, NoCutOfAPackedTarGoesUnseenOrGivesAPartOfAMember) {
  const std::string content(3000, 'x');
  const std::string packed =
      AsGzip(ArchiveOf(ArchiveFormat::kTar, {{"a.pb", content}, {"b.pb", content}}));
  for (size_t size = 2; size < packed.size(); ++size) {
    std::map<std::string, std::string> found = Unpack(packed.substr(0, size));
    ASSERT_THAT(found[""], HasSubstr("cut off")) << size;
    for (const auto& [path, text] : found) {
      ASSERT_THAT(text, testing::AnyOf(content, HasSubstr("cut off"))) << size;
    }
  }
}

TEST_F(ArchiveTest, ManyMembersCostOnePass) {
  class CountedFile final : public FileReader {
   public:
    explicit CountedFile(std::string_view bytes) : file_(bytes) {}
    const FileInfo& info() const override { return file_.info(); }
    absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
      bytes_read += out.size();
      return file_.ReadAt(offset, out);
    }
    mutable uint64_t bytes_read = 0;

   private:
    MemoryFile file_;
  };
  std::vector<test::Member> members;
  for (int i = 0; i < 500; ++i) members.push_back({std::to_string(i) + ".pb", std::to_string(i)});
  const CountedFile file(AsGzip(ArchiveOf(ArchiveFormat::kTar, members)));
  const Location copy = dir.Write("copy", "");
  const UniqueFd fd(open(copy.text().c_str(), O_WRONLY | O_CLOEXEC));
  ASSERT_OK(WriteArchiveCopy(file, {".pb"}, fd.get()));
  EXPECT_LT(file.bytes_read, file.size() + 100);
  const MemoryFile written(test::ReadFile(copy));
  EXPECT_EQ(DecodeArchiveContents(TableOfCopy(written).value()).size(), members.size());
}

}  // namespace
}  // namespace fleetprof
