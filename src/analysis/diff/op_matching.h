// Finds the same op in two compilations of a program, which number their ops differently.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fleetprof {

// Text that is not known is empty.
struct OpSignature {
  std::string program;
  std::string name;
  std::string category;
  std::string framework_op;
  std::string shape;  // Of its result, with no layout.
  std::string source;

  bool is_collective = false;

  auto operator<=>(const OpSignature&) const = default;
};

// "fusion.remat" for fusion.6.remat, and "fusion" for the kernel fusion_6 of a program.
std::string StemOf(const OpSignature& op);

struct OpPair {
  enum class Match {
    kName,
    kRenumbered,  // No other op on either side fits.
    kOrder,       // Several fit equally well, and are paired in the order of their numbers.
    kAppeared,
    kVanished,
  };

  std::optional<size_t> a;
  std::optional<size_t> b;
  Match match;
};

// Each op is in exactly one pair. Ops of one name stay apart if the rest says that they differ.
std::vector<OpPair> MatchOps(std::span<const OpSignature* const> a,
                             std::span<const OpSignature* const> b);

}  // namespace fleetprof
