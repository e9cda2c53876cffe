#include "io/backbone/config.h"

#include "base/files.h"
#include "base/json_numbers.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_SIDE = 2048 };

/* Arguments of timm's constructors that act only in training, or only on the tensors' shapes. */
static const char *const HARMLESS_ARGUMENTS[] = {
    "num_classes", "in_chans", "drop_rate",  "drop_path_rate", "drop_block_rate", "bn_momentum",
    "layers",      "channels", "base_width", "stem_width",     "zero_init_last",  "global_pool"};

/* These texts go into files and onto terminals. */
static void copy_printable(char *to, size_t size, const char *text, size_t length) {
    length = MIN(length, size - 1);
    for (size_t i = 0; i < length; i++)
        to[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    to[length] = '\0';
}

static void copy_string(char *to, size_t size, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    copy_printable(to, size, json_string_value(value), json_string_length(value));
}

static const char *after_byte_order_mark(const struct buffer *text) {
    return text->bytes + (strncmp(text->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

static saep_status check_arguments(json_t *arguments, saep_error *error) {
    const char *key;
    const json_t *value;
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
        return FAIL(error, SAEP_BAD_MODEL, "model_args is not an object");
    json_object_foreach(arguments, key, value) {
        bool harmless = false;
        for (size_t i = 0; i < COUNT_OF(HARMLESS_ARGUMENTS); i++)
            harmless |= strcmp(key, HARMLESS_ARGUMENTS[i]) == 0;
        if (!harmless)
            return FAIL(error, SAEP_BAD_MODEL,
                        "model_args sets '%s', and a backbone must be the architecture unchanged",
                        key);
    }
    return SAEP_OK;
}

static saep_status check_pooling(const json_t *object, saep_error *error) {
    const char *pool = json_string_value(json_object_get(object, "global_pool"));
    if (pool && pool[0] && strcmp(pool, "avg") != 0)
        return FAIL(error, SAEP_BAD_MODEL, "global_pool is '%s', and a backbone needs 'avg'", pool);
    return SAEP_OK;
}

static saep_status read_three(const json_t *object, const char *key, double least, double most,
                              double values[COLOURS], saep_error *error) {
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < COLOURS; i++) {
        values[i] = number_or_nan(json_array_get(array, i));
        if (json_array_size(array) != COLOURS || !(values[i] >= least && values[i] <= most))
            return FAIL(error, SAEP_BAD_MODEL, "%s must be three numbers from %g to %g", key, least,
                        most);
    }
    return SAEP_OK;
}

static saep_status read_input(const json_t *pretrained, struct timm_config *config,
                              saep_error *error) {
    double size[COLOURS];
    TRY(read_three(pretrained, "input_size", 1, MOST_SIDE, size, error));
    if (size[0] != COLOURS)
        return FAIL(error, SAEP_BAD_MODEL, "input_size has %g channels, and a backbone needs 3",
                    size[0]);
    config->input = (struct shape){(int)size[1], (int)size[2], COLOURS};
    TRY(read_three(pretrained, "mean", -1000, 1000, config->mean, error));
    return read_three(pretrained, "std", 0.001, 1000, config->deviation, error);
}

static saep_status read_document(const json_t *root, struct timm_config *config,
                                 saep_error *error) {
    copy_string(config->architecture, sizeof config->architecture, root, "architecture");
    if (!config->architecture[0])
        return json_object_get(root, "model_type") || json_object_get(root, "architectures")
                   ? FAIL(error, SAEP_BAD_MODEL,
                          "this is a model of the transformers library; a backbone is one of "
                          "timm's, such as timm/resnet18.a1_in1k")
                   : FAIL(error, SAEP_BAD_MODEL, "it names no architecture, as timm's does");
    /* Early versions of timm wrote these at the top. */
    const json_t *nested = json_object_get(root, "pretrained_cfg"),
                 *pretrained = nested ? nested : root;
    struct provenance *provenance = &config->provenance;
    char tag[sizeof provenance->name], name[sizeof config->architecture + sizeof tag];
    copy_string(tag, sizeof tag, pretrained, "tag");
    snprintf(name, sizeof name, "%s%s%s", config->architecture, tag[0] ? "." : "", tag);
    copy_printable(provenance->name, sizeof provenance->name, name, strlen(name));
    copy_string(provenance->licence, sizeof provenance->licence, pretrained, "license");
    json_t *arguments = json_object_get(root, "model_args");
    TRY(check_arguments(arguments, error));
    TRY(check_pooling(arguments, error));
    TRY(check_pooling(root, error));
    return read_input(pretrained, config, error);
}

saep_status timm_config_read(const char *path, struct timm_config *config, saep_error *error) {
    SCOPED(buffer_free) struct buffer text = {0};
    json_error_t fault;
    *config = (struct timm_config){0};
    TRY(file_read(path, &text, error));
    const char *start = after_byte_order_mark(&text);
    errno = 0;
    json_auto_t *root = json_loadb(start, text.length - (size_t)(start - text.bytes), 0, &fault);
    if (errno == ENOMEM) /* Jansson calls that a syntax error, or drops a character */
        return FAIL_MEMORY(error);
    if (!root)
        return FAIL(error, SAEP_BAD_MODEL, "%s is not JSON: line %d: %s", path, fault.line,
                    fault.text);
    return error_blame(path, read_document(root, config, error), error);
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\r\n");
    return line + strspn(line, "\r\n");
}

/* A YAML scalar, or the first of a list of them. */
static void copy_licence(const char *value, struct provenance *provenance) {
    value += strspn(value, " \t[");
    const char *below = next_line(value);
    below += strspn(below, " \t");
    if (strchr("#\r\n", *value) && strncmp(below, "- ", 2) == 0)
        value = below + 1 + strspn(below + 1, " ");
    value += strspn(value, "\"'");
    size_t length = strcspn(value, "\"'#,]\r\n");
    while (length && strchr(" \t", value[length - 1]))
        length--;
    copy_printable(provenance->licence, sizeof provenance->licence, value, length);
}

saep_status card_read_licence(const char *path, struct provenance *provenance, saep_error *error) {
    static const char FENCE[] = "---", KEY[] = "license:";
    SCOPED(buffer_free) struct buffer text = {0};
    TRY(file_read(path, &text, error));
    const char *line = after_byte_order_mark(&text);
    line += strspn(line, " \t\r\n");
    if (strncmp(line, FENCE, strlen(FENCE)) != 0)
        return SAEP_OK;
    for (line = next_line(line); *line && strncmp(line, FENCE, strlen(FENCE)) != 0;
         line = next_line(line))
        if (strncmp(line, KEY, strlen(KEY)) == 0)
            copy_licence(line + strlen(KEY), provenance);
    return SAEP_OK;
}
