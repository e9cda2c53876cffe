/* A row's time is taken to be a sum over kinds of work. The amounts follow from the network; the
 * costs are fitted to the times of a few random models that differ in their mix. */
#include "predict/latency.h"

#include "net/layer.h"
#include "predict/fused.h"
#include "predict/synthetic.h"

#include <math.h>

enum term {
    TERM_CALL,
    TERM_FEATURE, /* finding a position */
    TERM_LOOKUP,  /* sixteen values of an embedding */
    TERM_LAYER,   /* starting and finishing a dense layer */
    TERM_SMOOTH,  /* sixteen sigmoids */
    TERM_DOT,     /* sixteen products of a narrow layer */
    TERM_INPUT,   /* fetching an input for up to 64 units */
    TERM_WIDE,    /* sixteen products of another; one term per precision */
    TERM_SPILLED = TERM_WIDE + PRECISION_COUNT, /* a kilobyte read from beyond the core's cache */
    TERM_CONVOLUTION, /* a thousand products that Winograd's whole tiles stand for */
    TERM_DIRECT,      /* a thousand products of a direct convolution */
    TERM_FILTER,      /* a thousand weights of Winograd's: few tiles wait for them */
    TERM_VALUE,       /* a thousand values into or out of its transforms, or of another layer */
    TERM_HEAD,        /* a thousand products of a dense layer beside convolutions */
    TERM_COUNT
};
_Static_assert(TERM_COUNT == LATENCY_TERMS, "one cost for each term");

enum { PANEL = 64, DOT_OVERHEAD = 6 };
static const double ACTIVE_SHARE = 0.5; /* of the outputs of a ReLU; all pixels count as lit */
static const double PLAIN_VALUE = 0.2;  /* adding or pooling one, beside transforming it */
static const double CACHED_BYTES = 600e3, SPILLED_BYTES = 1600e3;

static double held_bytes(enum precision precision) {
    return precision == PRECISION_F32 ? 4 : 2;
}

static double spilled_kilobytes(struct latency latency) {
    const double excess = (latency.bytes_held - CACHED_BYTES) / (SPILLED_BYTES - CACHED_BYTES);
    return latency.bytes_read / 1000 * CLAMP(excess, 0, 1);
}

/* Gives the bytes of weights that a row reads. */
static double count_dense(const struct network *network, const struct layer *layer,
                          enum precision precision, double *work) {
    const size_t inputs = layer->weight_count / (size_t)layer->units;
    const size_t units = row_padded((size_t)layer->units);
    work[TERM_LAYER] += 1;
    work[TERM_SMOOTH] += layer->activation > ACTIVATION_RELU ? (double)units / ROW_PAD : 0;
    if (fused_is_narrow(network, layer)) {
        work[TERM_DOT] += layer->units * ((double)row_padded(inputs) / ROW_PAD + DOT_OVERHEAD);
        return (double)layer->weight_count * sizeof(float);
    }
    const bool pixels = layer->sources[0] == NETWORK_INPUT;
    const double active =
        (double)inputs *
        (fused_is_sparse(network, layer) && !pixels && units > ROW_THIN ? ACTIVE_SHARE : 1);
    const double vectors = active * (double)units / ROW_PAD;
    work[TERM_INPUT] += active * (pixels ? (double)units / PANEL : ceil((double)units / PANEL));
    work[TERM_WIDE + precision] += vectors;
    return vectors * ROW_PAD * held_bytes(precision);
}

static struct latency count_fused(const struct network *network, enum precision precision,
                                  double *work) {
    double held = 0, read = 0;
    int room = 0; /* in the current group of embeddings */
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind == LAYER_DENSE) {
            read += count_dense(network, layer, precision, work);
            held += (double)layer->weight_count * held_bytes(precision);
            continue;
        }
        if (layer->units > room) {
            room = (int)row_padded((size_t)layer->units);
            work[TERM_LOOKUP] += (double)network->input.channels * room / ROW_PAD;
        }
        room -= layer->units;
    }
    return (struct latency){0, read, held};
}

