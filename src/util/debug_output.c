/* Writes messages and dumps: each in one piece, and with text from outside made harmless. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/debug.h"

void debug_print_escaped(FILE *file, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = text[i];
        if (byte < ' ' || byte > '~' || byte == '\\')
            fprintf(file, "\\x%02x", byte);
        else
            fputc(byte, file);
    }
}

void debug_message(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    flockfile(stderr);
    fputs("scoria: ", stderr);
    debug_print_escaped(stderr, text, strlen(text));
    fputc('\n', stderr);
    funlockfile(stderr);
}

FILE *debug_dump_begin(struct debug_dump *dump)
{
    *dump = (struct debug_dump){0};
    dump->file = open_memstream(&dump->text, &dump->size);
    if (!dump->file)
        debug_message("no memory for a dump");
    return dump->file;
}

/* A link that somebody else left in a shared folder is not followed. */
static FILE *open_dump_file(const char *name)
{
    if (mkdir(debug_settings.dump_directory, 0777) && errno != EEXIST)
        return NULL;
    int directory = open(debug_settings.dump_directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return NULL;
    int descriptor = openat(directory, name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "a");
    if (!file && descriptor >= 0)
        close(descriptor);
    close(directory);
    return file;
}

static bool write_to_file(const char *name, const void *data, size_t size, bool replace)
{
    FILE *file = open_dump_file(name);
    if (file)
        flock(fileno(file), LOCK_EX);
    bool complete = file && !(replace && ftruncate(fileno(file), 0)) && fwrite(data, 1, size, file) == size;
    if ((file && fclose(file)) || !complete) {
        debug_message("cannot write %s/%s: %s", debug_settings.dump_directory, name, strerror(errno));
        return false;
    }
    return true;
}

void debug_write_file(const char *file_name, const void *data, size_t size)
{
    write_to_file(file_name, data, size, true);
}

void debug_dump_end(struct debug_dump *dump, const char *file_name)
{
    bool complete = !ferror(dump->file);
    if (fclose(dump->file) || !complete) {
        debug_message("no memory for a dump");
    } else if (dump->is_result) {
        fwrite(dump->text, 1, dump->size, stdout);
    } else if (!debug_settings.dump_directory || !write_to_file(file_name, dump->text, dump->size, false)) {
        fwrite(dump->text, 1, dump->size, stderr);
    }
    free(dump->text);
}
