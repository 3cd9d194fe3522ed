#include "session/discovery/search.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "import/files/archive_peek.h"
#include "import/files/profile_names.h"
#include "session/discovery/kept_on_disk.h"
#include "session/discovery/sampling.h"
#include "store/archive/archive.h"
#include "store/confinement.h"
#include "store/disk_cache.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

std::string_view NameIn(const Problem& problem) {
  return std::string_view(problem.file).substr(problem.file.rfind('/') + 1);
}

// The suffixes list much that is no profile, such as a config.json that is a broken link.
void DropProblemsOfOtherFiles(ListPage& page, const Suffixes& suffixes) {
  std::erase_if(page.problems, [&](const Problem& problem) {
    const std::string_view name = NameIn(problem);
    // A viewer must say why it does not show what other commands may.
    if (problem.message == kLinkLeadsOutside && IsPackedName(name)) return false;
    return HasAnySuffix(name, suffixes) && !SuggestsProfile(name) && !UnreadFormOf(name);
  });
}

// The members that are or lie under `place`, and what is wrong with the archive.
absl::StatusOr<ListPage> ListMembers(const FileInfo& archive, const Location& place) {
  FP_ASSIGN_OR_RETURN(ListPage page, Archive::List(archive, MemberSuffixes()));
  DropProblemsOfOtherFiles(page, MemberSuffixes());
  std::erase_if(page.files, [&](const FileInfo& file) { return !file.location.IsWithin(place); });
  std::erase_if(page.problems, [&](const Problem& problem) {
    return problem.file != archive.location.text() && problem.file != place.text() &&
           !problem.file.starts_with(place.text() + "/");
  });
  return page;
}

absl::Status SearchGivenArchive(const FileInfo& archive, const Location& root,
                                const Store::PageVisitor& on_page) {
  FP_ASSIGN_OR_RETURN(ListPage page, ListMembers(archive, root));
  if (page.files.empty() && !page.problems.empty()) {
    const Problem& first = page.problems.front();
    return absl::DataLossError(fmt::format("{}: {}", first.file, first.message));
  }
  if (page.files.empty() && root != archive.location) {
    return absl::NotFoundError(fmt::format("{} has no profile at or under {}",
                                           archive.location.text(),
                                           root.RelativeTo(archive.location)));
  }
  on_page(std::move(page));
  return absl::OkStatus();
}

absl::StatusOr<Peek> PeekAt(const FileInfo& archive) {
  const auto peek = [&]() -> absl::StatusOr<Peek> {
    FP_ASSIGN_OR_RETURN(const auto reader, OpenInPlace(archive));
    return PeekAtArchive(*reader, archive.location.InBucket() ? kBucketPeekBytes : kLocalPeekBytes);
  };
  return KeptOnDisk<Peek>(IdentityOf("peek 1", archive), archive.location, peek);
}

bool PathSuggestsProfiles(std::string_view path) {
  return ContainsIgnoringCase(path, "prof") || ContainsIgnoringCase(path, "trace") ||
         ContainsIgnoringCase(path, "xplane");
}

// Returns whether the archive holds profiles.
bool SearchFoundArchive(const FileInfo& archive, const Location& root, ListPage& page) {
  const std::string& path = archive.location.text();
  const absl::StatusOr<Peek> peek = PeekAt(archive);
  if (peek.ok() && *peek == Peek::kHoldsProfiles) {
    absl::StatusOr<ListPage> members = ListMembers(archive, archive.location);
    page = members.ok() ? *std::move(members)
                        : ListPage{.problems = {{path, MessageOf(members.status())}}};
    return true;
  }
  const bool is_settled = peek.ok() && *peek == Peek::kHoldsNone;
  if (!is_settled && PathSuggestsProfiles(archive.location.RelativeTo(root))) {
    page.problems.push_back(
        {path,
         "not searched: " + (peek.ok() ? "its start names no profile. Give it as the path"
                                       : MessageOf(peek.status())),
         Problem::Severity::kWarning});
  }
  return false;
}

