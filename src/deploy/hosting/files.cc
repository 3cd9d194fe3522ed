#include "deploy/hosting/files.h"

#include "store/pending_file.h"
#include "store/schemes/store_for.h"

namespace fleetprof::hosting {

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  FP_ASSIGN_OR_RETURN(const Location file, Location::Parse(path));
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<FileReader> reader, StoreFor(file).Open(file));
  std::string content(reader->size(), '\0');
  FP_RETURN_IF_ERROR(reader->ReadAt(0, content));
  return content;
}

absl::Status ReplaceFile(const std::string& path, std::string_view content) {
  FP_ASSIGN_OR_RETURN(const Location file, ParseFileToWrite(path));
  return StoreFor(file).Write(file, MemorySource({&content, 1}), IfExists::kReplace);
}

}  // namespace fleetprof::hosting
