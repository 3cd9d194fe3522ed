// The named values that a file attaches to events, to their types and to planes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace fleetprof {

// A value that borrows its text. Writers disagree on types, so each reading takes all that fit.
class ArgumentView {
 public:
  struct Binary {
    std::string_view bytes;
  };
  using Value = std::variant<std::monostate, int64_t, uint64_t, double, std::string_view, Binary>;

  ArgumentView() = default;
  explicit ArgumentView(Value value) : value_(value) {}

  bool has_value() const { return value_.index() != 0; }
  const Value& value() const { return value_; }

  // A whole number, even one written as text or as a double. Unsigned ones keep their 64 bits, so
  // identifiers compare equal whichever way they were written.
  std::optional<int64_t> Integer() const;
  std::optional<double> Number() const;
  // Both are empty for any other kind of value. The text may not be valid UTF-8.
  std::string_view Text() const;
  std::string_view Bytes() const;

 private:
  Value value_;
};

// A value that owns its text, which is valid UTF-8.
struct Argument {
  struct Binary {
    std::string bytes;
    bool operator==(const Binary&) const = default;
  };
  using Value = std::variant<std::monostate, int64_t, uint64_t, double, std::string, Binary>;

  static Argument CopyOf(std::string_view name, const ArgumentView& view);

  std::string name;
  Value value;

  ArgumentView View() const;
  bool operator==(const Argument&) const = default;
};

// Binary values are given by their size.
std::string ToString(const Argument::Value& value);

}  // namespace fleetprof
