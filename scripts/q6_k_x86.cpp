// Multiplies Q6_K weights, the type of most models' output matrix, with AVX2 or AVX-512.
// llama.cpp unpacks each weight once for every row of the input. Here the rows share that work.
//
// A weight is stored as q - 32, with q from 0 to 63, and sixteen of them share a further scale.

#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ggml-cpu-impl.h"
#include "llamafile/sgemm.h"
#include "tiled/tiled.h"

namespace {

constexpr int BLOCK = 256;   // values that share a scale
constexpr int TILE = 16;     // rows of the input that share the unpacking of a block of weights
constexpr int AHEAD = 2048;  // bytes of weights that are asked for from memory early

// Each half of a block has 64 bytes of `low` and 32 of `high`, which hold its four quarters.
struct Weights {
    uint8_t low[BLOCK / 2];   // four bits each: the first two quarters, under the last two
    uint8_t high[BLOCK / 4];  // two bits each, of every quarter in turn
    int8_t scales[BLOCK / 16];
    uint16_t scale;
};

struct Inputs {
    float scale;
    int8_t values[BLOCK];
    int16_t sums[BLOCK / 16];
};

#ifdef __AVX512BW__

using Ints = __m512i;
using Floats = __m512;
#define WIDE(name) _mm512_##name

Ints high_bits(const uint8_t * high, int) {
    const Ints twice = _mm512_broadcast_i64x4(_mm256_loadu_si256(reinterpret_cast<const __m256i *>(high)));
    return _mm512_srlv_epi64(twice, _mm512_setr_epi64(0, 0, 0, 0, 2, 2, 2, 2));
}

// Each scale eight times, for the pairs of values in one piece of a block.
Ints spread(__m128i scales, int piece) {
    constexpr int64_t ONES = 0x0101010101010101;
    const __m256i first = _mm256_setr_epi64x(0, ONES, 2 * ONES, 3 * ONES);
    const __m256i places = _mm256_add_epi8(first, _mm256_set1_epi8(4 * piece));
    return _mm512_cvtepi8_epi16(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(scales), places));
}

Ints widened(__m256i half) { return _mm512_zextsi256_si512(half); }

float sum(Floats lanes) { return _mm512_reduce_add_ps(lanes); }

#else

using Ints = __m256i;
using Floats = __m256;
#define WIDE(name) _mm256_##name

Ints high_bits(const uint8_t * high, int part) {
    return _mm256_srli_epi64(_mm256_loadu_si256(reinterpret_cast<const __m256i *>(high)), 2 * part);
}

Ints spread(__m128i scales, int piece) {
    const __m128i places = _mm_add_epi8(_mm_set_epi64x(0x0101010101010101, 0), _mm_set1_epi8(2 * piece));
    return _mm256_cvtepi8_epi16(_mm_shuffle_epi8(scales, places));
}

Ints widened(__m256i all) { return all; }

