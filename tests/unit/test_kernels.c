/* Every kernel of every instruction set that this machine has, against plain loops, on odd shapes.
 * The vector sets must also agree to the bit. */
#include "base/memory.h"
#include "base/random.h"
#include "kernels/integer.h"
#include "kernels/kernels.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Arrays have their exact size, so that a sanitizer sees any overrun. */
struct bench {
    struct kernels kernels;
    const struct integer_kernels *integer;
    struct random random;
    uint64_t digest;
    float *arrays[16];
    int array_count;
};

static float *noise(struct bench *bench, size_t count) {
    float *values = NEW(float, count);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_uniform(&bench->random) - 1);
    return bench->arrays[bench->array_count++] = values;
}

static float *twin(struct bench *bench, const float *values, size_t count) {
    return memcpy(noise(bench, count), values, count * sizeof(float));
}

static size_t size_up_to(struct bench *bench, uint32_t most) {
    return 1 + random_below(&bench->random, most);
}

static void expect(struct bench *bench, float got, double wanted, double tolerance) {
    bench->digest = hash_bytes(bench->digest, &got, sizeof got);
    if (!(fabs(got - wanted) <= tolerance * (1 + fabs(wanted))))
        fail_msg("got %.9g, wanted %.9g", got, wanted);
}

static void check_product_of(struct bench *bench, struct product p) {
    const uint64_t choices = random_bits(&bench->random);
    p.a = noise(bench, p.rows * p.depth);
    p.a_row = choices & 1 ? 1 : p.depth;
    p.a_step = choices & 1 ? p.rows : 1;
    p.b = noise(bench, p.depth * (p.b_row = p.columns));
    p.c = noise(bench, p.rows * (p.c_row = p.columns + (choices >> 4 & 1)));
    p.accumulate = choices & 2;
    p.bias = choices & 4 ? noise(bench, p.columns) : NULL;
    p.relu = choices & 8;
    const float *before = twin(bench, p.c, p.rows * p.c_row);
    bench->kernels.product->multiply(&p);
    for (size_t at = 0; at < p.rows * p.c_row; at++) {
        const size_t row = at / p.c_row, column = at % p.c_row;
        if (column == p.columns) {
            expect(bench, p.c[at], before[at], 0);
            continue;
        }
        double sum = p.accumulate ? before[at] : p.bias ? p.bias[column] : 0;
        for (size_t k = 0; k < p.depth; k++)
            sum += (double)p.a[row * p.a_row + k * p.a_step] * p.b[k * p.b_row + column];
        expect(bench, p.c[at], p.relu ? fmax(sum, 0) : sum, 2e-6 + 1e-7 * (double)p.depth);
    }
    float *turned = noise(bench, p.depth * p.columns);
    bench->kernels.product->transpose(p.b, p.depth, p.columns, turned);
    for (size_t at = 0; at < p.depth * p.columns; at++)
        expect(bench, turned[at % p.columns * p.depth + at / p.columns], p.b[at], 0);
}

static void check_product(struct bench *bench) {
    const size_t rows = size_up_to(bench, 21), columns = size_up_to(bench, 83);
    check_product_of(bench, (struct product){rows, columns, .depth = size_up_to(bench, 19)});
}

static void check_product_in_parts(struct bench *bench) {
    check_product_of(bench, (struct product){9, 70, .depth = 710 + size_up_to(bench, 99)});
}

static double plain_dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void check_narrow_product(struct bench *bench) {
    struct product p = {size_up_to(bench, 9), size_up_to(bench, 15),
                        size_up_to(bench, 70) + (random_below(&bench->random, 4) ? 0 : 490),
                        .a_step = 1};
    p.a = noise(bench, p.rows * (p.a_row = p.depth));
    p.b = noise(bench, p.columns * (p.b_row = p.depth));
    p.c = noise(bench, p.rows * (p.c_row = p.columns));
    p.bias = noise(bench, p.columns);
    p.relu = random_bits(&bench->random) & 1;
    bench->kernels.product->multiply_narrow(&p);
    for (size_t at = 0; at < p.rows * p.columns; at++) {
        const size_t row = at / p.columns, column = at % p.columns;
        const double sum =
            p.bias[column] + plain_dot(p.a + row * p.depth, p.b + column * p.depth, p.depth);
        expect(bench, p.c[at], p.relu ? fmax(sum, 0) : sum, 3e-6);
    }
}

