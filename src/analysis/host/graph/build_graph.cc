#include "analysis/host/graph/build_graph.h"
#include <absl/container/inlined_vector.h>
#include <algorithm>
#include <map>
#include <numeric>
#include "analysis/host/graph/device_lane.h"
#include "base/parallel.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

using EdgeKind = HostGraph::Edge::Kind;

std::vector<Interval> WindowsOf(const Steps& steps) {
  std::vector<Interval> windows;
  windows.reserve(steps.list.size());
  for (const Step& step : steps.list) windows.push_back(step.window);
  return windows;
}

Grain GrainOf(std::span<const Interval> steps, Interval capture) {
  std::vector<double> lengths;
  for (const Interval step : steps) lengths.push_back(static_cast<double>(step.length()));
  return {static_cast<Picos>(Median(std::move(lengths))), capture.length()};
}

class GraphBuilder {
 public:
  GraphBuilder(const HostModel& model, const ProgramRuns& runs, const HostSteps& steps)
      : model_(model),
        runs_(runs),
        steps_(steps),
        windows_{steps.list.empty() ? std::vector{model.job_extent} : WindowsOf(steps)},
        grain_(GrainOf(windows_.list, model.job_extent)),
        begin_(std::min({model.trace.begin, model.job_extent.begin, windows_.list[0].begin})),
        host_(ReadHostTimeline(model, runs, steps, grain_, uses_)),
        numbers_(uses_.size(), model.ops.size()) {}

  HostGraph Build(const Collectives& collectives, std::span<const LabelledSpan> unspanned) && {
    ListProbes();
    const DeviceContext context{model_, runs_,    collectives, unspanned, host_,
                                uses_,  numbers_, grain_,      begin_,    probes_};
    devices_.resize(model_.units.size());
    ParallelFor(devices_.size(), [&](size_t unit) {
      devices_[unit] = WriteDeviceLane(context, static_cast<int32_t>(unit));
    });
    ReserveRoom();
    for (size_t unit = 0; unit < devices_.size(); ++unit) {
      graph_.lanes.push_back({HostGraph::Lane::Kind::kDevice, static_cast<int32_t>(unit)});
      MarkPromptStarts(devices_[unit]);
      bases_.push_back(Append(std::move(devices_[unit].part), windows_));
    }
    ListCalls(collectives);
    for (size_t unit = 0; devices_.size() > 1 && unit < devices_.size(); ++unit)
      TieToOtherDevices(unit);
    graph_.thread_has_step.resize(windows_.list.size());
    const auto has_launches = [](const DeviceLane& lane) { return !lane.launches.empty(); };
    if (!host_.pieces.empty() && std::ranges::any_of(devices_, has_launches)) AddThread();
    AddProducers();
    AddSteps();
    NameLongestRead();
    SortEdges();
    graph_.producers = std::move(host_.awaited_uses);
    graph_.has_unseen_producer = host_.has_unseen_producer;
    graph_.uses = std::move(uses_).Take();
    return std::move(graph_);
  }

 private:
  // A place where the thread needs a node, for an edge that leaves it.
  struct Tap {
    Picos time;
    const DeviceLane::Launch* launch = nullptr;
    size_t unit = 0;
  };

  static void MarkPromptStarts(DeviceLane& device) {
    constexpr Picos kLongestLaunch = 200'000'000;
    for (const DeviceLane::Launch& launch : device.launches) {
      HostGraph::Node& node = device.part.nodes[launch.node];
      node.follows_launch = node.time - launch.called < kLongestLaunch;
    }
  }

  // Enough for nearly any graph, so that none is copied as it grows.
  void ReserveRoom() {
    size_t nodes = 2 * windows_.list.size();
    size_t slices = host_.pieces.size();
    size_t edges = (2 * devices_.size() + 2) * probes_.size();
    for (const DeviceLane& device : devices_) {
      nodes += device.part.nodes.size();
      slices += device.part.slices.size();
      edges += device.part.edges.size() + device.launches.size();
    }
    graph_.nodes.reserve(nodes + probes_.size() + devices_[0].launches.size());
    graph_.slices.reserve(slices);
    graph_.edges.reserve(edges);
  }

