#include "table/real_text.h"

#include <array>
#include <cmath>
#include <cstdint>

namespace fleetprof {
namespace {

constexpr int kRealDigits = 13;
// All are exact as doubles.
constexpr std::array<double, 17> kPowersOfTen = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                                 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};

// One multiplication gives the digits, and is wrong by at most a thousandth of the last. That is
// several times as quick as the library. False where the error could matter, or for an exponent.
bool AppendScaled(double number, ByteBuffer& out) {
  const double size = std::abs(number);
  size_t decimals = 1;
  while (decimals < kPowersOfTen.size() && size * kPowersOfTen[decimals] < 1e12) ++decimals;
  if (size >= 1e12 || decimals == kPowersOfTen.size()) return false;
  const double scaled = size * kPowersOfTen[decimals];
  auto digits = static_cast<int64_t>(scaled);
  const double rest = scaled - static_cast<double>(digits);
  digits += rest > 0.5 ? 1 : 0;
  if (std::abs(rest - 0.5) < 0.01 || digits >= 10'000'000'000'000) return false;

  std::array<char, kRealDigits> text;
  std::to_chars(text.begin(), text.end(), digits);
  const int whole = kRealDigits - static_cast<int>(decimals);
  char* at = out.Room(2 * text.size());
  if (number < 0) *at++ = '-';
  if (whole <= 0) at = std::fill_n(std::copy_n("0.", 2, at), -whole, '0');
  for (int i = 0; i < kRealDigits; ++i) {
    if (i == whole && i > 0) *at++ = '.';
    *at++ = text[i];
  }
  while (at[-1] == '0') --at;
  out.Commit(at[-1] == '.' ? at - 1 : at);
  return true;
}

}  // namespace

void AppendRounded(double number, ByteBuffer& out) {
  if (std::abs(number) < 1e13 && number == static_cast<double>(static_cast<int64_t>(number))) {
    out.AppendDecimal(static_cast<int64_t>(number));
  } else if (!AppendScaled(number, out)) {
    constexpr size_t kLongest = 32;
    char* const at = out.Room(kLongest);
    out.Commit(
        std::to_chars(at, at + kLongest, number, std::chars_format::general, kRealDigits).ptr);
  }
}

}  // namespace fleetprof