/* Gives the floats of weights as the kernels hold them. */
static double count_convolution(const struct network *network, const struct layer *layer,
                                double *work) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    const double units = (double)row_padded((size_t)layer->units);
    const double taps = (double)layer->weight_count / layer->units * units / 1000;
    if (convolution_is_direct(network, layer)) {
        work[TERM_DIRECT] += taps * in.height * in.width;
        return (double)layer->weight_count;
    }
    const double side = WINOGRAD_TILE;
    const double pixels = ceil(in.height / side) * ceil(in.width / side) * side * side;
    work[TERM_CONVOLUTION] += taps * pixels;
    work[TERM_FILTER] += taps;
    work[TERM_VALUE] += pixels * ((double)row_padded((size_t)in.channels) + units) / 1000;
    return (double)WINOGRAD_PLANES * in.channels * layer->units;
}

static struct latency count_general(const struct network *network, double *work) {
    double floats = 0;
    for (const struct layer *layer = network->layers;
         layer < network->layers + network->layer_count; layer++) {
        if (layer->kind == LAYER_CONVOLUTION) {
            floats += count_convolution(network, layer, work);
        } else if (layer->kind == LAYER_DENSE) {
            work[TERM_HEAD] += (double)layer->weight_count / 1000;
            floats += (double)layer->weight_count;
        } else if (layer == network->layers || !layer_pools(network, layer - 1)) {
            work[TERM_VALUE] +=
                PLAIN_VALUE * (double)shape_size(network_source_shape(network, layer->sources[0])) /
                1000;
        }
    }
    return (struct latency){0, floats * sizeof(float), floats * sizeof(float)};
}

/* Fills in all terms but TERM_SPILLED, and gives the bytes that it follows from. */
static struct latency count_work(const struct network *network, enum precision precision,
                                 double *work) {
    work[TERM_CALL] = 1;
    work[TERM_FEATURE] = network->slots ? network->input.channels : 0;
    return fused_suits(network) ? count_fused(network, precision, work)
                                : count_general(network, work);
}

static double total(const double *costs, const double *work) {
    double sum = 0;
    for (int term = 0; term < TERM_COUNT; term++)
        sum += costs[term] * work[term];
    return sum;
}

struct latency latency_of(const struct latency_costs *costs, const struct network *network,
                          enum precision precision) {
    double work[TERM_COUNT] = {0};
    struct latency latency = count_work(network, precision, work);
    latency.microseconds = total(costs->terms, work);
    return latency;
}

double latency_microseconds(const struct latency_costs *costs, struct latency latency) {
    return latency.microseconds + costs->terms[TERM_SPILLED] * spilled_kilobytes(latency);
}

