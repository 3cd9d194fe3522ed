#include "import/torch/call_sites.h"
#include "base/text.h"
#include "import/common/words.h"
#include "import/torch/collective_types.h"
#include "import/torch/names.h"
#include "import/torch/shapes.h"
#include "import/torch/site_table.h"

namespace fleetprof::torch {
namespace {

// What the walk needs to know of a kind, worked out once.
struct KindTraits {
  uint32_t scope = kAbsent;   // The name of the scope that it opens.
  uint32_t source = kAbsent;  // The line that it is a frame of, or that its recorded stack ends in.
  uint32_t plain_type = kAbsent;
  int32_t forward_thread = 0;
  bool is_module = false;
  bool is_optimizer = false;
  bool is_costed = false;
  bool is_aten = false;
  bool is_copy = false;
  bool may_copy = false;  // To make a tensor contiguous.
  bool is_backward_node = false;
  bool states_collective = false;
  bool annotates_collective = false;
  bool hides_ops = false;  // They are a part of its collective.
  bool communicates = false;
  bool replays_graph = false;
  bool is_collective_kernel = false;
};

KindTraits TraitsOf(const EventKind& kind, SiteTable& table) {
  KindTraits traits;
  const auto take_source = [&](std::string_view frame) {
    if (const auto source = UserSourceOf(frame)) traits.source = table.TextOf(*source);
    return traits.source != kAbsent;
  };
  const std::string& name = kind.name;
  if (kind.category == Category::kPython) {
    if (const auto module = ModuleOf(name)) traits.scope = table.TextOf(*module);
    traits.is_module = traits.scope != kAbsent;
    take_source(name);
  } else if (kind.category == Category::kAnnotation) {
    if (const auto scope = ScopeOf(name)) traits.scope = table.TextOf(*scope);
    traits.is_optimizer = SoundsLikeOptimizer(name);
    traits.annotates_collective = LaunchesCollective(name) || RunsCollective(name);
    traits.hides_ops = RunsCollective(name) && !name.ends_with(":send") && !name.ends_with(":recv");
  } else if (kind.category == Category::kOp) {
    const std::string stack = kind.Text(Field::kCallStack);
    std::ignore = std::ranges::any_of(Split(stack, ";"), take_source);
    traits.forward_thread = static_cast<int32_t>(kind.Integer(Field::kForwardThread).value_or(0));
    traits.is_costed = !CostedClassOf(name).empty();
    traits.is_aten = name.starts_with("aten::");
    traits.is_copy = name == "aten::copy_";
    traits.may_copy =
        name == "aten::contiguous" || name == "aten::reshape" || name == "aten::flatten";
    traits.is_backward_node = IsBackwardNode(name);
    traits.communicates = IsCommunicationOp(name);
    traits.states_collective =
        name == "record_param_comms" || name == "c10d::send" || name == "c10d::recv_";
  }
  traits.replays_graph =
      kind.category == Category::kRuntime && name.find("GraphLaunch") != name.npos;
  traits.is_collective_kernel = kind.category == Category::kKernel && IsCollectiveKernel(name);
  return traits;
}

// The spans that are open on a thread. Those of Python and those of PyTorch may cross each other,
// so each sort has a stack of its own.
template <typename Value>
class OpenSpans {
 public:
  // Times in whole microseconds put an event of no length at the very end of its parent.
  void MoveTo(Interval event) {
    while (open_.size() > 1 && open_.back().first <= event.begin && open_.back().first < event.end)
      open_.pop_back();
  }
  Value& innermost() { return open_.back().second; }
  void Open(Picos end, Value value) { open_.emplace_back(end, value); }

  // From the innermost outwards, for as long as `visit` returns true.
  template <typename Visit>
  void VisitOutwards(const Visit& visit) {
    for (size_t i = open_.size() - 1; i > 0 && visit(open_[i].second); --i) continue;
  }

