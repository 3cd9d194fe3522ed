// Reads the fields of a serialised protobuf message in place.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace fleetprof::hlo {

using Ints = std::vector<int64_t>;

struct Field {
  uint32_t number = 0;
  std::optional<int64_t> varint;
  std::string_view bytes;    // Of any other kind of field.
  std::string_view encoded;  // The whole field, with its tag.

  // Whether they are packed or not. False if they are damaged.
  bool AppendTo(Ints& values) const;
};

// Each getter scans the message, and takes a field beyond any damage to be absent.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }

  // False if it stopped at damage.
  bool ForEach(absl::FunctionRef<void(const Field&)> visit) const;

  std::optional<Field> Find(uint32_t number) const;
  bool Has(uint32_t number) const { return Find(number).has_value(); }
  int64_t Int(uint32_t number) const { return Find(number).value_or(Field()).varint.value_or(0); }
  std::string_view Text(uint32_t number) const { return Find(number).value_or(Field()).bytes; }
  Message Child(uint32_t number) const { return Message(Text(number)); }
  std::vector<Message> Children(uint32_t number) const;
  Ints List(uint32_t number) const;

 private:
  std::string_view bytes_;
};

}  // namespace fleetprof::hlo
