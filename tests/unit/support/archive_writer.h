#pragma once

#include <string>
#include <vector>

namespace fleetprof::test {

struct Member {
  enum class Type { kFile, kHardLink, kSymbolicLink, kFolder };

  std::string path;
  std::string content;  // Of a link, its target.
  Type type = Type::kFile;
};

enum class ArchiveFormat { kTar, kZip };

// Nothing in it is compressed, so a test can find its bytes. In a zip every member is a file.
std::string ArchiveOf(ArchiveFormat format, const std::vector<Member>& members);

}  // namespace fleetprof::test
