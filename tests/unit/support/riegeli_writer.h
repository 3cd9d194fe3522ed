#pragma once

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <vector>

#include "import/xplane/riegeli_framing.h"

namespace fleetprof::test {

// Writes what Riegeli's own code, which the end-to-end tests use, cannot be made to.
struct RiegeliWriter {
  RiegeliWriter() { Chunk('s', ""); }

  RiegeliWriter& Chunk(char type, const std::string& data, uint64_t records = 0,
                       uint64_t decoded = 0) {
    const size_t begin = bytes.size();
    std::vector<size_t> blocks;
    for (const char c :
         WithChecksum({data.size(), riegeli::Hash(data), records << 8 | type, decoded}) + data) {
      if (bytes.size() % riegeli::kBlockSize == 0) {
        blocks.push_back(bytes.size());
        bytes.append(24, '\0');
      }
      bytes += c;
    }
    for (const size_t at : blocks)
      bytes.replace(at, 24, WithChecksum({at - begin, bytes.size() - at}));
    return *this;
  }

  RiegeliWriter& Record(const std::string& record) {
    std::string size;
    protozero::add_varint_to_buffer(&size, record.size());
    return Chunk('r', std::string(1, '\0') + static_cast<char>(size.size()) + size + record, 1,
                 record.size());
  }

  RiegeliWriter& PadTo(size_t offset) {
    return Chunk('p', std::string(offset - bytes.size() - 40, '\0'));
  }

  std::string bytes;

 private:
  static std::string WithChecksum(std::initializer_list<uint64_t> words) {
    const std::string_view rest(reinterpret_cast<const char*>(words.begin()), 8 * words.size());
    const uint64_t hash = riegeli::Hash(rest);
    return std::string(reinterpret_cast<const char*>(&hash), 8).append(rest);
  }
};

}  // namespace fleetprof::test
