#include "deploy/hosting/archive.h"

#include <fmt/format.h>

#include <numeric>
#include <vector>

#include "base/parallel.h"
#include "store/gzip.h"

namespace fleetprof::hosting {
namespace {

constexpr size_t kBlock = 512;
constexpr size_t kLongestName = 99;

// In POSIX's ustar format.
std::string HeaderOf(const ArchivedFile& file) {
  std::string header(kBlock, '\0');
  const auto put = [&](size_t offset, std::string_view text) {
    text.copy(&header[offset], kBlock);
  };
  put(0, file.name);
  put(100, file.executable ? "0000755" : "0000644");
  put(108, "0000000");  // User
  put(116, "0000000");  // Group
  put(124, fmt::format("{:011o}", file.content.size()));
  put(136, "00000000001");  // Time: tar warns of 0.
  put(148, "        ");     // The checksum counts its own place as spaces.
  put(156, "0");            // A plain file
  put(257, "ustar");
  put(263, "00");
  const unsigned sum = std::accumulate(header.begin(), header.end(), 0U,
                                       [](unsigned total, unsigned char c) { return total + c; });
  put(148, fmt::format("{:06o}{}", sum, '\0'));
  return header;
}

}  // namespace

absl::StatusOr<std::string> MakeArchive(std::span<const ArchivedFile> files) {
  std::string tar;
  for (const ArchivedFile& file : files) {
    if (file.name.size() > kLongestName) {
      return absl::InvalidArgumentError(fmt::format("the name {} is too long to pack", file.name));
    }
    tar += HeaderOf(file);
    tar += file.content;
    tar.resize((tar.size() + kBlock - 1) / kBlock * kBlock);
  }
  tar.append(2 * kBlock, '\0');

  // Gzip streams that follow each other are one stream, so pieces can be made in parallel.
  constexpr size_t kPiece = 2 << 20;
  std::vector<std::string> pieces((tar.size() + kPiece - 1) / kPiece);
  ParallelFor(pieces.size(), [&](size_t i) {
    pieces[i] = Gzip(Gzip::Effort::kFastest)
                    .Compress(std::string_view(tar).substr(i * kPiece, kPiece), true);
  });
  return fmt::format("{}", fmt::join(pieces, ""));
}

}  // namespace fleetprof::hosting
