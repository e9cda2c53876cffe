/* The functions of the C export, as text. `$` stands for the prefix and `@` for it in capitals. */
#include "export/c/parts.h"

// clang-format off
static const char BITS[] =
    "\n"
    "static float from_bits(uint32_t bits) {\n"
    "    union {\n"
    "        uint32_t bits;\n"
    "        float value;\n"
    "    } both;\n"
    "    both.bits = bits;\n"
    "    return both.value;\n"
    "}\n"
    "\n"
    "/* To seven digits, for x up to 0. */\n"
    "static float exponential(float x) {\n"
    "    if (!(x > -80.0f))\n"
    "        return 0.0f;\n"
    "    const int twos = (int)(x * 1.44269504f - 0.5f);\n"
    "    const float rest = x - (float)twos * 0.693359375f + (float)twos * 2.12194440e-4f;\n"
    "    float sum = 1.0f;\n"
    "    for (int n = 7; n > 0; n--)\n"
    "        sum = 1.0f + sum * rest / (float)n;\n"
    "    return sum * from_bits((uint32_t)(twos + 127) << 23);\n"
    "}\n"
    "\n"
    "/* How far each table has been read. */\n"
    "struct cursor {\n"
    "    const word *step;\n"
    "    const weight_type *weight;\n"
    "    const bias_type *bias;\n"
    "    size_t scale;\n"
    "};\n";

static const char HALF[] =
    "\n"
    "static float from_half(uint16_t half) {\n"
    "    const uint32_t rest = half & 0x7fffu;\n"
    "    const float size =\n"
    "        rest < 0x400u ? (float)rest / 16777216.0f : from_bits((rest << 13) + 0x38000000u);\n"
    "    return half & 0x8000u ? -size : size;\n"
    "}\n";

static const char READ_F32[] =
    "\n"
    "#define WEIGHT(stored) (stored)\n"
    "#define BIAS(stored) (stored)\n"
    "#define NEXT_SCALE(at) 1.0f\n";

static const char READ_F16[] =
    "\n"
    "#define WEIGHT(stored) from_half(stored)\n"
    "#define BIAS(stored) from_half(stored)\n"
    "#define NEXT_SCALE(at) 1.0f\n";

static const char READ_INT8[] =
    "\n"
    "#define WEIGHT(stored) ((float)(stored))\n"
    "#define BIAS(stored) from_half(stored)\n"
    "#define NEXT_SCALE(at) from_bits((uint32_t)SCALES[(at)->scale++] << 16)\n";

static const char SUMS[] =
    "\n"
    "/* out[units] += in[inputs] * weights[inputs][units] */\n"
    "static void accumulate(const float *in, size_t inputs, const weight_type *weights, size_t units,\n"
    "                       float *out) {\n"
    "    for (size_t i = 0; i < inputs; i++, weights += units) {\n"
    "        const float x = in[i];\n"
    "        if (x > 0.0f || x < 0.0f)\n"
    "            for (size_t unit = 0; unit < units; unit++)\n"
    "                out[unit] += x * WEIGHT(weights[unit]);\n"
    "    }\n"
    "}\n"
    "\n"
    "static float activate(float x, word activation) {\n"
    "    if (activation == APPLY_NONE || activation == APPLY_RELU)\n"
    "        return activation == APPLY_RELU && x < 0.0f ? 0.0f : x;\n"
    "    const float small = exponential(x < 0.0f ? x : -x);\n"
    "    const float sigmoid = (x < 0.0f ? small : 1.0f) / (1.0f + small);\n"
    "    return activation == APPLY_SILU ? x * sigmoid : sigmoid;\n"
    "}\n"
    "\n"
    "/* Scales out[points][units], adds the biases and applies the activation. */\n"
    "static void complete(struct cursor *at, size_t points, size_t units, word activation, float *out) {\n"
    "    for (size_t unit = 0; unit < units; unit++) {\n"
    "        const float scale = NEXT_SCALE(at), bias = BIAS(*at->bias++);\n"
    "        for (size_t i = unit; i < points * units; i += units)\n"
    "            out[i] = activate(out[i] * scale + bias, activation);\n"
    "    }\n"
    "}\n";

