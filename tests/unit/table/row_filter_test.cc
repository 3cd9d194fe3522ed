#include <gmock/gmock.h>

#include "table/arrange.h"

namespace fleetprof {
namespace {

RowOrder Filtered(const std::string& filter) {
  const Table table{{{"name", Unit::kText},
                     {"count", Unit::kCount},
                     {"total_us", Unit::kMicroseconds},
                     {"wait_ms", Unit::kMilliseconds},
                     {"bytes", Unit::kBytes},
                     {"share", Unit::kShare},
                     {"gb_per_s", Unit::kDecimal},
                     {"cut", Unit::kFlag}},
                    {{"k<float> or", int64_t{1}, 70.0, 0.07, uint64_t{1000}, 0.005, 1.0, true},
                     {"kind=kLoop", int64_t{1500}, 70.04, 2.0, uint64_t{1024}, 0.2138, 2.0, false},
                     {Cell(), Cell(), 2e6, 1500.0, uint64_t{1} << 31, 0.78, Cell(), Cell()}}};
  return Arrange(table, {.filter = filter}).value();
}

TEST(RowFilter, ReadsSignsUnitsAndSeparators) {
  const std::vector<std::pair<std::string, std::vector<size_t>>> cases = {
      {"total_us>=70", {0, 1, 2}},
      {"total_us > 70", {1, 2}},
      {"total_us>70us", {1, 2}},
      {"total_us >70 µs", {1, 2}},
      {"total_us>70\xc2\xa0us", {1, 2}},
      {"TOTAL_US≤70", {0}},
      {"total_us<=0.07ms", {0}},
      {"total_us==70", {0}},
      {"total_us=70.0us", {0, 1}},
      {"total_us>=2s", {2}},
      {"wait_ms>70us", {1, 2}},
      {"wait_ms=2ms", {1}},
      {"wait_ms=1s", {}},
      {"share>0.5%", {1, 2}},
      {"share = 21.4 %", {1}},
      {"share<0.01", {0}},
      {"count!=1", {1}},
      {"count<>1", {1}},
      {"count=1,500", {1}},
      {"count>1_000", {1}},
      {"count>=1.5k", {1}},
      {R"(count="")", {2}},
      {R"(count!="")", {0, 1}},
      {"bytes>1KB", {1, 2}},
      {"bytes>1KiB", {2}},
      {"bytes>=2,048 MiB", {2}},
      {"bytes>1e3", {1, 2}},
      {"cut=true", {0}},
      {"cut!=yes", {1}},
      {"name!=kind=kLoop", {0, 2}},
      {"count>1 and share<50%", {1}},
      {"k<float>", {0}},
      {"kind=kloop", {1}},
      {"count>0 or", {0}},
      {R"("count>1")", {}},
      {"share>0.5 count >", {2}}};
  for (const auto& [filter, rows] : cases) {
    const RowOrder order = Filtered(filter);
    EXPECT_THAT(order.not_understood, testing::IsEmpty()) << filter;
    EXPECT_THAT(order.rows, testing::ElementsAreArray(rows)) << filter;
  }
}

TEST(RowFilter, NamesWhatItCannotReadAndPassesNoRow) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"total_ms > 7", "total_ms > 7: there is no column 'total_ms'; try total_us"},
      {"size>7", "there are name, count,"},
      {">7", "name must come before the sign"},
      {"count>many", "'many' is not a number"},
      {"count>nan", "'nan' is not a number"},
      {"count=>1", "'>1' is not a number"},
      {"wait_ms>0,500", "'0,500' is not a number"},
      {"wait_ms>1,5", "'1,5' is not a number"},
      {"count=1-5", "'1-5' is not a number"},
      {"total_us>7MB", "'MB' is not a unit of total_us, which takes ns, us, ms or s"},
      {"count>7 ms", "count>7 ms: 'ms' is not a unit of count"},
      {"gb_per_s>1G", "takes a plain number"},
      {"share>5", "write 5%"},
      {"name>a", "takes only = and !="},
      {"cut=maybe", "'maybe' is not yes or no"},
      {"count:1", "follow count with ="},
      {"count>1 or cut=yes", "there is no 'or'"}};
  for (const auto& [filter, message] : cases) {
    const RowOrder order = Filtered(filter);
    EXPECT_THAT(order.not_understood, testing::ElementsAre(testing::HasSubstr(message))) << filter;
    EXPECT_THAT(order.rows, testing::IsEmpty()) << filter;
  }
}

}  // namespace
}  // namespace fleetprof
