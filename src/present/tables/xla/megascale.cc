#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "import/xla/hardware/slice_transfers.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

double Stall(const SliceTransfers& transfers) {
  return std::accumulate(transfers.in_op.begin(), transfers.in_op.end(), 0.0);
}

Cells RowOf(const std::string& host, const SliceTransfers& transfers) {
  using enum SliceTransfers::Op;
  const auto count = static_cast<double>(transfers.count);
  const auto mean_ms = [&](double total) { return ToMs(total) / count; };
  const std::optional<double> bytes = transfers.network_bytes;
  return {host,
          transfers.device,
          TextOrNone(transfers.type),
          transfers.count,
          ToMs(Stall(transfers)),
          mean_ms(Stall(transfers)),
          mean_ms(transfers.slack),
          mean_ms(transfers.observed),
          bytes ? Cell(std::floor(*bytes)) : Cell(),
          bytes ? Ratio(*bytes, ToNs(transfers.slack) / count) : Cell(),
          mean_ms(transfers.in_op[kSend]),
          mean_ms(transfers.in_op[kSendDone]),
          mean_ms(transfers.in_op[kRecv]),
          mean_ms(transfers.in_op[kRecvDone]),
          transfers.program,
          std::to_string(transfers.program_id),
          transfers.send_op,
          transfers.recv_done_op,
          transfers.rendezvous};
}

absl::StatusOr<Answer> ReduceMegascale(const SessionView&,
                                       std::span<const HostPart<HostTransfers>> hosts) {
  Answer answer;
  std::vector<std::pair<const std::string*, const SliceTransfers*>> all;
  for (const HostPart<HostTransfers>& host : hosts) {
    for (const SliceTransfers& transfers : host.part.list) {
      all.emplace_back(&host.host.name, &transfers);
    }
    if (!host.part.lacks_hlo) continue;
    answer.why_empty = "transfers are paired by their HLO, which the files lack";
    answer.notes.push_back(
        fmt::format("{} lacks the HLO of some transfers, so they are left out.", host.host.name));
  }
  std::ranges::stable_sort(all, std::greater(), [](const auto& row) { return Stall(*row.second); });
  for (const auto& [host, transfers] : all) answer.rows.push_back(RowOf(*host, *transfers));
  return answer;
}

}  // namespace

TableDefinition MegascaleTable() {
  return {
      .name = "megascale",
      .question = "How long do transfers between TPU slices stall?",
      .why_empty = "no TPU exchanged data with another slice",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"device", Unit::kText, "Such as `TPU:0`"},
                  {"type", Unit::kText, "Such as `ALL_REDUCE` or `ONE_TO_ONE`"},
                  {"count", Unit::kCount, "Transfers whose send and recv-done were both recorded"},
                  {"total_stall_ms", kMs, "The stall of them all"},
                  {"stall_ms", kMs, "The mean time in one transfer's four ops"},
                  {"slack_ms", kMs, "The mean time that other work hides it for"},
                  {"observed_ms", kMs, "The mean from the send's start to the recv-done's end"},
                  {"bytes", Unit::kBytes, "What one transfer sends over the network"},
                  {"required_gb_per_s", Unit::kDecimal, "To move those bytes within the slack"},
                  {"send_ms", kMs, "The mean stall in the send", kDetail},
                  {"send_done_ms", kMs, "In the send-done", kDetail},
                  {"recv_ms", kMs, "In the recv", kDetail},
                  {"recv_done_ms", kMs, "In the recv-done", kDetail},
                  {"program", Unit::kLongText, "The compiled program", kDetail},
                  {"program_id", Unit::kText, "Its id", kDetail},
                  {"send_op", Unit::kLongText, "The name of the send", kDetail},
                  {"op", Unit::kLongText, "The name of the recv-done", kDetail},
                  {"rendezvous", Unit::kLongText, "The name that the four ops share"}},
      .recipe = {FindSliceTransfers, ReduceMegascale},
      .needs_only_steps = true};
}

}  // namespace fleetprof
