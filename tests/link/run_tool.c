#include "run_tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char script[] =
    "unset NIR_DEBUG NIR_SKIP SCORIA_DEBUG SCORIA_DUMP_DIR SCORIA_DUMP_FILTER RADV_DEBUG INTEL_DEBUG;"
    "WORK=$(mktemp -d) && trap 'rm -r \"$WORK\"' EXIT && cd \"$1\" && tool=$2 &&"
    "compile() { \"$tool\" \"$@\"; } && eval \"$3\"";

static const char *read_back(FILE *file, char **text)
{
    rewind(file);
    free(*text);
    *text = NULL;
    bool empty = getdelim(text, &(size_t){0}, 0, file) < 0;
    fclose(file);
    return empty ? "" : *text;
}

struct tool_result run_tool(const char *command)
{
    static char *out_text, *err_text;
    FILE *out = tmpfile(), *err = tmpfile();
    assert_true(out && err);
    pid_t child = fork();
    if (!child) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        execlp("bash", "bash", "-c", script, "bash", BUILD_DIRECTORY, TOOL_PATH, command, NULL);
        _exit(127);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return (struct tool_result){WEXITSTATUS(status), read_back(out, &out_text), read_back(err, &err_text)};
}

unsigned count_in(const char *text, const char *part)
{
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void check_has(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "\"%s\" %s be in:\n%.6000s\n", part, wanted ? "should" : "should not", text);
    _fail(file, line);
}
