#include "import/xla/collective_ops.h"

#include <charconv>
#include <map>

#include "base/text.h"
#include "import/xla/hlo/instruction_text.h"

namespace fleetprof {
namespace {

GroupLayout LayoutOf(const std::optional<hlo::ReplicaGroups>& groups) {
  if (!groups || groups->empty()) return {};
  GroupLayout layout{.count = groups->size()};
  for (const hlo::Ints& group : *groups) {
    layout.size = std::max(layout.size, group.size());
    for (const int64_t id : group) layout.fingerprint = layout.fingerprint * 1'000'003 + id;
  }
  return layout;
}

CollectiveOp FromNames(const Plane& plane, const EventType& type) {
  CollectiveOp op{.name = std::string(OpName(type))};
  for (const std::string_view name :
       {type.hlo_category, TensorFlowOpType(type.long_name).value_or(OpName(type)), type.name}) {
    if (op.kind.empty()) op.kind = GuessCollectiveKind(name);
  }
  // A GPU's kernel lasts for the whole transfer, whichever op launched it.
  if (plane.kind == Plane::Kind::kGpu) return op;
  if (op.name.find("-start") != std::string::npos) op.phase = CollectiveOp::Phase::kStart;
  if (const size_t done = op.name.find("-done"); done != std::string::npos) {
    op.phase = CollectiveOp::Phase::kDone;
    op.name.replace(done, 5, "-start");
  }
  return op;
}

void AddFromText(std::string_view hlo_text, CollectiveOp& op) {
  const std::optional<hlo::InstructionText> text = hlo::ParseInstructionText(hlo_text);
  if (!text) return;
  if (op.phase != CollectiveOp::Phase::kDone) {
    op.bytes = std::max(text->OperandBytes(), hlo::DeliveredBytes(text->opcode, text->shape));
    op.groups = LayoutOf(text->replica_groups());
  } else if (!text->operands.empty() &&
             text->operands[0].name.find("-start") != std::string::npos) {
    op.name = text->operands[0].name;
  }
}

void AddFromHlo(const hlo::Collective& found, bool is_kernel, CollectiveOp& op) {
  op.kind = found.kind;
  op.bytes = std::max(found.operand_bytes, found.result_bytes);
  op.groups = LayoutOf(found.attributes.replica_groups());
  if (is_kernel) return;
  op.name = found.start_name;
  if (found.phase != CollectiveOp::Phase::kWhole) op.phase = found.phase;
}

}  // namespace

CollectiveOps DescribeCollectiveOps(const Trace& trace, std::span<const LabelledTrack> tracks,
                                    absl::Status& status) {
  CollectiveOps ops;
  std::map<uint64_t, std::multimap<std::string_view, const EventType*>> in_programs;
  for (const LabelledTrack& labelled : tracks) {
    for (size_t i = 0; i < labelled.labels.size(); ++i) {
      const EventType& type = labelled.plane->types[i];
      if (labelled.labels[i].activity != Activity::kCollective || ops.contains(&type)) continue;
      CollectiveOp& op = ops[&type] = FromNames(*labelled.plane, type);
      if (labelled.plane->kind == Plane::Kind::kTpu) {
        AddFromText(type.long_name, op);
      } else if (type.program_id) {
        in_programs[*type.program_id].emplace(OpName(type), &type);
      }
    }
  }
  if (in_programs.empty()) return ops;

  status.Update(trace.details->VisitPrograms([&](uint64_t id, std::string_view proto) {
    const auto program = in_programs.find(id);
    if (program == in_programs.end()) return;
    status.Update(hlo::VisitCollectives(proto, [&](const hlo::Collective& found) {
      for (auto [at, end] = program->second.equal_range(found.name); at != end; ++at) {
        AddFromHlo(found, at->second->has_correlation_id, ops[at->second]);
      }
    }));
  }));
  return ops;
}

std::optional<uint64_t> TensorBytes(std::string_view shapes) {
  const std::vector<std::string_view> words = Split(shapes.substr(0, shapes.find(']')), "([, ");
  constexpr std::pair<std::string_view, uint64_t> kWidths[] = {
      {"float", 4}, {"half", 2},  {"bfloat16", 2}, {"double", 8}, {"int32", 4},
      {"int64", 8}, {"uint8", 1}, {"int8", 1},     {"bool", 1},   {"complex64", 8}};
  if (words.empty()) return std::nullopt;
  const auto* type = std::ranges::find(kWidths, words[0], [](const auto& w) { return w.first; });
  if (type == std::end(kWidths)) return std::nullopt;
  uint64_t bytes = type->second;
  for (const std::string_view word : std::span(words).subspan(1)) {
    uint64_t extent = 0;
    if (std::from_chars(word.begin(), word.end(), extent).ec != std::errc() ||
        __builtin_mul_overflow(bytes, extent, &bytes)) {
      return std::nullopt;
    }
  }
  return bytes;
}

}  // namespace fleetprof
