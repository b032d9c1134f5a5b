/* Every pass renumbers the values after its first change, so a plain diff would show most of the shader. This one
 * pairs each new line with an old line, which tells it the old number of the value that the line defines, and compares
 * later lines in the old numbers. The longest run of equal pairs that kept its order is unchanged. */
#include "compiler/ir/diff.h"

#include <stdlib.h>
#include <xxhash.h>

#define VALUE_PREFIX "ssa_"

enum { NO_VALUE = 0, NEARBY_LINES = 16 };

enum numbering { IGNORE_NUMBERS, OWN_NUMBERS, OLD_NUMBERS };

struct keyed_line {
    uint64_t key;
    uint32_t line;
};

struct matcher {
    struct arena *arena;
    struct ir_diff diff;
    struct keyed_line *exact, *loose; /* the old lines, sorted */
    ARRAY(uint32_t) old_numbers;      /* by new number */
    uint32_t cursor;                  /* the old line after the last match */
};

static struct ir_diff_text split_lines(struct arena *arena, const char *text)
{
    struct ir_diff_text result = {0};
    while (*text) {
        uint32_t length = strcspn(text, "\n");
        array_push(arena, &result.lines, (struct ir_diff_line){text, length});
        text += length + !!text[length];
    }
    return result;
}

/* Hashes a line without the number of the value that it defines, which goes to `defined`. */
static uint64_t line_key(const struct matcher *matcher, const struct ir_diff_line *line, enum numbering numbering,
                         uint32_t *defined)
{
    const char *text = line->text, *end = text + line->length;
    uint64_t key = 0;
    *defined = NO_VALUE;
    for (const char *value; (value = memmem(text, end - text, VALUE_PREFIX, strlen(VALUE_PREFIX)));) {
        char *rest = (char *)value + strlen(VALUE_PREFIX);
        uint32_t number = rest < end ? strtoul(rest, &rest, 10) : NO_VALUE;
        bool is_definition = !strncmp(rest, " = ", 3);
        if (is_definition)
            *defined = number;
        if (is_definition || numbering == IGNORE_NUMBERS)
            number = NO_VALUE;
        else if (numbering == OLD_NUMBERS)
            number = number < matcher->old_numbers.count ? matcher->old_numbers.items[number] : NO_VALUE;
        key = XXH3_64bits_withSeed(text, value - text, key + number);
        text = MIN(rest, end);
    }
    return XXH3_64bits_withSeed(text, end - text, key);
}

static int compare_keyed(const void *first, const void *second)
{
    const struct keyed_line *x = first, *y = second;
    return x->key != y->key ? (x->key < y->key ? -1 : 1) : (x->line > y->line) - (x->line < y->line);
}

static struct keyed_line *index_old_lines(const struct matcher *matcher, enum numbering numbering)
{
    uint32_t count = matcher->diff.before.lines.count, defined;
    struct keyed_line *index = arena_new(matcher->arena, struct keyed_line, count + 1);
    for (uint32_t i = 0; i < count; i++)
        index[i] = (struct keyed_line){line_key(matcher, &matcher->diff.before.lines.items[i], numbering, &defined), i};
    qsort(index, count, sizeof *index, compare_keyed);
    return index;
}

/* The first old line in [from, to) that has this key and no partner, plus one; or 0. */
static uint32_t find_old_line(const struct matcher *matcher, const struct keyed_line *index, uint64_t key,
                              uint32_t from, uint32_t to)
{
    struct keyed_line wanted = {key, from};
    uint32_t count = matcher->diff.before.lines.count, low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (compare_keyed(&index[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = low; i < MIN(count, low + NEARBY_LINES) && index[i].key == key && index[i].line < to; i++) {
        if (!matcher->diff.before.lines.items[index[i].line].partner)
            return index[i].line + 1;
    }
    return 0;
}

static void pair_line(struct matcher *matcher, uint32_t index)
{
    struct ir_diff_line *line = &matcher->diff.after.lines.items[index];
    uint32_t defined, old_defined, cursor = matcher->cursor;
    uint64_t key = line_key(matcher, line, OLD_NUMBERS, &defined);
    line->partner = find_old_line(matcher, matcher->exact, key, cursor, UINT32_MAX);
    if (!line->partner)
        line->partner = find_old_line(matcher, matcher->exact, key, 0, cursor);
    line->unchanged = line->partner;
    if (!line->partner) {
        key = line_key(matcher, line, IGNORE_NUMBERS, &defined);
        line->partner = find_old_line(matcher, matcher->loose, key, cursor, cursor + NEARBY_LINES);
    }
    if (!line->partner)
        return;

    struct ir_diff_line *old = &matcher->diff.before.lines.items[line->partner - 1];
    old->partner = index + 1;
    matcher->cursor = line->partner;
    line_key(matcher, old, IGNORE_NUMBERS, &old_defined);
    if (defined < matcher->old_numbers.count)
        matcher->old_numbers.items[defined] = old_defined;
}

/* Leaves `unchanged` on a longest subsequence of the equal pairs whose old lines rise; the others have moved. */
static void keep_ordered_pairs(struct arena *arena, struct ir_diff *diff)
{
    struct ir_diff_line *lines = diff->after.lines.items;
    uint32_t count = diff->after.lines.count, longest = 0;
    uint32_t *last_of_length = arena_new(arena, uint32_t, count + 1), *previous = arena_new(arena, uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        if (!lines[i].unchanged)
            continue;
        uint32_t low = 0;
        for (uint32_t high = longest; low < high;) {
            uint32_t middle = (low + high) / 2;
            if (lines[last_of_length[middle]].partner < lines[i].partner)
                low = middle + 1;
            else
                high = middle;
        }
        previous[i] = low ? last_of_length[low - 1] : 0;
        last_of_length[low] = i;
        longest = MAX(longest, low + 1);
        lines[i].unchanged = false;
    }
    for (uint32_t i = longest ? last_of_length[longest - 1] : 0; longest; longest--, i = previous[i])
        lines[i].unchanged = diff->before.lines.items[lines[i].partner - 1].unchanged = true;
}

struct ir_diff ir_diff(struct arena *arena, const char *before, const char *after)
{
    struct matcher matcher = {arena, {split_lines(arena, before), split_lines(arena, after)}};
    matcher.exact = index_old_lines(&matcher, OWN_NUMBERS);
    matcher.loose = index_old_lines(&matcher, IGNORE_NUMBERS);
    /* A value's number is that of its instruction, and each instruction has a line. */
    matcher.old_numbers.count = matcher.diff.after.lines.count + 1;
    matcher.old_numbers.items = arena_new(arena, uint32_t, matcher.old_numbers.count);
    for (uint32_t i = 0; i < matcher.diff.after.lines.count; i++)
        pair_line(&matcher, i);
    keep_ordered_pairs(arena, &matcher.diff);
    return matcher.diff;
}

/* Prints up to the next unchanged line, and returns the line after that. */
static uint32_t print_changes(FILE *file, char sign, const struct ir_diff_text *text, uint32_t index)
{
    for (; index < text->lines.count && !text->lines.items[index].unchanged; index++)
        fprintf(file, "%c%.*s\n", sign, (int)text->lines.items[index].length, text->lines.items[index].text);
    return index + 1;
}

void ir_print_diff(FILE *file, const struct ir_diff *diff)
{
    for (uint32_t old = 0, new = 0; old < diff->before.lines.count || new < diff->after.lines.count;) {
        old = print_changes(file, '-', &diff->before, old);
        new = print_changes(file, '+', &diff->after, new);
    }
}