float sum(Floats lanes) {
    const __m128 four = _mm256_castps256_ps128(lanes) + _mm256_extractf128_ps(lanes, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

#endif

constexpr int PIECES = BLOCK / sizeof(Ints);
constexpr int PARTS = PIECES / 4;  // of 64 bytes

// `Inputs`, placed so that no load crosses a line of the cache.
struct Aligned {
    Ints values[PIECES];
    __m256i sums;
    float scale;

    explicit Aligned(const Inputs & inputs) : scale(inputs.scale) {
        std::memcpy(values, inputs.values, sizeof values);
        std::memcpy(&sums, inputs.sums, sizeof sums);
    }
};

struct Unpacked {
    Ints values[PIECES], scales[PIECES];
    __m256i offsets;  // each scale times -32
    float scale;

    explicit Unpacked(const Weights & weights) : scale(_cvtsh_ss(weights.scale)) {
        const Ints four = WIDE(set1_epi8)(0x0F), two = WIDE(set1_epi8)(0x30);
        for (int half = 0; half < 2; half++) {
            for (int part = 0; part < PARTS; part++) {
                Ints low;
                std::memcpy(&low, weights.low + 64 * half + sizeof low * part, sizeof low);
                const Ints high = high_bits(weights.high + 32 * half, part);
                values[2 * half * PARTS + part] = (low & four) | (WIDE(slli_epi16)(high, 4) & two);
                values[(2 * half + 1) * PARTS + part] = (WIDE(srli_epi16)(low, 4) & four) | (high & two);
            }
        }
        const __m128i small = _mm_loadu_si128(reinterpret_cast<const __m128i *>(weights.scales));
        for (int piece = 0; piece < PIECES; piece++) {
            scales[piece] = spread(small, piece);
        }
        offsets = _mm256_mullo_epi16(_mm256_cvtepi8_epi16(small), _mm256_set1_epi16(-32));
    }

    Floats added_to(Floats total, const Aligned & inputs) const {
        Ints dots = widened(_mm256_madd_epi16(offsets, inputs.sums));
        for (int piece = 0; piece < PIECES; piece++) {
            const Ints pairs = WIDE(maddubs_epi16)(values[piece], inputs.values[piece]);
#ifdef __AVX512VNNI__
            dots = _mm512_dpwssd_epi32(dots, pairs, scales[piece]);
#else
            dots = WIDE(add_epi32)(dots, WIDE(madd_epi16)(pairs, scales[piece]));
#endif
        }
        return WIDE(fmadd_ps)(WIDE(cvtepi32_ps)(dots), WIDE(set1_ps)(scale * inputs.scale), total);
    }
};

// One column of the result, for at most TILE rows. `inputs` has each block of all the rows in turn.
void multiply(int blocks, const Weights * weights, const Aligned * inputs, int rows, float * result, int64_t stride) {
    Floats totals[TILE];
    for (int block = 0; block < blocks; block++) {
        for (size_t line = 0; line < sizeof(Weights); line += 64) {
            __builtin_prefetch(reinterpret_cast<const char *>(weights + block) + AHEAD + line);
        }
        const Unpacked unpacked(weights[block]);
        for (int row = 0; row < rows; row++) {
            totals[row] = unpacked.added_to(block ? totals[row] : Floats{}, *inputs++);
        }
    }
    for (int row = 0; row < rows; row++) {
        result[row * stride] = sum(totals[row]);
    }
}

}  // namespace

// llama.cpp offers every product to these two in turn, from each thread, before its general code.
// Its own tiles pay for their unpacking only with more rows than ours hold.
extern "C" bool multiply_tiled_unless_ours(const ggml_compute_params * thread, ggml_tensor * result) {
    const bool is_ours = result->src[0]->type == GGML_TYPE_Q6_K && result->src[1]->ne[1] <= TILE;
    return !is_ours && ggml_compute_forward_mul_mat_tiled(thread, result);
}

extern "C" bool multiply_q6_k(
    const ggml_compute_params * thread, int64_t columns, int64_t rows, int64_t blocks,
    const void * weights, int64_t weights_stride, const void * inputs, int64_t inputs_stride,
    void * result, int64_t stride, int weights_type, int inputs_type, int result_type) {
    if (weights_type != GGML_TYPE_Q6_K || inputs_type != GGML_TYPE_Q8_K || result_type != GGML_TYPE_F32) {
        return llamafile_sgemm(
            thread, columns, rows, blocks, weights, weights_stride, inputs, inputs_stride, result, stride,
            weights_type, inputs_type, result_type);
    }
    const int64_t first = columns * thread->ith / thread->nth, end = columns * (thread->ith + 1) / thread->nth;
    std::vector<Aligned> tile;
    for (int64_t start = 0; start < rows; start += TILE) {
        const int count = std::min<int64_t>(rows - start, TILE);
        tile.clear();
        for (int block = 0; block < blocks; block++) {
            for (int row = 0; row < count; row++) {
                tile.emplace_back(static_cast<const Inputs *>(inputs)[(start + row) * inputs_stride + block]);
            }
        }
        for (int64_t column = first; column < end; column++) {
            multiply(
                blocks, static_cast<const Weights *>(weights) + column * weights_stride, tile.data(), count,
                static_cast<float *>(result) + start * stride + column, stride);
        }
    }
    return true;
}
