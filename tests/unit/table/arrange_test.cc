#include "table/arrange.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "table/series.h"

namespace fleetprof {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

SpillVector<size_t> RowsOf(const Table& table, const Arrangement& arrangement) {
  return Arrange(table, arrangement).value().rows;
}

Table Flat() {
  return {{{"name", Unit::kText}, {"count", Unit::kCount}, {"cut", Unit::kFlag}},
          {{"w10", int64_t{5}, true},
           {R"(say "a b")", Cell(), false},
           {"w2", -1.0 / 3, false},
           {"=SUM(A1)", uint64_t{5}, Cell()}}};
}

TEST(Arrange, SortsNaturallyAndStablyWithAbsentValuesLast) {
  EXPECT_THAT(RowsOf(Flat(), {.sort = "-name"}), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(RowsOf(Flat(), {.sort = "-count"}), ElementsAre(0, 3, 2, 1));
  EXPECT_THAT(RowsOf(Flat(), {.sort = "count"}), ElementsAre(2, 0, 3, 1));
  EXPECT_TRUE(absl::IsInvalidArgument(Arrange(Flat(), {.sort = "-"}).status()));
}

TEST(Arrange, FiltersByWordsAndConditions) {
  const auto passing = [](const char* filter) { return RowsOf(Flat(), {.filter = filter}); };
  EXPECT_THAT(passing("W count>0"), ElementsAre(0));
  EXPECT_THAT(passing("count<0"), ElementsAre(2));
  EXPECT_THAT(passing("count=-0.3333333333333"), ElementsAre(2));
  EXPECT_THAT(passing("name=w1"), IsEmpty());
  EXPECT_THAT(passing("=sum"), ElementsAre(3));
  EXPECT_THAT(passing("cut=no"), ElementsAre(1, 2));
  EXPECT_THAT(passing("count> \""), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(passing(R"(name="say ""a b""")"), ElementsAre(1));
}

Table TreeOf(const std::vector<std::pair<uint64_t, std::string>>& nodes) {
  Table table{{{"parent", Unit::kNumber}, {"depth", Unit::kNumber}, {"name", Unit::kText}}};
  for (const auto& [depth, name] : nodes) table.rows.push_back({Cell(), depth, name});
  return table;
}

TEST(Arrange, KeepsATreesRowsUnderTheirParents) {
  const Table tree = TreeOf({{0, "r"}, {1, "a"}, {2, "x"}, {3, "y"}, {1, "b"}, {2, "z"}});
  EXPECT_THAT(RowsOf(tree, {.sort = "-name", .unfold = Unfold::kAll}),
              ElementsAre(0, 4, 5, 1, 2, 3));
  EXPECT_THAT(RowsOf(tree, {.unfold = Unfold::kNone, .toggled = {0, 4}}), ElementsAre(0, 1, 4, 5));

  const RowOrder found = Arrange(tree, {.filter = "x", .unfold = Unfold::kNone}).value();
  EXPECT_THAT(found.rows, ElementsAre(0, 1, 2));
  EXPECT_THAT(found.branches, ElementsAre(Branch::kUnfolded, Branch::kUnfolded, Branch::kFolded));
  EXPECT_THAT(RowsOf(tree, {.filter = "x", .unfold = Unfold::kNone, .toggled = {2}}),
              ElementsAre(0, 1, 2, 3));
  EXPECT_FALSE(Arrange(Flat(), {.unfold = Unfold::kAll}).ok());
}

TEST(Arrange, WalksAVeryDeepTree) {
  std::vector<std::pair<uint64_t, std::string>> chain;
  for (uint64_t depth = 0; depth < 50'000; ++depth) chain.emplace_back(depth, "");
  EXPECT_EQ(RowsOf(TreeOf(chain), {.unfold = Unfold::kAll}).size(), chain.size());
  EXPECT_THAT(RowsOf(TreeOf(chain), {.unfold = Unfold::kFirst}), ElementsAre(0, 1, 2, 3));
}

TEST(Series, AreTakenWholeFromAnotherTable) {
  const Table chooser{{{"size", Unit::kNumber}, {"group", Unit::kText}}, {{1.0, "a"}, {2.0, "b"}}};
  const Table whole{{{"group", Unit::kText}}, {{"b"}, {"a"}, {"c"}, {"b"}}};
  const SpillVector<size_t> rows = RowsOf(chooser, {.filter = "size>1"});
  EXPECT_THAT(WholeSeries(chooser, rows, whole, {"group"}).value(), ElementsAre(0, 3));
  EXPECT_FALSE(WholeSeries(chooser, rows, whole, {"size"}).ok());
}

TEST(Series, KeepsTheExtremesOfEachPixelOfTheHighestSeries) {
  std::mt19937 random(1);
  Table table{{{"group", Unit::kNumber}, {"x", Unit::kNumber}, {"y", Unit::kNumber}}};
  std::vector<std::vector<double>> in_pixel(10);
  for (uint64_t x = 9'999; x > 0; --x) {
    const uint64_t group = x % 3;
    const auto y = static_cast<double>(random() % 1000 + 1000 * group);
    table.rows.push_back({group, x, y});
    if (group == 2 && x >= 1000 && x <= 6000) in_pixel[(x - 1000) / 500].push_back(y);
  }
  table.rows.push_back({uint64_t{7}, Cell(), 1e9});

  const SeriesSet set =
      ThinToSeries(table, RowsOf(table, {}), {"x", "y", {"group"}, 10, 2, 1000, 6000}).value();
  EXPECT_EQ(set.count, 3);
  ASSERT_EQ(set.series.size(), 2);
  const std::vector<SeriesPoint>& points = set.series[0].points;
  EXPECT_LE(points.size(), 41);
  EXPECT_EQ(points.front().x, 998);
  EXPECT_TRUE(std::ranges::is_sorted(points, {}, &SeriesPoint::x));
  for (size_t pixel = 0; pixel < in_pixel.size(); ++pixel) {
    const auto [lowest, highest] = std::ranges::minmax(in_pixel[pixel]);
    for (const double y : {lowest, highest}) {
      EXPECT_TRUE(std::ranges::any_of(points, [&](const SeriesPoint& point) {
        return point.y == y && std::floor((point.x - 1000) / 500) == static_cast<double>(pixel);
      }));
    }
  }
}

}  // namespace
}  // namespace fleetprof
