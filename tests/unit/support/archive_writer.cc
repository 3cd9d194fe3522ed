#include "support/archive_writer.h"

#include <fmt/core.h>
#include <zlib.h>

#include <numeric>

namespace fleetprof::test {
namespace {

constexpr size_t kTarBlock = 512;

std::string TarMember(const Member& member) {
  const bool is_file = member.type == Member::Type::kFile;
  std::string header(kTarBlock, '\0');
  const auto put = [&](size_t offset, std::string_view text) { text.copy(&header[offset], 100); };
  put(0, member.path);
  put(124, fmt::format("{:011o}", is_file ? member.content.size() : 0));
  put(148, "        ");
  header[156] = "0125"[static_cast<size_t>(member.type)];
  if (!is_file) put(157, member.content);
  put(257, "ustar  ");
  const auto add = [](int sum, unsigned char byte) { return sum + byte; };
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0, add)));
  if (!is_file) return header;
  return header + member.content + std::string(-member.content.size() % kTarBlock, '\0');
}

std::string LittleEndian(uint64_t number, size_t bytes) {
  return {reinterpret_cast<const char*>(&number), bytes};
}

std::string ZipOf(const std::vector<Member>& members) {
  std::string bytes;
  std::string directory;
  for (const auto& [path, content, type] : members) {
    const uint64_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    // The version, no flags, method or time, the checksum, both sizes, and the name's length.
    const std::string shared = LittleEndian(20, 2) + LittleEndian(0, 8) + LittleEndian(crc, 4) +
                               LittleEndian(content.size(), 4) + LittleEndian(content.size(), 4) +
                               LittleEndian(path.size(), 4);
    directory.append("PK\1\2").append(LittleEndian(20, 2)).append(shared).append(10, '\0');
    directory.append(LittleEndian(bytes.size(), 4)).append(path);
    bytes.append("PK\3\4").append(shared).append(path).append(content);
  }
  const std::string count = LittleEndian(members.size(), 2);
  return bytes + directory + "PK\5\6" + LittleEndian(0, 4) + count + count +
         LittleEndian(directory.size(), 4) + LittleEndian(bytes.size(), 6);
}

}  // namespace

std::string ArchiveOf(ArchiveFormat format, const std::vector<Member>& members) {
  if (format == ArchiveFormat::kZip) return ZipOf(members);
  std::string bytes;
  for (const Member& member : members) bytes += TarMember(member);
  return bytes.append(2 * kTarBlock, '\0');
}

}  // namespace fleetprof::test
