#include "model/argument.h"

#include <fmt/core.h>

#include <cmath>

#include "base/number.h"
#include "base/text.h"

namespace fleetprof {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

std::optional<int64_t> ArgumentView::Integer() const {
  if (!has_value()) return std::nullopt;
  if (const auto* number = std::get_if<int64_t>(&value_)) return *number;
  if (const auto* number = std::get_if<uint64_t>(&value_)) return static_cast<int64_t>(*number);
  if (const auto* number = std::get_if<double>(&value_)) {
    const bool is_whole = std::abs(*number) < 0x1p62 && *number == std::floor(*number);
    return is_whole ? std::optional(static_cast<int64_t>(*number)) : std::nullopt;
  }
  if (const auto number = NumberIn<uint64_t>(Text())) return static_cast<int64_t>(*number);
  return NumberIn<int64_t>(Text());
}

std::optional<double> ArgumentView::Number() const {
  if (!has_value()) return std::nullopt;
  if (const auto* number = std::get_if<double>(&value_)) return *number;
  if (const auto* number = std::get_if<int64_t>(&value_)) return static_cast<double>(*number);
  if (const auto* number = std::get_if<uint64_t>(&value_)) return static_cast<double>(*number);
  return NumberIn<double>(Text());
}

std::string_view ArgumentView::Text() const {
  const auto* text = std::get_if<std::string_view>(&value_);
  return text == nullptr ? std::string_view() : *text;
}

std::string_view ArgumentView::Bytes() const {
  const auto* binary = std::get_if<Binary>(&value_);
  return binary == nullptr ? std::string_view() : binary->bytes;
}

Argument Argument::CopyOf(std::string_view name, const ArgumentView& view) {
  const Overloaded copy{
      [](std::string_view text) -> Value { return ToValidUtf8(text); },
      [](ArgumentView::Binary binary) -> Value { return Binary{std::string(binary.bytes)}; },
      [](auto scalar) -> Value { return scalar; }};
  return {std::string(name), std::visit(copy, view.value())};
}

ArgumentView Argument::View() const {
  const Overloaded borrow{
      [](const std::string& text) { return ArgumentView(std::string_view(text)); },
      [](const Binary& binary) { return ArgumentView(ArgumentView::Binary{binary.bytes}); },
      [](auto scalar) { return ArgumentView(scalar); }};
  return std::visit(borrow, value);
}

std::string ToString(const Argument::Value& value) {
  const Overloaded spell{[](std::monostate) { return std::string(); },
                         [](const Argument::Binary& binary) {
                           return "(" + CountOf(binary.bytes.size(), "byte") + ")";
                         },
                         [](const auto& plain) { return fmt::format("{}", plain); }};
  return std::visit(spell, value);
}

}  // namespace fleetprof
