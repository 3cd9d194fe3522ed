#include "model/numbers.h"
#include <boost/math/distributions/students_t.hpp>

namespace fleetprof {

double StudentQuantile(double freedom, double tail) {
  namespace math = boost::math;
  using Policy = math::policies::policy<math::policies::promote_double<false>>;
  return quantile(complement(math::students_t_distribution<double, Policy>(freedom), tail));
}

}  // namespace fleetprof