static const char DENSE[] =
    "\n"
    "/* units, activation, sources; then each source's place and size */\n"
    "static void dense(struct cursor *at, const float *work, float *out) {\n"
    "    const size_t units = *at->step++;\n"
    "    const word activation = *at->step++;\n"
    "    for (size_t unit = 0; unit < units; unit++)\n"
    "        out[unit] = 0.0f;\n"
    "    for (size_t sources = *at->step++; sources > 0; sources--, at->step += 2) {\n"
    "        accumulate(work + at->step[0], at->step[1], at->weight, units, out);\n"
    "        at->weight += at->step[1] * units;\n"
    "    }\n"
    "    complete(at, 1, units, activation, out);\n"
    "}\n";

static const char EMBED[] =
    "\n"
    "/* the most values per feature */\n"
    "static void embed(struct cursor *at, const float *positions, float *out) {\n"
    "    const size_t most = *at->step++;\n"
    "    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES / 3; i++) {\n"
    "        const size_t slots = FEATURES[3 * i + 2], slot = (size_t)positions[i];\n"
    "        const size_t width = slots < 3 ? 1 : slots - 2 < most ? slots - 2 : most;\n"
    "        const size_t next = slot + 1 < slots ? slot + 1 : slot;\n"
    "        const float rest = positions[i] - (float)slot, scale = NEXT_SCALE(at);\n"
    "        for (size_t k = 0; k < width; k++) {\n"
    "            const float low = WEIGHT(at->weight[slot * width + k]);\n"
    "            *out++ = scale * (low + rest * (WEIGHT(at->weight[next * width + k]) - low));\n"
    "        }\n"
    "        at->weight += slots * width;\n"
    "    }\n"
    "}\n";

static const char CONVOLVE[] =
    "\n"
    "/* units, activation; the source's place, height, width and channels. 3 x 3, padded with zeros. */\n"
    "static void convolve(struct cursor *at, const float *work, float *out) {\n"
    "    const word *step = at->step;\n"
    "    const size_t units = step[0], height = step[3], width = step[4], channels = step[5];\n"
    "    for (size_t point = 0; point < height * width; point++) {\n"
    "        float *sums = out + point * units;\n"
    "        for (size_t unit = 0; unit < units; unit++)\n"
    "            sums[unit] = 0.0f;\n"
    "        for (size_t tap = 0; tap < 9; tap++) {\n"
    "            const size_t y = point / width + tap / 3 - 1, x = point % width + tap % 3 - 1;\n"
    "            if (y < height && x < width) /* -1 wraps round */\n"
    "                accumulate(work + step[2] + (y * width + x) * channels, channels,\n"
    "                           at->weight + tap * channels * units, units, sums);\n"
    "        }\n"
    "    }\n"
    "    complete(at, height * width, units, step[1], out);\n"
    "    at->weight += 9 * channels * units;\n"
    "    at->step += 6;\n"
    "}\n";

static const char POOL[] =
    "\n"
    "/* the source's place, height, width and channels. The largest of each 2 x 2. */\n"
    "static void pool(struct cursor *at, const float *work, float *out) {\n"
    "    const size_t height = at->step[1], width = at->step[2], channels = at->step[3];\n"
    "    for (size_t point = 0; point < (height / 2) * (width / 2); point++) {\n"
    "        const size_t y = point / (width / 2) * 2, x = point % (width / 2) * 2;\n"
    "        const float *in = work + at->step[0] + (y * width + x) * channels;\n"
    "        for (size_t k = 0; k < channels; k++, out++) {\n"
    "            *out = in[k];\n"
    "            for (size_t tap = 1; tap < 4; tap++) {\n"
    "                const float value = in[(tap / 2 * width + tap % 2) * channels + k];\n"
    "                *out = value > *out ? value : *out;\n"
    "            }\n"
    "        }\n"
    "    }\n"
    "    at->step += 4;\n"
    "}\n";