/* Now and then wider than a strip. */
static struct tiles odd_tiles(struct bench *bench, bool pooled) {
    const size_t width = size_up_to(bench, 10) + (random_below(&bench->random, 5) ? 0 : 29);
    struct tiles tiles = {size_up_to(bench, 10) + pooled, width + pooled, size_up_to(bench, 35),
                          .pooled = pooled};
    tiles.tile_stride = (tiles.channels + 15) / 16 * 16;
    tiles.plane_stride = 2 * picture_tiles(&tiles) * tiles.tile_stride;
    return tiles;
}

static bool is_needed(const struct tiles *t, size_t at) {
    const struct plane_part part = plane_part(t, at / t->plane_stride);
    return at % t->plane_stride / t->tile_stride - part.first < part.count &&
           at % t->tile_stride < t->channels;
}

static double plain_convolution(const struct tiles *t, const float *in, const float *taps,
                                size_t at) {
    const long width = (long)t->width, height = (long)t->height, channels = (long)t->channels;
    const long x = (long)at / channels % width, y = (long)at / channels / width % height;
    double sum = 0;
    for (long tap = 0; tap < 9; tap++) {
        const long dy = tap / 3 - 1, dx = tap % 3 - 1;
        if (y + dy >= 0 && y + dy < height && x + dx >= 0 && x + dx < width)
            sum += (double)in[(long)at + (dy * width + dx) * channels] *
                   taps[tap * channels + (long)at % channels];
    }
    return sum;
}

/* The output that is largest in a pool's square; `*place` is where it is. */
static double plain_pooled(const struct tiles *t, const float *in, const float *taps, size_t at,
                           size_t *place) {
    const size_t across = t->width / 2, down = t->height / 2, pixel = at / t->channels;
    const size_t y = pixel / across / down * t->height + pixel / across % down * 2;
    double best = -INFINITY;
    for (size_t k = 0; k < 4; k++) {
        const size_t source = (y + k / 2) * t->width + pixel % across * 2 + k % 2;
        const double sum = plain_convolution(t, in, taps, source * t->channels + at % t->channels);
        *place = sum > best ? k : *place;
        best = fmax(best, sum);
    }
    return best;
}

/* Of two pictures, a few tiles at a time. Each channel has a filter of its own, so that the product
 * is a plain one of values. What is not in a plane's part becomes NaN. */
static void check_winograd(struct bench *bench) {
    const struct winograd_kernels *winograd = bench->kernels.winograd;
    struct tiles t = odd_tiles(bench, random_bits(&bench->random) & 1);
    const size_t count = 2 * (t.height >> t.pooled) * (t.width >> t.pooled) * t.channels;
    const float *in = noise(bench, 2 * t.height * t.width * t.channels);
    const float *taps = noise(bench, 9 * t.channels), *biases = noise(bench, t.channels);
    float *filters = noise(bench, WINOGRAD_PLANES * t.channels), *out = noise(bench, count);
    float *planes = noise(bench, WINOGRAD_PLANES * t.plane_stride);
    const bool relu = random_bits(&bench->random) & 1;
    t.winners = noise(bench, count);
    winograd->weights(taps, t.channels, filters, t.channels);
    for (const size_t most = size_up_to(bench, 24); tiles_advance(&t, 2, most);) {
        winograd->input(&t, in, planes);
        for (size_t at = 0; at < WINOGRAD_PLANES * t.plane_stride; at++)
            planes[at] *= is_needed(&t, at)
                              ? filters[at / t.plane_stride * t.channels + at % t.tile_stride]
                              : NAN;
        for (size_t at = 0; at < t.plane_stride; at++)
            if (at % t.tile_stride < t.channels)
                planes[WINOGRAD_SUM_PLANE * t.plane_stride + at] += biases[at % t.tile_stride];
        winograd->output(&t, planes, relu, out);
    }
    for (size_t at = 0, place = 0; at < count; at++) {
        const double sum =
            biases[at % t.channels] + (t.pooled ? plain_pooled(&t, in, taps, at, &place)
                                                : plain_convolution(&t, in, taps, at));
        expect(bench, out[at], relu ? fmax(sum, 0) : sum, 2e-5);
        if (t.pooled)
            expect(bench, t.winners[at], (double)place, 0);
    }
}

