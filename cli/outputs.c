/* Keeps a command's output off its inputs, and a partial result off a finished one. */
#include "cli.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

static bool is_input(const struct call *call, const struct stat *file) {
    for (const char **input = call->inputs; *input; input++) {
        struct stat other;
        const int failed = strcmp(*input, "-") ? stat(*input, &other) : fstat(STDIN_FILENO, &other);
        if (!failed && is_same(file, &other))
            return true;
    }
    return false;
}

/* Links are followed, as the readers follow them. */
static saep_status find_in_folders(const struct call *call, const struct stat *file, bool *found,
                                   saep_error *error) {
    FTS *walk = fts_open((char *const *)call->inputs, FTS_LOGICAL, NULL);
    if (!walk)
        return fail(error, SAEP_BAD_FILE, "cannot list the inputs: %m");
    for (const FTSENT *entry; !*found && (entry = fts_read(walk));)
        *found = entry->fts_info == FTS_F && is_same(file, entry->fts_statp);
    fts_close(walk);
    return SAEP_OK;
}

static bool skip(const char **text, const char *start) {
    const bool found = start && strncasecmp(*text, start, strlen(start)) == 0;
    *text += found ? strlen(start) : 0;
    return found;
}

/* The whole header must fit, as a user's own table may have a column "prediction". */
static bool is_own_header(const struct call *call, const char *line) {
    if (skip(&line, "data,method,alpha,fold,") || skip(&line, "data,row,fold\n"))
        return true;
    const char *kept = line;
    if ((skip(&kept, call_option(call, "keep-columns")) || skip(&kept, "file")) && *kept == ',')
        line = kept + 1;
    return skip(&line, "prediction") &&
           (skip(&line, "\n") || skip(&line, ",p_") || skip(&line, ",\"p_"));
}

static bool is_own_output(const struct call *call, const char *path) {
    char line[BUFSIZ] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool own = fgets(line, sizeof line, file) && is_own_header(call, line);
    fclose(file);
    saep_model *model = NULL;
    const bool loads = !own && saep_model_load(path, &model, NULL) == SAEP_OK;
    saep_model_free(model);
    return own || loads;
}

saep_status call_protect_inputs(const struct call *call, const char *path, bool in_folders,
                                saep_error *error) {
    struct stat file;
    if ((path ? stat(path, &file) : fstat(STDOUT_FILENO, &file)) != 0 || !S_ISREG(file.st_mode))
        return SAEP_OK;
    if (is_input(call, &file))
        return fail(error, SAEP_BAD_USAGE, "%s is one of this command's inputs; write elsewhere",
                    path ? path : "standard output");
    bool found = false;
    const saep_status status =
        path && in_folders && file.st_size ? find_in_folders(call, &file, &found, error) : SAEP_OK;
    if (found && !is_own_output(call, path))
        return fail(error, SAEP_BAD_USAGE,
                    "%s is in a folder that this command reads, and is not its earlier output; "
                    "write elsewhere",
                    path);
    return status;
}

saep_status call_check_output(const struct call *call, const char *path, saep_error *error) {
    if (strcmp(path, "-") == 0)
        return fail(error, SAEP_BAD_USAGE, "this result needs a file; name one in place of -");
    const saep_status status = call_protect_inputs(call, path, true, error);
    return status == SAEP_OK ? saep_output_check(path, error) : status;
}

void name_partial(const char *path, const char *extension, char partial[PATH_MAX]) {
    const size_t length = strlen(path), ending = strlen(extension);
    const bool ends_so = length > ending && strcmp(path + length - ending, extension) == 0;
    const int stem = (int)(ends_so ? length - ending : length);
    struct stat taken;
    snprintf(partial, PATH_MAX, "%.*s.partial%s", stem, path, extension);
    for (int number = 2; lstat(partial, &taken) == 0; number++)
        if (snprintf(partial, PATH_MAX, "%.*s.partial-%d%s", stem, path, number, extension) >=
            PATH_MAX)
            *partial = '\0'; /* a name that was cut short could be any file's */
}
