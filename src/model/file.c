#include "model/file.h"

#include "base/files.h"
#include "base/memory.h"
#include "model/history.h"
#include "model/metadata.h"
#include "model/migration.h"
#include "model/ranges_text.h"
#include "net/forest.h"
#include "net/layer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are copied as they lie");

#define FORMAT_VERSION "5"
#define FORMAT_MARK "{\"__metadata__\":{\"format\":\"saep\""
#define BEFORE_CHECKSUM FORMAT_MARK ",\"version\":\"" FORMAT_VERSION "\",\"checksum\":\""

enum {
    LENGTH_BYTES = 8, /* of the header's length, which comes first */
    CHECKSUM_AT = LENGTH_BYTES + sizeof BEFORE_CHECKSUM - 1,
    CHECKSUM_DIGITS = 8,
    MOST_HEADER_BYTES = 100000000 /* safetensors' own limit */
};

/* Widest first, so that each is aligned. */
enum tensor {
    MIXING,
    KNOTS,
    TREES,
    BIASES,
    SCALES,
    WEIGHTS,
    TABLES,
    SUMMARY,
    HISTORY,
    TENSOR_COUNT
};

/* The tensor "mixing" has these, then the members' weights. */
enum { MIX_SCALE, MIX_SHIFT, MIX_LOW, MIX_HIGH, MIX_DISAGREEMENT, MIX_WEIGHTS };

/* Two classes have no least and most, so their rule takes those places and none of a budget. */
enum { MIX_FIRST_POSITIVE = MIX_LOW, MIX_THRESHOLD = MIX_HIGH };

_Static_assert(sizeof(struct feature_summary) == 10, "summaries are copied as they lie");

struct layout {
    struct stored stored; /* counts only */
    size_t counts[TENSOR_COUNT];
    size_t starts[TENSOR_COUNT + 1]; /* bytes after the header */
};

static size_t knot_count(const struct model *model, const struct feature *feature) {
    const enum input_kind kind = model->schema.inputs[feature->input].kind;
    return kind_traits(kind)->features == FEATURES_LEVELS && !feature_is_statistic(feature)
               ? 0
               : (size_t)feature->slots - 1;
}

static struct layout lay_out(const struct model *model, size_t history_bytes) {
    const struct stored stored =
        stored_measure(&model->network, 0, model->network.layer_count, model->precision);
    struct layout layout = {stored,
                            {MIX_WEIGHTS + (size_t)model->member_count, 0, 0, stored.bias_count,
                             stored.scale_count, stored.weight_count, 0, 0, history_bytes},
                            {0}};
    if (model->summary)
        layout.counts[SUMMARY] = (size_t)model->features.count * sizeof *model->summary;
    for (int i = 0; i < model->features.count; i++) {
        layout.counts[KNOTS] += knot_count(model, &model->features.items[i]);
        layout.counts[TABLES] += (size_t)model->features.items[i].statistic.buckets;
    }
    for (int i = 0; i < model->network.layer_count; i++)
        layout.counts[TREES] += layer_words(&model->network.layers[i]);
    const size_t widths[TENSOR_COUNT] = {8, 4,
                                         4, precision_bias_bytes(model->precision),
                                         2, precision_weight_bytes(model->precision),
                                         1, 1,
                                         1};
    for (int i = 0; i < TENSOR_COUNT; i++)
        layout.starts[i + 1] = layout.starts[i] + layout.counts[i] * widths[i];
    return layout;
}

/* Everything before the tensors, with zeros for the checksum. */
static saep_status write_header(const struct model *model, const struct layout *layout,
                                struct buffer *file, saep_error *error) {
    static const char *const NAMES[] = {"mixing",  "knots",  "trees",   "biases", "scales",
                                        "weights", "tables", "summary", "story"};
    static const char *const TYPES[PRECISION_COUNT][TENSOR_COUNT] = {
        {"F64", "F32", "U32", "F32", "U16", "F32", "I8", "U8", "U8"},
        {"F64", "F32", "U32", "F16", "U16", "F16", "I8", "U8", "U8"},
        {"F64", "F32", "U32", "F16", "U16", "I8", "I8", "U8", "U8"}};
    uint64_t length = 0;
    buffer_add(file, &length, LENGTH_BYTES);
    buffer_text(file, BEFORE_CHECKSUM "00000000\"");
    metadata_write(model, file);
    buffer_text(file, model->skips_other_classes ? ",\"others\":\"skip\"" : "");
    buffer_text(file, "}");
    for (int i = 0; i < TENSOR_COUNT; i++)
        if (layout->counts[i])
            buffer_print(file,
                         ",\"%s\":{\"dtype\":\"%s\",\"shape\":[%zu],\"data_offsets\":[%zu,%zu]}",
                         NAMES[i], TYPES[model->precision][i], layout->counts[i], layout->starts[i],
                         layout->starts[i + 1]);
    buffer_text(file, "}");
    buffer_add(file, "       ", (8 - file->length % 8) % 8);
    TRY(buffer_status(file, error));
    length = file->length - LENGTH_BYTES;
    memcpy(file->bytes, &length, LENGTH_BYTES);
    return length <= MOST_HEADER_BYTES
               ? SAEP_OK
               : FAIL(error, SAEP_OVER_LIMIT,
                      "the names of columns and categories take over 100 MB");
}

