// Multiplies Q4_0 weights with AVX2, as all of GitHub's x86 runners can, or with AVX-512. llama.cmake
// links these two functions in place of llama.cpp's, whose layout of the data they keep.
//
// A weight is stored as q - 8, with q from 0 to 15. Multiplying by q itself needs no handling of
// signs, and a block's products then fit in 16 bits. The 8 is taken off once for each block.

#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace {

constexpr int BLOCK = 32;   // values that share a scale
constexpr int COLUMNS = 8;  // of the result, whose weights are stored together
constexpr int TILE = 32;    // rows of the input that share the unpacking of a block of weights
constexpr int AHEAD = 12;   // blocks of weights that are asked for from memory early, with AVX2

// One block of each of eight columns. The bytes come in pieces of eight, from each column in turn.
// Byte i of a column has value i in its low half and value i + 16 in its high half.
struct Weights {
    uint16_t scales[COLUMNS];
    uint8_t pairs[COLUMNS * BLOCK / 2];
};

// One block of each of a few rows, also in pieces of eight.
template <int ROWS> struct Inputs {
    uint16_t scales[ROWS];
    int8_t values[BLOCK / 8][ROWS][8];
};

// What every column needs of one block of one row.
struct Summary {
    float scale;
    int32_t offset;
};

template <int ROWS> Summary summarise(const Inputs<ROWS> & inputs, int row) {
    int64_t pieces[BLOCK / 8];
    for (int i = 0; i < BLOCK / 8; i++) {
        std::memcpy(&pieces[i], inputs.values[i][row], 8);
    }
    // Bytes are summed without a sign, so each gets 128 more for it.
    const __m256i values = _mm256_set_epi64x(pieces[3], pieces[2], pieces[1], pieces[0]);
    const __m256i raised = _mm256_xor_si256(values, _mm256_set1_epi8(-128));
    const __m256i sums = _mm256_sad_epu8(raised, _mm256_setzero_si256());
    const __m128i halves =
        _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    const int sum = _mm_cvtsi128_si32(halves) + _mm_extract_epi32(halves, 2) - 128 * BLOCK;
    return {_cvtsh_ss(inputs.scales[row]), -8 * sum};
}

template <int ROWS> int32_t four_of(const Inputs<ROWS> & inputs, int row, int index) {
    int32_t four;
    std::memcpy(&four, &inputs.values[index / 2][row][index % 2 * 4], sizeof four);
    return four;
}

#ifdef __AVX512BW__

using Floats = __m512;  // one column in each lane

// One block of sixteen columns. Where only eight are left, both halves hold those.
struct Unpacked {
    __m512i fours[BLOCK / 4];  // four successive values of q in each lane
    Floats scales;

    Unpacked(const Weights & left, const Weights & right) {
        const __m512i low = _mm512_set1_epi8(0x0F), signs = _mm512_set1_epi8(char(0x88));
        const __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        const __m512i parts[] = {even, _mm512_add_epi32(even, _mm512_set1_epi32(1))};
        for (int half = 0; half < 2; half++) {
            const __m512i first = _mm512_loadu_si512(left.pairs + 64 * half);
            const __m512i second = _mm512_loadu_si512(right.pairs + 64 * half);
            for (int part = 0; part < 2; part++) {
                const __m512i both =
                    _mm512_xor_si512(_mm512_permutex2var_epi32(first, parts[part], second), signs);
                fours[2 * half + part] = _mm512_and_si512(both, low);
                fours[2 * half + part + 4] = _mm512_and_si512(_mm512_srli_epi16(both, 4), low);
            }
        }
        scales = _mm512_cvtph_ps(_mm256_loadu2_m128i(
            reinterpret_cast<const __m128i *>(right.scales), reinterpret_cast<const __m128i *>(left.scales)));
    }

    template <int ROWS>
    Floats added_to(Floats total, const Inputs<ROWS> & inputs, int row, const Summary & summary) const {
        __m512i dots = _mm512_set1_epi32(summary.offset);
#ifdef __AVX512VNNI__
        for (int i = 0; i < BLOCK / 4; i++) {
            dots = _mm512_dpbusd_epi32(dots, fours[i], _mm512_set1_epi32(four_of(inputs, row, i)));
        }
#else
        __m512i sums = _mm512_setzero_si512();  // at most 16 * 15 * 128 in size
        for (int i = 0; i < BLOCK / 4; i++) {
            const __m512i four = _mm512_set1_epi32(four_of(inputs, row, i));
            sums = _mm512_add_epi16(sums, _mm512_maddubs_epi16(fours[i], four));
        }
        dots = _mm512_add_epi32(dots, _mm512_madd_epi16(sums, _mm512_set1_epi16(1)));
#endif
        const Floats scale = _mm512_mul_ps(scales, _mm512_set1_ps(summary.scale));
        return _mm512_fmadd_ps(_mm512_cvtepi32_ps(dots), scale, total);
    }
};

Unpacked unpack(const Weights * block, int blocks, int columns_left) {
    return {block[0], block[columns_left > COLUMNS ? blocks : 0]};
}

void store(float * result, Floats totals, int columns_left) {
    _mm512_mask_storeu_ps(result, columns_left > COLUMNS ? 0xFFFF : 0xFF, totals);
}

#else

using Floats = __m256;

// The lanes hold the columns in the order 0 1 4 5 2 3 6 7. This shuffle of pairs goes either way.
constexpr int LANES = 0xD8;

struct Unpacked {
    __m256i fours[BLOCK / 4];  // four successive values of q in each lane
    __m256 scales;

