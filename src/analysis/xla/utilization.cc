#include "analysis/xla/utilization.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace fleetprof {
namespace {

constexpr double kGiB = 1 << 30;

struct Chip {
  std::string_view device_type;
  double hertz;
  double hbm_bytes_per_second;  // Of one core.
  double xlu_instructions_per_cycle;
  std::string_view clock;  // The counter that also counts the cycles lost to throttling.
  std::string_view ici_reads;
  std::string_view ici_writes;
  bool has_fp8;  // Without it, such products run as bf16.
};

constexpr Chip kChips[] = {
    {"TPU v6 Lite", 1.75e9, 1525.5 * kGiB, 0.25, "cycles", "ici0 bn_rd_req_?_insertion_count",
     "ici0 bn_wr_req_?_insertion_count", false},
    {"TPU v7x", 1.9e9, 3433 * kGiB, 1, "power cycle_count", "ici1 bn_rd_req_0_insertion_count",
     "ici1 bn_wr_req_0_insertion_count", true}};

constexpr std::string_view kCycles = "cycles";
constexpr std::string_view kInstructions = "instructions";
constexpr std::string_view kBytes = "bytes";

// A counter's short name, where "?" is any character, and what each count is worth.
struct Term {
  std::string pattern;
  double weight = 1;
};
using Terms = std::vector<Term>;

struct Formula {
  std::string unit;
  std::string_view measure;
  Terms terms;
  std::string_view clock;
  double peak_per_cycle = 1;
  bool of_whole_chip = false;
};

// The cycles for which the matrix unit `mxu` is held by products of one precision, or of all.
Terms MatrixCycles(const Chip& chip, char mxu, std::string_view precision = {}) {
  struct Product {
    std::string_view operand;
    std::string_view precision;
    double cycles;
  };
  const Product products[] = {
      {"lmr_bf16", "bf16", 4}, {"vreg_bf16", "bf16", 8},
      {"vreg_f32", "bf16", 4}, {"vreg_f8", chip.has_fp8 ? "fp8" : "bf16", 8},
      {"lmr_i8", "int8", 2},   {"vreg_i8", "int8", 8},
      {"lmr_i4", "int4", 2},   {"vreg_i4", "int4", 8}};
  Terms terms;
  for (const Product& product : products) {
    if (!precision.empty() && product.precision != precision) continue;
    terms.push_back({fmt::format("matmul_{}_mxu_{}", product.operand, mxu), product.cycles});
  }
  return terms;
}

Terms CrossLaneInstructions(char xlu) {
  Terms terms;
  for (const char* kind :
       {"packed", "rotate_permute_instruction", "rotate_permute_set_instruction", "transpose"}) {
    terms.push_back({fmt::format("{}_xlu_{}", kind, xlu)});
  }
  return terms;
}

std::vector<Formula> TensorCoreFormulas(const Chip& chip) {
  std::vector<Formula> formulas;
  const auto add = [&](std::string unit, std::string_view measure, Terms terms, double peak = 1) {
    formulas.push_back({std::move(unit), measure, std::move(terms), chip.clock, peak});
  };
  add("throttled", kCycles, {{"power clocks_skipped"}});
  add("throttled externally", kCycles, {{"power ext_throttle_clocks_skipped"}});
  add("throttled by voltage droop", kCycles, {{"power ldidt_droop_clocks_skipped"}});
  add("scalar ALUs", kInstructions, {{"scalar_alu_instruction_?"}}, 2);
  add("vector ALUs", kInstructions, {{"vector_alu_instruction_?"}}, 4);
  Terms arithmetic;
  for (const char* kind : {"fadd", "fmul", "fmac", "int", "misc"}) {
    arithmetic.push_back({fmt::format("vpu_valu_{}_ops_?", kind)});
  }
  add("vector arithmetic", kInstructions, arithmetic, 4);
  add("VMEM loads", kInstructions, {{"vld_instruction_?"}}, 2);
  add("VMEM stores", kInstructions, {{"vst_instruction"}});
  for (const std::string name : {"MXU", "XLU"}) {
    const std::string busy = ToLower(name) + "_busy_";
    add(name + "s busy", kCycles, {{busy + '1', 0.5}, {busy + '2'}});
    add("no " + name + " busy", kCycles, {{busy + '0'}});
    add("one " + name + " busy", kCycles, {{busy + '1'}});
    add("both " + name + "s busy", kCycles, {{busy + '2'}});
  }
  for (const char index : {'0', '1'}) {
    add(fmt::format("MXU {}", index), kCycles, MatrixCycles(chip, index));
    add(fmt::format("XLU {}", index), kInstructions, CrossLaneInstructions(index),
        chip.xlu_instructions_per_cycle);
  }
  for (const char* precision : {"bf16", "fp8", "int8", "int4"}) {
    add(fmt::format("MXUs in {}", precision), kCycles, MatrixCycles(chip, '?', precision), 2);
  }
  add("MXUs loading weights", kCycles, {{"matpush_cycles_mxu_?"}}, 2);
  return formulas;
}

void AddTraffic(const Chip& chip, std::vector<Formula>& formulas) {
  constexpr double kHbmBeatBytes = 32;
  constexpr double kIciFlitBytes = 128;
  constexpr double kIciBytesPerCycle = 560.4 / 1.9;
  const Term read{"hbm rd_resp_ps?", kHbmBeatBytes};
  const Term write{"hbm wr_req_ps?", kHbmBeatBytes};
  const Term partial_write{"hbm partial_write_req_ps?", kHbmBeatBytes};
  const auto add_hbm = [&](const char* unit, Terms terms) {
    formulas.push_back(
        {unit, kBytes, std::move(terms), "cycles", chip.hbm_bytes_per_second / chip.hertz});
  };
  add_hbm("HBM", {read, write, partial_write});
  add_hbm("HBM reads", {read});
  add_hbm("HBM writes", {write, partial_write});
  const auto add_ici = [&](const char* unit, std::string_view pattern) {
    const Term flits{std::string(pattern), kIciFlitBytes};
    formulas.push_back({unit, kBytes, {flits}, chip.clock, kIciBytesPerCycle, true});
  };
  add_ici("ICI reads", chip.ici_reads);
  add_ici("ICI writes", chip.ici_writes);
}

void AddSparseCore(std::vector<Formula>& formulas) {
  constexpr double kTiles = 16;
  const auto add = [&](std::string_view part, std::string_view what, const std::string& counter) {
    const bool on_tiles = part == "tile";
    formulas.push_back({fmt::format("{} {}", part, what),
                        kInstructions,
                        {{fmt::format("{} {}", part, counter)}},
                        on_tiles ? "tile cycles" : "sequencer cycles",
                        on_tiles ? kTiles : 1});
  };
  add("sequencer", "scalar issue", "scalar_issue");
  add("tile", "scalar issue", "tec_scalar_issue");
  add("tile", "vector issue", "vector_issue");
  for (const std::string slot : {"s0", "s1", "smisc"}) {
    add("sequencer", "slot " + slot, slot + "_instruction");
    add("tile", "slot " + slot, "tec_" + slot + "_instruction");
  }
  for (const std::string slot : {"v0", "v1", "v2", "vld", "vst", "vex", "vres"}) {
    add("tile", "slot " + slot, slot + "_instruction");
  }
}

// The digit after `mark`, or 0.
int DigitAfter(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  const std::string_view rest = at == text.npos ? "" : text.substr(at + mark.size());
  return !rest.empty() && rest[0] >= '0' && rest[0] <= '9' ? rest[0] - '0' : 0;
}

// Where a counter is added up, over a core's tiles or memory controllers.
struct Place {
  std::string core;
  std::string short_name;
};

// Of a name such as "vf_chip_die1_sc_0_sctc_7_sc_stats_counters_unprivileged_count_vector_issue".
std::optional<Place> PlaceOf(std::string_view name) {
  constexpr std::string_view kDivider = "_unprivileged_";
  const size_t divider = name.find(kDivider);
  if (divider == name.npos) return std::nullopt;
  const std::string_view block = name.substr(0, divider);
  std::string what(name.substr(divider + kDivider.size()));
  if (what.starts_with("count_")) what.erase(0, what.find('_') + 1);

  const auto in = [&](std::string_view mark) { return block.find(mark) != block.npos; };
  const int die = DigitAfter(block, "_die");
  const std::string core = fmt::format("TensorCore {}", die);
  if (in("_tc_tcs_")) return Place{core, what};
  if (in("_pwrmgr_")) return Place{core, "power " + what};
  if (in("_hbmc_")) return Place{core, "hbm " + what};
  // The first core's clock times the chip's links.
  if (in("_oci_icr_")) return Place{"TensorCore 0", fmt::format("ici{} {}", die, what)};

  const std::string sparse = fmt::format("SparseCore {}", (2 * die) + DigitAfter(block, "_sc_"));
  if (in("_scs_")) return Place{sparse, "sequencer " + what};
  // The first tile's clock stands for all.
  if (what == "cycles" ? in("_sct_0_") || in("_sctd_0_") : in("_sct")) {
    return Place{sparse, "tile " + what};
  }
  return std::nullopt;
}

std::optional<double> Sum(const Terms& terms, const CounterValues& counts) {
  const auto fits = [](char wanted, char found) { return wanted == '?' || wanted == found; };
  std::optional<double> sum;
  for (const Term& term : terms) {
    for (const auto& [name, count] : counts) {
      if (std::ranges::equal(term.pattern, name, fits)) sum = sum.value_or(0) + term.weight * count;
    }
  }
  return sum;
}

}  // namespace

std::vector<UnitUse> UseOfUnits(std::string_view device_type, const CounterValues& counters) {
  const Chip* chip = std::ranges::find(kChips, device_type, &Chip::device_type);
  if (chip == std::end(kChips)) return {};
  std::map<std::string, CounterValues> cores;
  for (const auto& [name, value] : counters) {
    if (const auto place = PlaceOf(ToLower(name))) cores[place->core][place->short_name] += value;
  }
  std::vector<Formula> formulas = TensorCoreFormulas(*chip);
  AddTraffic(*chip, formulas);
  AddSparseCore(formulas);

  std::vector<UnitUse> uses;
  for (const auto& [core, counts] : cores) {
    for (const Formula& formula : formulas) {
      const std::optional<double> achieved = Sum(formula.terms, counts);
      if (!achieved) continue;
      uses.push_back({formula.of_whole_chip ? "" : core, formula.unit, formula.measure, *achieved,
                      Sum({{std::string(formula.clock), formula.peak_per_cycle}}, counts)});
    }
  }
  std::ranges::stable_partition(uses,
                                [](const UnitUse& use) { return use.core.starts_with("Tensor"); });
  return uses;
}

}  // namespace fleetprof
