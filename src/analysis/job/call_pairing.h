// Tells which call of one host is which call of another, before their clocks are compared.
#pragma once

#include "analysis/host/host_summary.h"
#include "analysis/job/member.h"

namespace fleetprof {

// Pairs the reference's call i with the other host's call i + lag.
struct Pairing {
  int64_t lag = 0;
  size_t pairs = 0;
  double difference = 0;  // Between their ends, on the traces' own times.
  double spread = 0;
};

// The calls of one collective by two devices, which must outlive it.
class CallMatcher {
 public:
  CallMatcher(const Calls& reference, const Calls& other) : reference_(reference), other_(other) {}

  // Goes by the calls' sequence numbers, else by the steps' numbers, else by time, unless another
  // pairing is clearly steadier. `by_wall_clock` is the difference if both wall clocks are right.
  std::optional<Pairing> Best(const HostSummary& reference, const HostSummary& other,
                              double by_wall_clock) const;

  // `measure(reference's call, other's call)` for some of the pairs, spread evenly.
  template <typename Measure>
  std::vector<double> Sample(int64_t lag, const Measure& measure,
                             size_t most = kMostSamples) const {
    const Interval paired = Paired(lag);
    std::vector<double> values(std::clamp<int64_t>(paired.length(), 0, most));
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t call = paired.begin + i * paired.length() / values.size();
      values[i] = static_cast<double>(measure(call, call + lag));
    }
    return values;
  }

  const Calls& reference() const { return reference_; }
  const Calls& other() const { return other_; }

 private:
  static constexpr size_t kMostSamples = 256;

  // The indexes of the reference's calls that have a partner.
  Interval Paired(int64_t lag) const {
    return {std::max<int64_t>(0, -lag),
            std::min(std::ssize(reference_.blocked), std::ssize(other_.blocked) - lag)};
  }

  Pairing At(int64_t lag, size_t samples = kMostSamples) const;
  std::optional<Pairing> ByNumbers(const std::map<int64_t, int64_t>& reference,
                                   const std::map<int64_t, int64_t>& other) const;
  std::optional<Pairing> ByTime(double difference) const;
  bool IsSteadier(const Pairing& rival, const Pairing& holder, double standard_errors) const;
  Pairing Steadiest(const Pairing& holder, int64_t reach) const;

  const Calls& reference_;
  const Calls& other_;
};

}  // namespace fleetprof
