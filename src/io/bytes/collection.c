#include "io/bytes/collection.h"

#include "base/files.h"
#include "base/memory.h"
#include "io/bytes/packed.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 512, HELD_SHARE = 4 /* one member takes at most this part of `hold_bytes` */ };

bool collection_is_stray(const char *name) {
    static const char *const systems[] = {"__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir"};
    for (size_t length = 0; *name; name += length + (name[length] == '/')) {
        length = strcspn(name, "/");
        if (name[0] == '.' && strspn(name, ".") < length)
            return true;
        for (size_t i = 0; i < COUNT_OF(systems); i++)
            if (strlen(systems[i]) == length && strncasecmp(name, systems[i], length) == 0)
                return true;
    }
    return false;
}

saep_status collection_add(struct collection *collection, const char *name, saep_error *error) {
    if (!memory_reserve(&collection->files, &collection->capacity, collection->count + 1,
                        sizeof *collection->files))
        return FAIL_MEMORY(error);
    struct collected *file = &collection->files[collection->count++];
    *file = (struct collected){
        .name = text_copy(name), .note = memory_zeroed(1, collection->note_size), .wanted = true};
    return file->name && file->note ? SAEP_OK : FAIL_MEMORY(error);
}

void collection_close(struct collection *collection) {
    for (size_t i = 0; i < collection->count; i++) {
        free(collection->files[i].name);
        free(collection->files[i].note);
    }
    free(collection->files);
    buffer_free(&collection->held);
}

static const char *separator(const struct collection *collection) {
    const size_t length = strlen(collection->path);
    if (collection->kind == COLLECTION_ARCHIVE)
        return ": ";
    return length > 0 && collection->path[length - 1] == '/' ? "" : "/";
}

void collection_blame(const struct collection *collection, const struct collected *file,
                      saep_error *error) {
    if (collection->kind == COLLECTION_FILE)
        error_prefix(error, "%s", collection->path);
    else
        error_prefix(error, "%s%s%s", collection->path, separator(collection), file->name);
}

static saep_status open_file(const struct collection *collection, const struct collected *file,
                             struct stream **stream, saep_error *error) {
    if (collection->kind == COLLECTION_ARCHIVE)
        return stream_open_memory(collection->held.bytes + file->start, file->length, stream,
                                  error);
    if (collection->kind == COLLECTION_FILE)
        return stream_open(collection->path, stream, error);
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%s", collection->path, separator(collection),
                 file->name) >= (int)sizeof path)
        return file_failure("open", file->name, ENAMETOOLONG, error);
    return stream_open(path, stream, error);
}

/* Reads from `packed`, where given, and otherwise from the disk or from what is held. */
static saep_status visit_file(const struct collection *collection, struct collected *file,
                              struct packed *packed, saep_error *error) {
    TRY(run_check(collection->run, error));
    struct stream *stream = NULL;
    const saep_status opened = packed ? stream_open_source(packed_source(packed), &stream, error)
                                      : open_file(collection, file, &stream, error);
    const saep_status status =
        collection->visitor(collection->context, file, opened == SAEP_OK ? stream : NULL, error);
    if (opened == SAEP_OK)
        stream_close(stream);
    file->wanted = false;
    if (status != SAEP_OK && status != SAEP_CANCELLED)
        collection_blame(collection, file, error);
    return status;
}

struct visit {
    const struct collection *collection;
    pthread_mutex_t lock;
    atomic_size_t failed; /* the first such file, so that any number of threads blames the same */
    saep_error error;
};

static void visit_task(void *context, size_t index) {
    struct visit *visit = context;
    struct collected *file = &visit->collection->files[index];
    const bool at_hand = file->held || visit->collection->kind != COLLECTION_ARCHIVE;
    if (!file->wanted || !at_hand || index > visit->failed)
        return;
    saep_error error;
    if (visit_file(visit->collection, file, NULL, &error) == SAEP_OK)
        return;
    pthread_mutex_lock(&visit->lock);
    if (index < visit->failed) {
        visit->failed = index;
        visit->error = error;
    }
    pthread_mutex_unlock(&visit->lock);
}

static saep_status visit_at_hand(const struct collection *collection, saep_error *error) {
    struct visit visit = {collection, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, {SAEP_OK, ""}};
    run_each(collection->run, collection->count, visit_task, &visit);
    pthread_mutex_destroy(&visit.lock);
    if (visit.error.status != SAEP_OK && error)
        *error = visit.error;
    return visit.error.status;
}

static saep_status blame_archive(const struct collection *collection, saep_status status,
                                 saep_error *error) {
    if (status != SAEP_OK)
        error_prefix(error, "%s", collection->path);
    return status;
}

static bool is_small(const struct collection *collection, const struct packed_member *member) {
    return member->size > 0 && member->size <= collection->hold_bytes / HELD_SHARE;
}

static bool has_room(const struct collection *collection, const struct packed_member *member) {
    return collection->held.length + member->size <= collection->hold_bytes;
}

static saep_status hold(struct collection *collection, struct collected *file,
                        struct packed *packed, saep_error *error) {
    const struct source source = packed_source(packed);
    struct buffer *held = &collection->held;
    const size_t room = source.size + 1; /* reaching the end checks the member's checksum */
    if (!memory_reserve(&held->bytes, &held->capacity, held->length + room, 1))
        return FAIL_MEMORY(error);
    file->start = held->length;
    file->length = 0;
    for (size_t got = 1; got > 0 && file->length < room; file->length += got) {
        const saep_status status =
            source.read(source.state, held->bytes + file->start + file->length, room - file->length,
                        &got, error);
        if (status != SAEP_OK) {
            collection_blame(collection, file, error);
            return status;
        }
    }
    held->length += file->length;
    file->held = true;
    return SAEP_OK;
}

