#include "prune/walk.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_FLOATS = 2560, /* three such blocks stay in the first cache */
    CHUNK_BLOCKS = 8     /* less work is not worth waking a thread for */
};

/* ---- The rows ---- */

static float unit_of(const struct targets *targets) {
    double low = targets->values[0], high = low;
    for (size_t row = 1; row < targets->rows; row++) {
        low = MIN(low, targets->values[row]);
        high = MAX(high, targets->values[row]);
    }
    int twos;
    (void)frexp(high > low ? high - low : high, &twos);
    return (float)ldexp(1, CLAMP(-twos, -120, 120));
}

saep_status walk_prepare(struct selector *selector, saep_error *error) {
    const struct targets *targets = &selector->targets;
    selector->isa = isa_current();
    selector->kernels = ISA_SELECT(loss_kernels, selector->isa);
    selector->kind = targets->classes && selector->settings.scores != SCORES_LOGITS
                         ? LOSS_OF_PROBABILITIES
                         : selector->settings.type->kernel;
    selector->width = (size_t)targets_outputs(targets);
    selector->padded_rows = (targets->rows + LOSS_TILE - 1) / LOSS_TILE * LOSS_TILE;
    const size_t fitting = BLOCK_FLOATS / selector->width / LOSS_TILE * LOSS_TILE;
    selector->block_rows = CLAMP(fitting, (size_t)LOSS_TILE, (size_t)LOSS_MOST_ROWS);
    selector->blocks = (targets->rows + selector->block_rows - 1) / selector->block_rows;
    selector->unit = selector->kind == LOSS_SQUARED ? unit_of(targets) : 1;
    float **arrays[] = {&selector->answers, &selector->weights, &selector->row_losses,
                        &selector->best.row_losses, &selector->attempt_best.row_losses};
    if (!(selector->answers = NEW_FLOATS(COUNT_OF(arrays) * selector->padded_rows)))
        return FAIL_MEMORY(error);
    for (size_t i = 1; i < COUNT_OF(arrays); i++)
        *arrays[i] = selector->answers + i * selector->padded_rows;

    float heaviest = targets->weights ? 0 : 1;
    for (size_t row = 0; targets->weights && row < targets->rows; row++)
        heaviest = MAX(heaviest, targets->weights[row]);
    if (!(heaviest > 0))
        return FAIL(error, SAEP_BAD_DATA, "every selection row has weight 0; give some a weight");
    double sum = 0, squares = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const float weight = targets->weights ? targets->weights[row] / heaviest : 1;
        selector->answers[row] = (float)targets_at(targets, row);
        selector->weights[row] = weight;
        sum += weight;
        squares += (double)weight * weight;
    }
    selector->total_weight = sum;
    selector->effective_rows = sum * sum / squares;
    return SAEP_OK;
}

/* ---- Walking the blocks ---- */

const float *visit_fetch(const struct visit *visit, const struct base_model *source) {
    const size_t width = visit->block.width;
    if (source->outputs && visit->rows == visit->block.rows)
        return source->outputs + visit->first * width;
    memset(visit->fetched, 0, visit->floats * sizeof(float));
    if (source->outputs)
        memcpy(visit->fetched, source->outputs + visit->first * width,
               visit->rows * width * sizeof(float));
    else
        for (size_t row = 0; row < visit->rows; row++)
            visit->fetched[row * width + (size_t)source->votes[visit->first + row]] = 1;
    return visit->fetched;
}

void visit_look_ahead(const struct pass *pass, struct visit *visit, const struct base_model *source,
                      size_t blocks) {
    const size_t first = visit->first + blocks * pass->selector->block_rows;
    struct loss_block *block = &visit->block;
    if (source->outputs && block->ahead_count < LOSS_AHEAD &&
        first + block->rows <= pass->selector->targets.rows)
        block->ahead[block->ahead_count++] = source->outputs + first * block->width;
}

