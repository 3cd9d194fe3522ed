// From a request to the bytes of its reply: headers, compression and chunks.
#pragma once

#include <functional>
#include <string>

#include "server/http/http.h"

namespace fleetprof {

// What the client can take.
struct Framing {
  bool keep_alive = false;
  bool chunks = false;  // HTTP/1.0, which nginx speaks by default, has none.
};

// The end of a reply, or all of it.
struct LastBytes {
  std::string head;
  std::string body;
  bool keep_alive = false;
};

LastBytes Frame(const Request& request, Response response, Framing framing);

// Calls `answer`, whose exceptions become errors. A streamed body goes to `send` as it is made,
// but for its end. `send` returns false if the client has gone.
LastBytes Reply(const Request& request, const std::function<Response()>& answer, Framing framing,
                const std::function<bool(std::string bytes)>& send);

}  // namespace fleetprof