  void ListProbes() {
    for (const Interval window : windows_.list)
      probes_.insert(probes_.end(), {{window.begin}, {window.end}});
    for (const Piece& piece : host_.pieces) {
      if (piece.WaitsForDevice())
        probes_.push_back({piece.span.end, piece.span.length() < grain_.silence});
    }
    const auto order = [](const Probe& probe) { return std::pair(probe.time, probe.only_if_idle); };
    std::ranges::sort(probes_, {}, order);
    probes_.erase(std::ranges::unique(probes_, {}, &Probe::time).begin(), probes_.end());
  }

  // The nodes of all that the devices had done at a time that was probed.
  absl::InlinedVector<uint32_t, 16> ProgressAt(Picos time) const {
    absl::InlinedVector<uint32_t, 16> nodes;
    const size_t probe =
        std::ranges::lower_bound(probes_, time, {}, &Probe::time) - probes_.begin();
    for (size_t unit = 0; unit < devices_.size(); ++unit) {
      const auto [work, collective] = devices_[unit].progress[probe];
      for (const uint32_t from : {work, collective}) {
        if (from != kNoIndex) nodes.push_back(bases_[unit] + from);
      }
    }
    return nodes;
  }

  // Returns the number of the part's first node. A stretch works for the step in which it ends.
  uint32_t Append(GraphPart part, const Windows& steps) {
    const auto base = static_cast<uint32_t>(graph_.nodes.size());
    const auto first_slice = static_cast<uint32_t>(graph_.slices.size());
    size_t step = 0;
    for (HostGraph::Node node : part.nodes) {
      // Nearly all come in order.
      if (step == steps.list.size() || node.time > steps.list[step].end ||
          (step > 0 && node.time <= steps.list[step - 1].end))
        step = steps.FirstAfter(node.time - 1);
      if (step < steps.list.size() && steps.list[step].begin < node.time) node.step = step;
      if (node.previous != kNoIndex) node.previous += base;
      node.slices_end += first_slice;
      graph_.nodes.push_back(node);
    }
    for (const auto& [use, length] : part.slices) graph_.slices.push_back({UseOf(use), length});
    for (const auto& [from, to, kind] : part.edges)
      graph_.edges.push_back({base + from, base + to, kind});
    return base;
  }

  uint32_t UseOf(uint32_t number) {
    if (!numbers_.IsOp(number)) return number;
    const auto [known, is_new] = uses_of_ops_.try_emplace(number);
    if (is_new) {
      const OpId op = numbers_.OpOf(number);
      known->second = uses_.Intern(kNoIndex, numbers_.KindOf(number), Author::kLibrary,
                                   op == kNoOp ? std::string_view() : model_.ops[op].name, true);
    }
    return known->second;
  }

  void ListCalls(const Collectives& collectives) {
    std::vector<size_t> next(devices_.size());
    for (const auto& [id, collective] : collectives) {
      for (const auto& [unit, calls] : collective.by_unit) {
        for (size_t i = 0; i < calls.blocked.size(); ++i) {
          const auto [arrival, end] = devices_[unit].calls[next[unit]++];
          graph_.calls.push_back({bases_[unit] + arrival, bases_[unit] + end});
        }
      }
    }
  }

  // Work that was launched long before, and starts just as the host's other devices finish a step,
  // waited for them.
  void TieToOtherDevices(size_t unit) {
    for (const DeviceLane::Launch& launch : devices_[unit].launches) {
      const uint32_t node = bases_[unit] + launch.node;
      const HostGraph::Node& own = graph_.nodes[node];
      const size_t step = windows_.FirstAfter(own.time);
      if (own.follows_launch || step == windows_.list.size()) continue;
      const Picos begin = windows_.list[step].begin;
      const HostGraph::Node& previous = graph_.nodes[own.previous];
      if (begin > own.time || previous.time > begin ||
          own.time - begin > (own.time - previous.time) / 4)
        continue;
      for (const uint32_t from : ProgressAt(begin)) graph_.edges.push_back({from, node});
    }
  }

  // Another thread may launch while the main one waits, but only what that asked for before.
  Picos OutsideWaits(Picos time) const {
    const std::span<const Piece> at = PiecesIn(host_.pieces, {time, time});
    return !at.empty() && at[0].WaitsForDevice() ? at[0].span.begin : time;
  }

