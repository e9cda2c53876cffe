#include "arguments.h"

#include "help.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN_WORD = 1, LONGEST_NAME = 96 };

struct parser {
    const struct command *command;
    const json_t *rows;
    saep_options *options;
};

static const json_t *find_option(const struct parser *parser, const char *name) {
    size_t index;
    const json_t *row;
    json_array_foreach(parser->rows, index, row) {
        if (strcmp(text_at(row, "name"), name) == 0)
            return row;
    }
    return NULL;
}

static bool is_switch(const json_t *row) {
    return strcmp(text_at(row, "type"), "switch") == 0;
}

/* Every command's, so that a misplaced one can be told from a misspelt one. */
static struct option *list_options(const json_t *rows) {
    struct option *list = calloc(json_array_size(rows) + 1, sizeof *list);
    for (size_t i = 0; list && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        list[i].name = text_at(row, "name");
        list[i].has_arg = is_switch(row) ? optional_argument : required_argument;
    }
    return list;
}

/* Goes by the word as it was typed, since getopt_long would take --label for --labels. */
static saep_status set_long(const struct parser *parser, const char *word, const char *value,
                            saep_error *error) {
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const json_t *row = find_option(parser, name);
    const bool joined = strchr(word, '=') != NULL;
    if (!row && !joined && strncmp(name, "no-", 3) == 0 &&
        is_switch(find_option(parser, name + 3))) {
        row = find_option(parser, name + 3);
        value = "false";
    }
    if (!row)
        return saep_options_set(parser->options, name, "", error); /* which names the nearest */
    if (!option_serves(row, parser->command))
        return fail(error, SAEP_BAD_USAGE, "--%s is an option of `%s`, not of `%s`", name,
                    json_string_value(json_array_get(json_object_get(row, "commands"), 0)),
                    parser->command->name);
    if (!value && is_switch(row))
        value = "true";
    if (!value || (!joined && strncmp(value, "--", 2) == 0 && find_option(parser, value + 2)))
        return fail(error, SAEP_BAD_USAGE, "%s needs a value", word);
    return saep_options_set(parser->options, text_at(row, "name"), value, error);
}

static saep_status set_short(const struct parser *parser, const char *word, int letter,
                             saep_error *error) {
    /* -output is surely no wish for a file called "utput". */
    if (letter == '?' || strncmp(word, "-output", strlen("-output")) == 0)
        return fail(error, SAEP_BAD_USAGE,
                    "there is no option %.80s; all but -o, -q and -h begin with two hyphens", word);
    if (letter == 'q')
        return set_long(parser, "--quiet", NULL, error);
    const char *value = letter == ':' ? NULL : optarg + (strncmp(word, "-o=", 3) == 0);
    return set_long(parser, "--output", value, error);
}

/* --max_bytes is --max-bytes. */
static void hyphenate(char *word) {
    for (char *at = word; strncmp(word, "--", 2) == 0 && *at && *at != '='; at++)
        if (*at == '_')
            *at = '-';
}

saep_status arguments_parse(const struct command *command, const json_t *table, int count,
                            char **words, struct call *call, saep_error *error) {
    const struct parser parser = {command, json_object_get(table, "options"), call->options};
    struct option *list = list_options(parser.rows);
    saep_status status = list ? SAEP_OK : fail(error, SAEP_NO_MEMORY, "out of memory");
    for (optind = 1; status == SAEP_OK && optind < count;) {
        char *word = words[optind];
        hyphenate(word);
        const int found = getopt_long(count, words, "-:o:q", list, NULL);
        if (found == -1)
            break;
        if (found == PLAIN_WORD)
            call->arguments[call->argument_count++] = optarg;
        else if (word[1] == '-')
            status = set_long(&parser, word, found == 0 ? optarg : NULL, error);
        else
            status = set_short(&parser, word, found, error);
    }
    while (status == SAEP_OK && optind < count) /* those after -- */
        call->arguments[call->argument_count++] = words[optind++];
    free(list);
    return status;
}
