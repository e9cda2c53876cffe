#include "data/table/texts.h"

#include "base/memory.h"
#include "data/cells/spans.h"

#include <utf8proc.h>

/* In one spelling, whichever program saved it: accents are composed, and 17.0 is 17. */
static void add_respelled(const char *text, struct buffer *all) {
    const size_t digits = strspn(text, "-" DIGITS);
    size_t length = strlen(text), ascii = 0;
    if (digits && digits + 1 < length && text[digits] == '.' &&
        digits + 1 + strspn(text + digits + 1, "0") == length)
        length = digits;
    while (ascii < length && (unsigned char)text[ascii] < 0x80)
        ascii++;
    OWNED utf8proc_uint8_t *composed = NULL;
    const ptrdiff_t size = ascii == length
                               ? 0
                               : utf8proc_map((const uint8_t *)text, (ptrdiff_t)length, &composed,
                                              UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    all->failed |= size == UTF8PROC_ERROR_NOMEM;
    buffer_add(all, composed ? (const char *)composed : text, composed ? (size_t)size : length);
    buffer_add(all, "", 1);
}

static void add_text(const struct input *input, const char *text, struct buffer *all) {
    if (input->verbatim)
        buffer_add(all, text, strlen(text) + 1);
    else
        add_respelled(text, all);
}

saep_status texts_note_spelling(struct input *input, saep_error *error) {
    SCOPED(buffer_free) struct buffer respelled = {0};
    for (size_t level = 0; level < input->level_count && !input->verbatim; level++) {
        respelled.length = 0;
        add_respelled(input->levels[level], &respelled);
        TRY(buffer_status(&respelled, error));
        input->verbatim = strcmp(respelled.bytes, input->levels[level]) != 0;
    }
    return SAEP_OK;
}

bool texts_gather(const struct input *input, const struct words *words, float *meanings,
                  struct texts *texts) {
    SCOPED(buffer_free) struct buffer all = {0};
    size_t count = input->level_count;
    for (size_t level = 0; level < input->level_count; level++)
        add_text(input, input->levels[level], &all);
    for (size_t word = 0; word < words->count; word++) {
        const char *text = words_text(words, word);
        if (!isnan(meanings[word]) || span_is_missing(span_trim(span_of(text))))
            continue;
        meanings[word] = (float)count++;
        add_text(input, text, &all);
    }
    *texts = (struct texts){
        all.failed ? NULL : memory_zeroed(count * sizeof(char *) + all.length, 1), count};
    if (!texts->items || !count)
        return texts->items;
    const char *text = memcpy(texts->items + count, all.bytes, all.length);
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        texts->items[i] = text;
    return true;
}