void visit_look_ahead_to_terms(const struct pass *pass, struct visit *visit) {
    for (int i = 0; i < pass->term_count; i++)
        visit_look_ahead(pass, visit, &pass->terms[i].source, 1);
}

static void walk_chunk(void *context, size_t chunk) {
    const struct pass *pass = context;
    const struct selector *selector = pass->selector;
    const size_t block_floats = selector->block_rows * selector->width;
    struct visit visit = {.sums = selector->sums + chunk * pass->sum_count};
    visit.mixed = selector->scratch + (size_t)run_thread(pass->run) * pass->thread_floats;
    visit.spare = visit.mixed + block_floats;
    visit.fetched = visit.spare + block_floats;
    visit.extra = visit.fetched + block_floats;
    const size_t end = selector->blocks * (chunk + 1) / pass->chunks;
    for (visit.index = selector->blocks * chunk / pass->chunks; visit.index < end; visit.index++) {
        visit.first = visit.index * selector->block_rows;
        visit.rows = MIN(selector->block_rows, selector->targets.rows - visit.first);
        visit.block = (struct loss_block){
            .kind = selector->kind,
            .rows = MIN(selector->block_rows, selector->padded_rows - visit.first),
            .width = selector->width,
            .answers = selector->answers + visit.first,
            .weights = selector->weights + visit.first,
            .unit = selector->unit,
            .scratch = visit.extra + pass->extra_floats};
        visit.floats = visit.block.rows * selector->width;
        for (int i = 0; i < pass->term_count && !pass->unmixed; i++)
            selector->kernels->add(visit.mixed, i ? visit.mixed : NULL, pass->terms[i].amount,
                                   visit_fetch(&visit, &pass->terms[i].source), visit.floats);
        pass->visit(pass, &visit);
    }
}

saep_status pass_walk(struct pass *pass, saep_error *error) {
    struct selector *selector = pass->selector;
    TRY(run_check(pass->run, error));
    pass->chunks = CLAMP(selector->blocks / CHUNK_BLOCKS, 1U, (size_t)MOST_CHUNKS);
    pass->thread_floats =
        (3 * selector->block_rows + (size_t)2 * LOSS_TILE) * selector->width + pass->extra_floats;
    const size_t floats = pass->thread_floats * (size_t)run_threads(pass->run);
    if (floats > selector->scratch_floats) {
        free(selector->scratch);
        selector->scratch = NEW_FLOATS(floats);
        selector->scratch_floats = selector->scratch ? floats : 0;
    }
    const size_t sums = pass->chunks * pass->sum_count + 1;
    if (!selector->scratch ||
        !memory_reserve(&selector->sums, &selector->sums_capacity, sums, sizeof(double)))
        return FAIL_MEMORY(error);
    memset(selector->sums, 0, sums * sizeof(double));
    run_each(pass->run, pass->chunks, walk_chunk, pass);
    for (size_t chunk = 1; chunk < pass->chunks; chunk++)
        for (size_t i = 0; i < pass->sum_count; i++)
            selector->sums[i] += selector->sums[chunk * pass->sum_count + i];
    return SAEP_OK;
}

double pass_loss_scale(const struct selector *selector) {
    return 1 / (selector->total_weight * selector->unit * selector->unit);
}

struct outcome pass_outcome(const struct selector *selector, const double *sums) {
    const double loss = sums[0] * pass_loss_scale(selector);
    return (struct outcome){isnan(loss) ? INFINITY : loss, sums[1] / selector->total_weight};
}

void pass_list_terms(struct pass *pass, const struct ensemble *ensemble, double divisor) {
    pass->terms = pass->selector->room.terms;
    for (int i = 0; i < ensemble->size; i++)
        if (ensemble->weights[i] > 0)
            pass->terms[pass->term_count++] =
                (struct term){pass->selector->entries[ensemble->ids[i]].model,
                              (float)(ensemble->weights[i] / divisor)};
}
