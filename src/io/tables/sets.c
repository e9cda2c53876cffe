#include "io/tables/sets.h"

#include "base/files.h"
#include "base/memory.h"
#include "data/table/names.h"
#include "io/bytes/collection.h"
#include "io/images/sets.h"

#include <dirent.h>

enum { HEAD_BYTES = 1 << 16, ENOUGH_PICTURES = 20, LISTED_BYTES = 400 };
enum part { FIRST, TEST, OTHER, PARTS };

/* What the names in a folder or an archive suggest. */
struct census {
    char *names[PARTS]; /* one table of each */
    size_t tables[PARTS];
    struct listing all;
    size_t files, pictures, arrays; /* the last are NPY files that hold no pictures */
    char *only;                     /* the first file, whatever its name */
    bool workbook, original, failed;
};

static void forget_tables(struct census *census) {
    for (int part = 0; part < PARTS; part++) {
        free(census->names[part]);
        census->names[part] = NULL;
        census->tables[part] = 0;
    }
    buffer_free(&census->all.text);
    census->all = (struct listing){0};
}

static bool ends_with_any(struct span *name, const char *const *endings) {
    for (; *endings; endings++)
        if (span_take_end(name, *endings))
            return true;
    return false;
}

/* The last word that says so decides: "train_test/test.csv" is a test part. */
static enum part part_named(const char *name) {
    static const char *const words[2][3] = {{"train", "training"}, {"test", "testing"}};
    enum part part = OTHER;
    while (*name) {
        struct span word = {name, 0};
        while (is_letter(name[word.length]))
            word.length++;
        if (span_is_any(word, words[FIRST]))
            part = FIRST;
        else if (span_is_any(word, words[TEST]))
            part = TEST;
        name += MAX(word.length, 1);
    }
    return part;
}

static void keep_name(char **slot, const char *name, struct census *census) {
    if (!*slot) {
        *slot = text_copy(name);
        census->failed |= !*slot;
    }
}

static void count_file(struct census *census, const char *name) {
    static const char *const packings[] = {".gz", ".bz2", ".xz", ".zst", ".lz4", NULL};
    static const char *const tables[] = {".csv",  ".tsv",  ".tab",  ".txt",  ".dat", ".data",
                                         ".test", ".arff", ".xlsx", ".xlsm", NULL};
    static const char *const derived[] = {".npz", ".svm", ".libsvm", ".svmlight", NULL};
    static const char *const pictures[] = {".png", ".jpg",  ".jpeg", ".jfif", ".bmp",
                                           ".tif", ".tiff", ".webp", NULL};
    static const char *const arrays[] = {".bin", "ubyte", ".idx", ".npy", NULL};
    struct span path = span_of(name),
                base = span_of(strrchr(name, '/') ? strrchr(name, '/') + 1 : name);
    census->workbook |= span_is(path, "xl/workbook.xml") || span_is(path, "xl/workbook.bin");
    if (collection_is_stray(name) || span_take(&path, "xl/") || span_take(&base, "readme") ||
        span_take(&base, "licen") || span_take(&base, "~$") /* an open workbook's lock */)
        return;
    census->files++;
    keep_name(&census->only, name, census);
    ends_with_any(&base, packings);
    const bool table = ends_with_any(&base, tables);
    if (table && !census->original) { /* what was derived from a table gives way to it */
        forget_tables(census);
        census->original = true;
    }
    if (table || (!census->original && ends_with_any(&base, derived))) {
        const enum part part = part_named(name);
        census->tables[part]++;
        keep_name(&census->names[part], name, census);
        listing_add(&census->all, name, LISTED_BYTES);
    } else if (ends_with_any(&base, pictures)) {
        census->pictures++;
    } else if (ends_with_any(&base, arrays)) {
        census->pictures += ENOUGH_PICTURES;
    }
}

