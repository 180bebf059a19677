// Loading a model is mostly waiting for new pages of memory, above all in a virtual machine.
// llama.cmake has llama.cpp call these two functions in place of those that they wrap.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <system_error>
#include <thread>

#include "ggml-backend.h"

namespace {

constexpr int POPULATE = 23;        // MADV_POPULATE_WRITE, which Linux has from 5.14 on
constexpr size_t STRIDE = 8 << 20;  // the process can map no memory during one such call

// The whole pages of a buffer.
struct Pages {
    char * start;
    size_t size;
};

Pages pages_of(ggml_backend_buffer_t buffer) {
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    const uintptr_t base = reinterpret_cast<uintptr_t>(ggml_backend_buffer_get_base(buffer));
    const uintptr_t start = (base + page - 1) / page * page;
    const uintptr_t end = (base + ggml_backend_buffer_get_size(buffer)) / page * page;
    return {reinterpret_cast<char *>(start), end > start ? end - start : 0};
}

void populate(Pages pages) {
    for (size_t done = 0; done < pages.size; done += STRIDE) {
        if (madvise(pages.start + done, std::min(STRIDE, pages.size - done), POPULATE)) {
            return;
        }
    }
}

}  // namespace

// For the weights: a second core gets their pages while the first reads and repacks them.
extern "C" ggml_backend_buffer_t allocate_ahead(ggml_backend_buffer_type_t type, size_t size) {
    ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(type, size);
    if (buffer && size > STRIDE) {
        try {
            std::thread(populate, pages_of(buffer)).detach();
        } catch (const std::system_error &) {  // with no thread to spare, it only takes longer
        }
    }
    return buffer;
}

// For the key-value cache, most of which is never used: a page comes as zeros when it is touched.
extern "C" void clear_lazily(ggml_backend_buffer_t buffer, uint8_t value) {
    const Pages pages = ggml_backend_buffer_is_host(buffer) ? pages_of(buffer) : Pages{};
    if (value || !pages.size || madvise(pages.start, pages.size, MADV_DONTNEED)) {
        return ggml_backend_buffer_clear(buffer, value);
    }
    madvise(pages.start, pages.size, MADV_NOHUGEPAGE);  // each layer uses only the start of its part
    char * const base = static_cast<char *>(ggml_backend_buffer_get_base(buffer));
    std::fill(base, pages.start, 0);
    std::fill(pages.start + pages.size, base + ggml_backend_buffer_get_size(buffer), 0);
}