// Archives come last, so that they hold up none of the files that need no unpacking.
absl::Status SearchFolder(const Location& folder, const Store::PageVisitor& on_page) {
  Suffixes suffixes = CandidateSuffixes();
  std::ranges::copy(ArchiveSuffixes(), std::back_inserter(suffixes));
  std::vector<FileInfo> archives;
  bool wanted = true;
  FP_RETURN_IF_ERROR(StoreFor(folder).List(folder, suffixes, [&](ListPage page) {
    DropProblemsOfOtherFiles(page, suffixes);
    std::erase_if(page.files, [&](const FileInfo& file) {
      const std::string_view name = file.location.Name();
      if (!IsArchiveName(name)) return false;
      const std::string_view path = file.location.RelativeTo(folder);
      if (MayNameArchiveOfProfiles(name) && !IsSystemLitter(path) && !IsAmongPackages(path)) {
        archives.push_back(file);
      }
      return true;
    });
    return wanted = on_page(std::move(page));
  }));
  if (!wanted) return absl::OkStatus();

  std::vector<ListPage> pages(archives.size());
  std::vector<Location> places;
  std::ranges::transform(archives, std::back_inserter(places), &FileInfo::location);
  VisitUnlessDataset(places, ReadsAtOnceUnder(folder),
                     [&](size_t i) { return SearchFoundArchive(archives[i], folder, pages[i]); });
  for (ListPage& page : pages) wanted = wanted && on_page(std::move(page));
  return absl::OkStatus();
}

}  // namespace

absl::Status SearchProfiles(const Location& root, const Store::PageVisitor& on_page) {
  // Whatever else kept the archive from being seen stops the search below, too.
  if (const absl::StatusOr<FileInfo> archive = FindArchiveAround(root); archive.ok()) {
    return SearchGivenArchive(*archive, root, on_page);
  }
  // Each try costs a round trip to a bucket, so the likelier kind of place goes first.
  const auto try_as_file = [&]() -> absl::Status {
    FP_ASSIGN_OR_RETURN(FileInfo file, StoreFor(root).Stat(root));
    on_page({.files = {std::move(file)}});
    return absl::OkStatus();
  };
  const bool file_first = !root.InBucket() || StemOf(root.Name()) != root.Name();
  if (file_first) {
    if (absl::Status status = try_as_file(); !absl::IsNotFound(status)) return status;
  }

  bool found = false;
  absl::Status listed = SearchFolder(root, [&](ListPage page) {
    found = found || !page.files.empty();
    return on_page(std::move(page));
  });
  // A reader who may not list can still be given one object.
  const bool may_be_file =
      listed.ok() || absl::IsPermissionDenied(listed) || absl::IsUnauthenticated(listed);
  if (!found && !file_first && may_be_file && try_as_file().ok()) return absl::OkStatus();
  return listed;
}

bool MayMergeWithSiblings(const Location& root) {
  return IsInProfileFolder(root) && IsNamedByClock(root);
}

absl::Status SearchWithSiblings(const Location& root, const Store::PageVisitor& on_page) {
  bool is_session = false;
  bool wanted = true;
  FP_RETURN_IF_ERROR(SearchProfiles(root, [&](ListPage page) {
    for (const FileInfo& file : page.files) is_session |= file.location.Parent() == root;
    return wanted = on_page(std::move(page));
  }));
  if (!wanted || !is_session || !MayMergeWithSiblings(root)) return absl::OkStatus();

  const Location run = root.Parent();
  const absl::Status listed = SearchProfiles(run, [&](ListPage page) {
    std::erase_if(page.files, [&](const FileInfo& file) {
      const Location folder = file.location.Parent();
      return folder == root || folder.Parent() != run || !IsNamedByClock(folder);
    });
    return on_page({.files = std::move(page.files)});
  });
  if (!listed.ok()) {
    on_page({.problems = {{run.text(),
                           "not searched for more hosts of this session: " + MessageOf(listed),
                           Problem::Severity::kWarning}}});
  }
  return absl::OkStatus();
}

}  // namespace fleetprof
