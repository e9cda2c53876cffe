/* Products that go to the host's library. Here even small ones do, and plain loops stand in for the
 * library of a host that has none. */
#include "base/memory.h"
#include "kernels/bf16.h"
#include "suite.h"
#include "train/device/plugin.h"

#include <math.h>
#include <string.h>

static const struct plugin *real;
static struct {
    const struct launch *launches;
    size_t count;
} programs[PROGRAM_COUNT];
static size_t products, narrow_products;
static bool stands_in, idles;

static float *fetch(struct host *host, const struct op *op, int which, struct operand operand,
                    word outer_count) {
    const size_t count = 1 + (size_t)(outer_count - 1) * operand.outer.stride +
                         (size_t)(op->product.depth - 1) * operand.depth.stride;
    float *values = NEW_FLOATS(count);
    OK(real->read(host, op->in[which], values, count * (op->narrow_in ? 2 : 4), &last_error));
    for (size_t i = count; op->narrow_in && i-- > 0;) {
        uint16_t half;
        memcpy(&half, (char *)values + 2 * i, sizeof half);
        memcpy(values + i, &(uint32_t){(uint32_t)half << 16}, sizeof *values);
    }
    return values;
}

static void multiply_plainly(struct host *host, const struct op *op) {
    const struct op_product *p = &op->product;
    const size_t count = (size_t)p->rows * p->columns;
    OWNED float *a = fetch(host, op, 0, p->a, p->rows), *b = fetch(host, op, 1, p->b, p->columns);
    OWNED float *biases = NEW_FLOATS(p->columns), *out = NEW_FLOATS(count);
    if (op->in[2])
        OK(real->read(host, op->in[2], biases, p->columns * sizeof *biases, &last_error));
    REQUIRE(op->parts * p->part_depth == p->depth && !op->slopes && !op->adds);
    for (word part = 0; part < op->parts; part++) {
        for (size_t i = 0; i < count; i++) {
            double sum = biases[i % p->columns];
            for (word k = part * p->part_depth; k < (part + 1) * p->part_depth; k++)
                sum +=
                    (double)a[i / p->columns * p->a.outer.stride + (size_t)k * p->a.depth.stride] *
                    b[i % p->columns * p->b.outer.stride + (size_t)k * p->b.depth.stride];
            out[i] = (float)(p->relu ? fmax(0, sum) : sum);
            uint32_t bits;
            memcpy(&bits, out + i, sizeof bits);
            if (op->narrow_out)
                memcpy((char *)out + 2 * i, &(uint16_t){(uint16_t)((bits + 0x8000) >> 16)}, 2);
        }
        OK(real->write(host, op->out + part * op->part_stride, out,
                       count * (op->narrow_out ? 2 : 4), &last_error));
    }
}

static saep_status record(struct host *host, enum program program, const struct launch *launches,
                          size_t count, saep_error *error) {
    programs[program].launches = launches;
    programs[program].count = count;
    for (const struct launch *launch = launches; launch < launches + count; launch++) {
        products += launch->kernel == KERNEL_LIBRARY;
        narrow_products += launch->kernel == KERNEL_LIBRARY && launch->product.narrow_in;
    }
    return stands_in ? SAEP_OK : real->record(host, program, launches, count, error);
}

static saep_status replay(struct host *host, enum program program, word times, saep_error *error) {
    if (!stands_in)
        return real->replay(host, program, times, error);
    for (size_t i = 0; i < times * programs[program].count; i++) {
        const struct launch *launch = &programs[program].launches[i % programs[program].count];
        if (launch->kernel == KERNEL_LIBRARY) {
            if (!idles)
                multiply_plainly(host, &launch->product);
            continue;
        }
        TRY(real->record(host, program, launch, 1, error));
        TRY(real->replay(host, program, 1, error));
    }
    return SAEP_OK;
}

static struct device with_eager_library(struct device device) {
    static struct plugin watched;
    watched = *(real = device.plugin);
    watched.record = record;
    watched.replay = replay;
    stands_in = isinf(device.large_product);
    products = 0;
    device.plugin = &watched;
    device.large_product = INFINITY;
    device_try_library(&device);
    REQUIRE(isfinite(device.large_product) && products > 0 && (device.rounds || !stands_in));
    products = narrow_products = 0;
    device.large_product = 1;
    return device;
}

