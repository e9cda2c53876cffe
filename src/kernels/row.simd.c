#include "kernels/row.h"
#include "kernels/simd.h"

#include <float.h>
#include <math.h>

enum { VECTORS = 4, PANEL = VECTORS * LANES, TILE_ROWS = REGISTERS == 32 ? 6 : 3 };

#define UNROLL_TWICE _Pragma("GCC unroll 2")

#if defined(SIMD_AVX512) || defined(SIMD_AVX2) || defined(SIMD_NEON)
#define WIDENS_F16 true
#else
#define WIDENS_F16 false
#endif

INLINE vec load_f16(const uint16_t *from) {
#if defined(SIMD_AVX512)
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i_u *)from));
#elif defined(SIMD_AVX2)
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)from));
#elif defined(SIMD_NEON)
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
#else
    (void)from; /* never asked for: see widens_f16 */
    return vec_all(0);
#endif
}

/* Vector `v` of one input's weights. */
INLINE vec load_weights(const char *weights, size_t v, enum row_storage storage) {
    if (storage == ROW_F16)
        return load_f16((const uint16_t *)weights + v * LANES);
    if (storage == ROW_F32)
        return vec_load((const float *)weights + v * LANES);
    const uvec pair = (uvec)vec_load((const float *)weights + v / 2 * LANES);
    return (vec)(v % 2 ? pair & 0xffff0000U : pair << 16);
}

/* The weights of one input in a panel. */
INLINE size_t panel_width(size_t vectors, enum row_storage storage) {
    return (storage == ROW_PAIRS ? vectors + vectors % 2 : vectors) * LANES;
}

INLINE size_t panel_vectors(const struct row_dense *layer, size_t unit) {
    return MIN((row_padded(layer->units) - unit) / LANES, VECTORS);
}

static size_t weight_index(const struct row_dense *layer, size_t k, size_t unit) {
    const size_t first = unit / PANEL * PANEL, v = unit % PANEL / LANES, lane = unit % LANES;
    const size_t within =
        layer->storage == ROW_PAIRS ? (v / 2 * LANES + lane) * 2 + v % 2 : v * LANES + lane;
    return first * layer->inputs + k * panel_width(panel_vectors(layer, first), layer->storage) +
           within;
}

static vec beyond_relu(vec x, enum activation activation) {
    const vec zero = vec_all(0), one = vec_all(1);
    if (activation == ACTIVATION_RELU6)
        return vec_min(vec_all(6), vec_max(zero, x));
    const vec share =
        activation >= ACTIVATION_HARD_SIGMOID
            ? vec_min(one, vec_max(zero, vec_fma(x, vec_all(1.0F / 6), vec_all(0.5F))))
            : vec_sigmoid(x);
    return share * (activation == ACTIVATION_SILU || activation == ACTIVATION_HARD_SWISH ? x : one);
}

INLINE void finish(const struct row_dense *layer, size_t unit, vec sum, float *row) {
    vec x = vec_fma(sum, vec_load(layer->scales + unit), vec_load(layer->biases + unit));
    if (layer->activation == ACTIVATION_RELU)
        x = vec_max(x, vec_all(0));
    else if (layer->activation != ACTIVATION_NONE)
        x = beyond_relu(x, layer->activation);
    vec_store(row + layer->out + unit, x);
}

/* One panel's work. */
struct pass {
    const struct row_dense *layer;
    size_t unit, stride; /* the panel's first unit */
    float *values;
    const uint32_t *list; /* of the inputs that are not 0 */
    size_t listed;
};

/* How a pass takes its inputs. These are constants wherever they are used, so the sums stay in
 * registers. */
enum order { ROW_WHOLE, ROW_LISTED, ROW_HALVED, TILE };
struct form {
    enum order order;
    enum row_storage storage;
    size_t vectors;
};

INLINE const char *input_weights(const struct pass *pass, struct form form, size_t k) {
    const size_t index =
        pass->unit * pass->layer->inputs + k * panel_width(form.vectors, form.storage);
    return (const char *)pass->layer->weights + index * (form.storage == ROW_F32 ? 4 : 2);
}