static saep_status list_members(struct collection *collection, struct packed *packed,
                                saep_error *error) {
    uint64_t used = 0;
    for (size_t position = 0;; position++) {
        struct packed_member member;
        TRY(run_check(collection->run, error));
        TRY(blame_archive(collection, packed_next(packed, &member, error), error));
        if (!member.name)
            return SAEP_OK;
        if (packed_position(packed) > used) {
            run_advance(collection->run, packed_position(packed) - used);
            used = packed_position(packed);
        }
        if (member.link || collection_is_stray(member.name)) {
            collection->strays++;
            continue;
        }
        const char *name = member.name;
        while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
            name++;
        TRY(collection_add(collection, name, error));
        struct collected *file = &collection->files[collection->count - 1];
        file->position = position;
        if (is_small(collection, &member) && has_room(collection, &member))
            TRY(hold(collection, file, packed, error));
        else
            TRY(visit_file(collection, file, packed, error));
    }
}

static int by_position(const void *first, const void *second) {
    const struct collected *a = first;
    const struct collected *b = second;
    return (a->position > b->position) - (a->position < b->position);
}

static int by_name(const void *first, const void *second) {
    const int order =
        strcmp(((const struct collected *)first)->name, ((const struct collected *)second)->name);
    return order ? order : by_position(first, second);
}

static void sort_files(struct collection *collection, int (*order)(const void *, const void *)) {
    if (collection->count > 0)
        qsort(collection->files, collection->count, sizeof *collection->files, order);
}

/* Goes through the archive again. Small members are gathered, then visited in parallel. */
static saep_status revisit_members(struct collection *collection, struct packed *packed,
                                   saep_error *error) {
    struct packed_member member = {0};
    size_t position = 0;
    collection->held.length = 0;
    for (size_t i = 0; i < collection->count; i++) {
        struct collected *file = &collection->files[i];
        if (!file->wanted)
            continue;
        for (; position <= file->position; position++) {
            TRY(run_check(collection->run, error));
            TRY(blame_archive(collection, packed_next(packed, &member, error), error));
            if (!member.name)
                return FAIL(error, SAEP_BAD_DATA, "%s changed while it was read", collection->path);
        }
        if (!is_small(collection, &member)) {
            TRY(visit_file(collection, file, packed, error));
            continue;
        }
        if (!has_room(collection, &member)) {
            TRY(visit_at_hand(collection, error));
            collection->held.length = 0;
        }
        TRY(hold(collection, file, packed, error));
    }
    return visit_at_hand(collection, error);
}

static saep_status read_archive(struct collection *collection,
                                saep_status (*pass)(struct collection *, struct packed *,
                                                    saep_error *),
                                saep_error *error) {
    struct packed *packed = NULL;
    TRY(blame_archive(collection, packed_open(collection->path, &packed, error), error));
    const saep_status status = pass(collection, packed, error);
    packed_close(packed);
    return status;
}

static saep_status list_file_or_archive(struct collection *collection, saep_error *error) {
    struct stream *stream = NULL;
    const unsigned char *head = NULL;
    size_t length = 0;
    TRY(stream_open(collection->path, &stream, error));
    const saep_status status = stream_peek(stream, HEAD_BYTES, &head, &length, error);
    const bool archive = status == SAEP_OK && packed_recognises(head, length);
    stream_close(stream);
    TRY(blame_archive(collection, status, error));
    collection->kind = archive ? COLLECTION_ARCHIVE : COLLECTION_FILE;
    if (archive)
        return read_archive(collection, list_members, error);
    const char *slash = strrchr(collection->path, '/');
    return collection_add(collection, slash ? slash + 1 : collection->path, error);
}

saep_status collection_open(struct collection *collection, saep_error *error) {
    struct stat about = {0};
    const bool standard_input = strcmp(collection->path, "-") == 0;
    if (!standard_input && stat(collection->path, &about) != 0)
        return file_failure("open", collection->path, errno, error);
    if (S_ISDIR(about.st_mode)) {
        collection->kind = COLLECTION_FOLDER;
        run_stage(collection->run, "finding pictures", 0, 0.3, 0);
        TRY(collection_list_folder(collection, error));
    } else if (S_ISREG(about.st_mode)) {
        run_stage(collection->run, "finding pictures", 0, 0.3, (uint64_t)about.st_size);
        TRY(list_file_or_archive(collection, error));
    } else {
        return FAIL(
            error, SAEP_BAD_DATA,
            "%s: pictures cannot come through a pipe; save them to a file and give its name",
            collection->path);
    }
    sort_files(collection, by_name);
    return visit_at_hand(collection, error);
}

saep_status collection_visit(struct collection *collection, saep_error *error) {
    saep_status status = visit_at_hand(collection, error);
    bool remain = false;
    for (size_t i = 0; i < collection->count; i++)
        remain |= collection->files[i].wanted;
    if (status == SAEP_OK && remain) {
        sort_files(collection, by_position);
        status = read_archive(collection, revisit_members, error);
        sort_files(collection, by_name);
        for (size_t i = 0; i < collection->count; i++)
            collection->files[i].held = false; /* each batch took the place of the last */
    }
    return status;
}
