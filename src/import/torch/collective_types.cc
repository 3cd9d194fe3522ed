#include "import/torch/collective_types.h"
#include <fmt/core.h>
#include "base/text.h"
#include "import/common/kernel_names.h"
#include "import/common/words.h"
#include "import/torch/process_groups.h"
#include "import/torch/shapes.h"

namespace fleetprof::torch {
namespace {

bool ExchangesTokens(std::string_view function) {
  return (Contains(function, "internode") || Contains(function, "intranode")) &&
         (Contains(function, "dispatch") || Contains(function, "combine"));
}

class TypeDescriber {
 public:
  TypeDescriber(const Trace& trace, const ProcessFacts& facts) : trace_(trace), facts_(facts) {}

  CollectiveType OfKernel(const TypeOrigin& origin) const {
    const EventKind& kernel = facts_.kinds[origin.kind];
    const EventKind* parameters = KindOrNull(origin.parameters);
    const EventKind* annotation = KindOrNull(origin.annotation);
    const auto is_stated = [](const EventKind* kind) {
      return kind != nullptr && !kind->Raw(Field::kCollective).empty();
    };
    const EventKind* stated = is_stated(parameters) ? parameters
                              : is_stated(&kernel)  ? &kernel
                                                    : nullptr;
    const std::string function(FunctionOfKernel(kernel.name));
    if (stated == nullptr && annotation == nullptr) {
      const std::string_view kind = ExchangesTokens(function) ? "all-to-all" : KindOf(function);
      // vLLM calls its all-reduce that.
      return {{.op = function},
              std::string(Contains(function, "cross_device_reduce") ? "all-reduce" : kind)};
    }
    const std::string name =
        stated != nullptr ? stated->Text(Field::kCollective) : annotation->name;
    // A batch of calls is named for being one.
    const std::string_view kind = KindOf(KindOf(name).empty() ? function : name);
    GroupFacts group = stated != nullptr ? StatedGroup(*stated, facts_.header, trace_.world_size)
                                         : OnlyGroup(false);
    CollectiveType type =
        InGroup(kind.empty() ? function : fmt::format("nccl:{}", kind), kind, group,
                stated != nullptr ? PeerOf(*stated, kind, group) : std::nullopt);
    type.bytes = stated != nullptr ? StatedBytes(*stated) : BytesOfInput(*annotation, kind, group);
    return type;
  }

  CollectiveType OfSpan(const TypeOrigin& origin, size_t lane) const {
    const EventKind& span = facts_.kinds[origin.kind];
    const std::string_view kind = KindOf(span.name);
    const GroupFacts group = OnlyGroup(true);
    std::optional<int64_t> in_group;
    if (const EventKind* call = KindOrNull(origin.parameters)) {
      constexpr size_t kPeer = 2;
      if (const auto inputs = InputsOf(*call); inputs.size() > kPeer)
        in_group = FixedPoint(inputs[kPeer].scalar, 0);
    }
    const std::string op = fmt::format("{}:{}", span.name.substr(0, span.name.find(':')), kind);
    CollectiveType type =
        InGroup(kind.empty() ? span.name : op, kind, group, RankOf(in_group, group));
    type.bytes = BytesOfInput(span, kind, group);
    if (!type.id.group.empty()) return type;
    for (GroupFacts& each : PossibleGroups(facts_.header, true)) {
      if (!each.name.empty()) type.possible_groups.push_back(std::move(each.name));
    }
    if (const std::string inputs = DescribeInputs(span); !inputs.empty()) {
      type.id.op += " " + inputs;
    } else if (lane > 0) {
      type.id.op += fmt::format(" #{}", lane + 1);
    }
    if (in_group) type.id.op += fmt::format(" with {}", *in_group);
    return type;
  }

 private:
  GroupFacts OnlyGroup(bool is_on_cpu) const {
    std::vector<GroupFacts> possible = PossibleGroups(facts_.header, is_on_cpu);
    return possible.size() == 1 ? std::move(possible[0]) : GroupFacts();
  }

  const EventKind* KindOrNull(uint32_t kind) const {
    return kind == kAbsent ? nullptr : &facts_.kinds[kind];
  }