saep_status model_file_bytes(const struct model *model, size_t *bytes, saep_error *error) {
    SCOPED(buffer_free) struct buffer history = {0}, header = {0};
    TRY(history_pack(model->history, true, &history, error));
    const struct layout layout = lay_out(model, history.length);
    TRY(write_header(model, &layout, &header, error));
    *bytes = header.length + layout.starts[TENSOR_COUNT];
    if (!model->history && !model->network.reach) /* its key, its letters, and the padding */
        *bytes += sizeof ",\"reach\":\"\"" + (size_t)model->network.layer_count + 7;
    *bytes += model->history || model->ranges ? 0 : ranges_least_bytes(&model->schema);
    return SAEP_OK;
}

/* zlib's CRC-32 of all bytes but its own digits, written out so that predicting needs no zlib. */
static void checksum(const unsigned char *bytes, size_t length, char digits[CHECKSUM_DIGITS + 1]) {
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320U;
    }
    for (size_t i = 0; i < length; i++)
        if (i < CHECKSUM_AT || i >= CHECKSUM_AT + CHECKSUM_DIGITS)
            sum = sum >> 8 ^ table[(sum ^ bytes[i]) & 0xff];
    snprintf(digits, CHECKSUM_DIGITS + 1, "%08x", (unsigned)~sum);
}

void model_file_seal(void *bytes, size_t length) {
    char digits[CHECKSUM_DIGITS + 1];
    checksum(bytes, length, digits);
    if (length >= CHECKSUM_AT + CHECKSUM_DIGITS)
        memcpy((char *)bytes + CHECKSUM_AT, digits, CHECKSUM_DIGITS);
}

static saep_status check_numbers(const struct model *model, saep_error *error) {
    bool sound = isfinite(model->scale) && isfinite(model->shift) && model->low <= model->high &&
                 isfinite(model->disagreement);
    for (int i = 0; i < model->member_count; i++)
        sound &= isfinite((float)model->members[i].weight) != 0;
    if (!sound)
        return FAIL(error, SAEP_BAD_MODEL, "a member's weight or the outputs' scale is not finite");
    for (int i = 0; i < model->features.count; i++) {
        const struct feature *feature = &model->features.items[i];
        for (size_t k = 0; k < knot_count(model, feature); k++)
            if (!feature->knots || !isfinite(feature->knots[k]) ||
                (k && feature->knots[k - 1] >= feature->knots[k]))
                return FAIL(error, SAEP_BAD_MODEL, "the knots of feature %d do not ascend", i);
    }
    return SAEP_OK;
}

static void write_numbers(const struct model *model, const struct stored *stored,
                          struct buffer *file) {
    double mixing[MIX_WEIGHTS] = {model->scale, model->shift, model->low, model->high,
                                  model->disagreement};
    if (model->schema.class_count == 2) {
        mixing[MIX_FIRST_POSITIVE] = model->rule.first_positive;
        mixing[MIX_THRESHOLD] = model->rule.threshold;
    }
    buffer_add(file, mixing, sizeof mixing);
    for (int i = 0; i < model->member_count; i++)
        buffer_add(file, &model->members[i].weight, sizeof(double));
    for (int i = 0; i < model->features.count; i++) {
        const struct feature *feature = &model->features.items[i];
        buffer_add(file, feature->knots, knot_count(model, feature) * sizeof(float));
    }
    for (int i = 0; i < model->network.layer_count; i++) {
        const struct layer *layer = &model->network.layers[i];
        buffer_add(file, layer->words, layer_words(layer) * sizeof *layer->words);
    }
    buffer_add(file, stored->biases, stored->bias_count * precision_bias_bytes(stored->precision));
    buffer_add(file, stored->scales, stored->scale_count * sizeof(uint16_t));
    buffer_add(file, stored->weights,
               stored->weight_count * precision_weight_bytes(stored->precision));
    for (int i = 0; i < model->features.count; i++) {
        const struct statistic *statistic = &model->features.items[i].statistic;
        buffer_add(file, statistic->table, (size_t)statistic->buckets);
    }
}