/* Wide enough to be unfolded, and with enough pixels for its gradient to be summed in parts. */
static struct sample_job_plan wide_network(void) {
    struct sample_job_plan plan = {{16, 16, 3},
                                   8,
                                   16,
                                   9,
                                   .recipe = NETWORKS[0].recipe,
                                   {{LAYER_CONVOLUTION, .units = 64},
                                    {.kind = LAYER_MAX_POOL},
                                    {LAYER_NORM, .activation = ACTIVATION_RELU},
                                    {LAYER_CONVOLUTION, ACTIVATION_RELU, .units = 64},
                                    {LAYER_ADD, .back = {1, 2}},
                                    {LAYER_DENSE, .units = 8},
                                    {LAYER_DENSE, ACTIVATION_SILU, 9, .back = {1, 2}}}};
    plan.recipe.batch = plan.recipe.slice = 16;
    plan.recipe.rate = 0.001F;
    return plan;
}

void test_products_by_a_library(struct device *device) {
    struct device eager = with_eager_library(*device);
    test_every_layer_against_the_processor(&eager);
    REQUIRE(products > 0 && !narrow_products);
    for (int muon = 0; muon < 2; muon++) {
        struct sample_job_plan plan = wide_network();
        struct sample_job sample_job;
        plan.recipe.optimizer = muon ? OPTIMIZER_MUON : OPTIMIZER_MOMENTUM;
        plan.recipe.square_decay = 0.9F;
        OK(sample_job_create(&plan, 1, &sample_job, &last_error));
        struct job_result *found = train(&eager, &sample_job.job),
                          *expected = train(NULL, &sample_job.job);
        require_close("outputs", 0, expected->outputs, found->outputs, found->output_count);
        job_result_release(found);
        job_result_release(expected);
        sample_job_free(&sample_job);
    }
    stands_in = idles = true;
    eager.large_product = INFINITY;
    device_try_library(&eager);
    REQUIRE(isinf(eager.large_product));
    idles = false;
}

/* Rounding may turn a ReLU or a pool's winner, so a step is judged by its whole length. */
static double step_error(const struct layer *start, const struct layer *expected,
                         const struct layer *found) {
    double error = 0, length = 1e-60;
    for (size_t i = 0; i < start->weight_count; i++) {
        error += pow((double)found->weights[i] - expected->weights[i], 2);
        length += pow((double)expected->weights[i] - start->weights[i], 2);
    }
    return sqrt(error / length);
}

void test_products_in_bfloat16(struct device *device) {
    struct device eager = with_eager_library(*device);
    for (size_t i = 0; eager.rounds && i < 2; i++) {
        struct sample_job_plan plan = i ? NETWORKS[BACKBONE_NETWORK] : wide_network();
        struct sample_job sample_job;
        if (i == 0) /* folding would mix the norm's statistics into the step */
            plan.layers[2] = (struct sample_job_layer){LAYER_ADD, ACTIVATION_RELU, .back = {1, 1}};
        plan.recipe.rate = 0;
        OK(sample_job_create(&plan, 1, &sample_job, &last_error));
        struct job_result *start = train(NULL, &sample_job.job);
        sample_job.job.recipe.rate = 0.001F;
        struct job_result *expected = train(NULL, &sample_job.job);
        sample_job.job.recipe.bf16 = BF16_DEVICE;
        narrow_products = 0;
        struct job_result *found = train(&eager, &sample_job.job);
        REQUIRE(narrow_products > 0 && !found->diverged);
        REQUIRE(sample_job_gap(expected->outputs, found->outputs, found->output_count) < 0.03);
        for (int k = 0; k < start->network.layer_count; k++)
            REQUIRE(step_error(&start->network.layers[k], &expected->network.layers[k],
                               &found->network.layers[k]) < 0.15);
        job_result_release(start);
        job_result_release(expected);
        job_result_release(found);
        sample_job_free(&sample_job);
    }
}