  static std::string_view KindOf(std::string_view name) {
    const std::string_view call = name.substr(name.rfind(':') + 1);
    if (call == "send" || call.starts_with("send ")) return "send";
    if (call == "recv" || call.starts_with("recv ") || call == "recvAnySource") return "recv";
    // These have a root, unlike their namesakes.
    if (call == "gather") return "gather";
    return call == "scatter" ? "scatter" : CollectiveKindIn(call);
  }

  static std::optional<int64_t> RankOf(std::optional<int64_t> in_group, const GroupFacts& group) {
    if (!in_group || *in_group < 0 || *in_group >= std::ssize(group.ranks)) return std::nullopt;
    return group.ranks[*in_group];
  }

  static std::optional<int64_t> PeerOf(const EventKind& stated, std::string_view kind,
                                       const GroupFacts& group) {
    const std::optional<int64_t> peer =
        stated.Integer(kind == "send" ? Field::kDestination : Field::kSource);
    return peer >= 0 ? peer : RankOf(stated.Integer(Field::kRankInGroup), group);
  }

  CollectiveType InGroup(std::string op, std::string_view kind, const GroupFacts& group,
                         std::optional<int64_t> peer) const {
    if (kind != "send" && kind != "recv" && kind != "send-recv")
      return {{.op = std::move(op), .group = group.name}, std::string(kind), group.layout};
    // Only two of the group's ranks take part.
    if (!peer || !trace_.rank || kind == "send-recv")
      return {{.op = std::move(op)}, std::string(kind)};
    const GroupFacts pair =
        kind == "send" ? PairIn(group, *trace_.rank, *peer) : PairIn(group, *peer, *trace_.rank);
    return {{.op = op.substr(0, op.find(':')) + ":send-recv", .group = pair.name},
            "send-recv",
            pair.layout,
            {},
            kind == "send" ? Collective::End::kSender : Collective::End::kReceiver};
  }

  static std::optional<double> StatedBytes(const EventKind& stated) {
    const std::optional<int> bits = BitsOf(stated.Raw(Field::kElementType));
    const std::optional<int64_t> elements =
        std::max(stated.Integer(Field::kElementsIn), stated.Integer(Field::kElementsOut));
    return bits && elements > 0 ? std::optional(static_cast<double>(*elements) * *bits / 8)
                                : std::nullopt;
  }

  static std::optional<double> BytesOfInput(const EventKind& annotation, std::string_view kind,
                                            const GroupFacts& group) {
    const std::vector<Input> inputs = InputsOf(annotation);
    const std::optional<double> bytes = inputs.empty() ? std::nullopt : inputs[0].Bytes();
    constexpr double kBeyondAnyTensor = 1e18;
    if (!bytes || !(*bytes < kBeyondAnyTensor)) return std::nullopt;
    if (kind != "all-gather") return bytes;
    return group.layout.size > 0 ? std::optional(*bytes * static_cast<double>(group.layout.size))
                                 : std::nullopt;
  }

  const Trace& trace_;
  const ProcessFacts& facts_;
};

}  // namespace

bool IsCollectiveKernel(std::string_view name) {
  const std::string_view function = FunctionOfKernel(name);
  // Inductor names a kernel after the ops around it.
  if (function.starts_with("triton_")) return false;
  constexpr std::string_view kMarks[] = {
      "nccl",       "rccl",      "mscclKernel",    "cross_device_reduce",
      "all_reduce", "allreduce", "AllReduce",      "all_gather",
      "allgather",  "AllGather", "reduce_scatter", "ReduceScatter",
      "all_to_all", "AllToAll"};
  return ExchangesTokens(function) || std::ranges::any_of(kMarks, [&](std::string_view mark) {
           return Contains(function, mark);
         });
}

CollectiveType CollectiveOfKernel(const Trace& trace, const ProcessFacts& facts,
                                  const TypeOrigin& origin) {
  return TypeDescriber(trace, facts).OfKernel(origin);
}

CollectiveType CollectiveOfSpan(const Trace& trace, const ProcessFacts& facts,
                                const TypeOrigin& origin, size_t lane) {
  return TypeDescriber(trace, facts).OfSpan(origin, lane);
}

}  // namespace fleetprof::torch
