// An XLA op that takes a given time and no core, as work on an accelerator does.
#include <algorithm>
#include <chrono>
#include <thread>

#include "xla/ffi/api/ffi.h"

namespace {

namespace ffi = xla::ffi;

// It passes `in` on, and gives the monotonic clock's microseconds at its start, modulo 2^32.
ffi::Error Sleep(ffi::Buffer<ffi::F32> in, ffi::Buffer<ffi::F32> seconds,
                 ffi::ResultBuffer<ffi::F32> out, ffi::ResultBuffer<ffi::U32> began) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  *began->typed_data() = static_cast<uint32_t>(now / std::chrono::microseconds(1));
  std::copy_n(in.typed_data(), in.element_count(), out->typed_data());
  std::this_thread::sleep_for(std::chrono::duration<float>(*seconds.typed_data()));
  return ffi::Error::Success();
}

}  // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(DeviceSleep, Sleep,
                              ffi::Ffi::Bind()
                                  .Arg<ffi::Buffer<ffi::F32>>()
                                  .Arg<ffi::Buffer<ffi::F32>>()
                                  .Ret<ffi::Buffer<ffi::F32>>()
                                  .Ret<ffi::Buffer<ffi::U32>>());
