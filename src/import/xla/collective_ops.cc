#include "import/xla/collective_ops.h"

#include <charconv>
#include <map>
#include <mutex>

#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/device_labels.h"
#include "import/xla/hlo/instruction_text.h"

namespace fleetprof {
namespace {

// The devices that a permutation's pairs join, directly or through others, are a group.
GroupLayout LayoutOfPairs(const std::vector<std::pair<int64_t, int64_t>>& pairs) {
  std::map<int64_t, int64_t> leaders;
  const auto leader_of = [&](int64_t id) {
    while (leaders.try_emplace(id, id).first->second != id) id = leaders[id] = leaders[leaders[id]];
    return id;
  };
  for (const auto& [source, target] : pairs) leaders[leader_of(source)] = leader_of(target);
  std::map<int64_t, hlo::Ints> members;
  for (const auto& [id, leader] : leaders) members[leader_of(id)].push_back(id);
  hlo::ReplicaGroups groups;
  for (auto& [leader, ids] : members) groups.push_back(std::move(ids));
  return groups.empty() ? GroupLayout() : LayoutOf(groups);
}

GroupLayout LayoutInText(const hlo::InstructionText& text) {
  const std::optional<hlo::ReplicaGroups> lists =
      hlo::ParseReplicaGroups(text.From("source_target_pairs"));
  if (!lists) return LayoutOfText(text.From("replica_groups"));
  std::vector<std::pair<int64_t, int64_t>> pairs;
  for (const hlo::Ints& pair : *lists) {
    if (pair.size() == 2) pairs.emplace_back(pair[0], pair[1]);
  }
  return LayoutOfPairs(pairs);
}

// The text of a frontend attribute, as in `{name="text"}`.
std::string_view Quoted(std::string_view instruction, std::string_view name) {
  const size_t at = instruction.find(name);
  const size_t open = instruction.find('"', at);
  return open == instruction.npos
             ? ""
             : instruction.substr(open + 1, instruction.find('"', open + 1) - open - 1);
}

// The four ops of one transfer share the name of its rendezvous, which a done op may leave to the
// op that it completes.
CollectiveOp AcrossSlices(const Plane& plane, const EventType& type) {
  std::string_view named = type.long_name;
  const std::optional<hlo::InstructionText> text = hlo::ParseInstructionText(type.long_name);
  const bool ends = type.category == "host recv-done";
  if (ends && !CrossesSlices(named) && text && !text->operands.empty()) {
    const auto start = std::ranges::find_if(plane.types, [&](const EventType& each) {
      return each.program_id == type.program_id && InstructionName(each) == text->operands[0].name;
    });
    if (start != plane.types.end()) named = start->long_name;
  }
  const std::string_view rendezvous = Quoted(named, "_xla_host_transfer_rendezvous");
  CollectiveOp op{
      .name = std::string(rendezvous.empty() ? InstructionName(type) : rendezvous),
      .phase = ends ? CollectiveOp::Phase::kDone : CollectiveOp::Phase::kStart,
      .kind = std::string(GuessCollectiveKind(Quoted(named, "_xla_megascale_transfer_type"))),
      .groups = {.reach = GroupLayout::Reach::kAcrossSlices},
      .is_aside = !ends && type.category != "host send"};
  if (ends && text) op.bytes = hlo::DeliveredBytes("recv", text->shape);
  return op;
}

CollectiveOp FromNames(const Plane& plane, const EventType& type) {
  const std::optional<std::string_view> op_type =
      type.op.empty() ? TensorFlowOpType(type.long_name) : std::nullopt;
  CollectiveOp op{.name = std::string(op_type ? type.long_name : InstructionName(type))};
  for (const std::string_view name :
       {type.category, op_type.value_or(InstructionName(type)), type.name}) {
    if (op.kind.empty()) op.kind = GuessCollectiveKind(name);
  }
  // It lies between the two halves, and is no call of its own.
  op.is_aside = op.name.find("-update") != std::string::npos;
  // A GPU's kernel lasts for the whole transfer, whichever op launched it.
  op.is_kernel = plane.kind == Plane::Kind::kGpu;
  if (op.is_kernel) return op;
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
    op.groups = LayoutInText(*text);
  } else if (!text->operands.empty() &&
             text->operands[0].name.find("-start") != std::string::npos) {
    op.name = text->operands[0].name;
  }
}

void AddFromHlo(const hlo::Collective& found, CollectiveOp& op) {
  op.kind = found.kind;
  op.bytes = std::max(found.operand_bytes, found.result_bytes);
  // These name their peers in another way, and a missing list does not mean all devices.
  const bool has_pairs =
      found.kind == "collective-permute" || found.kind == "send" || found.kind == "recv";
  op.groups = has_pairs ? LayoutOfPairs(found.attributes.source_target_pairs())
                        : LayoutOfText(hlo::ReplicaGroupsText(found.attributes.fields()));
  if (op.is_kernel) return;
  // The halves of an asynchronous fusion are told only by their names.
  if (found.phase == CollectiveOp::Phase::kWhole) return;
  op.name = found.start_name;
  op.phase = found.phase;
}

}  // namespace

