#include "trace/details.h"

#include <fmt/core.h>

#include "base/text.h"

namespace fleetprof {

std::string ToString(const Argument::Value& value) {
  struct Printer {
    std::string operator()(std::monostate) const { return {}; }
    std::string operator()(int64_t number) const { return std::to_string(number); }
    std::string operator()(uint64_t number) const { return std::to_string(number); }
    std::string operator()(double number) const { return fmt::format("{}", number); }
    std::string operator()(const std::string& text) const { return text; }
    std::string operator()(Argument::Bytes bytes) const {
      return "(" + CountOf(bytes.size, "byte") + ")";
    }
  };
  return std::visit(Printer{}, value);
}

}  // namespace fleetprof