static double planes_dot(const struct tiles *t, const float *a, const float *b) {
    double sum = 0;
    for (size_t at = 0; at < WINOGRAD_PLANES * t->plane_stride; at++)
        sum += is_needed(t, at) ? (double)a[at] * b[at] : 0;
    return sum;
}

/* An adjoint is what makes <T x, y> equal <x, T' y>. A pool is linear once it has its winners. */
static void check_winograd_adjoints(struct bench *bench) {
    const struct winograd_kernels *winograd = bench->kernels.winograd;
    struct tiles t = odd_tiles(bench, random_bits(&bench->random) & 1);
    const size_t count = 2 * t.height * t.width * t.channels,
                 size = WINOGRAD_PLANES * t.plane_stride;
    const size_t outputs = 2 * (t.height >> t.pooled) * (t.width >> t.pooled) * t.channels;
    const float *x = noise(bench, MAX(count, 9 * t.channels)), *y = noise(bench, size);
    float *planes = noise(bench, size), *back = noise(bench, MAX(count, 9 * t.channels));
    t.winners = noise(bench, outputs);
    assert_true(tiles_advance(&t, 2, SIZE_MAX));
    memset(back, 0, count * sizeof(float));
    winograd->input(&t, x, planes);
    winograd->input_adjoint(&t, y, back);
    expect(bench, (float)plain_dot(x, back, count), planes_dot(&t, planes, y), 1e-3);
    winograd->output(&t, y, false, back);
    winograd->output_adjoint(&t, x, planes);
    expect(bench, (float)plain_dot(x, back, outputs), planes_dot(&t, planes, y), 1e-3);
    winograd->weights(x, t.channels, planes, t.channels);
    winograd->weights_adjoint(y, t.channels, t.channels, back);
    expect(bench, (float)plain_dot(x, back, 9 * t.channels),
           plain_dot(planes, y, WINOGRAD_PLANES * t.channels), 1e-5);
}

/* The input that weight `index` multiplies for output `pixel`, counted through all pictures. */
static double tapped(const struct direct *d, size_t pixel, size_t index) {
    const size_t tap = index / d->units / d->channels, channel = index / d->units % d->channels;
    const size_t y = pixel / d->width % d->height + tap / 3, x = pixel % d->width + tap % 3;
    if (y < 1 || y > d->height || x < 1 || x > d->width)
        return 0;
    return d->input[(pixel + tap / 3 * d->width + tap % 3 - d->width - 1) * d->channels + channel];
}

static size_t source_pixel(const struct direct *d, size_t output, size_t place) {
    const size_t across = d->width / 2, down = d->height / 2, pixel = output / d->units;
    if (!d->pooled)
        return pixel;
    const size_t y = pixel / across / down * d->height + pixel / across % down * 2 + place / 2;
    return y * d->width + pixel % across * 2 + place % 2;
}

static void check_direct(struct bench *bench) {
    const uint64_t choices = random_bits(&bench->random);
    struct direct d = {2,
                       1 + size_up_to(bench, choices & 12 ? 5 : 31),
                       1 + size_up_to(bench, choices & 48 ? 9 : 21),
                       size_up_to(bench, DIRECT_CHANNELS),
                       size_up_to(bench, 35),
                       .relu = choices & 1,
                       .pooled = choices & 2};
    const size_t count = 9 * d.channels * d.units;
    const size_t outputs = 2 * (d.height >> d.pooled) * (d.width >> d.pooled) * d.units;
    d.input = noise(bench, 2 * d.height * d.width * d.channels);
    d.scratch = noise(bench, direct_scratch(d.width, d.channels, d.units));
    d.output = noise(bench, outputs);
    d.winners = noise(bench, outputs);
    const float *weights = noise(bench, count), *biases = noise(bench, d.units);
    const float *gradient = noise(bench, outputs);
    float *slopes = noise(bench, count + d.units), *wanted = twin(bench, slopes, count + d.units);
    bench->kernels.direct->convolve(&d, weights, biases);
    bench->kernels.direct->gradient(&d, gradient, slopes, slopes + count);
    for (size_t at = 0; at < outputs; at++) {
        const size_t unit = at % d.units;
        double best = -INFINITY;
        size_t winner = 0;
        for (size_t place = 0; place < (d.pooled ? 4U : 1U); place++) {
            const size_t pixel = source_pixel(&d, at, place);
            double sum = biases[unit];
            for (size_t i = unit; i < count; i += d.units)
                sum += weights[i] * tapped(&d, pixel, i);
            winner = sum > best ? pixel : winner;
            best = fmax(best, sum);
        }
        expect(bench, d.output[at], d.relu ? fmax(best, 0) : best, 3e-6);
        const float passed = d.relu && best <= 0 ? 0 : gradient[at];
        for (size_t i = unit; i < count; i += d.units)
            wanted[i] += passed * (float)tapped(&d, winner, i);
        wanted[count + unit] += passed;
    }
    for (size_t i = 0; i < count + d.units; i++)
        expect(bench, slopes[i], wanted[i], 1e-5 + 1e-7 * (double)(d.height * d.width));
}