saep_status model_encode(const struct model *model, struct buffer *file, saep_error *error) {
    TRY(model_check_inputs(model, error));
    TRY(model_check_members(model, error));
    TRY(check_numbers(model, error));
    SCOPED(stored_free) struct stored stored;
    SCOPED(buffer_free) struct buffer history = {0}, whole = {0};
    TRY(stored_create(&model->network, 0, model->network.layer_count, model->precision, &stored,
                      error));
    TRY(history_pack(model->history, false, &history, error));
    const struct layout layout = lay_out(model, history.length);
    TRY(write_header(model, &layout, &whole, error));
    write_numbers(model, &stored, &whole);
    buffer_add(&whole, model->summary, layout.counts[SUMMARY]);
    buffer_add(&whole, history.bytes, history.length);
    TRY(buffer_status(&whole, error));
    model_file_seal(whole.bytes, whole.length);
    *file = whole;
    whole.bytes = NULL;
    return SAEP_OK;
}

static saep_status read_tables(const unsigned char *tables, struct features *features,
                               saep_error *error) {
    for (int i = 0; i < features->count; i++) {
        struct statistic *statistic = &features->items[i].statistic;
        if (statistic->buckets &&
            !(statistic->table = memory_copy(tables, (size_t)statistic->buckets, 1)))
            return FAIL_MEMORY(error);
        tables += statistic->buckets;
    }
    return SAEP_OK;
}

/* Gives every layer its arrays, too. */
static saep_status read_trees(const unsigned char *words, struct network *network,
                              saep_error *error) {
    for (int i = 0; i < network->layer_count; i++) {
        struct layer *layer = &network->layers[i];
        TRY(layer_allocate(layer, error));
        if (!layer->words)
            continue;
        memcpy(layer->words, words, layer_words(layer) * sizeof *layer->words);
        words += layer_words(layer) * sizeof *layer->words;
        if (layer->trees && !forest_is_sound(network, layer))
            return FAIL(error, SAEP_BAD_MODEL, "the splits of layer %d do not make trees", i);
    }
    return SAEP_OK;
}

static saep_status read_numbers(const unsigned char *data, const struct layout *layout,
                                struct model *model, saep_error *error) {
    double mixing[MIX_WEIGHTS];
    memcpy(mixing, data, sizeof mixing);
    model->scale = (float)mixing[MIX_SCALE];
    model->shift = (float)mixing[MIX_SHIFT];
    model->low = (float)mixing[MIX_LOW];
    model->high = (float)mixing[MIX_HIGH];
    model->disagreement = mixing[MIX_DISAGREEMENT];
    if (model->schema.class_count == 2) {
        model->rule = (struct decision_rule){model->low == 1,
                                             model->high > 0 && model->high <= 1 ? model->high : 0};
        model->low = model->high = 0;
    }
    if (model->summary)
        memcpy(model->summary, data + layout->starts[SUMMARY], layout->counts[SUMMARY]);
    for (size_t i = 0; i < (size_t)model->member_count; i++)
        memcpy(&model->members[i].weight, data + (MIX_WEIGHTS + i) * sizeof(double),
               sizeof(double));
    const unsigned char *knots = data + layout->starts[KNOTS];
    for (int i = 0; i < model->features.count; i++) {
        struct feature *feature = &model->features.items[i];
        const size_t count = knot_count(model, feature);
        feature->knots = count ? memory_copy(knots, count, sizeof(float)) : NULL;
        if (count && !feature->knots)
            return FAIL_MEMORY(error);
        knots += count * sizeof(float);
    }
    TRY(check_numbers(model, error));
    TRY(read_tables(data + layout->starts[TABLES], &model->features, error));
    TRY(read_trees(data + layout->starts[TREES], &model->network, error));
    struct stored stored = layout->stored; /* only read */
    stored.biases = (unsigned char *)data + layout->starts[BIASES];
    stored.scales = (unsigned char *)data + layout->starts[SCALES];
    stored.weights = (unsigned char *)data + layout->starts[WEIGHTS];
    return stored_restore(&stored, &model->network, 0, model->network.layer_count, error);
}

/* But for the checksum and the padding, which the checksum has vouched for. */
static bool headers_agree(struct buffer *expected, const struct buffer *header) {
    const size_t at = CHECKSUM_AT - LENGTH_BYTES, length = expected->length - LENGTH_BYTES;
    const size_t shared = MIN(length, header->length);
    char *text = expected->bytes + LENGTH_BYTES;
    if (shared < at + CHECKSUM_DIGITS)
        return false;
    memcpy(text + at, header->bytes + at, CHECKSUM_DIGITS);
    return memcmp(text, header->bytes, shared) == 0 &&
           strspn(text + shared, " ") == length - shared &&
           strspn(header->bytes + shared, " ") == header->length - shared;
}

