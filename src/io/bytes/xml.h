/* Walks an XML member of a zip archive that is in memory and listed. Names lose their prefixes. */
#ifndef SAEP_IO_BYTES_XML_H
#define SAEP_IO_BYTES_XML_H

#include "io/bytes/collection.h"

struct xml {
    void *context;
    saep_status (*open)(struct xml *xml, const char *name, const char **attributes);
    saep_status (*close)(struct xml *xml, const char *name); /* optional */
    bool collecting;                                         /* while a handler has this set, */
    struct buffer text;                                      /* characters are appended here */
    saep_error *error;                                       /* for the handlers */
    bool found; /* whether the archive has the member */
};

saep_status xml_walk(struct collection *archive, const char *member, struct xml *xml,
                     saep_error *error);

/* "" where it is absent. */
const char *xml_attribute(const char **attributes, const char *name);

static inline bool xml_is(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0;
}

#endif