static const char MEAN[] =
    "\n"
    "/* the source's place, height, width and channels */\n"
    "static void mean(struct cursor *at, const float *work, float *out) {\n"
    "    const size_t points = (size_t)at->step[1] * at->step[2], channels = at->step[3];\n"
    "    for (size_t k = 0; k < channels; k++) {\n"
    "        float sum = 0.0f;\n"
    "        for (size_t point = 0; point < points; point++)\n"
    "            sum += work[at->step[0] + point * channels + k];\n"
    "        out[k] = sum / (float)points;\n"
    "    }\n"
    "    at->step += 4;\n"
    "}\n";

static const char ADD[] =
    "\n"
    "/* two places; their height, width and channels */\n"
    "static void add(struct cursor *at, const float *work, float *out) {\n"
    "    for (size_t i = 0; i < (size_t)at->step[2] * at->step[3] * at->step[4]; i++)\n"
    "        out[i] = work[at->step[0] + i] + work[at->step[1] + i];\n"
    "    at->step += 5;\n"
    "}\n";

static const char RUN_START[] =
    "\n"
    "/* From the input at the start of `work` to the weighted sum of the members. */\n"
    "static void run(float *work, float *out) {\n"
    "    struct cursor at = {STEPS, WEIGHTS, BIASES, 0};\n"
    "    const float *share = SHARES;\n"
    "    for (size_t k = 0; k < @_OUTPUTS; k++)\n"
    "        out[k] = 0.0f;\n"
    "    while (*at.step != STEP_END) {\n"
    "        const word kind = *at.step++;\n"
    "        float *place = work + *at.step++;\n";

static const char RUN_END[] =
    "        if (kind == STEP_OUTPUT) {\n"
    "            for (size_t k = 0; k < @_OUTPUTS; k++)\n"
    "                out[k] += *share * place[k];\n"
    "            share++;\n"
    "        }\n"
    "    }\n"
    "    for (size_t k = 0; k < @_OUTPUTS; k++)\n"
    "        out[k] = FINISH[0] * out[k] + FINISH[1];\n"
    "}\n";

static const char CLASSIFY[] =
    "\n"
    "static void finish(float *out) {\n"
    "    float largest = out[0], sum = 0.0f;\n"
    "    for (size_t k = 1; k < @_OUTPUTS; k++)\n"
    "        largest = out[k] > largest ? out[k] : largest;\n"
    "    for (size_t k = 0; k < @_OUTPUTS; k++)\n"
    "        sum += out[k] = exponential(out[k] - largest);\n"
    "    for (size_t k = 0; k < @_OUTPUTS; k++)\n"
    "        out[k] /= sum;\n"
    "}\n"
    "\n"
    "const char *$_class_name(int index) {\n"
    "    const unsigned char *name = CLASSES;\n"
    "    if (index < 0 || index >= @_OUTPUTS)\n"
    "        return NULL;\n"
    "    while (index > 0)\n"
    "        index -= *name++ == 0;\n"
    "    return (const char *)name;\n"
    "}\n";

static const char REGRESS[] =
    "\n"
    "static void finish(float *out) {\n"
    "    *out = *out < FINISH[2] ? FINISH[2] : *out > FINISH[3] ? FINISH[3] : *out;\n"
    "}\n";

static const char CALENDAR[] =
    "\n"
    "/* Proleptic Gregorian, in years that begin in March. */\n"
    "static float calendar(float days, word part) {\n"
    "    days = days < -1e7f ? -1e7f : days > 1e7f ? 1e7f : days;\n"
    "    const int32_t whole = (int32_t)days - ((float)(int32_t)days > days);\n"
    "    if (part == TAKE_HOUR)\n"
    "        return 24.0f * (days - (float)whole);\n"
    "    if (part == TAKE_WEEKDAY)\n"
    "        return (float)((whole % 7 + 10) % 7);\n"
    "    const int32_t of_era = ((whole + 719468) % 146097 + 146097) % 146097;\n"
    "    const int32_t year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;\n"
    "    const int32_t of_year = of_era - (365 * year + year / 4 - year / 100);\n"
    "    const int32_t month = (5 * of_year + 2) / 153;\n"
    "    return (float)(part == TAKE_DAY ? of_year - (153 * month + 2) / 5 + 1 : (month + 2) % 12 + 1);\n"
    "}\n";

