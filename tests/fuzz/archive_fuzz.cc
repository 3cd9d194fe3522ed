// Zip and tar archives, and the sessions that the names and heads of their members make.
#include <fmt/format.h>

#include "base/expansion.h"
#include "harness/fuzzer.h"
#include "import/files/archive_peek.h"
#include "import/files/profile_names.h"
#include "session/discovery/discovery.h"
#include "store/archive/archive.h"
#include "store/digests.h"
#include "store/gzip.h"
#include "store/schemes/store_for.h"
#include "support/archive_writer.h"

namespace fleetprof::test {
namespace {

// Of the input.
constexpr uint32_t kFile = 1, kMember = 2, kIsZip = 3, kIsGzip = 4, kCutBytes = 5;
// Of a member.
constexpr uint32_t kPath = 1, kContent = 2, kType = 3;

// The file, if there is one; else a tar or zip of the members, which may be packed and cut.
std::string ArchiveIn(Message input) {
  if (!input.Text(kFile).empty()) return std::string(input.Text(kFile));
  using Type = Member::Type;
  std::vector<Member> members;
  for (const Message& member : input.Children(kMember)) {
    constexpr Type kTypes[] = {Type::kFile, Type::kHardLink, Type::kSymbolicLink, Type::kFolder};
    members.push_back({std::string(member.Text(kPath)), std::string(member.Text(kContent)),
                       Choose(kTypes, member.Int(kType))});
  }
  std::string bytes =
      ArchiveOf(input.Int(kIsZip) ? ArchiveFormat::kZip : ArchiveFormat::kTar, members);
  if (input.Int(kIsGzip)) bytes = Gzip(Gzip::Effort::kFastest).Compress(bytes, true);
  bytes.resize(bytes.size() - std::min<uint64_t>(input.Int(kCutBytes), bytes.size()));
  return bytes;
}

}  // namespace

std::vector<std::string> Seeds() {
  const auto member = [](const std::string& path, const std::string& content, int type = 0) {
    return Sub(kMember, Sub(kPath, path) + Sub(kContent, content) + Int(kType, type));
  };
  const auto trace = [](int rank) {
    return fmt::format(R"({{"distributedInfo":{{"rank":{},"world_size":2}},"traceEvents":[)"
                       R"({{"ph":"X","cat":"cpu_op","name":"a","ts":1798200000000000,"dur":5}}]}})",
                       rank);
  };
  const std::string members =
      member("./plugins/profile/s/a.xplane.pb", "a") +
      member("node0/h_1.1798200000000.pt.trace.json", trace(0)) +
      member("node1/rank1.json", trace(1)) + member("../merged-1.trace.json", "[") +
      member("b.xplane.pb", "plugins/profile/s/a.xplane.pb", 1) + member("c.xplane.pb", "/", 2);
  return {members, members + Int(kIsZip, 1), members + Int(kIsGzip, 1) + Int(kCutBytes, 4),
          Sub(kFile, ArchiveOf(ArchiveFormat::kZip, {{"a.xplane.pb", "a"}}))};
}

bool Try(Message input) {
  const Location file = Scratch().Write("logs.tar", ArchiveIn(input));
  const FileInfo info = StoreFor(file).Stat(file).value();
  Require(PeekAtArchive(*OpenListed(info).value(), kBucketPeekBytes).ok());
  const ListPage page = Archive::List(info, MemberSuffixes()).value();
  for (const FileInfo& member : page.files) {
    Require(member.location.IsWithin(file) &&
            member.location.text().find("/../") == std::string::npos);
    Require(member.size <= ExpansionLimit(info.size) && Crc32cOf(*OpenListed(member).value()).ok());
  }
  // The names of the members are an input to the search for sessions too.
  FindSessions(file).IgnoreError();
  return !page.files.empty();
}

}  // namespace fleetprof::test
