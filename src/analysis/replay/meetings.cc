#include "analysis/replay/meetings.h"
#include <absl/container/flat_hash_map.h>
#include <algorithm>
#include <array>

namespace fleetprof {
namespace {

struct Attendee {
  uint32_t arrival;
  uint32_t end;
  double arrived;
  double left;  // At the latest, since its clock may be off.
};

class MeetingFinder {
 public:
  MeetingFinder(const Job& job, std::span<const uint32_t> bases) : job_(job), bases_(bases) {
    found_.sources.resize(bases.back());
    for (const HostSummary& host : job.hosts) {
      size_t first = 0;
      for (const auto& [id, collective] : host.collectives) {
        for (const auto& [unit, calls] : collective.by_unit)
          first_calls_[&calls] = std::exchange(first, first + calls.blocked.size());
      }
    }
  }

  Meetings Find() && {
    for (uint32_t group = 0; group < job_.groups.size(); ++group) AddGroup(group);
    for (const auto& [first, second] : job_.messages) {
      std::array ends = {AttendeeOf(job_.groups[first.group].members[0], first.call),
                         AttendeeOf(job_.groups[second.group].members[0], second.call)};
      AddCall(ends);
    }
    return std::move(found_);
  }

 private:
  // A call that blocked until just before another arrived waited for that, whatever the clocks say.
  Attendee AttendeeOf(const Member& member, size_t call) const {
    const double slack =
        3 * member.uncertainty + kClockGrain + (member.End(call) - member.Started(call)) / 50;
    const uint32_t base = bases_[member.device.host];
    const auto [arrival, end] =
        job_.hosts[member.device.host].graph.calls[first_calls_.at(member.calls) + call];
    return {base + arrival, base + end, member.Started(call),
            std::max(member.End(call) + slack, member.Started(call))};
  }

  void AddGroup(uint32_t index) {
    const ProcessGroup& group = job_.groups[index];
    const size_t size = group.members.size();
    SpillVector<Attendee> attendees(group.calls.size() * size);
    std::vector<size_t> counts(group.calls.size());
    for (const Member& member : group.members) {
      for (size_t call = 0; call < member.size(); ++call) {
        const Attendee own = AttendeeOf(member, call);
        found_.sources[own.end] = {own.arrival, index};
      }
      if (size == 1) return;

      group.Pair(member, [&](size_t call, size_t shared) {
        attendees[shared * size + counts[shared]++] = AttendeeOf(member, call);
      });
    }
    for (size_t shared = 0; shared < counts.size(); ++shared) {
      if (counts[shared] > 1) AddCall(std::span(attendees).subspan(shared * size, counts[shared]));
    }
  }

  // Members that wait for more arrivals share the meeting of those that wait for fewer.
  void AddCall(std::span<Attendee> attendees) {
    leaving_.assign(attendees.begin(), attendees.end());
    const Attendee last = std::ranges::max(attendees, {}, &Attendee::arrived);
    if (std::ranges::min(attendees, {}, &Attendee::left).left < last.arrived) {
      std::ranges::sort(attendees, {}, &Attendee::arrived);
      std::ranges::sort(leaving_, {}, &Attendee::left);
    }
    size_t arrived = 0;
    uint32_t meeting = kNoIndex;
    for (const Attendee& leaver : leaving_) {
      if (arrived < attendees.size() && attendees[arrived].arrived <= leaver.left) {
        if (meeting != kNoIndex) found_.causes.push_back(meeting);
        double time = -HUGE_VAL;
        for (; arrived < attendees.size() && attendees[arrived].arrived <= leaver.left; ++arrived) {
          found_.causes.push_back(attendees[arrived].arrival);
          time = std::max(time, attendees[arrived].arrived);
        }
        meeting = bases_.back() + found_.list.size();
        found_.list.push_back({time, static_cast<uint32_t>(found_.causes.size())});
      }
      found_.sources[leaver.end].node = meeting;
    }
  }

  const Job& job_;
  const std::span<const uint32_t> bases_;
  absl::flat_hash_map<const Calls*, size_t> first_calls_;  // In their host's graph.
  std::vector<Attendee> leaving_;
  Meetings found_;
};

}  // namespace

Meetings FindMeetings(const Job& job, std::span<const uint32_t> bases) {
  return MeetingFinder(job, bases).Find();
}

}  // namespace fleetprof