static saep_status join_path(const char *folder, const char *name, struct buffer *path,
                             saep_error *error) {
    path->length = 0;
    buffer_print(path, "%s%s%s", folder, *folder && folder[strlen(folder) - 1] != '/' ? "/" : "",
                 name);
    return buffer_status(path, error);
}

/* Other folders are taken for classes of pictures. One that cannot be listed is left to the
 * pictures' reader to explain. */
static saep_status count_folder(const char *root, const char *inner, struct census *census,
                                struct words *parts, saep_error *error) {
    struct buffer path = {0}, name = {0};
    saep_status status = join_path(root, inner, &path, error);
    DIR *folder = status == SAEP_OK ? opendir(path.bytes) : NULL;
    for (const struct dirent *entry; folder && status == SAEP_OK && (entry = readdir(folder));) {
        status = join_path(inner, entry->d_name, &name, error);
        if (status == SAEP_OK)
            status = join_path(root, name.bytes, &path, error);
        if (status != SAEP_OK || *entry->d_name == '.')
            continue;
        if (entry->d_type == DT_REG || !is_folder(path.bytes))
            count_file(census, name.bytes);
        else if (!parts || part_named(name.bytes) == OTHER)
            census->pictures += parts ? 1 : ENOUGH_PICTURES;
        else if (words_add(parts, name.bytes, name.length) == NO_WORD)
            status = FAIL_MEMORY(error);
    }
    if (folder)
        closedir(folder);
    buffer_free(&path);
    buffer_free(&name);
    return status;
}

static saep_status count_folders(const char *root, struct census *census, saep_error *error) {
    struct words parts = {0};
    saep_status status = count_folder(root, "", census, &parts, error);
    for (size_t i = 0; status == SAEP_OK && i < parts.count; i++)
        status = count_folder(root, words_text(&parts, i), census, NULL, error);
    words_free(&parts);
    return status;
}

static void close_part(struct table_set *set) {
    stream_close(set->stream);
    packed_close(set->packed);
    set->stream = NULL;
    set->packed = NULL;
}

static saep_status open_archive(struct table_set *set, saep_error *error) {
    return set->held.length
               ? packed_open_memory(set->held.bytes, set->held.length, &set->packed, error)
               : packed_open(set->path, &set->packed, error);
}

/* Whether it can be read only once. */
static bool is_piped(const struct table_set *set) {
    return stream_fraction(set->stream) < 0 || strcmp(set->path, "-") == 0;
}

/* An NPZ file is one table unless some array in it is pictures. */
static saep_status count_member(struct table_set *set, const char *name, struct census *census,
                                saep_error *error) {
    struct span rest = span_of(name);
    if (span_take_end(&rest, ".npy")) {
        const unsigned char *head;
        size_t length;
        TRY(stream_open_source(packed_source(set->packed), &set->stream, error));
        TRY(stream_peek(set->stream, HEAD_BYTES, &head, &length, error));
        const bool pictures = picture_set_recognises(head, length);
        stream_close(set->stream);
        set->stream = NULL;
        census->arrays += !pictures;
        if (!pictures)
            return SAEP_OK;
    }
    count_file(census, name);
    return SAEP_OK;
}

static saep_status count_archive(struct table_set *set, struct census *census, saep_error *error) {
    if (is_piped(set))
        TRY(stream_read_rest(set->stream, &set->held, error));
    close_part(set);
    TRY(open_archive(set, error));
    for (struct packed_member member; !census->workbook && census->pictures < ENOUGH_PICTURES;) {
        TRY(packed_next(set->packed, &member, error));
        if (!member.name)
            break;
        if (!member.link)
            TRY(count_member(set, member.name, census, error));
    }
    return SAEP_OK;
}

static char *take_name(char **slot) {
    char *name = *slot;
    *slot = NULL;
    return name;
}

