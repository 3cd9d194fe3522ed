#include "server/ip_range.h"

#include <arpa/inet.h>

#include <algorithm>

#include "server/http/http.h"

namespace fleetprof {
namespace {

constexpr std::array<uint8_t, 12> kV4Prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

}  // namespace

std::optional<IpAddress> IpAddress::Parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated(text);
  IpAddress address;
  if (inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) == 1) {
    return FromV4(address.bytes.data());
  }
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

IpAddress IpAddress::FromV4(const uint8_t* four_bytes) {
  IpAddress address;
  std::copy_n(four_bytes, 4, std::ranges::copy(kV4Prefix, address.bytes.begin()).out);
  return address;
}

bool IpAddress::IsV4() const {
  return std::equal(kV4Prefix.begin(), kV4Prefix.end(), bytes.begin());
}

bool IpAddress::IsLoopback() const { return IsV4() ? bytes[12] == 127 : ToString() == "::1"; }

std::string IpAddress::ToString() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(IsV4() ? AF_INET : AF_INET6, &bytes[IsV4() ? kV4Prefix.size() : 0], text.data(),
                   text.size());
}

std::optional<IpRange> IpRange::Parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<IpAddress> first = IpAddress::Parse(text.substr(0, slash));
  if (!first) return std::nullopt;
  if (slash == std::string_view::npos) return IpRange{*first};
  const uint32_t most = text.find(':') == std::string_view::npos ? 32 : 128;
  const absl::StatusOr<uint32_t> bits = ParseIndex(text.substr(slash + 1), "");
  if (!bits.ok() || *bits > most) return std::nullopt;
  const IpRange range{*first, static_cast<int>(128 - most + *bits)};
  return first->IsV4() && range.bits < 96 ? std::nullopt : std::optional(range);
}

bool IpRange::Contains(const IpAddress& address) const {
  if (address.IsV4() != first.IsV4()) return false;
  for (int bit = 0; bit < bits; ++bit) {
    if (((address.bytes[bit / 8] ^ first.bytes[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

}  // namespace fleetprof