INLINE void add_input(struct form form, float x, const char *weights, vec *sums) {
    UNROLL
    for (size_t v = 0; v < form.vectors; v++)
        sums[v] = vec_fma(vec_all(x), load_weights(weights, v, form.storage), sums[v]);
}

INLINE void row_panel(const struct pass *pass, struct form form) {
    const struct row_dense *layer = pass->layer;
    const uint32_t *places = layer->places;
    const float *in = pass->values;
    const char *weights = input_weights(pass, form, 0);
    const size_t step = (size_t)(input_weights(pass, form, 1) - weights), half = layer->inputs / 2;
    vec sums[VECTORS] = {0}, later[VECTORS] = {0};
    if (form.order == ROW_LISTED) {
        in += places[0];
        UNROLL_TWICE
        for (size_t i = 0; i < pass->listed; i++) {
            const char *own = weights + pass->list[i] * step;
            __asm__("" : "+r"(own)); /* an indexed address would cost x86 a micro-op per load */
            add_input(form, in[pass->list[i]], own, sums);
        }
    } else if (form.order == ROW_WHOLE) {
        UNROLL_TWICE
        for (size_t k = 0; k < layer->inputs; k++, weights += step)
            add_input(form, in[places[k]], weights, sums);
    } else { /* too few sums to cover a multiply-add's latency, were there not two sets */
        const char *second = weights + half * step;
        UNROLL_TWICE
        for (size_t k = 0; k < half; k++, weights += step, second += step) {
            add_input(form, in[places[k]], weights, sums);
            add_input(form, in[places[half + k]], second, later);
        }
        if (layer->inputs % 2)
            add_input(form, in[places[2 * half]], second, later);
    }
    UNROLL
    for (size_t v = 0; v < form.vectors; v++)
        finish(layer, pass->unit + v * LANES,
               form.order == ROW_HALVED ? sums[v] + later[v] : sums[v], pass->values);
}

/* totals[TILE_ROWS][VECTORS] = the sums over inputs `first` to `end` - 1 */
INLINE void tile_sums(const struct pass *pass, struct form form, size_t first, size_t end,
                      vec *totals) {
    vec sums[TILE_ROWS][VECTORS] = {0}, weights[VECTORS], x[TILE_ROWS];
    for (size_t k = first; k < end; k++) {
        const float *in = pass->values + pass->layer->places[k];
        /* The fewer of the weights and the inputs stay in registers while the others pass. */
        UNROLL
        for (size_t i = 0; i < TILE_ROWS * form.vectors; i++) {
            const size_t r = TILE_ROWS > VECTORS ? i / form.vectors : i % TILE_ROWS;
            const size_t v = TILE_ROWS > VECTORS ? i % form.vectors : i / TILE_ROWS;
            if (r == 0)
                weights[v] = load_weights(input_weights(pass, form, k), v, form.storage);
            if (v == 0)
                x[r] = vec_all(in[r * pass->stride]);
            sums[r][v] = vec_fma(x[r], weights[v], sums[r][v]);
        }
    }
    UNROLL
    for (size_t i = 0; i < TILE_ROWS * form.vectors; i++)
        totals[i] = sums[i / form.vectors][i % form.vectors];
}

INLINE void tile_panel(const struct pass *pass, struct form form) {
    const struct row_dense *layer = pass->layer;
    const size_t parts = layer->units <= ROW_THIN ? 2 : 1;
    vec totals[2][TILE_ROWS * VECTORS];
    for (size_t part = 0; part < parts; part++)
        tile_sums(pass, form, part * (layer->inputs / 2),
                  part + 1 < parts ? layer->inputs / 2 : layer->inputs, totals[part]);
    for (size_t r = 0, i = 0; r < TILE_ROWS; r++)
        for (size_t v = 0; v < form.vectors; v++, i++)
            finish(layer, pass->unit + v * LANES,
                   parts == 2 ? totals[0][i] + totals[1][i] : totals[0][i],
                   pass->values + r * pass->stride);
}