    explicit Unpacked(const Weights & weights) {
        const __m256i low = _mm256_set1_epi8(0x0F), signs = _mm256_set1_epi8(char(0x88));
        for (int half = 0; half < 2; half++) {
            const float * pairs = reinterpret_cast<const float *>(weights.pairs + 64 * half);
            const __m256 first = _mm256_loadu_ps(pairs), second = _mm256_loadu_ps(pairs + 8);
            const __m256 parts[] = {
                _mm256_shuffle_ps(first, second, 0x88), _mm256_shuffle_ps(first, second, 0xDD)};
            for (int part = 0; part < 2; part++) {
                const __m256i both = _mm256_xor_si256(_mm256_castps_si256(parts[part]), signs);
                fours[2 * half + part] = _mm256_and_si256(both, low);
                fours[2 * half + part + 4] = _mm256_and_si256(_mm256_srli_epi16(both, 4), low);
            }
        }
        const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i *>(weights.scales));
        scales = _mm256_cvtph_ps(_mm_shuffle_epi32(halves, LANES));
    }

    template <int ROWS>
    __m256 added_to(__m256 total, const Inputs<ROWS> & inputs, int row, const Summary & summary) const {
        __m256i sums = _mm256_setzero_si256();  // at most 16 * 15 * 128 in size
        for (int i = 0; i < BLOCK / 4; i++) {
            const __m256i four = _mm256_set1_epi32(four_of(inputs, row, i));
            sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(fours[i], four));
        }
        const __m256i dots = _mm256_add_epi32(
            _mm256_madd_epi16(sums, _mm256_set1_epi16(1)), _mm256_set1_epi32(summary.offset));
        const __m256 scale = _mm256_mul_ps(scales, _mm256_set1_ps(summary.scale));
        return _mm256_fmadd_ps(_mm256_cvtepi32_ps(dots), scale, total);
    }
};

Unpacked unpack(const Weights * block, int, int) {
    return Unpacked(*block);
}

void store(float * result, Floats totals, int) {
    _mm256_storeu_ps(result, _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(totals), LANES)));
}

#endif

constexpr int WIDTH = sizeof(Floats) / sizeof(float);  // columns that are worked out together
constexpr int SETS = WIDTH / COLUMNS;

// Asks memory for weights early, and in the order in which they lie there: several sets are read side
// by side, and asking for them that way too made a step of one row take up to 40% longer.
void prefetch(const Weights * weights, int sets, int block, int blocks) {
    const Weights * ahead = weights + sets * block + (sets == 1 ? AHEAD : sets * blocks);
    for (size_t line = 0; line < sets * sizeof(Weights); line += 64) {
        __builtin_prefetch(reinterpret_cast<const char *>(ahead) + line);
    }
}

// At most TILE rows, in groups of ROWS. With PAIRED, twice WIDTH columns share each load of the
// input, and `columns` is a multiple of that. Only AVX-512 has the registers for it.
template <int ROWS, bool PAIRED = false>
void multiply(
    int blocks, float * result, size_t stride, const Weights * weights, const Inputs<ROWS> * inputs,
    int groups, int columns) {
    constexpr int PANELS = 1 + PAIRED;
    const int rows = groups * ROWS;
    std::vector<Summary> summaries(size_t(blocks) * rows);
    for (int block = 0; block < blocks; block++) {
        for (int row = 0; row < rows; row++) {
            summaries[block * rows + row] = summarise(inputs[row / ROWS * blocks + block], row % ROWS);
        }
    }
    for (int column = 0; column < columns; column += PANELS * WIDTH, weights += PANELS * SETS * blocks) {
        Floats totals[(ROWS == 1 ? 1 : TILE) * PANELS];
        std::fill_n(totals, rows * PANELS, Floats{});
        const Summary * summary = summaries.data();
        for (int block = 0; block < blocks; block++) {
            prefetch(weights, PANELS * SETS, block, blocks);
            const Unpacked first = unpack(weights + block, blocks, columns - column);
            const Unpacked second = unpack(weights + PAIRED * SETS * blocks + block, blocks, columns - column);
            for (int group = 0; group < groups; group++) {
                const Inputs<ROWS> & own = inputs[group * blocks + block];
                for (int row = 0; row < ROWS; row++, summary++) {
                    Floats * const total = totals + (group * ROWS + row) * PANELS;
                    const Floats sum = first.added_to(total[0], own, row, *summary);
                    if constexpr (PAIRED) {
                        total[1] = second.added_to(total[1], own, row, *summary);
                    }
                    total[0] = sum;  // last, or the compiler would load the input again
                }
            }
        }
        for (int place = 0; place < rows * PANELS; place++) {
            store(result + place / PANELS * stride + column + place % PANELS * WIDTH, totals[place], columns - column);
        }
    }
}

}  // namespace

extern "C" {

// One row.
void ggml_gemv_q4_0_8x8_q8_0(
    int length, float * result, size_t stride, const Weights * weights, const Inputs<1> * inputs,
    int, int columns) {
    multiply(length / BLOCK, result, stride, weights, inputs, 1, columns);
}

// A multiple of four rows.
void ggml_gemm_q4_0_8x8_q8_0(
    int length, float * result, size_t stride, const Weights * weights, const Inputs<4> * inputs,
    int rows, int columns) {
    const int blocks = length / BLOCK;
    for (int row = 0; row < rows; row += TILE) {
        const int groups = std::min(rows - row, TILE) / 4;
        const auto work = SETS > 1 && columns % (2 * WIDTH) == 0 ? multiply<4, true> : multiply<4>;
        work(blocks, result + row * stride, stride, weights, inputs + row / 4 * blocks, groups, columns);
    }
}
}