 private:
  std::vector<std::pair<Picos, Value>> open_{1};
};

struct OpenOp {
  // The op that work in here counts for: the innermost, unless that is a part of a costed one.
  uint32_t site = kAbsent;
  uint32_t call = kAbsent;  // Tells it from the site's other calls.
  bool is_costed = false;
  uint32_t parameters = kAbsent;
  std::optional<uint32_t> sequence;
  uint32_t event = 0;        // The innermost op's.
  Pass pass = Pass::kOther;  // As far as the ops that are open tell.
  bool may_recompute = false;
  uint32_t copier = kAbsent;
};

struct OpenScope {
  uint32_t scope = 0;
  Pass pass = Pass::kOther;  // As far as the modules and annotations that are open tell.
};

struct Launch {
  Picos time;
  OpenOp op;
  uint32_t annotation;
  bool is_graph;
};

struct ForwardOp {
  Context context;
  EventRef event;
};

class TypeAssigner {
 public:
  TypeAssigner(Trace& trace, ProcessFacts& facts)
      : trace_(trace), facts_(facts), table_(trace, facts), forward_ops_(threads().size()) {
    for (const EventKind& kind : facts.kinds) traits_.push_back(TraitsOf(kind, table_));
  }

  absl::Status Assign() && {
    // A thread of the backward pass comes after those whose forward ops it refers to.
    std::vector<std::pair<bool, uint32_t>> order;
    for (const Track& thread : threads()) {
      order.emplace_back(
          thread.HasEvent([&](uint32_t kind) { return traits_[kind].is_backward_node; }),
          order.size());
    }
    std::ranges::sort(order);
    has_backward_ = !order.empty() && order.back().first;
    for (const auto& [is_backward, thread] : order) WalkThread(thread);
    std::vector<bool> has_begun(calls_);
    for (size_t p = kHostPlane + 1; p < trace_.planes.size(); ++p) {
      for (Track& track : trace_.planes[p].tracks) WalkStream(p, track, has_begun);
    }
    for (Plane& plane : trace_.planes) {
      for (Track& track : plane.tracks) track.ListTypesUsed(plane.types.size());
    }
    return table_.status();
  }

 private:
  struct Stacks {
    OpenSpans<OpenScope> scopes;
    OpenSpans<uint32_t> sources;
    OpenSpans<OpenOp> ops;
    OpenSpans<std::optional<uint32_t>> collectives;  // The kinds of their annotations.
  };

  std::vector<Track>& threads() { return trace_.planes[kHostPlane].tracks; }

  void WalkThread(uint32_t index) {
    Track& thread = threads()[index];
    Stacks open;
    for (uint32_t i = 0; i < thread.size(); ++i) {
      const Interval span{thread.start[i], thread.end(i)};
      open.scopes.MoveTo(span);
      open.sources.MoveTo(span);
      open.ops.MoveTo(span);
      open.collectives.MoveTo(span);
      const TypeOrigin origin = Enter({kHostPlane, index, i}, span, open);
      const bool is_plain = origin == TypeOrigin{origin.kind};
      uint32_t& plain = traits_[origin.kind].plain_type;
      if (is_plain && plain == kAbsent) plain = table_.TypeOf(kHostPlane, origin);
      thread.type[i] = is_plain ? plain : table_.TypeOf(kHostPlane, origin);
    }
  }

  TypeOrigin Enter(EventRef event, Interval span, Stacks& open) {
    const Track& thread = threads()[event.track];
    const uint32_t kind = thread.type[event.event];
    const uint32_t number = thread.correlation_id[event.event];
    const KindTraits& traits = traits_[kind];
    const Category category = facts_.kinds[kind].category;
    if (traits.scope != kAbsent)
      open.scopes.Open(span.end, ScopeOf(traits, open.scopes.innermost()));
    if (traits.source != kAbsent) open.sources.Open(span.end, traits.source);
    if (category == Category::kOp) return EnterOp(event, span, kind, number, open);
    if (category == Category::kMemory || category == Category::kFailedAllocation)
      return {kind, open.ops.innermost().site};
    if (category == Category::kRuntime && facts_.kinds[kind].has_number) {
      launches_.try_emplace(
          number, Launch{span.begin, open.ops.innermost(),
                         open.collectives.innermost().value_or(kAbsent), traits.replays_graph});
    }
    if (!traits.annotates_collective) return {kind};
    open.collectives.Open(span.end, kind);
    return {.kind = kind, .parameters = open.ops.innermost().parameters};
  }