INLINE void panel_in_form(const struct pass *pass, struct form form) {
    if (form.order == TILE)
        tile_panel(pass, form);
    else
        row_panel(pass, form);
}

INLINE void panel_of_storage(const struct pass *pass, enum order order, enum row_storage storage) {
    const size_t vectors = panel_vectors(pass->layer, pass->unit);
    if (vectors == VECTORS || VECTORS * LANES == ROW_PAD)
        panel_in_form(pass, (struct form){order, storage, VECTORS});
    else if (vectors == 2 || LANES < ROW_PAD)
        panel_in_form(pass, (struct form){order, storage, 2});
    else if (vectors == 3)
        panel_in_form(pass, (struct form){order, storage, 3});
    else
        panel_in_form(pass, (struct form){order, storage, 1});
}

INLINE void panel(const struct pass *pass, enum order order) {
    if (pass->layer->storage == ROW_PAIRS)
        panel_of_storage(pass, order, ROW_PAIRS);
    else if (pass->layer->storage == ROW_F16 && WIDENS_F16)
        panel_of_storage(pass, order, ROW_F16);
    else
        panel_of_storage(pass, order, ROW_F32);
}

/* Without branches, since which inputs are 0 cannot be foreseen. */
static size_t list_not_zero(const float *in, size_t inputs, uint32_t *list) {
    size_t count = 0;
#if defined(SIMD_AVX512)
    ivec indexes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t k = 0; k < inputs; k += LANES, indexes += LANES) {
        const __mmask16 kept =
            _mm512_cmp_ps_mask(vec_load_left(in + k, inputs - k), vec_all(0), _CMP_NEQ_UQ);
        _mm512_storeu_si512(list + count, _mm512_maskz_compress_epi32(kept, (__m512i)indexes));
        count += (size_t)__builtin_popcount(kept);
    }
#else
    for (size_t k = 0; k < inputs; k++) {
        uint32_t bits;
        memcpy(&bits, in + k, sizeof bits);
        list[count] = (uint32_t)k;
        count += bits != 0;
    }
#endif
    return count;
}

INLINE void row_panels(struct pass pass, enum order order) {
    for (; pass.unit < pass.layer->units; pass.unit += PANEL)
        panel(&pass, order);
}

static void sparse_row(const struct row_dense *layer, float *row) {
    uint32_t list[ROW_MOST_SPARSE + LANES];
    const size_t listed = list_not_zero(row + layer->places[0], layer->inputs, list);
    row_panels((struct pass){.layer = layer, .values = row, .list = list, .listed = listed},
               ROW_LISTED);
}

static void whole_row(const struct row_dense *layer, float *row) {
    row_panels((struct pass){.layer = layer, .values = row}, ROW_WHOLE);
}

static void thin_row(const struct row_dense *layer, float *row) {
    row_panels((struct pass){.layer = layer, .values = row}, ROW_HALVED);
}

static void wide_tiles(const struct row_dense *layer, const struct row_block *block, size_t rows) {
    struct pass pass = {.layer = layer, .stride = block->stride};
    for (; pass.unit < layer->units; pass.unit += PANEL)
        for (size_t row = 0; row < rows; row += TILE_ROWS) {
            pass.values = block->values + row * block->stride;
            panel(&pass, TILE);
        }
}

INLINE float dot(const float *in, const float *weights, size_t count) {
    vec sums[ROW_PAD / LANES] = {0};
    for (size_t k = 0; k < count; k += ROW_PAD) {
        UNROLL
        for (size_t v = 0; v < ROW_PAD / LANES; v++)
            sums[v] =
                vec_fma(vec_load(in + k + v * LANES), vec_load(weights + k + v * LANES), sums[v]);
    }
    return sum_of_sixteen(sums);
}

