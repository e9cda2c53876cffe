/* A signal's spectrum, as another signal whose time is the frequency: see signal_features.h. */
#include "base/maths.h"
#include "data/signals/fourier.h"
#include "net/layer.h"
#include "net/signal_features.h"

static const double SAMPLE_WORK = 50; /* in the units of batch.values */

static const char *measure(const struct network *network, struct layer *layer) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    layer->shape =
        (struct shape){(int)spectrum_frame((size_t)in.height) / 2 + 1, 1, (int)signal_channels(in)};
    return in.height >= LEAST_LENGTH ? NULL : "its input is too short for a spectrum";
}

static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    enum { PRODUCTS = 16 }; /* for a sample of a frame */
    const size_t length = (size_t)network_source_shape(network, layer->sources[0]).height;
    const double samples =
        (double)(spectrum_frames(length) * spectrum_frame(length)) * layer->shape.channels;
    cost->products += PRODUCTS * samples;
    cost->batch.values += SAMPLE_WORK * samples;
}

static size_t frame_of(const struct pass *pass) {
    return spectrum_frame((size_t)pass_source_shape(pass, 0).height);
}

static struct needs needs(const struct pass *pass) {
    return (struct needs){.packed = frame_of(pass), .scratch = 2 * frame_of(pass)};
}

static void pack(const struct pass *pass) {
    fourier_cosines(frame_of(pass), pass->packed);
}

static void forward(const struct pass *pass) {
    const size_t length = (size_t)pass_source_shape(pass, 0).height, frame = frame_of(pass);
    const size_t channels = (size_t)pass->layer->shape.channels, bins = frame / 2 + 1;
    const size_t frames = spectrum_frames(length);
    for (size_t i = 0; i < pass->rows * channels; i++) {
        const float *in = pass_input(pass, 0) + i / channels * length * channels + i % channels;
        float *out = pass->output + i / channels * bins * channels + i % channels;
        for (size_t f = 0; f < frames; f++) {
            for (size_t t = 0, start = spectrum_start(length, f); t < frame; t++)
                pass->scratch[t] = in[(start + t) * channels];
            fourier_power(pass->packed, frame, pass->scratch);
            for (size_t bin = 0; bin < bins; bin++)
                out[bin * channels] = (f ? out[bin * channels] : 0) + pass->scratch[bin];
        }
        for (size_t at = 0; at < bins * channels; at += channels)
            out[at] = (float)maths_log(out[at] / (float)(frames * frame) + SPECTRUM_FLOOR);
    }
}

const struct layer_type SPECTRUM_LAYER = {"spectrum",     'z',         1, 1, measure, cost, forward,
                                          .needs = needs, .pack = pack};
