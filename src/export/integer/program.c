/* From a model to its program. */
#include "base/memory.h"
#include "export/integer/compiler.h"
#include "export/integer/vector_steps.h"
#include "model/subset.h"

static void compiler_free(struct compiler *compiler) {
    buffer_free(&compiler->rooms);
    buffer_free(&compiler->uses);
    free(compiler->values);
    free(compiler->outputs);
    free(compiler->loads);
}

/* A head adds straight to the outputs, so it has values of its own only if a layer reads them. */
static void compile_layers(struct compiler *compiler) {
    const struct network *network = &compiler->model->network;
    bool first = true;
    for (int i = 0; i < network->layer_count && !compiler->refusal; i++) {
        const struct layer *layer = &network->layers[i];
        const double share = model_layer_share(compiler->model, i);
        if (share != 0)
            compile_head(compiler, layer, share, first);
        first &= share == 0;
        if (!layer->last_reader)
            continue;
        if (is_weighted(layer))
            i = compile_weighted(compiler, i);
        else
            compiler->values[i] = compile_other(compiler, layer);
    }
    if (first && !compiler->counting && !compiler->refusal)
        compiler->refusal = "no member has any weight";
}

static saep_status compile(const struct model *model, bool counting, struct program *program,
                           saep_error *error) {
    *program = (struct program){0};
    SCOPED(compiler_free)
    struct compiler compiler = {model,
                                program,
                                counting,
                                .values = NEW(struct value, (size_t)model->network.layer_count + 1),
                                .outputs =
                                    NEW(struct output, (size_t)schema_outputs(&model->schema)),
                                .loads = NEW(double, (size_t)model->network.layer_count)};
    if (!compiler.values || !compiler.outputs || !compiler.loads)
        return FAIL_MEMORY(error);
    if (!counting && !model->network.reach)
        return FAIL(error, SAEP_UNAVAILABLE,
                    "integers need the ranges of a model's layers, which this older model lacks; "
                    "fit it again, with --like to keep its designs");
    choose_ends(&compiler);
    find_loads(&compiler);
    compile_layers(&compiler);
    compile_ends(&compiler);
    place_rooms(&compiler);
    if (compiler.failed || program->halves.failed || program->bytes.failed)
        return FAIL_MEMORY(error);
    if (compiler.refusal)
        return FAIL(error, SAEP_UNAVAILABLE, "this model cannot run in integers: %s",
                    compiler.refusal);
    return vector_steps_prepare(program) ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status program_compile(const struct model *model, struct program *program, saep_error *error) {
    return compile(model, false, program, error);
}

saep_status program_measure(const struct model *model, struct program *program, saep_error *error) {
    return compile(model, true, program, error);
}

void program_free(struct program *program) {
    vector_steps_free(program);
    buffer_free(&program->words);
    buffer_free(&program->halves);
    buffer_free(&program->bytes);
}