static double plain_activation(enum activation activation, double x) {
    const double share = 1 / (1 + exp(-x));
    return activation == ACTIVATION_NONE      ? x
           : activation == ACTIVATION_RELU    ? fmax(x, 0)
           : activation == ACTIVATION_SIGMOID ? share
                                              : x * share;
}

static void check_activation(struct bench *bench) {
    const size_t count = 400 + size_up_to(bench, 40);
    const float *x = noise(bench, count);
    float *y = twin(bench, x, count);
    const struct nonlinearity how = {(enum activation)random_below(&bench->random, 4),
                                     (float)random_below(&bench->random, 2) / 4,
                                     (uint32_t)random_bits(&bench->random), noise(bench, count)};
    bench->kernels.elementwise->activate(&how, y, count);
    double alive = 0, dropped = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = plain_activation(how.activation, x[i]);
        const double slope = (plain_activation(how.activation, x[i] + 1e-7) -
                              plain_activation(how.activation, x[i] - 1e-7)) /
                             2e-7;
        const double kept = y[i] == 0 ? 0 : 1 / (1 - how.dropout);
        alive += value != 0;
        dropped += value != 0 && y[i] == 0;
        expect(bench, y[i], value * kept, 1e-6);
        expect(bench, how.slopes[i], slope * kept, 1e-5);
    }
    assert_true(fabs(dropped / alive - how.dropout) <= 0.45 * how.dropout);
}

static void check_elementwise(struct bench *bench) {
    const struct elementwise_kernels *kernels = bench->kernels.elementwise;
    const size_t count = size_up_to(bench, 70), rows = size_up_to(bench, 11);
    const float *a = noise(bench, count), *b = noise(bench, count * rows);
    float *sums = noise(bench, count), *scaled = noise(bench, count),
          *products = noise(bench, count);
    float *gated = twin(bench, a, count), *powers = noise(bench, count);
    float *columns = twin(bench, a, count), *shades = noise(bench, count);
    kernels->add(a, 3, b, sums, count);
    kernels->scale(a, 3, scaled, count);
    kernels->multiply(a, b, products, count);
    kernels->gate(b, gated, count);
    kernels->scale(a, 64, powers, count);
    kernels->exponentiate(powers, count);
    kernels->sum_columns(b, rows, count, columns);
    kernels->from_pixels((const uint8_t *)b, shades, count);
    expect(bench, kernels->dot(a, b, count), plain_dot(a, b, count), 2e-6);
    for (size_t i = 0; i < count; i++) {
        double column = a[i];
        for (size_t row = 0; row < rows; row++)
            column += b[row * count + i];
        expect(bench, sums[i], a[i] + 3.0 * b[i], 3e-7);
        expect(bench, scaled[i], 3.0 * a[i], 1e-7);
        expect(bench, products[i], (double)a[i] * b[i], 1e-7);
        expect(bench, gated[i], b[i] > 0 ? a[i] : 0, 0);
        expect(bench, powers[i], exp(64.0 * a[i]), 4e-7);
        expect(bench, columns[i], column, 1e-6);
        expect(bench, shades[i], ((const uint8_t *)b)[i] / 255.0, 1e-7);
    }
}