/* The metadata fix every shape and offset, so the header must be the very one that they lead to. */
static saep_status read_model(const struct buffer *header, const unsigned char *data, size_t length,
                              struct model *model, saep_error *error) {
    TRY(metadata_read(header->bytes, length, model, error));
    model->skips_other_classes = metadata_find(header->bytes, "others") != NULL;
    if (strstr(header->bytes, "\"summary\":{") && model->features.count &&
        !(model->summary = NEW(struct feature_summary, (size_t)model->features.count)))
        return FAIL_MEMORY(error);
    const size_t history_at = lay_out(model, 0).starts[HISTORY];
    if (history_at > length)
        return FAIL(error, SAEP_BAD_MODEL, "it is too short for its layers");
    const struct layout layout = lay_out(model, length - history_at);
    SCOPED(buffer_free) struct buffer expected = {0};
    TRY(write_header(model, &layout, &expected, error));
    if (!headers_agree(&expected, header))
        return FAIL(error, SAEP_BAD_MODEL, "its header contradicts itself or the file's length");
    TRY(read_numbers(data, &layout, model, error));
    return history_unpack(data + history_at, length - history_at, &model->history, error);
}

static long version_of(const char *header) {
    const char *text = metadata_find(header, "version");
    return text ? strtol(text, NULL, 10) : 0;
}

/* The version comes first: a newer format may have another kind of checksum. */
static saep_status check_seal(const unsigned char *file, size_t length, const char *header,
                              saep_error *error) {
    const char *format = metadata_find(header, "format");
    const long version = version_of(header);
    if (!format || !version || strncmp(format, "saep\"", strlen("saep\"")) != 0)
        return FAIL(error, SAEP_BAD_MODEL, "this is not a saep model; `saep fit` writes one");
    if (version > strtol(FORMAT_VERSION, NULL, 10))
        return FAIL(error, SAEP_BAD_MODEL,
                    "the model has format version %ld, newer than the version " FORMAT_VERSION
                    " that saep " SAEP_VERSION " reads; update saep",
                    version);
    char digits[CHECKSUM_DIGITS + 1];
    checksum(file, length, digits);
    if (length < CHECKSUM_AT + CHECKSUM_DIGITS ||
        memcmp(file + CHECKSUM_AT, digits, CHECKSUM_DIGITS) != 0)
        return FAIL(error, SAEP_BAD_MODEL,
                    "the model file is corrupt or truncated: its checksum does not match; "
                    "copy it again, or fit again");
    return SAEP_OK;
}

static saep_status copy_header(const unsigned char *file, size_t length, struct buffer *header,
                               saep_error *error) {
    if (!length)
        return FAIL(error, SAEP_BAD_MODEL, "the model file is empty");
    uint64_t claimed = UINT64_MAX;
    if (length > LENGTH_BYTES)
        memcpy(&claimed, file, LENGTH_BYTES);
    if (claimed <= MOST_HEADER_BYTES && claimed <= length - LENGTH_BYTES) {
        buffer_add(header, file + LENGTH_BYTES, (size_t)claimed);
        return buffer_status(header, error);
    }
    const bool marked = length >= LENGTH_BYTES + strlen(FORMAT_MARK) &&
                        memcmp(file + LENGTH_BYTES, FORMAT_MARK, strlen(FORMAT_MARK)) == 0;
    return FAIL(error, SAEP_BAD_MODEL, "%s",
                marked ? "the model file is truncated or corrupt: it ends within its header; "
                         "copy it again, or fit again"
                       : "this is not a saep model, or it is truncated; `saep fit` writes one");
}

saep_status model_decode(const void *bytes, size_t length, struct model **model,
                         saep_error *error) {
    SCOPED(buffer_free) struct buffer header = {0};
    *model = NULL;
    TRY(copy_header(bytes, length, &header, error));
    TRY(check_seal(bytes, length, header.bytes, error));
    const size_t data_at = LENGTH_BYTES + header.length;
    const long version = version_of(header.bytes);
    TRY(migrate_header(version, &header, error));
    struct model *made = memory_copy(&(struct model){.file_bytes = length}, 1, sizeof *made);
    const saep_status status = made ? read_model(&header, (const unsigned char *)bytes + data_at,
                                                 length - data_at, made, error)
                                    : FAIL_MEMORY(error);
    if (status == SAEP_BAD_MODEL)
        error_prefix(error, "the model file is corrupt");
    if (status == SAEP_OK)
        migrate_history(version, *model = made);
    else
        model_free(made);
    return status;
}

saep_status model_save(const struct model *model, const char *path, saep_error *error) {
    SCOPED(buffer_free) struct buffer file = {0};
    TRY(model_encode(model, &file, error));
    return file_write(path, file.bytes, file.length, error);
}

saep_status model_load(const char *path, struct model **model, saep_error *error) {
    SCOPED(buffer_free) struct buffer file = {0};
    *model = NULL;
    TRY(file_read(path, &file, error));
    return error_blame(path, model_decode(file.bytes, file.length, model, error), error);
}
