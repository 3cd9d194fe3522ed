#include "session/stored/file.h"

#include <fmt/core.h>

#include <algorithm>

#include "store/digests.h"

namespace fleetprof::stored {
namespace {

constexpr size_t kHeaderSize = 80;
// A small file costs a bucket one request.
constexpr uint64_t kFirstRead = 8 << 10;

std::string SignatureFor(std::string_view key) {
  return fmt::format("fleetprof {:05}\n{}", kFormatVersion,
                     Sha256(fmt::format("{}\n{}", BuildId(), key)));
}

}  // namespace

absl::Status WriteFile(std::string_view key, const Content& content, const Sink& sink) {
  absl::Status status;
  uint64_t size = kHeaderSize;
  const AddPart add = [&](std::string_view bytes) {
    if (status.ok()) status = sink(size, bytes);
    return Part{std::exchange(size, size + bytes.size()), bytes.size(), Crc32c(bytes)};
  };
  std::string header = SignatureFor(key) + Encode(add(content(add)));
  header.resize(kHeaderSize);
  return status.ok() ? sink(0, header) : status;
}

std::shared_ptr<const File> File::Open(Source source, std::string_view key) {
  std::string start(std::min(source.size, kFirstRead), '\0');
  const std::string signature = SignatureFor(key);
  if (start.size() < kHeaderSize || !source.read(0, start).ok() || !start.starts_with(signature)) {
    return nullptr;
  }
  Part head;
  Decoder header(std::string_view(start).substr(signature.size(), kHeaderSize - signature.size()));
  header.Get(head);
  const auto file = std::make_shared<File>();
  file->source_ = std::move(source);
  if (!header.ok() || !file->Holds(head) || head.offset + head.size != file->source_.size) {
    return nullptr;
  }
  std::optional<std::string> bytes =
      start.size() == file->source_.size ? start.substr(head.offset) : file->Read(head);
  if (!bytes || Crc32c(*bytes) != head.checksum) return nullptr;
  file->head_ = *std::move(bytes);
  return file;
}

std::optional<std::string> File::Read(Part part) const {
  if (Holds(part)) {
    std::string bytes(part.size, '\0');
    if (source_.read(part.offset, bytes).ok() && Crc32c(bytes) == part.checksum) return bytes;
  }
  if (source_.on_damage) source_.on_damage();
  return std::nullopt;
}

}  // namespace fleetprof::stored