static const char NO_CALENDAR[] =
    "\n"
    "#define calendar(days, part) (days) /* this model reads no dates */\n";

static const char TABLE[] =
    "\n"
    "/* The place of `text` among the next `count` levels, or else `count`. Moves past them all. */\n"
    "static size_t find_level(const unsigned char **levels, size_t count, const char *text) {\n"
    "    size_t found = count;\n"
    "    for (size_t i = 0; i < count; i++) {\n"
    "        const unsigned char *level = *levels, *wanted = (const unsigned char *)text;\n"
    "        for (; wanted && *level && *level == *wanted; wanted++)\n"
    "            level++;\n"
    "        if (wanted && *level == *wanted)\n"
    "            found = i;\n"
    "        while (*level)\n"
    "            level++;\n"
    "        *levels = level + 1;\n"
    "    }\n"
    "    return found;\n"
    "}\n"
    "\n"
    "/* Where a number lies among `count` knots; `count` if it is missing. */\n"
    "static float find_position(const float *knots, size_t count, float value, word part) {\n"
    "    if (!(value >= -3.40282347e38f && value <= 3.40282347e38f))\n"
    "        return (float)count;\n"
    "    if (part != TAKE_VALUE)\n"
    "        value = calendar(value, part);\n"
    "    size_t i = 0;\n"
    "    while (i + 1 < count && knots[i + 1] <= value)\n"
    "        i++;\n"
    "    if (i + 1 == count || value <= knots[i])\n"
    "        return (float)i;\n"
    "    /* Halves, so that no difference overflows. */\n"
    "    return (float)i + (0.5f * value - 0.5f * knots[i]) / (0.5f * knots[i + 1] - 0.5f * knots[i]);\n"
    "}\n"
    "\n"
    "void PREDICT(const float *numbers, const char *const *categories, float *out, float *work) {\n"
    "    const float *knots = KNOTS;\n"
    "    const unsigned char *levels = LEVELS;\n"
    "    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES / 3; i++) {\n"
    "        const word part = FEATURES[3 * i], input = FEATURES[3 * i + 1];\n"
    "        const size_t count = (size_t)FEATURES[3 * i + 2] - 1;\n"
    "        if (part == TAKE_LEVEL) {\n"
    "            work[i] = (float)find_level(&levels, count, categories ? categories[input] : NULL);\n"
    "        } else {\n"
    "            work[i] = numbers ? find_position(knots, count, numbers[input], part) : (float)count;\n"
    "            knots += count;\n"
    "        }\n"
    "    }\n"
    "    run(work, out);\n"
    "    finish(out);\n"
    "}\n"
    "\n"
    "void $_predict(const float *numbers, const char *const *categories, float *out) {\n"
    "    float work[@_WORK_FLOATS];\n"
    "    $_predict_in(numbers, categories, out, work);\n"
    "}\n";

static const char PICTURE[] =
    "\n"
    "void PREDICT(const unsigned char *pixels, float *out, float *work) {\n"
    "    for (size_t i = 0; i < (size_t)@_HEIGHT * @_WIDTH * @_CHANNELS; i++)\n"
    "        work[i] = (float)pixels[i] * (1.0f / 255.0f);\n"
    "    run(work, out);\n"
    "    finish(out);\n"
    "}\n"
    "\n"
    "void $_predict(const unsigned char *pixels, float *out) {\n"
    "    float work[@_WORK_FLOATS];\n"
    "    $_predict_in(pixels, out, work);\n"
    "}\n";

