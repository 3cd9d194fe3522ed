#include "import/torch/header.h"
#include <algorithm>
#include "base/number.h"
#include "base/text.h"
#include "import/chrome/json_cursor.h"

namespace fleetprof::torch {
namespace {

struct Datasheet {
  std::string_view name;
  double teraflops;  // Dense, in 16 bits.
  double gb_per_s;
};

// Kineto records neither clocks nor bandwidth, so these are the makers' figures. The first whose
// words are all in a GPU's name is taken.
constexpr Datasheet kDatasheets[] = {{"V100 SXM2", 125, 900},
                                     {"V100 DGXS", 125, 900},
                                     {"V100 PCIE", 112, 900},
                                     {"T4", 65, 320},
                                     {"A100 80GB PCIe", 312, 1935},
                                     {"A100 80GB", 312, 2039},
                                     {"A100 40GB", 312, 1555},
                                     {"A100 PG509 200", 312, 1555},
                                     {"A10", 125, 600},
                                     {"L4", 121, 300},
                                     {"L40S", 362, 864},
                                     {"H100 PCIe", 756, 2000},
                                     {"H100 NVL", 835, 3900},
                                     {"H100 HBM3", 989.4, 3350},
                                     {"H200 NVL", 835, 4800},
                                     {"H200", 989.4, 4800},
                                     {"B200", 2250, 7700},
                                     {"MI210", 181, 1638},
                                     {"MI300X", 1307.4, 5300},
                                     {"MI325X", 1307.4, 6000}};

Peaks PeaksOf(std::string_view name) {
  const std::vector<std::string_view> words = Split(name, " -");
  const auto is_in_name = [&](std::string_view word) {
    return std::ranges::count(words, word) > 0;
  };
  // A slice of a GPU has a part of its peaks.
  if (is_in_name("MIG")) return {};
  for (const Datasheet& sheet : kDatasheets) {
    if (std::ranges::all_of(Split(sheet.name, " "), is_in_name))
      return {1000 * sheet.teraflops, {sheet.gb_per_s}};
  }
  return {};
}

RawJson MemberOf(const RawJson& object, std::string_view key) {
  return object.Member(key).value_or(RawJson());
}

DeviceModel ModelIn(const RawJson& properties) {
  DeviceModel model{.name = MemberOf(properties, "name").Text(),
                    .cores = MemberOf(properties, "numSms").Integer(),
                    .memory_bytes = MemberOf(properties, "totalGlobalMem").Integer()};
  // An MI300X that is split into partitions keeps its name.
  const bool is_partition = model.name.find("MI3") != model.name.npos && model.cores != 304;
  if (!is_partition) model.peaks = PeaksOf(model.name);
  if (model.name.empty()) model.name = "GPU";
  return model;
}

}  // namespace

DeviceModel Header::ModelOf(int64_t gpu) const {
  for (const auto& [id, model] : gpus) {
    if (id == gpu) return model;
  }
  const auto is_like_first = [&](const auto& each) {
    return each.second.name == gpus[0].second.name;
  };
  return !gpus.empty() && std::ranges::all_of(gpus, is_like_first) ? gpus[0].second
                                                                   : DeviceModel{.name = "GPU"};
}

Header ReadHeader(std::string_view text) {
  Header header{.stopped_early = text.find("stopped early? = 1") != text.npos ||
                                 text.find("Exceeded max GPU buffer count") != text.npos};
  for (const RawJson& gpu : FindValue(text, "deviceProperties").value_or(RawJson()).Elements())
    header.gpus.emplace_back(MemberOf(gpu, "id").Integer().value_or(-1), ModelIn(gpu));
  for (const RawJson& group : FindValue(text, "pg_config").value_or(RawJson()).Elements()) {
    header.groups.push_back({MemberOf(group, "pg_name").Text(), MemberOf(group, "pg_desc").Text(),
                             MemberOf(group, "backend_config").Text(),
                             RanksIn(MemberOf(group, "ranks").raw)});
  }
  return header;
}

std::vector<int64_t> RanksIn(std::string_view list) {
  std::vector<int64_t> ranks;
  for (const std::string_view item : Split(list, "[], \t\r\n")) {
    const std::optional<uint32_t> rank = NumberIn<uint32_t>(item);
    if (!rank) return {};
    ranks.push_back(*rank);
  }
  return ranks;
}

}  // namespace fleetprof::torch
