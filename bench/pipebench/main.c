/* The command line. */
#include <unistd.h>

#include "pipebench.h"

int main(int argc, char **argv)
{
    const char *usage = "usage: pipebench [-n RUNS] [-f SUBSTRING] [-e] [-s] compile|once|parallel|record MANIFEST";
    const char *filter = "";
    int runs = 0;
    bool submit = false, executables = false;
    for (int option; (option = getopt(argc, argv, "n:f:es")) != -1;) {
        if (option == 'f')
            filter = optarg;
        else if (option == 'e')
            executables = true;
        else if (option == 's')
            submit = true;
        else if (option != 'n' || (runs = (int)strtol(optarg, NULL, 10)) < 1)
            errx(EXIT_FAILURE, "%s", usage);
    }
    if (argc - optind != 2)
        errx(EXIT_FAILURE, "%s", usage);
    setlinebuf(stdout);
    read_manifest(argv[optind + 1], filter);
    salts_modules = strcmp(argv[optind], "once") != 0;
    if (!salts_modules)
        return once_mode();
    if (strcmp(argv[optind], "compile") == 0)
        return compile_mode(runs ? runs : 5, executables);
    if (strcmp(argv[optind], "parallel") == 0)
        return parallel_mode(runs ? runs : 5);
    if (strcmp(argv[optind], "record") == 0)
        return record_mode(runs ? runs : 500, submit);
    errx(EXIT_FAILURE, "%s", usage);
}
