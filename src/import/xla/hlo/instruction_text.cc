#include "import/xla/hlo/instruction_text.h"

#include <string>

#include "import/xla/hlo/scanner.h"

namespace fleetprof::hlo {
namespace {

std::optional<Shape> TakeShape(Scanner& text) {
  std::string_view rest = text.rest();
  std::optional<Shape> shape = ConsumeShape(rest);
  text = Scanner(rest);
  text.Take(" ");
  return shape;
}

}  // namespace

std::string_view InstructionText::From(std::string_view key) const {
  const std::string mark = ", " + std::string(key) + "=";
  const size_t at = attributes.find(mark);
  return at == std::string_view::npos ? std::string_view() : attributes.substr(at + mark.size());
}

uint64_t InstructionText::OperandBytes() const {
  uint64_t bytes = 0;
  for (const Operand& operand : operands) {
    if (operand.shape) bytes = std::min(bytes + operand.shape->ByteSize(), Shape::kMaxSize);
  }
  return bytes;
}

std::optional<InstructionText> ParseInstructionText(std::string_view text) {
  Scanner scanner(text);
  scanner.Take("ROOT ");
  scanner.Take("%");
  const std::string_view name = scanner.Until(" ");
  std::optional<Shape> shape = scanner.Take(" = ") ? TakeShape(scanner) : std::nullopt;
  if (!shape) return std::nullopt;
  InstructionText parsed{name, *std::move(shape), scanner.Until("(")};
  if (!scanner.Take("(")) return std::nullopt;
  // These hold a value where others have operands.
  if (parsed.opcode == "constant" || parsed.opcode == "parameter") scanner.Until(")");
  while (!scanner.Take(")")) {
    InstructionText::Operand& operand = parsed.operands.emplace_back();
    if (!scanner.rest().starts_with('%')) operand.shape = TakeShape(scanner);
    scanner.Take("%");
    operand.name = scanner.Until(",)[");
    if (scanner.rest().empty() || scanner.Take("[")) return std::nullopt;
    scanner.Comma();
  }
  parsed.attributes = scanner.rest();
  return parsed;
}

}  // namespace fleetprof::hlo
