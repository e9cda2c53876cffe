#include "base/files.h"

#include "base/c_locale.h"
#include "base/machine.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { READ_STEP = 1 << 16, NAME_TRIES = 1000, MAX_LINKS = 40 };

saep_status file_failure(const char *action, const char *path, int cause, saep_error *error) {
    if (cause == ENOMEM)
        return FAIL_MEMORY(error);
    return FAIL(error, SAEP_BAD_FILE, "cannot %s %s: %s", action, path,
                strerror_l(cause, c_locale()));
}

static saep_status read_to_end(int file, const char *path, struct buffer *contents,
                               saep_error *error) {
    struct stat about;
    const size_t expected = fstat(file, &about) == 0 ? (size_t)about.st_size : 0;
    /* Asking the machine costs more than reading a small file. */
    size_t limit = 0;
    for (size_t wanted = expected + 1;; wanted = READ_STEP) {
        const size_t total = contents->length + wanted;
        if (total > (size_t)READ_STEP << 8 && limit == 0)
            limit = machine_memory() / 2;
        if (limit && total > limit)
            return FAIL(error, SAEP_OVER_LIMIT, "%s is too large for this machine's memory", path);
        if (contents->length + 1 >= contents->capacity &&
            !memory_reserve(&contents->bytes, &contents->capacity, total + 1, 1))
            return FAIL_MEMORY(error);
        const ssize_t got = read(file, contents->bytes + contents->length,
                                 contents->capacity - contents->length - 1);
        if (got < 0 && errno != EINTR)
            return file_failure("read", path, errno, error);
        contents->length += got > 0 ? (size_t)got : 0;
        contents->bytes[contents->length] = '\0';
        if (got == 0)
            return SAEP_OK;
    }
}

saep_status file_read(const char *path, struct buffer *contents, saep_error *error) {
    *contents = (struct buffer){0};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file_failure("open", path, errno, error);
    const saep_status status = read_to_end(file, path, contents, error);
    close(file);
    if (status != SAEP_OK)
        buffer_free(contents);
    return status;
}

/* The static functions below return 0 or an errno. */
struct file_writer {
    char path[PATH_MAX];      /* links followed, so that renaming leaves a link a link */
    char temporary[PATH_MAX]; /* empty unless that file exists */
    int file, cause;          /* the first failure sticks, so that no commit follows it */
    bool exists;
    struct stat about;
};