static void narrow_row(const struct row_dense *layer, float *row) {
    const size_t inputs = row_padded(layer->inputs);
    const float *weights = layer->weights;
    float *out = row + layer->out;
    for (size_t unit = 0; unit < ROW_PAD; unit += LANES)
        vec_store(out + unit, vec_all(0));
    const bool linear = layer->activation == ACTIVATION_NONE;
    for (size_t unit = 0; unit < layer->units; unit++)
        out[unit] = dot(row + layer->places[0], weights + unit * inputs, inputs) +
                    (linear ? layer->biases[unit] : 0);
    for (size_t unit = 0; !linear && unit < layer->units; unit += LANES)
        finish(layer, unit, vec_load(out + unit), row);
}

static void dense(const struct row_dense *layer, const struct row_block *block) {
    size_t row = layer->narrow ? 0 : block->count / TILE_ROWS * TILE_ROWS;
    if (row)
        wide_tiles(layer, block, row);
    void (*const one_row)(const struct row_dense *, float *) = layer->narrow ? narrow_row
                                                               : layer->units <= ROW_THIN ? thin_row
                                                               : layer->sparse ? sparse_row
                                                                               : whole_row;
    for (; row < block->count; row++)
        one_row(layer, block->values + row * block->stride);
}

INLINE uint32_t count_at_most(const float *knots, uint32_t count, float value) {
    uint32_t found = 0;
#if defined(SIMD_AVX512) || defined(SIMD_AVX2)
    for (uint32_t k = 0; k < count; k += LANES)
#if defined(SIMD_AVX512)
        found += (uint32_t)__builtin_popcount(
            _mm512_cmp_ps_mask(vec_load(knots + k), vec_all(value), _CMP_LE_OQ));
#else
        found += (uint32_t)__builtin_popcount(
            (unsigned)_mm256_movemask_ps((vec)(vec_load(knots + k) <= value)));
#endif
#else
    for (uint32_t span = count + 1; span > 1; span -= span / 2)
        found += knots[found + span / 2 - 1] <= value ? span / 2 : 0;
#endif
    return found;
}

static void positions(const struct row_knots *numbers, size_t count, float *row) {
    for (const struct row_knots *number = numbers; number < numbers + count; number++) {
        const float *knots = number->knots, raw = row[number->place];
        const bool known = isfinite(raw);
        const float value = MIN(MAX(raw, knots[0]), FLT_MAX);
        const uint32_t low = count_at_most(knots, number->count, value) - 1;
        /* Halves, so that no difference overflows; past the last knot the gap is infinite. */
        const float half = 0.5F * knots[low];
        const float rest = (0.5F * value - half) / (0.5F * knots[low + 1] - half);
        const float position = (float)(int)low + (rest < 1 ? rest : 1);
        row[number->place] = known ? position : (float)(int)number->count;
    }
}

static void embed(const struct row_embed *layer, const struct row_block *block) {
    const struct row_embed own = *layer; /* the stores below may alias anything */
    for (size_t r = 0; r < block->count; r++) {
        float *row = block->values + r * block->stride;
        for (size_t f = 0; f < own.features; f++) {
            const struct row_lookup lookup = own.lookups[f];
            const int slot = (int)row[f];
            const vec rest = vec_all(row[f] - (float)slot);
            const float *from = own.tables + lookup.table + (size_t)slot * lookup.width;
            size_t i = 0;
            do {
                const vec low = vec_load(from + i), high = vec_load(from + lookup.width + i);
                vec_store(row + lookup.out + i, vec_fma(rest, high - low, low));
            } while ((i += LANES) < lookup.width);
        }
    }
}

static void softmax(float *logits, size_t count) {
    float largest = logits[0], sum = 0;
    for (size_t i = 1; i < count; i++)
        largest = MAX(largest, logits[i]);
    for (size_t i = 0; i < count; i += LANES) {
        const vec below = vec_load_left(logits + i, count - i) - largest;
        /* The floor keeps the quotients normal, so the caller's denormal mode does not matter. */
        vec_store_left(logits + i, vec_exp(vec_max(vec_all(-70), below)), count - i);
    }
    for (size_t i = 0; i < count; i++)
        sum += logits[i];
    for (size_t i = 0; i < count; i++)
        logits[i] /= sum;
}

const struct row_kernels ISA_NAME(row_kernels) = {weight_index, positions, WIDENS_F16,
                                                  dense,        embed,     softmax};
