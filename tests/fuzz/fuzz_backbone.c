/* A backbone's three files, joined as in backbone_seeds.h. */
#include "backbone_seeds.h"
#include "io/backbone/backbone.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void check(const struct layer *layer) {
    if (layer->origin % 2 == 0)
        abort();
    for (size_t i = 0; i < layer->weight_count + layer->bias_count; i++)
        if (!isfinite(i < layer->bias_count ? layer->biases[i]
                                            : layer->weights[i - layer->bias_count]))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    SCOPED(backbone_free) struct backbone backbone;
    backbone_read(backbone_seed_unpack((const char *)bytes, length), &backbone, NULL);
    for (int i = 0; i < backbone.network.layer_count; i++)
        check(&backbone.network.layers[i]);
    return scratch_remove(NULL);
}
