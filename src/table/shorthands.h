// Short names that keep a column's declaration on one line.
#pragma once

#include "table/table.h"

namespace fleetprof {

inline constexpr TableColumn::Rank kDetail = TableColumn::kDetail;
inline constexpr TableColumn::Rank kWhereKnown = TableColumn::kWhereKnown;
inline constexpr Unit kMs = Unit::kMilliseconds;

}  // namespace fleetprof
