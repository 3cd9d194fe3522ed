#include "import/torch/waste.h"
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>
#include <cmath>
#include <map>
#include "base/text.h"
#include "import/torch/shapes.h"

namespace fleetprof::torch {
namespace {

// Op by op, Adam reads or writes a tensor 18 times, and fused 7 times.
constexpr double kFusedAdamFactor = 7.0 / 18;

bool IsWidening(const EventKind& op, std::span<const Input> inputs) {
  return op.name == "aten::copy_" && inputs.size() >= 2 && inputs[0].type == "float" &&
         (inputs[1].type == "c10::BFloat16" || inputs[1].type == "c10::Half");
}

// The two matrices of a product, without any addend. Empty for another op.
std::span<const Input> FactorsOf(const EventKind& op, std::span<const Input> inputs) {
  const size_t first = Contains(op.name, "add");
  const bool is_product = CostedClassOf(op.name) == "matmul" && inputs.size() >= first + 2 &&
                          inputs[first].dimensions.size() > 1 &&
                          inputs[first + 1].dimensions.size() > 1;
  return is_product ? inputs.subspan(first, 2) : std::span<const Input>();
}

class WasteFinder {
 public:
  explicit WasteFinder(const ProcessFacts& facts) : facts_(facts) {
    for (const CallSite& site : facts.sites) {
      const EventKind& op = facts.kinds[site.op];
      if (Contains(op.name, "_fused_adam")) fused_.insert(site.layer);
      if (op.name == "aten::copy_" && !site.layer.empty() && IsWidening(op, InputsAt(site)))
        widened_.insert(PlaceOf(site, InputsAt(site)[0]));
    }
    for (const CallSite& site : widened_.empty() ? std::span<const CallSite>() : facts.sites) {
      if (CostedClassOf(facts.kinds[site.op].name) != "matmul") continue;
      const std::span<const Input> factors = FactorsOf(facts.kinds[site.op], InputsAt(site));
      const auto is_widened = [&](const Input& each) {
        return each.type == "float" && widened_.contains(PlaceOf(site, each));
      };
      if (factors.empty() || !std::ranges::all_of(factors, is_widened)) continue;
      for (const Input& factor : factors) needless_.insert(PlaceOf(site, factor));
    }
  }

  std::optional<Waste> WasteOf(const CallSite& site, const OpFacts& op) {
    const EventKind& kind = facts_.kinds[site.op];
    if (site.copier != kAbsent) {
      const std::string& copier = facts_.kinds[site.copier].name;
      const std::string_view shape = site.inputs().substr(0, site.inputs().find(", "));
      return Waste{copier == "aten::contiguous" ? Waste::Kind::kLayoutCopy : Waste::Kind::kReshape,
                   0, fmt::format("{} copies {}", copier, shape.empty() ? "its input" : shape)};
    }
    const bool is_adam = site.layer.ends_with("Optimizer.step#Adam.step") ||
                         site.layer.ends_with("Optimizer.step#AdamW.step");
    if (is_adam && kind.name.starts_with("aten::") && !fused_.contains(site.layer))
      return Waste{Waste::Kind::kUnfusedUpdate, kFusedAdamFactor,
                   "the optimizer runs without fused=True"};
    if (kind.name == "aten::copy_" && !needless_.empty() && IsWidening(kind, InputsAt(site)) &&
        needless_.contains(PlaceOf(site, InputsAt(site)[0])))
      return Waste{Waste::Kind::kUpcast, 0,
                   fmt::format("{} to f32, for a product",
                               site.inputs().substr(site.inputs().find(", ") + 2))};
    return op.is_bare_kernel && op.multiplies_matrices ? Misaligned(site, op.key.name)
                                                       : std::nullopt;
  }

 private:
  // A tensor is known by its size, and by the scope and pass that it is used in.
  using Place = std::tuple<std::string_view, Pass, double>;
  static Place PlaceOf(const CallSite& site, const Input& tensor) {
    return {site.layer, site.pass, tensor.Elements()};
  }

  const std::vector<Input>& InputsAt(const CallSite& site) {
    const auto [entry, is_new] = inputs_.try_emplace(site.op);
    if (is_new) entry->second = InputsOf(facts_.kinds[site.op]);
    return entry->second;
  }

  // Strides are not known. In the backward pass any length may be the batch's, which need not be
  // aligned, so there the kernel must say that it is the fallback.
  std::optional<Waste> Misaligned(const CallSite& site, std::string_view kernel) {
    const std::span<const Input> factors = FactorsOf(facts_.kinds[site.op], InputsAt(site));
    const std::optional<int> bits = factors.empty() ? std::nullopt : BitsOf(factors[1].type);
    if (!bits || *bits > 32) return std::nullopt;
    const int64_t multiple = kGpuRowBits / *bits;
    std::vector<double> lengths = {factors[0].dimensions.back(), factors[1].dimensions.back()};
    const bool is_fallback = (Contains(kernel, "_align1") && !Contains(kernel, "_align16")) ||
                             Contains(kernel, "_align2");
    if (is_fallback) lengths.push_back(factors[0].dimensions.end()[-2]);
    const auto odd = std::ranges::find_if(lengths, [&](double length) {
      return length > 1 && std::fmod(length, static_cast<double>(multiple)) != 0;
    });
    if (odd == lengths.end() || (!is_fallback && (site.pass == Pass::kBackward || *bits == 32)))
      return std::nullopt;
    return Waste{Waste::Kind::kMisalignedProduct, kMisalignedFactor,
                 fmt::format("{}, where {} is no multiple of {}", site.inputs(), *odd, multiple)};
  }

  const ProcessFacts& facts_;
  std::map<uint32_t, std::vector<Input>> inputs_;  // By kind.
  absl::flat_hash_set<std::string_view> fused_;    // The scopes of optimizers.
  absl::flat_hash_set<Place> widened_;
  absl::flat_hash_set<Place> needless_;  // Those of them that are both factors of a product.
};

}  // namespace

void MarkWaste(const ProcessFacts& facts, std::span<const CallSite* const> sites,
               std::span<OpFacts> ops) {
  WasteFinder finder(facts);
  for (size_t op = 0; op < ops.size(); ++op) {
    if (sites[op] != nullptr) ops[op].waste = finder.WasteOf(*sites[op], ops[op]);
  }
}

}  // namespace fleetprof::torch
