/* Lists a folder and all below it, following links but never in a circle. */
#include "io/bytes/collection.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

struct ancestor {
    dev_t device;
    ino_t inode;
    const struct ancestor *parent;
};

struct walk {
    struct collection *collection;
    struct buffer path;
    size_t root_length; /* with its slash */
    saep_error *error;
};

static saep_status list_folder(struct walk *walk, const struct ancestor *folder);

static saep_status list_entry(struct walk *walk, const struct dirent *entry,
                              const struct ancestor *parent) {
    TRY(buffer_status(&walk->path, walk->error));
    TRY(run_check(walk->collection->run, walk->error));
    const char *name = walk->path.bytes + walk->root_length;
    struct stat about;
    const bool stray = collection_is_stray(name);
    /* A broken link is listed, so that it is reported like any picture that cannot be read. */
    if (!stray &&
        (entry->d_type == DT_REG || stat(walk->path.bytes, &about) != 0 || S_ISREG(about.st_mode)))
        return collection_add(walk->collection, name, walk->error);
    bool skip = stray || !S_ISDIR(about.st_mode);
    for (const struct ancestor *above = parent; above && !skip; above = above->parent)
        skip = above->device == about.st_dev && above->inode == about.st_ino;
    walk->collection->strays += skip;
    return skip ? SAEP_OK
                : list_folder(walk, &(struct ancestor){about.st_dev, about.st_ino, parent});
}

static bool is_dots(const char *name) {
    return name[0] == '.' && (name[1] == '\0' || (name[1] == '.' && name[2] == '\0'));
}

static saep_status list_folder(struct walk *walk, const struct ancestor *folder) {
    DIR *listing = opendir(walk->path.bytes);
    if (!listing)
        return file_failure("open", walk->path.bytes, errno, walk->error);
    const size_t length = walk->path.length;
    saep_status status = SAEP_OK;
    while (status == SAEP_OK) {
        walk->path.bytes[walk->path.length = length] = '\0';
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno != 0)
            status = file_failure("list", walk->path.bytes, errno, walk->error);
        if (!entry)
            break;
        if (is_dots(entry->d_name))
            continue;
        buffer_text(&walk->path, "/");
        buffer_text(&walk->path, entry->d_name);
        status = list_entry(walk, entry, folder);
    }
    closedir(listing);
    return status;
}

saep_status collection_list_folder(struct collection *collection, saep_error *error) {
    struct stat about;
    if (stat(collection->path, &about) != 0)
        return file_failure("open", collection->path, errno, error);
    struct walk walk = {.collection = collection, .error = error};
    buffer_text(&walk.path, collection->path);
    walk.root_length = walk.path.length + 1;
    saep_status status = buffer_status(&walk.path, error);
    if (status == SAEP_OK)
        status = list_folder(&walk, &(struct ancestor){about.st_dev, about.st_ino, NULL});
    buffer_free(&walk.path);
    return status;
}
