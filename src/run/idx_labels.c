#include "run/idx_labels.h"

#include "io/images/array.h"

#include <sys/stat.h>

static saep_status read_list(struct stream *stream, struct label_list *list, saep_error *error) {
    const unsigned char *head;
    size_t length;
    TRY(stream_peek(stream, ARRAY_HEAD_BYTES, &head, &length, error));
    if (!idx_recognise(head, length))
        return SAEP_OK;
    struct picture_array array;
    TRY(array_read_header(stream, &array, error));
    return array.kind == ARRAY_LABELS ? array_read_labels(stream, &array, list, error) : SAEP_OK;
}

saep_status idx_labels_read(const char *path, struct column *column, saep_error *error) {
    struct stat file; /* a pipe could not be read again as a table */
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return SAEP_OK;
    struct stream *stream;
    struct label_list list = {0};
    TRY(stream_open(path, &stream, error));
    saep_status status = read_list(stream, &list, error);
    for (size_t i = 0; status == SAEP_OK && i < list.count; i++) {
        const char *text = words_text(&list.texts, list.labels[i]);
        if (!column_add_text(column, text, strlen(text)))
            status = FAIL_MEMORY(error);
    }
    label_list_free(&list);
    stream_close(stream);
    return status;
}