/* Devices and pipes cannot be replaced, nor can a file that is named by its descriptor. */
static bool written_in_place(const struct file_writer *to) {
    return to->exists && (!S_ISREG(to->about.st_mode) || strncmp(to->path, "/dev/std", 8) == 0 ||
                          strncmp(to->path, "/dev/fd/", 8) == 0);
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static int follow_links(char path[PATH_MAX]) {
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            return 0;
        const size_t kept = target[0] == '/' ? 0 : folder_length(path);
        if (kept + (size_t)length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(path + kept, target, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    return ELOOP;
}

static int find_destination(const char *path, struct file_writer *to) {
    if (snprintf(to->path, sizeof to->path, "%s", path) >= (int)sizeof to->path)
        return ENAMETOOLONG;
    to->exists = stat(path, &to->about) == 0;
    if (!to->exists && (errno != ENOENT || path[0] == '\0'))
        return errno;
    if (to->exists && S_ISDIR(to->about.st_mode))
        return EISDIR;
    if (to->exists && access(path, W_OK) != 0)
        return errno;
    return written_in_place(to) ? 0 : follow_links(to->path);
}

/* Not mkstemp, whose files ignore the umask. */
static int create_temporary(struct file_writer *to) {
    char path[PATH_MAX];
    for (int attempt = 0; to->file < 0; attempt++) {
        if (snprintf(path, sizeof path, "%.*s.saep-%ld-%d.tmp", (int)folder_length(to->path),
                     to->path, (long)getpid(), attempt) >= (int)sizeof path)
            return ENAMETOOLONG;
        to->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (to->file < 0 && (errno != EEXIST || attempt == NAME_TRIES))
            return errno;
    }
    memcpy(to->temporary, path, strlen(path) + 1);
    if (to->exists)
        (void)fchmod(to->file, to->about.st_mode & 0777); /* some file systems have no modes */
    return 0;
}

static void discard(struct file_writer *writer) {
    if (writer->file >= 0)
        close(writer->file);
    if (writer->temporary[0])
        unlink(writer->temporary);
}

/* A closed pipe or a limit on file sizes must give an error, not end the caller's process. */
static int write_all(int file, const char *bytes, size_t length) {
    sigset_t fatal, callers;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &callers);
    int cause = 0;
    for (size_t done = 0; done < length && cause == 0;) {
        const ssize_t written = write(file, bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            cause = errno;
    }
    if (cause == EPIPE || cause == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return cause;
}

static saep_status writer_status(const struct file_writer *writer, saep_error *error) {
    return writer->cause ? file_failure("write", writer->path, writer->cause, error) : SAEP_OK;
}

static void start(const char *path, struct file_writer *to) {
    to->cause = find_destination(path, to);
    if (to->cause == 0 && !written_in_place(to))
        to->cause = create_temporary(to);
    else if (to->cause == 0 && (to->file = open(to->path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
        to->cause = errno;
}

saep_status file_writer_open(const char *path, struct file_writer **writer, saep_error *error) {
    struct file_writer *to = *writer = NEW(struct file_writer, 1);
    if (!to)
        return FAIL_MEMORY(error);
    to->file = -1;
    start(path, to);
    const saep_status status = writer_status(to, error);
    if (status != SAEP_OK) {
        file_writer_free(to);
        *writer = NULL;
    }
    return status;
}

saep_status file_writer_add(struct file_writer *writer, const void *bytes, size_t length,
                            saep_error *error) {
    if (writer->cause == 0)
        writer->cause = write_all(writer->file, bytes, length);
    return writer_status(writer, error);
}

static int close_and_rename(struct file_writer *writer) {
    if (writer->temporary[0] && fsync(writer->file) != 0 && errno != EINVAL)
        return errno;
    const int file = writer->file;
    writer->file = -1;
    if (close(file) != 0 || (writer->temporary[0] && rename(writer->temporary, writer->path) != 0))
        return errno;
    writer->temporary[0] = '\0';
    return 0;
}

saep_status file_writer_commit(struct file_writer *writer, saep_error *error) {
    if (writer->cause == 0)
        writer->cause = close_and_rename(writer);
    return writer_status(writer, error);
}

void file_writer_free(struct file_writer *writer) {
    if (writer)
        discard(writer);
    free(writer);
}

saep_status file_write(const char *path, const void *bytes, size_t length, saep_error *error) {
    SCOPED(discard) struct file_writer writer = {.file = -1};
    start(path, &writer);
    TRY(file_writer_add(&writer, bytes, length, error));
    return file_writer_commit(&writer, error);
}

saep_status file_check_writable(const char *path, saep_error *error) {
    struct file_writer trial = {.file = -1};
    trial.cause = find_destination(path, &trial);
    if (trial.cause == 0 && !written_in_place(&trial))
        trial.cause = create_temporary(&trial);
    if (trial.file >= 0)
        trial.cause = write_all(trial.file, "", 1); /* finds a disk that is already full */
    discard(&trial);
    return writer_status(&trial, error);
}

bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

saep_status folder_create(const char *path, saep_error *error) {
    char prefix[PATH_MAX];
    const size_t length = strlen(path);
    if (length == 0 || length >= sizeof prefix)
        return file_failure("create the folder", path, length ? ENAMETOOLONG : ENOENT, error);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        const int cause = mkdir(prefix, 0777) == 0 ? 0 : errno;
        if (cause != 0 && !is_folder(prefix))
            return file_failure("create the folder", prefix, cause, error);
    }
    return SAEP_OK;
}