  // When the thread launched each step: by its markers, or else from one first launch to the next.
  void FindLaunchWindows() {
    if (!steps_.by_host_plane.empty()) {
      launching_.list = WindowsOf(steps_.by_host_plane.begin()->second);
    } else {
      const SpillVector<DeviceLane::Launch>& launches = devices_[0].launches;
      const auto first_call_from = [&](Picos time) {
        const auto next = std::ranges::lower_bound(
            launches, time, {},
            [&](const DeviceLane::Launch& launch) { return graph_.nodes[launch.node].time; });
        const bool is_near =
            next != launches.end() && graph_.nodes[next->node].time - time < grain_.step / 2;
        return is_near ? std::optional(next->called) : std::nullopt;
      };
      Picos last = begin_;
      for (const Interval window : windows_.list) {
        const std::optional<Picos> first = first_call_from(window.begin);
        last = std::max(last, first.value_or(last));
        const Picos begin = last;
        if (first) last = std::max(last, first_call_from(window.end).value_or(last));
        launching_.list.push_back({begin, last});
      }
      if (steps_.list.empty()) launching_ = windows_;
    }
    for (size_t i = 0; i < launching_.list.size(); ++i) {
      Interval& window = launching_.list[i];
      graph_.thread_has_step[i] = window.length() > 0;
      window = {OutsideWaits(window.begin), OutsideWaits(window.end)};
    }
  }

  SpillVector<Tap> ListTaps() const {
    SpillVector<Tap> taps;
    for (const Interval window : launching_.list)
      taps.insert(taps.end(), {{window.begin}, {window.end}});
    for (size_t unit = 0; unit < devices_.size(); ++unit) {
      for (const DeviceLane::Launch& launch : devices_[unit].launches)
        taps.push_back({OutsideWaits(launch.called), &launch, unit});
    }
    std::ranges::stable_sort(taps, {}, &Tap::time);
    return taps;
  }

  void AddThread() {
    FindLaunchWindows();
    const auto base = static_cast<uint32_t>(graph_.nodes.size());
    LaneWriter writer(graph_.lanes.size(), begin_, numbers_, grain_);
    const SpillVector<Tap> taps = ListTaps();
    auto tap = taps.begin();
    for (Piece piece : host_.pieces) {
      const auto work_until = [&](Picos time) {
        if (piece.WaitsForDevice() || time <= piece.span.begin) return;
        writer.Charge(piece, {piece.span.begin, time});
        piece.span.begin = time;
      };
      for (; tap != taps.end() && tap->time < piece.span.end; ++tap) {
        work_until(tap->time);
        Connect(*tap, writer, base);
      }
      work_until(piece.span.end);
      if (piece.WaitsForDevice()) AddWait(piece, writer, base);
    }
    for (; tap != taps.end(); ++tap) Connect(*tap, writer, base);
    graph_.lanes.push_back({HostGraph::Lane::Kind::kThread});
    Append(std::move(writer).Finish(), launching_);
  }

  // What the call takes once the devices are done, as to copy a result, is its own work.
  void AddWait(const Piece& wait, LaneWriter& writer, uint32_t base) {
    const auto causes = ProgressAt(wait.span.end);
    Picos done = wait.span.begin;
    for (const uint32_t from : causes)
      done = std::clamp(graph_.nodes[from].time, done, wait.span.end);
    const uint32_t node = base + writer.Cut(done);
    for (const uint32_t from : causes)
      graph_.edges.push_back(
          {from, node, wait.mode == Piece::Mode::kRead ? EdgeKind::kRead : EdgeKind::kOrder});
    writer.Work(wait.use, wait.span.end - done);
  }

  void Connect(const Tap& tap, LaneWriter& writer, uint32_t base) {
    if (tap.launch == nullptr) {
      launching_nodes_.try_emplace(tap.time, base + writer.NodeAt(tap.time));
      return;
    }
    const uint32_t device = bases_[tap.unit];
    uint32_t node = kNoIndex;
    if (tap.launch->found_queue_full) {
      // Each launch then waits for a kernel to end, and how much of its time is its own is unknown.
      writer.Discard([&](uint32_t use) { return uses_[use].kind == WorkKind::kLaunch; });
      node = writer.Cut(tap.time);
      const std::span earlier = std::span(graph_.nodes).subspan(device, tap.launch->node);
      const size_t begun =
          std::ranges::lower_bound(earlier, tap.time, {}, &HostGraph::Node::time) - earlier.begin();
      if (begun > 0)
        graph_.edges.push_back(
            {device + static_cast<uint32_t>(begun) - 1, base + node, EdgeKind::kFullQueue});
    } else {
      node = writer.NodeAt(tap.time);
    }
    graph_.edges.push_back({base + node, device + tap.launch->node, EdgeKind::kLaunch});
  }