  // A checkpoint runs its modules again in the middle of some node of the backward pass.
  OpenScope ScopeOf(const KindTraits& traits, OpenScope outer) {
    if (outer.pass == Pass::kBackward) {
      const auto forward = traits.is_module ? modules_.find(traits.scope) : modules_.end();
      if (forward != modules_.end()) return {forward->second, Pass::kRecomputation};
      if (const uint32_t again = table_.Around(outer.scope, traits.scope))
        return {again, outer.pass};
    }
    OpenScope own{table_.ScopeIn(outer.scope, traits.scope, traits.is_module), outer.pass};
    if (outer.pass == Pass::kBackward || outer.pass == Pass::kRecomputation) return own;
    if (traits.is_optimizer) own.pass = Pass::kOptimizer;
    if (traits.is_module)
      std::tie(own.pass, modules_[traits.scope]) = std::pair(Pass::kForward, own.scope);
    return own;
  }

  // Autograd numbers the ops that it records. Those in a node are a checkpoint's, unless even the
  // node's last op is recorded, as for a second derivative.
  bool MayRecompute(const Track& thread, uint32_t node) const {
    constexpr size_t kMostEvents = 1 << 14;
    const size_t end = std::min<size_t>(thread.size(), node + kMostEvents);
    bool is_recorded = false;
    Picos outermost_until = -kMaxPicos;
    for (size_t i = node + 1; i < end && thread.start[i] < thread.end(node); ++i) {
      if (!traits_[thread.type[i]].is_aten || thread.start[i] < outermost_until) continue;
      outermost_until = thread.end(i);
      is_recorded = facts_.kinds[thread.type[i]].has_number;
    }
    return !is_recorded;
  }

  // What autograd does not record, outside the modules of a job that trains, is of no pass.
  Pass PassOf(const OpenScope& scope, const OpenOp& op) const {
    if (scope.pass == Pass::kBackward && op.pass == Pass::kRecomputation) return op.pass;
    if (scope.pass != Pass::kOther) return scope.pass;
    return has_backward_ ? op.pass : Pass::kForward;
  }

  TypeOrigin EnterOp(EventRef event, Interval span, uint32_t kind, uint32_t number, Stacks& open) {
    const KindTraits& traits = traits_[kind];
    const bool has_number = facts_.kinds[kind].has_number;
    OpenOp op = open.ops.innermost();
    if (traits.is_backward_node) {
      const ForwardOp* forward =
          has_number ? FindForward(traits.forward_thread, number, span.begin) : nullptr;
      const Context context = forward == nullptr ? Context() : forward->context;
      open.scopes.Open(span.end, {context.scope, Pass::kBackward});
      op.pass = Pass::kBackward;
      op.may_recompute = MayRecompute(threads()[event.track], event.event);
      open.sources.Open(span.end, context.source);
      if (forward != nullptr) facts_.forward_to_backward.emplace_back(forward->event, event);
    } else if (has_number && traits.forward_thread == 0 && !traits.states_collective) {
      // Ops that make no node share the number of the next one that does, so the last counts.
      forward_ops_[event.track][number] = {
          {open.scopes.innermost().scope, open.sources.innermost()}, event};
      if (op.pass == Pass::kOther) op.pass = Pass::kForward;
      if (op.may_recompute && traits.is_aten) op.pass = Pass::kRecomputation;
    }
    const OpenScope scope = open.scopes.innermost();
    const uint32_t site =
        table_.SiteOf(kind, {scope.scope, open.sources.innermost(), PassOf(scope, op),
                             traits.is_copy ? op.copier : kAbsent});
    if (traits.may_copy && op.copier == kAbsent && !op.is_costed) op.copier = kind;
    // The op that states a collective's arguments says less than the one that calls it.
    if (!op.is_costed && !(traits.states_collective && op.site != kAbsent))
      std::tie(op.site, op.call, op.is_costed) = std::tuple(site, calls_++, traits.is_costed);
    if (traits.states_collective) {
      op.parameters = kind;
      op.sequence = has_number ? std::optional(number) : std::nullopt;
    }
    if (traits.communicates) MarkCallers(threads()[event.track], open.ops);
    op.event = event.event;
    open.ops.Open(span.end, op);
    const uint32_t around = open.collectives.innermost().value_or(kAbsent);
    return {.kind = kind,
            .site = site,
            .annotation = around != kAbsent && traits_[around].hides_ops ? around : kAbsent};
  }

