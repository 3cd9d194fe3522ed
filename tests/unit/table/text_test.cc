#include <gtest/gtest.h>

#include "table/table.h"

namespace fleetprof {
namespace {

TEST(TableText, AlignsColumnsAndTellsAbsentFromZero) {
  const Table table{
      .columns = {{"Name", Unit::kText}, {"Time", Unit::kMilliseconds}},
      .rows = {
          {std::string("größe"), 0.0123}, {std::string("a\x1b"), Cell()}, {std::string("b"), 0.0}}};
  EXPECT_EQ(ToText(table),
            "Name      Time\n"
            "größe  12.3 µs\n"
            "a\\x1b        -\n"
            "b         0 ms\n");
}

}  // namespace
}  // namespace fleetprof
