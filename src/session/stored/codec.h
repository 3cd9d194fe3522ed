// Values as bytes and back. Integers are varints, and a list follows its length.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/byte_buffer.h"
#include "base/bytes_of.h"
#include "base/spill.h"

namespace fleetprof::stored {

static_assert(std::endian::native == std::endian::little);

// Has Put(Encoder&, const T&) and Get(Decoder&, T&) for each type that is not a number.
template <typename T>
struct Form;

class Encoder {
 public:
  template <typename... T>
  void Put(const T&... values) {
    (PutOne(values), ...);
  }

  void Append(std::string_view bytes) { bytes_.Append(bytes); }
  std::string Finish() && { return std::move(bytes_).Take(); }

 private:
  template <typename T>
  void PutOne(const T& value) {
    if constexpr (std::is_same_v<T, double>) {
      bytes_.Append(BytesOf(value));
    } else if constexpr (std::is_signed_v<T>) {
      PutOne(static_cast<uint64_t>(value) << 1 ^ (value < 0 ? UINT64_MAX : 0));
    } else if constexpr (std::is_unsigned_v<T>) {
      bytes_.AppendVarint(value);
    } else {
      Form<T>::Put(*this, value);
    }
  }

  ByteBuffer bytes_;
};

// Takes any bytes. Once they turn out not to be what is asked for it reads only zeros, so callers
// may check at the end. No list is longer than the bytes that are left.
class Decoder {
 public:
  // With a `largest_double`, none may be larger than that or not a number.
  explicit Decoder(std::string_view bytes, std::optional<double> largest_double = {})
      : rest_(bytes), largest_double_(largest_double) {}

  template <typename... T>
  void Get(T&... values) {
    (GetOne(values), ...);
  }

  // Of a list or a text.
  size_t Length() {
    const uint64_t length = Varint();
    return Require(length <= rest_.size()) ? length : 0;
  }

  std::string_view Take(size_t size) {
    if (!Require(size <= rest_.size())) return {};
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  // Fails the decoding unless `holds`, which it returns.
  bool Require(bool holds) {
    if (!holds) {
      ok_ = false;
      rest_ = {};
    }
    return holds;
  }

  bool ok() const { return ok_; }
  // All the bytes were read, and were sound.
  bool Finished() const { return ok_ && rest_.empty(); }

 private:
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; Require(shift < 64 && !rest_.empty()); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    return 0;
  }

  template <typename T>
  void GetOne(T& value) {
    if constexpr (std::is_same_v<T, double>) {
      value = 0;
      Take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
      if (largest_double_) Require(std::abs(value) <= *largest_double_);
    } else if constexpr (std::is_same_v<T, bool>) {
      value = Varint() != 0;
    } else if constexpr (std::is_signed_v<T>) {
      const uint64_t bits = Varint();
      const auto number = static_cast<int64_t>(bits >> 1 ^ (0 - (bits & 1)));
      value = Require(std::in_range<T>(number)) ? static_cast<T>(number) : 0;
    } else if constexpr (std::is_unsigned_v<T>) {
      const uint64_t number = Varint();
      value = Require(std::in_range<T>(number)) ? static_cast<T>(number) : 0;
    } else {
      Form<T>::Get(*this, value);
    }
  }

  std::string_view rest_;
  std::optional<double> largest_double_;
  bool ok_ = true;
};

template <typename... T>
std::string Encode(const T&... values) {
  Encoder out;
  out.Put(values...);
  return std::move(out).Finish();
}

// False unless the bytes are just those values.
template <typename... T>
bool Decode(std::string_view bytes, T&... values) {
  Decoder in(bytes);
  in.Get(values...);
  return in.Finished();
}

// A decoded view points into the decoder's bytes.
template <typename T>
  requires std::is_same_v<T, std::string> || std::is_same_v<T, SpillString> ||
           std::is_same_v<T, std::string_view>
struct Form<T> {
  static void Put(Encoder& out, std::string_view text) {
    out.Put(text.size());
    out.Append(text);
  }
  static void Get(Decoder& in, T& text) { text = in.Take(in.Length()); }
};

template <typename T>
struct Form<std::optional<T>> {
  static void Put(Encoder& out, const std::optional<T>& value) {
    out.Put(value.has_value());
    if (value) out.Put(*value);
  }
  static void Get(Decoder& in, std::optional<T>& value) {
    bool present = false;
    in.Get(present);
    if (present) in.Get(value.emplace());
  }
};

template <typename T, typename Allocator>
struct Form<std::vector<T, Allocator>> {
  static void Put(Encoder& out, const std::vector<T, Allocator>& list) {
    out.Put(list.size());
    for (const T& item : list) out.Put(item);
  }
  static void Get(Decoder& in, std::vector<T, Allocator>& list) {
    for (size_t left = in.Length(); left > 0 && in.ok(); --left) in.Get(list.emplace_back());
    list.shrink_to_fit();
  }
};

template <typename Key, typename Value>
struct Form<std::map<Key, Value>> {
  static void Put(Encoder& out, const std::map<Key, Value>& map) {
    out.Put(map.size());
    for (const auto& [key, value] : map) out.Put(key, value);
  }
  static void Get(Decoder& in, std::map<Key, Value>& map) {
    for (size_t left = in.Length(); left > 0 && in.ok(); --left) {
      std::pair<Key, Value> entry{};
      in.Get(entry.first, entry.second);
      map.insert(map.end(), std::move(entry));
    }
  }
};

// The form of an enumeration whose values count from 0 to `kLast`.
template <auto kLast>
struct EnumForm {
  using Enum = decltype(kLast);
  static void Put(Encoder& out, Enum value) { out.Put(static_cast<uint32_t>(value)); }
  static void Get(Decoder& in, Enum& value) {
    uint32_t number = 0;
    in.Get(number);
    value = in.Require(number <= static_cast<uint32_t>(kLast)) ? static_cast<Enum>(number) : kLast;
  }
};

}  // namespace fleetprof::stored

// Gives a struct its Form. It must name all the fields, so one that is added to the struct stops
// the build here instead of being lost.
#define FP_STORED_FIELDS(Type, ...)                                \
  template <>                                                      \
  struct Form<Type> {                                              \
    using Value = Type;                                            \
    static void Put(Encoder& encoder, const Value& stored_value) { \
      const auto& [__VA_ARGS__] = stored_value;                    \
      encoder.Put(__VA_ARGS__);                                    \
    }                                                              \
    static void Get(Decoder& decoder, Value& stored_value) {       \
      auto& [__VA_ARGS__] = stored_value;                          \
      decoder.Get(__VA_ARGS__);                                    \
    }                                                              \
  }
