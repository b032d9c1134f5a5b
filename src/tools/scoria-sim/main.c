/* scoria-sim: runs a program with a simulated GPU as the machine's only render node. */
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/kernel/kernel.h"

#define LIBRARY_NAME "libscoria_sim.so"

/* As env(1) has them, to keep them apart from the program's own. */
enum { EXIT_USAGE = 2, EXIT_SETUP = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct settings {
    bool stats;
    const char *record;
};

static void print_usage(FILE *out)
{
    fputs("Usage: scoria-sim CHIP [--stats] [--record FILE] PROGRAM [ARGUMENT...]\n"
          "Runs PROGRAM with a simulated GPU as the only render node.\n\n"
          "  --stats        at exit, print the instructions executed and the bytes moved\n"
          "  --record FILE  write what the hardware was given: opcodes, packets and the state at each draw\n"
          "  --help         print this text\n"
          "  --version      print the version\n\n"
          "Chips:\n",
          out);
    for (const struct sim_chip *chip = sim_chips; chip->name; chip++)
        fprintf(out, "  %-13s  %s\n", chip->name, chip->description);
}

static _Noreturn void exit_with_usage(void)
{
    print_usage(stderr);
    exit(EXIT_USAGE);
}

/* Reads options up to the next word that is none, and returns that word's place. */
static char **parse_options(int argc, char **argv, const char *expected, struct settings *settings)
{
    static const struct option options[] = {{"stats", no_argument, NULL, 's'},
                                            {"record", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        switch (option) {
        case 's': settings->stats = true; break;
        case 'r': settings->record = optarg; break;
        case 'h': print_usage(stdout); exit(EXIT_SUCCESS);
        case 'v': puts("scoria-sim " SCORIA_VERSION); exit(EXIT_SUCCESS);
        default: exit_with_usage();
        }
    }
    if (optind == argc) {
        fprintf(stderr, "scoria-sim: no %s given\n", expected);
        exit_with_usage();
    }
    return &argv[optind++];
}

static bool find_library(char *library)
{
    static const char *const folders[] = {SIM_INSTALLED_FOLDER, SIM_BUILT_FOLDER};
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *program_folder = dirname(program);
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
        char candidate[2 * PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s/" LIBRARY_NAME, program_folder, folders[i]);
        if (realpath(candidate, library))
            return true;
    }
    return false;
}

static bool append_to_variable(const char *name, const char *separator, const char *value)
{
    const char *old = getenv(name);
    if (!old || !*old)
        return setenv(name, value, true) == 0;
    char *joined;
    if (asprintf(&joined, "%s%s%s", old, separator, value) < 0)
        return false;
    bool done = setenv(name, joined, true) == 0;
    free(joined);
    return done;
}

/* LD_PRELOAD splits at spaces, so a library in such a folder goes by its name and the search path. */
static bool preload(char *library)
{
    if (!strchr(library, ' '))
        return append_to_variable("LD_PRELOAD", ":", library);
    return append_to_variable("LD_LIBRARY_PATH", ":", dirname(library)) &&
           append_to_variable("LD_PRELOAD", ":", LIBRARY_NAME);
}

/* The program and its children append to the file, from whatever folder they are in. */
static bool start_record(const char *path)
{
    char absolute[PATH_MAX];
    FILE *file = fopen(path, "we");
    return file && fclose(file) == 0 && realpath(path, absolute) && setenv(SIM_RECORD_VARIABLE, absolute, true) == 0;
}

int main(int argc, char **argv)
{
    struct settings settings = {0};
    const char *name = *parse_options(argc, argv, "chip", &settings);
    const struct sim_chip *chip = sim_find_chip(name);
    if (!chip) {
        fprintf(stderr, "scoria-sim: unknown chip '%s'\n", name);
        exit_with_usage();
    }
    char **command = parse_options(argc, argv, "program", &settings);

    char library[PATH_MAX];
    if (!find_library(library)) {
        fputs("scoria-sim: cannot find " SIM_INSTALLED_FOLDER "/" LIBRARY_NAME " from this program's folder\n", stderr);
        return EXIT_SETUP;
    }
    if (strchr(library, ':')) {
        fprintf(stderr, "scoria-sim: cannot preload %s: the path has a colon\n", library);
        return EXIT_SETUP;
    }
    if (settings.record && !start_record(settings.record)) {
        fprintf(stderr, "scoria-sim: cannot record to %s: %s\n", settings.record, strerror(errno));
        return EXIT_SETUP;
    }
    if (!preload(library) || setenv(SIM_CHIP_VARIABLE, chip->name, true) ||
        (settings.stats && setenv(SIM_STATS_VARIABLE, "1", true)) ||
        (chip->mesa_variable && !append_to_variable(chip->mesa_variable, ",", chip->mesa_options))) {
        perror("scoria-sim: cannot set up the environment");
        return EXIT_SETUP;
    }

    execvp(command[0], command);
    int error = errno;
    fprintf(stderr, "scoria-sim: cannot run '%s': %s\n", command[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