  void MarkCallers(Track& thread, OpenSpans<OpenOp>& ops) {
    ops.VisitOutwards([&](const OpenOp& op) {
      TypeOrigin origin = facts_.origins[kHostPlane][thread.type[op.event]];
      if (std::exchange(origin.communicates, true)) return false;
      thread.type[op.event] = table_.TypeOf(kHostPlane, origin);
      return true;
    });
  }

  // Each thread counts its ops from 0, and a node names that thread by a number of autograd's own.
  // It is taken to be the one that last ran an op with the first such node's number.
  const ForwardOp* FindForward(int32_t forward_thread, uint32_t number, Picos time) {
    const auto find_on = [&](size_t thread) -> const ForwardOp* {
      const auto found = forward_ops_[thread].find(number);
      return found == forward_ops_[thread].end() ? nullptr : &found->second;
    };
    if (const auto known = forward_threads_.find(forward_thread); known != forward_threads_.end())
      return find_on(known->second);
    const ForwardOp* latest = nullptr;
    const auto start_of = [&](const ForwardOp* op) { return SpanOf(trace_, op->event).begin; };
    // Else a file of very many threads would take quadratic time.
    constexpr size_t kMostThreads = 1024;
    for (size_t thread = 0; thread < std::min(forward_ops_.size(), kMostThreads); ++thread) {
      const ForwardOp* op = find_on(thread);
      if (op != nullptr && start_of(op) <= time &&
          (latest == nullptr || start_of(op) > start_of(latest)))
        latest = op;
    }
    if (latest != nullptr) forward_threads_[forward_thread] = latest->event.track;
    return latest;
  }

  void WalkStream(size_t plane, Track& track, std::vector<bool>& has_begun) {
    if (track.role == TrackRole::kOps) track.continues.resize(track.size());
    for (size_t i = 0; i < track.size(); ++i) {
      TypeOrigin origin{track.type[i]};
      const bool is_linked = track.role == TrackRole::kOps && facts_.kinds[origin.kind].has_number;
      if (const auto found = is_linked ? launches_.find(track.correlation_id[i]) : launches_.end();
          found != launches_.end()) {
        const Launch& launch = found->second;
        origin.is_replayed = launch.is_graph;
        if (!launch.is_graph && launch.op.site != kAbsent) {
          origin.site = launch.op.site;
          track.continues[i] = has_begun[launch.op.call];
          has_begun[launch.op.call] = true;
        }
        if (traits_[origin.kind].is_collective_kernel) {
          facts_.collective_launches[found->first] = {launch.time, launch.op.sequence};
          if (!launch.is_graph)
            std::tie(origin.parameters, origin.annotation) =
                std::pair(launch.op.parameters, launch.annotation);
        }
      }
      track.type[i] = table_.TypeOf(plane, origin);
    }
  }

  Trace& trace_;
  ProcessFacts& facts_;
  SiteTable table_;
  std::vector<KindTraits> traits_;  // Beside the kinds.
  uint32_t calls_ = 0;
  bool has_backward_ = false;
  absl::flat_hash_map<uint32_t, uint32_t> modules_;  // The scope of each name in the forward pass.
  absl::flat_hash_map<uint32_t, Launch> launches_;   // By correlation id.
  std::vector<absl::flat_hash_map<uint32_t, ForwardOp>> forward_ops_;  // By thread and number.
  absl::flat_hash_map<int32_t, uint32_t> forward_threads_;
};

}  // namespace

absl::Status AssignTypes(Trace& trace, ProcessFacts& facts) {
  return TypeAssigner(trace, facts).Assign();
}

}  // namespace fleetprof::torch
