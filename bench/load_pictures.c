/* Times the reading of pictures: load_pictures DATA [THREADS [IMAGE-SIZE]] */
#include "base/machine.h"
#include "io/images/sets.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static int show(const saep_event *event, void *user) {
    (void)user;
    if (event->kind != SAEP_EVENT_PROGRESS)
        fprintf(stderr, "%s\n", event->text);
    return 0;
}

int main(int count, char **arguments) {
    if (count < 2) {
        fprintf(stderr, "usage: %s DATA [THREADS [IMAGE-SIZE]]\n", arguments[0]);
        return 2;
    }
    const struct run_settings settings = {
        .threads = count > 2 ? (int)strtol(arguments[2], NULL, 10) : 0, .observer = show};
    struct picture_request request = {0};
    struct picture_set set = {0};
    struct run *run = NULL;
    saep_error error;
    const double start = machine_seconds();
    if ((count > 3 && picture_size_parse(arguments[3], &request.sizing.shape, &error) != SAEP_OK) ||
        run_start(&settings, &run, &error) != SAEP_OK ||
        picture_set_read(run, arguments[1], &request, &set, &error) != SAEP_OK) {
        fprintf(stderr, "%s\n", error.message);
        run_end(run);
        return 1;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf(
        "%zu + %zu pictures of %d x %d x %d, %zu classes: %.2f s, %.2f s of CPU, %.0f MB at most\n",
        set.main.count, set.test.count, set.main.shape.height, set.main.shape.width,
        set.main.shape.channels, set.main.labels.words.count, machine_seconds() - start,
        (double)clock() / CLOCKS_PER_SEC, (double)usage.ru_maxrss * 1024 / 1e6);
    picture_set_free(&set);
    run_end(run);
    return 0;
}