static void check_pooling(struct bench *bench) {
    const struct pooling p = {2, 1 + size_up_to(bench, 6), 1 + size_up_to(bench, 6),
                              size_up_to(bench, 20)};
    const size_t line = p.width * p.channels, inputs = p.pictures * p.height * line;
    const size_t outputs = p.pictures * (p.height / 2) * (p.width / 2) * p.channels;
    const float *in = noise(bench, inputs), *gradient = noise(bench, outputs);
    float *out = noise(bench, outputs), *winners = noise(bench, outputs),
          *back = noise(bench, inputs);
    float *wanted = memset(noise(bench, inputs), 0, inputs * sizeof(float));
    bench->kernels.spatial->max_pool(&p, in, out, winners);
    bench->kernels.spatial->max_pool_gradient(&p, gradient, winners, back);
    for (size_t at = 0; at < outputs; at++) {
        const size_t x = at / p.channels % (p.width / 2), y = at / p.channels / (p.width / 2);
        const size_t corner = (y / (p.height / 2) * p.height + y % (p.height / 2) * 2) * line +
                              2 * x * p.channels + at % p.channels;
        size_t best = corner;
        for (size_t k = 1; k < 4; k++) {
            const size_t other = corner + k / 2 * line + k % 2 * p.channels;
            best = in[other] > in[best] ? other : best;
        }
        expect(bench, out[at], in[best], 0);
        wanted[best] = gradient[at];
    }
    for (size_t at = 0; at < inputs; at++)
        expect(bench, back[at], wanted[at], 0);
}

static void check_norm(struct bench *bench) {
    const size_t rows = 5 + size_up_to(bench, 12), channels = size_up_to(bench, 150);
    const struct norm norm = {rows,
                              channels,
                              noise(bench, channels),
                              noise(bench, channels),
                              noise(bench, channels),
                              .relu = random_bits(&bench->random) & 1};
    const float *in = noise(bench, rows * channels), *gradient = noise(bench, rows * channels);
    float *out = noise(bench, rows * channels), *back = noise(bench, rows * channels);
    float *shifts = twin(bench, norm.shifts, channels);
    bench->kernels.spatial->normalise(&norm, in, out);
    bench->kernels.spatial->normalise_gradient(&norm, in, gradient, shifts, back);
    for (size_t k = 0; k < channels; k++) {
        double mean = 0, variance = 0, sum = 0, product = 0;
        for (size_t at = k; at < rows * channels; at += channels)
            mean += in[at] / (double)rows;
        for (size_t at = k; at < rows * channels; at += channels)
            variance += (in[at] - mean) * (in[at] - mean) / (double)rows;
        const double scale = 1 / sqrt(variance + NORM_EPSILON);
        for (size_t at = k; at < rows * channels; at += channels) {
            const double x = (in[at] - mean) * scale,
                         g = norm.relu && out[at] == 0 ? 0 : gradient[at];
            expect(bench, out[at], fmax(x + norm.shifts[k], norm.relu ? 0 : -INFINITY), 1e-5);
            sum += g;
            product += g * x;
        }
        expect(bench, shifts[k], norm.shifts[k] + sum, 1e-5);
        for (size_t at = k; at < rows * channels; at += channels) {
            const double x = (in[at] - mean) * scale,
                         g = norm.relu && out[at] == 0 ? 0 : gradient[at];
            expect(bench, back[at], scale * (g - (sum + x * product) / (double)rows), 2e-5);
        }
    }
}

static void check_update(struct bench *bench) {
    const size_t count = size_up_to(bench, 50), rule = random_below(&bench->random, 4);
    const float *w = noise(bench, count), *g = noise(bench, count), *v = noise(bench, count);
    float *s = noise(bench, count);
    bench->kernels.elementwise->multiply(s, s, s, count);
    const struct update u = {count,
                             twin(bench, w, count),
                             twin(bench, g, count),
                             twin(bench, v, count),
                             twin(bench, s, count),
                             0.5F,
                             0.75F,
                             0.875F,
                             0.9375F};
    bench->kernels.update->step((enum update_rule)rule, &u);
    for (size_t i = 0; i < count; i++) {
        const double velocity = 0.875 * v[i] + (rule == 2 ? 0.125 : 1) * g[i];
        const double root = sqrt(0.9375 * s[i] + 0.0625 * g[i] * g[i]);
        const double steps[] = {velocity, g[i] / root, velocity / root, 0};
        expect(bench, u.weights[i], 0.75 * w[i] - 0.5 * steps[rule], 1e-5);
        expect(bench, u.velocities[i], rule == 1 ? v[i] : velocity, 1e-6);
        expect(bench, u.squares[i], rule == 1 || rule == 2 ? root * root : s[i], 1e-6);
        expect(bench, u.gradients[i], g[i] + (rule == 3 ? 0.875 * velocity : 0), 1e-6);
    }
}

static void *random_bytes(struct bench *bench, size_t count) {
    uint8_t *bytes = (uint8_t *)noise(bench, (count + 3) / 4);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_bits(&bench->random);
    return bytes;
}

