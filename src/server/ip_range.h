// IP addresses as numbers, so that no spelling can pass for another address.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fleetprof {

struct IpAddress {
  std::array<uint8_t, 16> bytes{};  // IPv4 is held as ::ffff:a.b.c.d, which is the same address.

  // Only the standard forms: no name, zone, brackets, octal or hexadecimal IPv4.
  static std::optional<IpAddress> Parse(std::string_view text);
  static IpAddress FromV4(const uint8_t* four_bytes);

  bool IsV4() const;
  bool IsLoopback() const;
  std::string ToString() const;
};

struct IpRange {
  IpAddress first;
  int bits = 128;

  // "10.0.0.0/8", "fc00::/7", or one address.
  static std::optional<IpRange> Parse(std::string_view text);

  // IPv6 ranges hold no IPv4 address, not even ::/0.
  bool Contains(const IpAddress& address) const;
};

}  // namespace fleetprof