static saep_status choose_members(struct table_set *set, struct census *census, saep_error *error) {
    if (census->failed)
        return FAIL_MEMORY(error);
    const size_t *tables = census->tables;
    if (census->workbook || (census->arrays && !census->files))
        return SAEP_OK;
    if (!set->folder && census->files == 1 && !census->pictures) {
        set->members[FIRST] = take_name(&census->only);
        return SAEP_OK;
    }
    set->pictures = !census->all.count || census->pictures >= (tables[FIRST] ? ENOUGH_PICTURES : 1);
    if (set->pictures)
        return SAEP_OK;
    enum part first = tables[FIRST] ? FIRST : OTHER;
    first = tables[first] ? first : TEST;
    if (tables[first] > 1 || tables[TEST] > 1)
        return FAIL(error, SAEP_BAD_DATA,
                    "it holds several tables (%s); give one of them, or name two train.csv and "
                    "test.csv",
                    listing_text(&census->all));
    set->members[FIRST] = take_name(&census->names[first]);
    set->members[TEST] = take_name(&census->names[TEST]);
    return SAEP_OK;
}

static saep_status look_inside(struct table_set *set, struct census *census, saep_error *error) {
    if (set->folder) {
        TRY(count_folders(set->path, census, error));
        return choose_members(set, census, error);
    }
    const unsigned char *head;
    size_t length;
    TRY(stream_peek(set->stream, HEAD_BYTES, &head, &length, error));
    const bool piped = is_piped(set);
    if (packed_recognises(head, length)) {
        TRY(count_archive(set, census, error));
        TRY(choose_members(set, census, error));
        close_part(set);
    } else {
        set->pictures = picture_set_recognises(head, length);
    }
    if (set->pictures && piped)
        return FAIL(error, SAEP_BAD_DATA, "pictures cannot come through a pipe; give their path");
    return SAEP_OK;
}

static const char *shown_path(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

saep_status table_set_find(const char *path, struct table_set *set, saep_error *error) {
    *set = (struct table_set){.path = path, .folder = strcmp(path, "-") != 0 && is_folder(path)};
    if (!set->folder)
        TRY(stream_open(path, &set->stream, error));
    struct census census = {0};
    const saep_status status = look_inside(set, &census, error);
    forget_tables(&census);
    free(census.only);
    if (status != SAEP_OK)
        error_prefix(error, "%s", shown_path(path));
    return status;
}

static saep_status open_member(struct table_set *set, const char *name, saep_error *error) {
    TRY(open_archive(set, error));
    struct packed_member member;
    do
        TRY(packed_next(set->packed, &member, error));
    while (member.name && strcmp(member.name, name) != 0);
    if (!member.name)
        return FAIL(error, SAEP_BAD_DATA, "the archive changed while it was being read");
    return stream_open_source(packed_source(set->packed), &set->stream, error);
}

saep_status table_set_open(struct table_set *set, bool test, struct table_reader *reader,
                           saep_error *error) {
    const char *member = set->members[test && set->members[TEST] ? TEST : FIRST];
    const char *path = shown_path(set->path);
    TRY(join_path(member ? path : "", member ? member : path, &set->name, error));
    if (member || set->two_parts)
        close_part(set);
    saep_status status = SAEP_OK;
    if (set->folder || (!member && !set->stream && !set->held.length))
        TRY(stream_open(set->name.bytes, &set->stream, error));
    else if (member)
        status = open_member(set, member, error);
    else if (!set->stream)
        status = stream_open_memory(set->held.bytes, set->held.length, &set->stream, error);
    reader->stream = set->stream;
    reader->test = test;
    if (status == SAEP_OK)
        status = table_reader_open(reader, error);
    set->two_parts = set->members[TEST] || reader->two_parts;
    if (status != SAEP_OK)
        error_prefix(error, "%s", set->name.bytes);
    return status;
}

void table_set_close(struct table_set *set) {
    close_part(set);
    free(set->members[FIRST]);
    free(set->members[TEST]);
    buffer_free(&set->held);
    buffer_free(&set->name);
}