static const struct synthetic_plan PROBES[] = {
    {"e1 d16r d1", 1, PRECISION_F32, 2, 1, {0}},
    {"e1 d16r d2", 1, PRECISION_INT8, 40, 20, {0}},
    {"e16 d16r d2", 4, PRECISION_INT8, 2, 1, {0}},
    {"e4 d16r d16r d1", 12, PRECISION_F16, 3, 1, {0}},
    {"e4 d32r d2", 8, PRECISION_INT8, 16, 8, {0}},
    {"e4 d32r d32r d2", 8, PRECISION_F32, 8, 4, {0}},
    {"e4 d64r d12", 6, PRECISION_INT8, 3, 1, {0}},
    {"e4 d64r d64r d2", 6, PRECISION_INT8, 8, 4, {0}},
    {"e4 d64r d64r d2", 6, PRECISION_F16, 8, 4, {0}},
    {"e4 d64r d64r d2", 6, PRECISION_F32, 8, 4, {0}},
    {"e4 d96u d96u d96u d2", 2, PRECISION_INT8, 4, 2, {0}},
    {"e4 d32u d32u d32u d2", 8, PRECISION_F16, 4, 2, {0}},
    {"e4 d128r d128r d2", 3, PRECISION_INT8, 24, 8, {0}},
    {"e4 d128r d128r d2", 3, PRECISION_F16, 24, 8, {0}},
    {"e4 d128r d128r d2", 3, PRECISION_F32, 24, 8, {0}},
    {"e4 d256r d256r d2", 5, PRECISION_F32, 24, 8, {0}},
    {"d32r<0 d10", 3, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 c16r d10", 1, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 p d64r d10", 1, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c6r<0 p c6r c12r p c12r c18r p c18r d10", 1, PRECISION_F32, 0, 0, {32, 32, 1}},
    {"c32r<0 p g d10", 1, PRECISION_F32, 0, 0, {32, 32, 3}},
    {"c32r<0 p g d10", 1, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 c16r p c32r c32r p c64r g d10", 1, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 p c32r p c48r c48r p c64r c64r g d10", 1, PRECISION_F32, 0, 0, {28, 28, 1}},
    {"c16r<0 p c16r p c32r c32r p c48r c48r g d10", 1, PRECISION_F32, 0, 0, {32, 32, 3}},
    {"c24r<0 p c48r c48r a<1<2 p c96r p d10", 1, PRECISION_F32, 0, 0, {32, 32, 3}},
};

struct probe {
    struct model *model;
    struct raw_rows rows;
    double microseconds;
};

/* The probes take turns, so that a busy spell does not slow all of one's timings. */
static saep_status time_probes(struct probe *probes, saep_error *error) {
    enum { TURNS = 4 };
    static const double SECONDS = 0.004;
    for (size_t i = 0; i < COUNT_OF(PROBES); i++) {
        TRY(synthetic_model(&PROBES[i], &probes[i].model, error));
        TRY(synthetic_rows(probes[i].model, PROBES[i].numbers ? 64 : 2, &probes[i].rows, error));
        probes[i].microseconds = INFINITY;
    }
    for (size_t turn = 0; turn < TURNS * COUNT_OF(PROBES); turn++) {
        struct probe *probe = &probes[turn % COUNT_OF(PROBES)];
        double microseconds;
        TRY(time_single_rows(probe->model, &probe->rows, SECONDS, &microseconds, error));
        probe->microseconds = CLAMP(microseconds, 1e-3, probe->microseconds);
    }
    return SAEP_OK;
}

/* Each probe's work for each microsecond that it took. */
static saep_status measure_work(double (*work)[TERM_COUNT], saep_error *error) {
    struct probe probes[COUNT_OF(PROBES)] = {0};
    const saep_status status = time_probes(probes, error);
    for (size_t i = 0; i < COUNT_OF(PROBES); i++) {
        if (status == SAEP_OK) {
            const struct latency bytes =
                count_work(&probes[i].model->network, PROBES[i].precision, work[i]);
            work[i][TERM_SPILLED] = spilled_kilobytes(bytes);
            for (int term = 0; term < TERM_COUNT; term++)
                work[i][term] /= probes[i].microseconds;
        }
        synthetic_rows_free(&probes[i].rows);
        model_free(probes[i].model);
    }
    return status;
}

static double three_digits(double value) {
    double unit = 1;
    while (value * unit < 100 && unit < 1e9)
        unit *= 10;
    return round(value * unit) / unit;
}

saep_status latency_calibrate(struct latency_costs *costs, saep_error *error) {
    enum { SWEEPS = 2000 };
    double work[COUNT_OF(PROBES)][TERM_COUNT] = {{0}};
    TRY(measure_work(work, error));
    /* Least squares of the relative errors, one cost at a time, none below 0. */
    *costs = (struct latency_costs){{0}};
    for (int step = 0; step < SWEEPS * TERM_COUNT; step++) {
        const int term = step % TERM_COUNT;
        double slope = 0, curvature = 0;
        for (size_t i = 0; i < COUNT_OF(PROBES); i++) {
            slope += work[i][term] * (1 - total(costs->terms, work[i]));
            curvature += work[i][term] * work[i][term];
        }
        costs->terms[term] = MAX(0, costs->terms[term] + slope / curvature);
    }
    for (int term = 0; term < TERM_COUNT; term++)
        costs->terms[term] = three_digits(costs->terms[term]);
    return SAEP_OK;
}
