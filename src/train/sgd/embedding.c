#include "train/sgd/embedding.h"

#include "base/maths.h"
#include "base/memory.h"

#include <math.h>

/* Deviations at the start. A level needs this share of the rows to get the whole of its. */
static const double LINE_START = 0.5, WAVE_START = 0.5, LEVEL_START = 0.5, COMMON_LEVEL = 0.125;

static size_t term_count(const struct job *job, size_t first_slot, size_t slots) {
    if (isnan(job->examples->slot_values[first_slot]))
        return 0;
    return 1 + MIN((size_t)job->recipe.embedding.waves, slots > 3 ? slots - 2 : 0);
}

/* Waves run along a blend of a knot's rank and its value: ranks alone would crowd a long tail into
 * a point, and values alone the bulk. */
static void fill_basis(const struct job *job, const struct embedded *feature, float *basis) {
    const struct embedding_recipe *recipe = &job->recipe.embedding;
    const float *values = job->examples->slot_values + feature->slot;
    const size_t knots = feature->slots - 1;
    const double span = MAX(1e-6, (double)values[knots - 1] - values[0]);
    for (size_t knot = 0; knot < knots; knot++)
        basis[knot * feature->terms] = values[knot];
    for (size_t wave = 1; wave < feature->terms; wave++) {
        const double size = recipe->wave_size * maths_pow((double)wave, -recipe->wave_fall);
        for (size_t knot = 0; knot < knots; knot++) {
            const double place =
                ((double)knot / (double)(knots - 1) + (values[knot] - values[0]) / span) / 2;
            basis[knot * feature->terms + wave] =
                (float)(size * maths_cos(PI * (double)wave * place));
        }
    }
}

static void start_feature(const struct job *job, const struct embedding *embedding,
                          const struct embedded *feature, struct random *random) {
    const int8_t *directions = job->examples->directions;
    const bool rises = directions && directions[feature - embedding->features];
    const struct embedding_recipe *recipe = &job->recipe.embedding;
    const float *shares = job->examples->slot_shares + feature->slot;
    float *shape = embedding->shapes.values + feature->shape;
    if (feature->terms)
        fill_basis(job, feature, embedding->bases + feature->basis);
    for (size_t i = 0; i < feature->terms * feature->width; i++) {
        const double deviation = i < feature->width ? LINE_START : WAVE_START;
        const float drawn = i == 0 ? 1 : (float)(deviation * random_normal(random));
        *shape++ = rises && i < feature->width ? 1 + fabsf(drawn) : drawn;
    }
    for (size_t i = 0; i < feature->slots * feature->width; i++) {
        const size_t slot = i / feature->width;
        const bool level = !feature->terms || slot == feature->slots - 1;
        embedding->sizes[feature->weight + i] = level ? recipe->category_size : recipe->local_size;
        if (level)
            shape[i] = (float)(LEVEL_START * sqrt(MIN(1, shares[slot] / COMMON_LEVEL)) *
                               random_normal(random));
    }
}

saep_status embedding_create(const struct job *job, const struct layer *layer,
                             struct random *random, struct embedding *embedding,
                             saep_error *error) {
    const struct embedding_recipe *recipe = &job->recipe.embedding;
    const size_t count = (size_t)job->network.input.channels;
    *embedding = (struct embedding){NEW(struct embedded, count), .feature_count = count};
    if (!embedding->features)
        return FAIL_MEMORY(error);
    struct embedded next = {0};
    for (size_t i = 0; i < count; i++) {
        next.slots = (size_t)job->network.slots[i];
        next.width = (size_t)embedding_width(job->network.slots[i], layer->units);
        next.terms = next.slots > 1 ? term_count(job, next.slot, next.slots) : 0;
        embedding->features[i] = next;
        next.slot += next.slots;
        next.weight += next.slots * next.width;
        next.basis += next.slots * next.terms;
        next.shape += (next.terms + next.slots) * next.width;
    }
    embedding->shapes = (struct tensor){next.shape, NEW_FLOATS(next.shape), .rate = recipe->rate,
                                        .decay = recipe->decay};
    embedding->scales = (struct tensor){count, NEW_FLOATS(count), .rate = recipe->scale_rate};
    embedding->bases = NEW_FLOATS(next.basis);
    embedding->sizes = NEW_FLOATS(next.weight);
    embedding->unscaled = NEW_FLOATS(next.weight);
    if (!embedding->shapes.values || !embedding->scales.values || !embedding->bases ||
        !embedding->sizes || !embedding->unscaled)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        if (i >= 32 || !(recipe->muted >> i & 1))
            start_feature(job, embedding, &embedding->features[i], random);
        embedding->scales.values[i] = 1;
    }
    TRY(tensor_prepare(&embedding->shapes, &job->recipe, error));
    return tensor_prepare(&embedding->scales, &job->recipe, error);
}

void embedding_free(struct embedding *embedding) {
    tensor_free(&embedding->shapes);
    tensor_free(&embedding->scales);
    free(embedding->shapes.values);
    free(embedding->scales.values);
    free(embedding->features);
    free(embedding->bases);
    free(embedding->sizes);
    free(embedding->unscaled);
}

void embedding_tables(const struct kernels *kernels, const struct embedding *embedding,
                      float *tables) {
    for (size_t i = 0; i < embedding->feature_count; i++) {
        const struct embedded *f = &embedding->features[i];
        const size_t size = f->slots * f->width;
        const float *coefficients = embedding->shapes.values + f->shape;
        float *unscaled = embedding->unscaled + f->weight;
        kernels->elementwise->multiply(embedding->sizes + f->weight,
                                       coefficients + f->terms * f->width, unscaled, size);
        if (f->terms)
            kernels->product->multiply(&(struct product){
                f->slots, f->width, f->terms, embedding->bases + f->basis, f->terms, 1,
                coefficients, f->width, unscaled, f->width, .accumulate = true});
        kernels->elementwise->scale(unscaled, embedding->scales.values[i], tables + f->weight,
                                    size);
    }
}

void embedding_gradients(const struct kernels *kernels, const struct embedding *embedding,
                         float *gradient) {
    for (size_t i = 0; i < embedding->feature_count; i++) {
        const struct embedded *f = &embedding->features[i];
        const size_t size = f->slots * f->width;
        float *table = gradient + f->weight, *coefficients = embedding->shapes.gradients + f->shape;
        embedding->scales.gradients[i] =
            kernels->elementwise->dot(table, embedding->unscaled + f->weight, size);
        kernels->elementwise->scale(table, embedding->scales.values[i], table, size);
        if (f->terms)
            kernels->product->multiply(
                &(struct product){f->terms, f->width, f->slots, embedding->bases + f->basis, 1,
                                  f->terms, table, f->width, coefficients, .c_row = f->width});
        kernels->elementwise->multiply(embedding->sizes + f->weight, table,
                                       coefficients + f->terms * f->width, size);
    }
}

void embedding_step(const struct kernels *kernels, const struct recipe *recipe, struct rates rates,
                    const struct embedding *embedding, float *gradient) {
    embedding_gradients(kernels, embedding, gradient);
    tensor_step(kernels, recipe, rates, &embedding->shapes, embedding->shapes.gradients);
    tensor_step(kernels, recipe, rates, &embedding->scales, embedding->scales.gradients);
    const float pull = rates.rate * recipe->embedding.scale_rate * recipe->embedding.sparsity;
    float *scales = embedding->scales.values;
    for (size_t i = 0; i < embedding->feature_count; i++)
        scales[i] -= CLAMP(scales[i], -pull, pull);
}
