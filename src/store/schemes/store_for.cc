#include "store/schemes/store_for.h"

#include "store/bucket_store.h"
#include "store/gcs/gcs_api.h"
#include "store/local_store.h"
#include "store/s3/s3_api.h"

namespace fleetprof {

// Never destroyed, since a background scan may outlive main.
Store& StoreFor(const Location& location) {
  if (location.scheme() == Location::Scheme::kGcs) {
    static Store* const gcs = new BucketStore(MakeGcsApi());
    return *gcs;
  }
  if (location.scheme() == Location::Scheme::kS3) {
    static Store* const s3 = new BucketStore(MakeS3Api());
    return *s3;
  }
  static Store* const local = new LocalStore;
  return *local;
}

}  // namespace fleetprof
