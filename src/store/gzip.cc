#include "store/gzip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <new>
#include <utility>

namespace fleetprof {
namespace {

// Bare deflate blocks end on a whole byte and leave the stream open, so more may follow.
std::string RunDeflate(std::string_view plain, Gzip::Effort effort, uint16_t framing) {
  struct Room {
    isal_zstream stream;
    std::array<uint8_t, ISAL_DEF_LVL3_DEFAULT> tables;
    std::array<char, 64 << 10> out;
  };
  thread_local const auto room = std::make_unique<Room>();
  isal_zstream& stream = room->stream;
  isal_deflate_init(&stream);
  stream.level = static_cast<uint32_t>(effort);
  stream.level_buf = room->tables.data();
  stream.level_buf_size = room->tables.size();
  stream.gzip_flag = framing;
  std::string deflated;
  do {
    const std::string_view step = plain.substr(0, 1 << 30);  // Its sizes have 32 bits.
    plain.remove_prefix(step.size());
    stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(step.data()));
    stream.avail_in = step.size();
    stream.end_of_stream = plain.empty() && framing != IGZIP_DEFLATE;
    stream.flush = stream.end_of_stream ? NO_FLUSH : SYNC_FLUSH;
    do {
      stream.next_out = reinterpret_cast<uint8_t*>(room->out.data());
      stream.avail_out = room->out.size();
      if (isal_deflate(&stream) != COMP_OK) throw std::bad_alloc();
      deflated.append(room->out.data(), room->out.size() - stream.avail_out);
    } while (stream.avail_out == 0 || stream.avail_in > 0);
  } while (!plain.empty());
  return deflated;
}

void AppendWord(uint32_t word, std::string& out) {
  for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(word >> shift);
}

}  // namespace

Gzip::Piece Gzip::Deflate(std::string_view plain) const {
  if (plain.empty()) return {};
  return {RunDeflate(plain, effort_, IGZIP_DEFLATE),
          crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(plain.data()), plain.size()),
          plain.size()};
}

std::string Gzip::Add(Piece piece, bool is_last) {
  constexpr std::string_view kHeader("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
  constexpr std::string_view kEmptyLastBlock("\x03\0", 2);
  std::string out = std::move(piece.deflated);
  if (!std::exchange(has_begun_, true)) out.insert(0, kHeader);
  crc_ = crc32_combine(crc_, piece.plain_crc, static_cast<z_off_t>(piece.plain_size));
  size_ += piece.plain_size;
  if (!is_last) return out;
  out += kEmptyLastBlock;
  AppendWord(crc_, out);
  AppendWord(size_, out);
  return out;
}

std::string ToZlib(std::string_view plain) {
  return RunDeflate(plain, Gzip::Effort::kFastest, IGZIP_ZLIB);
}

}  // namespace fleetprof
