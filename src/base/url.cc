#include "base/url.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <cctype>
#include <charconv>

namespace fleetprof {

std::string PercentEncode(std::string_view text, std::string_view keep) {
  constexpr std::string_view kUnreserved = "-._~";
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) || kUnreserved.find(c) != keep.npos || keep.find(c) != keep.npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

std::string EncodeParameters(const std::vector<std::pair<std::string, std::string>>& parameters) {
  std::string encoded;
  for (const auto& [name, value] : parameters) {
    encoded += fmt::format("{}{}={}", encoded.empty() ? "" : "&", PercentEncode(name),
                           PercentEncode(value));
  }
  return encoded;
}

std::string DecodeParameter(std::string_view encoded) {
  std::string text;
  for (size_t i = 0; i < encoded.size(); ++i) {
    const std::string_view digits = encoded.substr(i + 1, 2);
    unsigned char byte = 0;
    if (encoded[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      text += static_cast<char>(byte);
      i += 2;
    } else {
      text += encoded[i] == '+' ? ' ' : encoded[i];
    }
  }
  return text;
}

bool NamesLoopback(std::string_view host) {
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  if (host == "localhost" || host == "[::1]") return true;
  in_addr ip{};
  return host.starts_with("127.") && inet_pton(AF_INET, std::string(host).c_str(), &ip) == 1;
}

}  // namespace fleetprof
