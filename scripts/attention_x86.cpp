// Attention over a cache of 16-bit keys and values, with AVX2 or AVX-512.
// llama.cpp reads and widens each key and value once for every head. Here the heads that share
// them share that work, and the sums are kept in 32 bits.

#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "ggml-cpu-impl.h"
#include "ops.h"
#include "vec.h"

namespace {

constexpr uint16_t HIDDEN = 0xFC00;  // minus infinity, in the mask
constexpr int TILED = 64;            // rows, from which llama.cpp's own code is as fast

#ifdef __AVX512BW__

using Floats = __m512;

Floats load(const float * values) { return _mm512_loadu_ps(values); }
Floats load(const uint16_t * values) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i *>(values)));
}
void store(float * place, Floats values) { _mm512_storeu_ps(place, values); }
__m256 folded(Floats lanes) { return _mm512_castps512_ps256(lanes) + _mm512_extractf32x8_ps(lanes, 1); }

#else

using Floats = __m256;

Floats load(const float * values) { return _mm256_loadu_ps(values); }
Floats load(const uint16_t * values) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i *>(values)));
}
void store(float * place, Floats values) { _mm256_storeu_ps(place, values); }
__m256 folded(Floats lanes) { return lanes; }

#endif

constexpr int WIDTH = sizeof(Floats) / sizeof(float);
constexpr int HEADS = 4;  // that are worked out together
constexpr int SPAN = 2;   // vectors of a value that are added up together

__m128 sums(const Floats (&lanes)[HEADS]) {
    const __m256 halves = _mm256_hadd_ps(
        _mm256_hadd_ps(folded(lanes[0]), folded(lanes[1])), _mm256_hadd_ps(folded(lanes[2]), folded(lanes[3])));
    return _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1);
}

template <typename T> T * at(const ggml_tensor * tensor, int64_t second, int64_t third) {
    return reinterpret_cast<T *>(static_cast<char *>(tensor->data) + second * tensor->nb[1] + third * tensor->nb[2]);
}

class Attention {
public:
    explicit Attention(ggml_tensor * result) :
        result(result), queries(result->src[0]), keys(result->src[1]), values(result->src[2]),
        mask(result->src[3]), scale(ggml_get_op_params_f32(result, 0)) {}

    // Whether it has no bias by distance, no cap and no sinks, and the usual types and shapes.
    bool is_plain() const {
        return !ggml_get_op_params_f32(result, 1) && !ggml_get_op_params_f32(result, 2) && !result->src[4]
            && mask && mask->ne[2] == 1 && queries->ne[3] == 1 && keys->ne[2] == values->ne[2]
            && queries->type == GGML_TYPE_F32 && keys->type == GGML_TYPE_F16 && values->type == GGML_TYPE_F16
            && keys->ne[0] % WIDTH == 0 && values->ne[0] % (SPAN * WIDTH) == 0;
    }

    void run(int thread, int threads) {
        const int64_t rows = queries->ne[1], groups = keys->ne[2], heads = queries->ne[2] / groups;
        const int64_t jobs = groups * rows;
        for (int64_t job = jobs * thread / threads; job < jobs * (thread + 1) / threads; job++) {
            const int64_t group = job / rows, row = job % rows, end = (group + 1) * heads;
            find_cells(row);
            for (int64_t head = group * heads; head < end; head += HEADS) {
                const float * in[HEADS];
                float * out[HEADS];
                for (int i = 0; i < HEADS; i++) {  // where fewer are left, the last is done again
                    in[i] = at<float>(queries, row, std::min(head + i, end - 1));
                    out[i] = at<float>(result, std::min(head + i, end - 1), row);
                }
                score(in, group);
                mix(out, group);
            }
        }
    }

private:
    void find_cells(int64_t row) {
        biases = at<uint16_t>(mask, row, 0);
        cells.clear();
        for (int cell = 0; cell < keys->ne[1]; cell++) {
            if (biases[cell] != HIDDEN) {
                cells.push_back(cell);
            }
        }
        weights.resize(HEADS * cells.size());
    }

    void score(const float * const (&in)[HEADS], int64_t group) {
        const size_t count = cells.size();
        const int length = keys->ne[0];
        __m128 highest = _mm_set1_ps(-INFINITY);
        for (size_t place = 0; place < count; place++) {
            const uint16_t * key = at<uint16_t>(keys, cells[place], group);
            Floats dots[HEADS] = {};
            for (int start = 0; start < length; start += WIDTH) {
                const Floats part = load(key + start);
                for (int i = 0; i < HEADS; i++) {
                    dots[i] += part * load(in[i] + start);
                }
            }
            const __m128 scores = sums(dots) * scale + _cvtsh_ss(biases[cells[place]]);
            highest = _mm_max_ps(highest, scores);
            for (int i = 0; i < HEADS; i++) {
                weights[i * count + place] = scores[i];
            }
        }
        for (int i = 0; i < HEADS; i++) {
            float * own = weights.data() + i * count;
            shares[i] = count ? 1 / ggml_vec_soft_max_f32(count, own, own, highest[i]) : 0;
        }
    }

    void mix(float * const (&out)[HEADS], int64_t group) const {
        const size_t count = cells.size();
        for (int start = 0; start < values->ne[0]; start += SPAN * WIDTH) {
            Floats totals[HEADS][SPAN] = {};
            for (size_t place = 0; place < count; place++) {
                const uint16_t * value = at<uint16_t>(values, cells[place], group) + start;
                for (int j = 0; j < SPAN; j++) {
                    const Floats part = load(value + j * WIDTH);
                    for (int i = 0; i < HEADS; i++) {
                        totals[i][j] += part * weights[i * count + place];
                    }
                }
            }
            for (int i = 0; i < HEADS; i++) {
                for (int j = 0; j < SPAN; j++) {
                    store(out[i] + start + j * WIDTH, totals[i][j] * shares[i]);
                }
            }
        }
    }

    const ggml_tensor *result, *queries, *keys, *values, *mask;
    const float scale;
    const uint16_t * biases = nullptr;
    std::vector<int> cells;      // those that the row can see
    std::vector<float> weights;  // of those cells, for each head in turn
    float shares[HEADS];         // what makes each head's weights add up to one
};

}  // namespace

// Each thread calls it.
extern "C" void attend(const ggml_compute_params * thread, ggml_tensor * result) {
    Attention attention(result);
    if (result->src[0]->ne[1] >= TILED || !attention.is_plain()) {
        return ggml_compute_forward_flash_attn_ext(thread, result);
    }
    attention.run(thread->ith, thread->nth);
}
