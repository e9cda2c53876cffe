/* The first records of delimited text, and the separator that they show. */
#ifndef SAEP_IO_TABLES_SAMPLE_H
#define SAEP_IO_TABLES_SAMPLE_H

#include "io/settings.h"
#include "io/tables/records.h"

struct record {
    struct span text;
    struct record_size size;
    bool after_gap; /* the line above it has nothing in it */
};

struct sample {
    const char *start;
    struct record *records; /* those with something in them */
    size_t count;
    size_t fields, agreeing; /* the commonest number of fields, and how many records have it */
    char separator;          /* '\n' for one column */
};

/* The sample points into `head`; free its records after a failure too. A `sheet` is CSV without
 * empty last cells. `labels` are not split at spaces. */
saep_status sample_take(struct span head, const struct read_settings *settings, bool sheet,
                        bool labels, struct sample *sample, saep_error *error);

static inline struct fields sample_fields(const struct sample *sample, size_t record) {
    return fields_of(sample->records[record].text, sample->separator);
}

/* Whether a record holds a name that the user or the model expects. */
bool sample_holds_name(const struct sample *sample, size_t record,
                       const struct read_settings *settings);

#endif