GroupLayout LayoutOf(const std::optional<hlo::ReplicaGroups>& groups) {
  if (!groups) return {};
  if (groups->empty()) return {.count = 1};
  GroupLayout layout{.count = groups->size()};
  // Sums of scrambled numbers, so that the order of the groups and of their ids is no matter.
  const auto scramble = [](uint64_t number) {
    number = (number + 1) * 0x9e3779b97f4a7c15;
    return (number ^ (number >> 29)) * 0xbf58476d1ce4e5b9;
  };
  for (const hlo::Ints& group : *groups) {
    layout.size = std::max(layout.size, group.size());
    layout.devices += group.size();
    uint64_t members = 0;
    for (const int64_t id : group) members += scramble(id);
    layout.fingerprint += scramble(members);
  }
  hlo::Ints first = std::ranges::min(*groups, {}, [](const hlo::Ints& group) {
    return group.empty() ? INT64_MAX : std::ranges::min(group);
  });
  std::ranges::sort(first);
  if (first.size() > 1)
    layout.stride = static_cast<uint64_t>(first[1]) - static_cast<uint64_t>(first[0]);
  return layout;
}

// A few characters may stand for all of a job's devices, and every op of every host repeats them.
GroupLayout LayoutOfText(std::string_view text) {
  constexpr size_t kLongestKept = 1024;
  constexpr size_t kMostKept = 4096;
  text = hlo::ReplicaGroupsIn(text);
  if (text.size() > kLongestKept) return LayoutOf(hlo::ParseReplicaGroups(text));
  static std::mutex mutex;
  static auto* const known = new std::map<std::string, GroupLayout, std::less<>>;
  const std::lock_guard lock(mutex);
  if (const auto found = known->find(text); found != known->end()) return found->second;
  if (known->size() == kMostKept) known->clear();
  return (*known)[std::string(text)] = LayoutOf(hlo::ParseReplicaGroups(text));
}

CollectiveOps DescribeCollectiveOps(const Trace& trace, std::span<const LabelledTrack> tracks,
                                    absl::Status& status) {
  CollectiveOps ops;
  std::map<uint64_t, std::multimap<std::string_view, const EventType*>> in_programs;
  for (const LabelledTrack& labelled : tracks) {
    for (const uint32_t i : labelled.track->types_used) {
      const EventType& type = labelled.plane->types[i];
      if (labelled.labels[i].activity != Activity::kCollective || ops.contains(&type)) continue;
      if (type.category.starts_with("host ")) {
        ops[&type] = AcrossSlices(*labelled.plane, type);
        continue;
      }
      CollectiveOp& op = ops[&type] = FromNames(*labelled.plane, type);
      // The size and the groups of a wrapped collective are only in the computation that it calls.
      const bool is_wrapped =
          type.category.starts_with("async-") || type.category == "custom fusion";
      const bool has_text = labelled.plane->kind == Plane::Kind::kTpu;
      if (has_text) AddFromText(type.long_name, op);
      if (is_wrapped && op.groups.count == 0) op.bytes.reset();
      if (type.program_id && (is_wrapped || !has_text))
        in_programs[*type.program_id].emplace(InstructionName(type), &type);
    }
  }
  if (in_programs.empty()) return ops;

  status.Update(trace.details->VisitPrograms([&](uint64_t id, std::string_view proto) {
    const auto program = in_programs.find(id);
    if (program == in_programs.end()) return;
    status.Update(hlo::VisitCollectives(proto, [&](const hlo::Collective& found) {
      for (auto [at, end] = program->second.equal_range(found.name); at != end; ++at) {
        AddFromHlo(found, ops[at->second]);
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