  void AddProducers() {
    for (const Pieces& pieces : host_.producers) {
      LaneWriter writer(graph_.lanes.size(), begin_, numbers_, grain_);
      for (const Interval window : windows_.list) {
        for (const Piece& piece : PiecesIn(pieces, window))
          writer.Work(piece.use, Overlap(piece.span, window).length());
        writer.Cut(window.end);
      }
      graph_.lanes.push_back({HostGraph::Lane::Kind::kProducer});
      Append(std::move(writer).Finish(), windows_);
    }
  }

  // A step begins once the work before it is done, and the thread has come to it.
  void AddSteps() {
    const auto join = [&](Picos time) {
      const auto node = static_cast<uint32_t>(graph_.nodes.size());
      graph_.nodes.push_back(
          {.time = time, .slices_end = static_cast<uint32_t>(graph_.slices.size())});
      for (const uint32_t from : ProgressAt(time)) graph_.edges.push_back({from, node});
      return node;
    };
    for (size_t i = 0; i < windows_.list.size(); ++i) {
      const Interval window = windows_.list[i];
      const bool follows = i > 0 && windows_.list[i - 1].end == window.begin;
      const uint32_t begin = follows ? graph_.steps.back().end : join(window.begin);
      const uint32_t end = graph_.steps.emplace_back(HostGraph::Span{begin, join(window.end)}).end;
      if (!graph_.thread_has_step[i]) continue;
      graph_.edges.push_back({launching_nodes_.at(launching_.list[i].begin), begin});
      graph_.edges.push_back({launching_nodes_.at(launching_.list[i].end), end});
    }
  }

  // A counting sort, by the node that they lead to.
  void SortEdges() {
    SpillVector<uint32_t> next(graph_.nodes.size() + 1);
    for (const HostGraph::Edge& edge : graph_.edges) ++next[edge.to + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    SpillVector<HostGraph::Edge> sorted(graph_.edges.size());
    for (const HostGraph::Edge& edge : graph_.edges) sorted[next[edge.to]++] = edge;
    graph_.edges = std::move(sorted);
  }

  void NameLongestRead() {
    std::map<uint32_t, Picos> times;
    for (const Piece& piece : host_.pieces) {
      if (piece.mode == Piece::Mode::kRead && windows_.Holds(piece.span.begin))
        times[piece.use] += piece.span.length();
    }
    const auto longest =
        std::ranges::max_element(times, {}, [](const auto& each) { return each.second; });
    if (longest == times.end()) return;
    const std::string& caller = uses_[uses_.UsersAround(longest->first)].name;
    graph_.longest_read = uses_[longest->first].name;
    if (!caller.empty() && caller != graph_.longest_read) graph_.longest_read += " in " + caller;
  }

  const HostModel& model_;
  const ProgramRuns& runs_;
  const HostSteps& steps_;
  const Windows windows_;
  const Grain grain_;
  const Picos begin_;
  UseTable uses_;
  HostTimeline host_;
  const UseNumbers numbers_;

  std::vector<Probe> probes_;
  std::vector<DeviceLane> devices_;
  std::vector<uint32_t> bases_;  // Beside them: the number of each one's first node.
  Windows launching_;            // Beside `windows_`.
  absl::flat_hash_map<Picos, uint32_t> launching_nodes_;
  absl::flat_hash_map<uint32_t, uint32_t> uses_of_ops_;
  HostGraph graph_;
};

}  // namespace

HostGraph BuildHostGraph(const HostModel& model, const ProgramRuns& runs, const HostSteps& steps,
                         const Collectives& collectives, std::span<const LabelledSpan> unspanned) {
  if (model.units.empty()) return {};
  return GraphBuilder(model, runs, steps).Build(collectives, unspanned);
}

}  // namespace fleetprof
