#include "data/table/monotone.h"

#include "base/memory.h"

saep_status monotone_parse(struct name_index *index, const char *list, const struct schema *schema,
                           int8_t *directions, saep_error *error) {
    SCOPED(words_free) struct words items;
    TRY(list_parse(list, &items, error));
    if (items.count && (schema->class_count > 2 || schema->target_count))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--monotone needs one target that is a number or has two classes");
    for (size_t i = 0; i < items.count; i++) {
        OWNED char *name = text_copy(words_text(&items, i));
        if (!name)
            return FAIL_MEMORY(error);
        char *colon = strrchr(name, ':');
        const struct span way = span_trim(span_of(colon ? colon + 1 : ""));
        if (!colon || (!span_is(way, "up") && !span_is(way, "down")))
            return FAIL(error, SAEP_BAD_USAGE,
                        "--monotone takes COLUMN:up or COLUMN:down, not '%.*s'", SHOWN(name));
        const int8_t direction = span_is(way, "up") ? 1 : -1;
        *colon = '\0';
        const struct column *column = name_index_choose(index, name);
        if (!column)
            return name_index_refuse(index, "--monotone", name, SAEP_BAD_USAGE, error);
        int8_t *own = &directions[column - index->table->columns];
        if (*own == -direction)
            return FAIL(error, SAEP_BAD_USAGE, "--monotone gives '%.*s' both ways", SHOWN(name));
        *own = direction;
    }
    return SAEP_OK;
}
