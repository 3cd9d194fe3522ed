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

TEST(TableText, KeepsThreeDigitsUpToAHundred) {
  const Table table{.columns = {{"rate", Unit::kDecimal}}, .rows = {{99.7}, {99.96}}};
  EXPECT_EQ(ToText(table), "rate\n99.7\n 100\n");
}

Table Awkward() {
  return {.columns = {{"name", Unit::kText}, {"n", Unit::kNumber}, {"ok", Unit::kFlag}},
          .rows = {{"=1+1", int64_t{-2}, true}, {"a,\"b\"\xff", 0.1 + 0.2, Cell()}}};
}

TEST(TableCsv, TextStaysTextInASpreadsheet) {
  EXPECT_EQ(ToCsv(Awkward()), "name,n,ok\r\n'=1+1,-2,true\r\n\"a,\"\"b\"\"\\xff\",0.3,\r\n");
}

TEST(TableJson, IsAListOfRowObjects) {
  EXPECT_EQ(ToJson(Awkward()), R"([
  {"name": "=1+1", "n": -2, "ok": true},
  {"name": "a,\"b\"\\xff", "n": 0.3, "ok": null}
]
)");
  EXPECT_EQ(ToJson(Table()), "[]\n");
}

TEST(TableText, IndentsATreeInItsFirstLongText) {
  const Table tree{.columns = {{"parent", Unit::kNumber, "", TableColumn::kDetail},
                               {"depth", Unit::kNumber, "", TableColumn::kDetail},
                               {"op", Unit::kLongText},
                               {"at", Unit::kLongText}},
                   .rows = {{Cell(), uint64_t{0}, "a", "x"}, {Cell(), uint64_t{1}, "b", "y"}}};
  EXPECT_EQ(ToText(tree), "op   at\na    x\n  b  y\n");
}

}  // namespace
}  // namespace fleetprof
