#include "data/images/label_list.h"

#include "base/memory.h"
#include "data/cells/spans.h"

bool label_list_add(struct label_list *list, const char *text, size_t length) {
    struct buffer mended = {0};
    buffer_text(&mended, "");
    for (struct span rest = {text, length}; rest.length;) {
        const size_t valid = utf8_valid_length(rest);
        buffer_add(&mended, rest.text, valid);
        if (!valid) /* U+FFFD would make one class of several */
            buffer_print(&mended, "\\x%02x", (unsigned char)*rest.text);
        span_skip(&rest, MAX(valid, 1));
    }
    const uint32_t label =
        mended.failed ? NO_WORD : words_add(&list->texts, mended.bytes, mended.length);
    buffer_free(&mended);
    if (label == NO_WORD ||
        !memory_reserve(&list->labels, &list->capacity, list->count + 1, sizeof *list->labels))
        return false;
    list->labels[list->count++] = label;
    return true;
}

void label_list_free(struct label_list *list) {
    words_free(&list->texts);
    free(list->labels);
    *list = (struct label_list){0};
}

saep_status label_list_give(const struct label_list *list, struct pictures *pictures,
                            saep_error *error) {
    struct pictures old = {.labels = pictures->labels,
                           .label_texts = pictures->label_texts,
                           .label_count = pictures->label_count};
    pictures_free(&old);
    pictures->labels = memory_copy(list->labels, list->count, sizeof *list->labels);
    pictures->label_texts = NEW(char *, list->texts.count);
    pictures->label_count = list->texts.count;
    if (!pictures->labels || !pictures->label_texts)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < pictures->label_count; i++) {
        pictures->label_texts[i] = text_copy(words_text(&list->texts, i));
        if (!pictures->label_texts[i])
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}
