// Multiplies Q6_K weights on a processor with AVX2 alone. The output matrix has that type, and
// llama.cpp unpacks it anew for each sample of a batch. Here a block is unpacked once for all.
//
// llama.cpp offers each product to `llamafile_sgemm` first. llama.cmake links this one in its place.

#include <immintrin.h>

#include <algorithm>
#include <cstdint>

namespace {

constexpr int F32 = 0, Q6_K = 14, Q8_K = 15;  // ggml's numbers for the types
constexpr int BLOCK = 256;  // values that share a scale
constexpr int GROUP = 16;   // values that share a further, whole-numbered one
constexpr int PIECES = BLOCK / 32;
constexpr int TILE = 16;  // rows of the input that share the unpacking of a block of weights
constexpr int AHEAD = 8;  // blocks of weights that are asked for from memory early

// A weight is q - 32, with q from 0 to 63.
struct Weights {
    uint8_t low[BLOCK / 2];   // four bits of each q
    uint8_t high[BLOCK / 4];  // and the other two
    int8_t scales[BLOCK / GROUP];
    uint16_t scale;
};

struct Inputs {
    float scale;
    int8_t values[BLOCK];
    int16_t sums[BLOCK / GROUP];
};

// The start of ggml_compute_params.
struct Share {
    int thread, threads;
};

__m256i load(const void * from) {
    return _mm256_loadu_si256(static_cast<const __m256i *>(from));
}

struct Unpacked {
    __m256i values[PIECES], scales[PIECES], offsets;
    float scale;

    explicit Unpacked(const Weights & weights) : scale(_cvtsh_ss(weights.scale)) {
        const __m256i groups =
            _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i *>(weights.scales)));
        offsets = _mm256_mullo_epi16(groups, _mm256_set1_epi16(-32));
        const __m256i halves[] = {
            _mm256_permute4x64_epi64(groups, 0x44), _mm256_permute4x64_epi64(groups, 0xEE)};
#pragma GCC unroll 8
        for (int piece = 0; piece < PIECES; piece++) {
            const int half = piece / 4, part = piece % 4;
            const __m256i low =
                _mm256_srli_epi16(load(weights.low + 64 * half + part % 2 * 32), part / 2 * 4);
            const __m256i all = load(weights.high + 32 * half);
            const __m256i high = part < 2 ? _mm256_slli_epi16(all, 4 - 2 * part)
                                          : _mm256_srli_epi16(all, 2 * part - 4);
            values[piece] = _mm256_or_si256(
                _mm256_and_si256(low, _mm256_set1_epi8(0x0F)),
                _mm256_and_si256(high, _mm256_set1_epi8(0x30)));
            // Each half of a register holds one group.
            const short first = short(0x0100 + 0x0404 * part);
            scales[piece] = _mm256_shuffle_epi8(
                halves[half], _mm256_set_m128i(_mm_set1_epi16(first + 0x0202), _mm_set1_epi16(first)));
        }
    }

    __m256 added_to(__m256 total, const Inputs & inputs) const {
        __m256i dots = _mm256_madd_epi16(offsets, load(inputs.sums));
#pragma GCC unroll 8
        for (int piece = 0; piece < PIECES; piece++) {
            const __m256i pairs = _mm256_maddubs_epi16(values[piece], load(inputs.values + 32 * piece));
            dots = _mm256_add_epi32(dots, _mm256_madd_epi16(pairs, scales[piece]));
        }
        return _mm256_fmadd_ps(_mm256_cvtepi32_ps(dots), _mm256_set1_ps(scale * inputs.scale), total);
    }
};

float sum_of(__m256 lanes) {
    __m128 sums = _mm_add_ps(_mm256_castps256_ps128(lanes), _mm256_extractf128_ps(lanes, 1));
    sums = _mm_add_ps(sums, _mm_movehl_ps(sums, sums));
    return _mm_cvtss_f32(_mm_add_ss(sums, _mm_movehdup_ps(sums)));
}

}  // namespace

extern "C" {

bool replaced_sgemm(
    const Share *, int64_t, int64_t, int64_t, const void *, int64_t, const void *, int64_t, void *,
    int64_t, int, int, int);

// Every thread calls it. Strides count blocks, and the result's counts numbers.
bool llamafile_sgemm(
    const Share * share, int64_t columns, int64_t rows, int64_t blocks, const void * weights,
    int64_t weights_stride, const void * inputs, int64_t inputs_stride, void * result,
    int64_t result_stride, int weights_type, int inputs_type, int result_type) {
    if (weights_type != Q6_K || inputs_type != Q8_K || result_type != F32) {
        return replaced_sgemm(
            share, columns, rows, blocks, weights, weights_stride, inputs, inputs_stride, result,
            result_stride, weights_type, inputs_type, result_type);
    }
    const int64_t end = columns * (share->thread + 1) / share->threads;
    for (int64_t first = 0; first < rows; first += TILE) {
        const int count = int(std::min<int64_t>(rows - first, TILE));
        const Inputs * tile = static_cast<const Inputs *>(inputs) + first * inputs_stride;
        for (int64_t column = columns * share->thread / share->threads; column < end; column++) {
            const Weights * own = static_cast<const Weights *>(weights) + column * weights_stride;
            __m256 totals[TILE];
            std::fill_n(totals, count, _mm256_setzero_ps());
            for (int64_t block = 0; block < blocks; block++) {
                for (size_t line = 0; line < sizeof(Weights); line += 64) {
                    __builtin_prefetch(reinterpret_cast<const char *>(own + block + AHEAD) + line);
                }
                const Unpacked unpacked(own[block]);
                for (int row = 0; row < count; row++) {
                    totals[row] = unpacked.added_to(totals[row], tile[row * inputs_stride + block]);
                }
            }
            for (int row = 0; row < count; row++) {
                static_cast<float *>(result)[(first + row) * result_stride + column] = sum_of(totals[row]);
            }
        }
    }
    return true;
}
}
