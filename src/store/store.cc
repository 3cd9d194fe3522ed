#include "store/store.h"

#include "store/local_store.h"

namespace fleetprof {

Store& StoreFor(const Location& /*location*/) {
  static LocalStore local;
  return local;
}

}  // namespace fleetprof