static const char TABLE_ORIGINS[] =
    "\n"
    "void $_predict_in(const float *numbers, const char *const *categories, float *out, float *work) {\n"
    "    float *relative = work + @_WORK_FLOATS - @_NUMBERS;\n"
    "    for (size_t i = 0; numbers && i != @_NUMBERS; i++)\n"
    "        relative[i] = numbers[i] - ORIGINS[2 * i + 2] - ORIGINS[2 * i + 3];\n"
    "    $_predict_relative(numbers ? relative : NULL, categories, out, work);\n"
    "    *out = *out + ORIGINS[1] + ORIGINS[0];\n"
    "}\n";

static const char PICTURE_ORIGIN[] =
    "\n"
    "void $_predict_in(const unsigned char *pixels, float *out, float *work) {\n"
    "    $_predict_relative(pixels, out, work);\n"
    "    *out = *out + ORIGINS[1] + ORIGINS[0];\n"
    "}\n";
// clang-format on

static const struct {
    const char *code, *step, *function;
} LAYERS[LAYER_KIND_COUNT] = {
    [LAYER_EMBED] = {EMBED, "EMBED", "embed"},
    [LAYER_DENSE] = {DENSE, "DENSE", "dense"},
    [LAYER_CONVOLUTION] = {CONVOLVE, "CONVOLVE", "convolve"},
    [LAYER_MAX_POOL] = {POOL, "POOL", "pool"},
    [LAYER_GLOBAL_MEAN] = {MEAN, "MEAN", "mean"},
    [LAYER_ADD] = {ADD, "ADD", "add"},
};

saep_status c_code_check(const struct model *model, saep_error *error) {
    for (int i = 0; i < model->network.layer_count; i++)
        if (!LAYERS[model->network.layers[i].kind].code)
            return FAIL(error, SAEP_UNAVAILABLE, "cannot export a %s layer to C",
                        layer_kind_name(model->network.layers[i].kind));
    return SAEP_OK;
}

bool c_has_origins(const struct schema *schema) {
    bool any = schema->conversion.origin != 0;
    for (size_t i = 0; i < schema->input_count; i++)
        any = any || schema->inputs[i].conversion.origin != 0;
    return any;
}

void c_code_write(const struct model *model, const char *prefix, struct buffer *source) {
    static const char *const READS[PRECISION_COUNT] = {READ_F32, READ_F16, READ_INT8};
    bool used[LAYER_KIND_COUNT] = {0}, dates = false;
    for (int i = 0; i < model->network.layer_count; i++)
        used[model->network.layers[i].kind] = true;
    for (int i = 0; i < model->features.count; i++)
        dates |= model->features.items[i].part != PART_VALUE;
    buffer_text(source, BITS);
    buffer_text(source, model->precision == PRECISION_F32 ? "" : HALF);
    buffer_text(source, READS[model->precision]);
    buffer_text(source, used[LAYER_DENSE] || used[LAYER_CONVOLUTION] ? SUMS : "");
    for (int kind = 0; kind < LAYER_KIND_COUNT; kind++)
        buffer_text(source, used[kind] ? LAYERS[kind].code : "");
    c_add_template(source, RUN_START, prefix);
    for (int kind = 0; kind < LAYER_KIND_COUNT; kind++)
        if (used[kind])
            buffer_print(source,
                         "        if (kind == STEP_%s)\n            %s(&at, work, place);\n",
                         LAYERS[kind].step, LAYERS[kind].function);
    c_add_template(source, RUN_END, prefix);
    c_add_template(source, model->schema.class_count ? CLASSIFY : REGRESS, prefix);
    if (model->features.count)
        buffer_text(source, dates ? CALENDAR : NO_CALENDAR);
    const bool origins = c_has_origins(&model->schema);
    buffer_print(source, "\n#define PREDICT %s_predict_%s\n", prefix, origins ? "relative" : "in");
    c_add_template(source, model->features.count ? TABLE : PICTURE, prefix);
    if (origins)
        c_add_template(source, model->features.count ? TABLE_ORIGINS : PICTURE_ORIGIN, prefix);
}
