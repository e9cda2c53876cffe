/* Runs a timm folder in the engine, on one thread, for backbones.py.
 *     backbones features FOLDER SIDE   floats: pictures[][side][side][3] in, their features out
 *     backbones predict FOLDER SIDE ROWS   ROWS at a time; 0: as many as the engine chooses
 *     backbones train FOLDER SIDE ROWS BLOCKS   up to that many residual blocks, all trained
 * Times are the least processor seconds for a picture, as JSON. LAYERS=1 also lists each layer's.
 */
#include "base/denormals.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/backbone/backbone.h"
#include "net/engine.h"

#include <stdio.h>
#include <time.h>

enum { LEAST_REPEATS = 3 };
enum phase { PACK, FORWARD, BACKWARD, PHASES };
static const double SECONDS = 0.3;

static saep_error error;

static void require(bool holds) {
    if (holds)
        return;
    fprintf(stderr, "%s\n", error.message[0] ? error.message : "out of memory");
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int number(const char *text) {
    return (int)strtol(text, NULL, 10);
}

/* The backbone's layers at another size, without weights if they are to be trained. */
static struct network resized(const struct network *from, int side, int blocks) {
    struct network network;
    require(network_create((struct shape){side, side, 3}, NULL, &network, &error) == SAEP_OK);
    for (int i = 0, added = 0; i < from->layer_count && (!blocks || added < blocks); i++) {
        require(network_append(&network, layer_plan_of(&from->layers[i]), &error) == SAEP_OK);
        if (!blocks || i == 0)
            require(layer_copy_parameters(&network.layers[i], &from->layers[i], &error) == SAEP_OK);
        added += from->layers[i].kind == LAYER_ADD;
    }
    return network;
}

static struct pass last_pass(const struct workspace *workspace) {
    return engine_pass(workspace, workspace->engine->plan.network->layer_count - 1);
}

static void write_features(struct workspace workspace) {
    const size_t picture = shape_size(workspace.engine->plan.network->input) * sizeof(float);
    while ((workspace.rows = fread(workspace.memory, picture, workspace.engine->rows, stdin))) {
        engine_forward(&workspace);
        const struct pass head = last_pass(&workspace);
        fwrite(head.output, shape_size(head.layer->shape) * sizeof(float), head.rows, stdout);
    }
}

static void randomise(float *values, size_t count) {
    struct random random = {0};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_uniform(&random);
}

/* What a step does to a layer besides its passes, but for the optimiser's own work. */
static void repack(const struct pass *pass, const struct engine *engine, int layer, float *room) {
    if (layer_type(pass->layer)->unpack_gradient)
        layer_type(pass->layer)->unpack_gradient(pass, room);
    engine_pack(engine, layer, room);
}

/* `least`, if given, gets each layer's time. */
static void run_phase(const struct workspace *workspace, enum phase phase, float *room,
                      double *least) {
    const struct plan *plan = &workspace->engine->plan;
    for (int step = 0; step < plan->network->layer_count; step++) {
        const int i = phase == BACKWARD ? plan->network->layer_count - 1 - step : step;
        if (plan->steps[i].host != i || (phase != FORWARD && !plan->steps[i].trained))
            continue;
        const struct pass pass = engine_pass(workspace, i);
        const double began = least ? now() : 0;
        if (phase == PACK)
            repack(&pass, workspace->engine, i, room);
        else if (phase == FORWARD)
            layer_type(pass.layer)->forward(&pass);
        else
            layer_type(pass.layer)->backward(&pass);
        if (!least)
            continue;
        const double seconds = (now() - began) / (double)workspace->rows;
        double *best = &least[i * PHASES + phase];
        *best = *best > 0 ? MIN(*best, seconds) : seconds;
    }
}

static void list_layers(const struct network *network, const double *least) {
    for (int i = 0; i < network->layer_count; i++, least += PHASES) {
        const struct layer *layer = &network->layers[i];
        const double products =
            (double)layer->weight_count * layer->shape.height * layer->shape.width;
        if (least[FORWARD] > 0)
            fprintf(
                stderr, "%3d %-11s %d/%d %3d x %4d > %4d  us: %5.0f %5.0f %5.0f  %4.0f GFLOPS\n", i,
                layer_kind_name(layer->kind), layer->window.down.size, layer->window.down.stride,
                layer->shape.height, network_source_shape(network, layer->sources[0]).channels,
                layer->shape.channels, 1e6 * least[PACK], 1e6 * least[FORWARD],
                1e6 * least[BACKWARD], 2e-9 * products / least[FORWARD]);
    }
}

static double time_steps(const struct workspace *workspace, bool training) {
    const struct network *network = workspace->engine->plan.network;
    const struct pass head = last_pass(workspace);
    OWNED double *layers = NEW(double, (size_t)network->layer_count *PHASES);
    OWNED float *room = NEW_FLOATS(training ? network_parameters(network) : 0);
    require(layers && room);
    const bool listed = getenv("LAYERS");
    double least = 0, total = 0;
    for (int repeat = 0; repeat < LEAST_REPEATS || total < SECONDS; repeat++) {
        randomise(workspace->memory, workspace->rows * shape_size(network->input));
        if (training)
            randomise(head.output_gradient, head.rows * shape_size(head.layer->shape));
        const double began = now();
        for (enum phase phase = PACK; phase < PHASES; phase++)
            run_phase(workspace, phase, room, listed ? layers : NULL);
        const double seconds = now() - began;
        least = repeat ? MIN(least, seconds) : seconds;
        total += seconds;
    }
    if (listed)
        list_layers(network, layers);
    return least / (double)workspace->rows;
}

int main(int count, char **arguments) {
    const bool features = count == 4, training = count == 6;
    if (count < 4 || count > 6) {
        fprintf(stderr, "usage: backbones features|predict|train FOLDER SIDE [ROWS [BLOCKS]]\n");
        return 2;
    }
    denormals_flush();
    SCOPED(backbone_free) struct backbone backbone;
    const double began = now();
    require(backbone_read(arguments[2], &backbone, &error) == SAEP_OK);
    const double reading = now() - began;
    const size_t rows = features ? 0 : (size_t)number(arguments[4]);
    SCOPED(network_free)
    struct network network =
        resized(&backbone.network, number(arguments[3]), training ? number(arguments[5]) : 0);
    SCOPED(engine_free) struct engine engine;
    const double built = now();
    require(engine_create(&network, training ? rows : 0, &engine, &error) == SAEP_OK);
    const double creating = now() - built;
    for (int i = 1; training && i < network.layer_count; i++)
        require(layer_copy_parameters(&network.layers[i], &backbone.network.layers[i], &error) ==
                SAEP_OK);
    OWNED float *memory = NEW_FLOATS(engine.floats);
    require(memory);
    const struct workspace workspace = {&engine, memory,
                                        rows ? MIN(rows, engine.rows) : engine.rows, .fresh = true};
    if (features)
        write_features(workspace);
    else
        printf("{\"read\": %g, \"create\": %g, \"rows\": %zu, \"seconds\": %g}\n", reading,
               creating, workspace.rows, time_steps(&workspace, training));
    return 0;
}