static int64_t plain_integer_sum(const struct integer_layer *l, const int16_t *in, size_t unit) {
    int64_t sum = 0;
    for (size_t tap = 0; tap < l->rows.count * l->taps.count; tap++) {
        const int16_t *x =
            in + tap / l->taps.count * l->rows.step + tap % l->taps.count * l->taps.step;
        const int8_t *w = l->weights + 2 * (tap * integer_padded(l->units) + unit);
        sum += l->depthwise ? x[unit] * w[0] : x[0] * w[0] + x[1] * w[1];
    }
    return sum;
}

static void check_integer_layer(struct bench *bench) {
    enum { LINE = 64, VALUES = 10 * LINE };
    const uint64_t choices = random_bits(&bench->random);
    struct integer_layer l = {size_up_to(bench, 50),
                              {size_up_to(bench, 2), LINE},
                              {size_up_to(bench, 3), 3},
                              {size_up_to(bench, 3), LINE},
                              {size_up_to(bench, 9), 2},
                              choices & 1,
                              choices & 2,
                              .least = choices & 4 ? 0 : -(1 << 29),
                              .share = 100};
    const size_t padded = integer_padded(l.units), count = l.down.count * l.across.count * l.units;
    int8_t *weights = random_bytes(bench, 2 * padded * l.rows.count * l.taps.count);
    for (size_t i = 0; l.depthwise && i < padded * l.rows.count * l.taps.count; i++)
        weights[2 * i + 1] = 0;
    int32_t *numbers = random_bytes(bench, 3 * padded * sizeof *numbers);
    for (size_t i = 0; i < 3 * padded; i++)
        numbers[i] &= i < padded ? 15 : 2047;
    l.weights = weights;
    l.shifts = numbers;
    l.multipliers = numbers + padded;
    l.biases = numbers + 2 * padded;
    const int16_t *in = random_bytes(bench, VALUES * sizeof *in);
    const int16_t *added = choices & 8 ? random_bytes(bench, count * sizeof *added) : NULL;
    int16_t *out = random_bytes(bench, count * sizeof *out);
    bench->integer->weigh(&l, in, added, out);
    for (size_t at = 0, side = 1 + l.pooled; at < count; at++) {
        const size_t unit = at % l.units, point = at / l.units;
        int64_t sum = INT32_MIN;
        for (size_t part = 0; part < side * side; part++) {
            const size_t y = point / l.across.count * side + part / 2,
                         x = point % l.across.count * side + part % 2;
            sum = MAX(sum, plain_integer_sum(&l, in + y * LINE + x * l.across.step, unit));
        }
        sum = CLAMP(sum >> l.shifts[unit], -(1 << 19), (1 << 19) - 1);
        sum = MAX(((sum * l.multipliers[unit] + 512) >> 10) + l.biases[unit], l.least);
        sum += added ? added[at] * l.share >> 8 : 0;
        expect(bench, out[at], (double)CLAMP(sum, INT16_MIN, INT16_MAX), 0);
    }
}

struct check {
    void (*run)(struct bench *bench);
    int repeats;
};

static void on_every_isa(void **state) {
    const struct check *check = *state;
    uint64_t first = 0;
    for (enum isa isa = ISA_GENERIC; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        struct bench bench = {kernels_for(isa), .integer = ISA_SELECT(integer_kernels, isa)};
        for (int i = 0; i < check->repeats; i++) {
            check->run(&bench);
            while (bench.array_count)
                free(bench.arrays[--bench.array_count]);
        }
        if (isa != ISA_GENERIC && first)
            assert_int_equal(bench.digest, first);
        if (isa != ISA_GENERIC)
            first = bench.digest;
    }
}

#define CHECK(name, repeats)                                                                       \
    {                                                                                              \
#name, on_every_isa, NULL, NULL, &(struct check) {                                         \
            name, repeats                                                                          \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        CHECK(check_product, 300),
        CHECK(check_winograd, 60),
        CHECK(check_winograd_adjoints, 40),
        CHECK(check_activation, 24),
        CHECK(check_elementwise, 60),
        CHECK(check_pooling, 30),
        CHECK(check_norm, 20),
        CHECK(check_update, 40),
        CHECK(check_product_in_parts, 6),
        CHECK(check_narrow_product, 60),
        CHECK(check_direct, 60),
        CHECK(check_integer_layer, 200),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
