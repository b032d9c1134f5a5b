#include "compiler/ir/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

void ir_lex_fail(const struct ir_lexer *lexer, const char *format, ...)
{
    char cause[sizeof lexer->arena->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    arena_fail(lexer->arena, "%u:%u: %s", lexer->place.line, lexer->place.column, cause);
}

char ir_lex_peek(struct ir_lexer *lexer)
{
    for (;;) {
        lexer->at += strspn(lexer->at, " \t\r");
        lexer->place = (struct ir_place){lexer->line, lexer->at - lexer->line_start + 1};
        if (!strncmp(lexer->at, "//", 2))
            lexer->at += strcspn(lexer->at, "\n");
        if (strncmp(lexer->at, "/*", 2) != 0)
            return *lexer->at;
        for (lexer->at += 2; strncmp(lexer->at, "*/", 2) != 0; lexer->at++) {
            if (!*lexer->at || *lexer->at == '\n')
                ir_lex_fail(lexer, "this comment does not end on its line");
        }
        lexer->at += 2;
    }
}

bool ir_lex_accept(struct ir_lexer *lexer, char punctuation)
{
    bool found = ir_lex_peek(lexer) == punctuation;
    lexer->at += found;
    return found;
}

void ir_lex_expect(struct ir_lexer *lexer, char punctuation)
{
    if (!ir_lex_accept(lexer, punctuation))
        ir_lex_fail(lexer, "expected '%c'", punctuation);
}

bool ir_lex_next_statement(struct ir_lexer *lexer)
{
    while (ir_lex_accept(lexer, '\n')) {
        lexer->line++;
        lexer->line_start = lexer->at;
    }
    return *lexer->at;
}

void ir_lex_end_statement(struct ir_lexer *lexer)
{
    char next = ir_lex_peek(lexer);
    if (next && next != '\n')
        ir_lex_fail(lexer, "expected the end of the line");
}

static bool is_word_character(char c)
{
    return isascii(c) && (isalnum(c) || c == '_' || c == '.' || c == '-' || c == '+');
}

bool ir_lex_at_word(struct ir_lexer *lexer)
{
    return is_word_character(ir_lex_peek(lexer));
}

struct ir_word ir_lex_word(struct ir_lexer *lexer, const char *what)
{
    if (!ir_lex_at_word(lexer))
        ir_lex_fail(lexer, "expected %s", what);
    const char *start = lexer->at;
    while (is_word_character(*lexer->at))
        lexer->at++;
    return (struct ir_word){start, (int)(lexer->at - start)};
}

uint64_t ir_word_number(const struct ir_lexer *lexer, struct ir_word word, uint64_t limit)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(word.text, &end, strncasecmp(word.text, "0x", 2) ? 10 : 16);
    if (!isdigit((unsigned char)*word.text) || end != word.text + word.length)
        ir_lex_fail(lexer, "'%.*s' is not a number", word.length, word.text);
    if (errno || number > limit)
        ir_lex_fail(lexer, "%.*s is above the limit of %" PRIu64, word.length, word.text, limit);
    return number;
}

uint64_t ir_lex_number(struct ir_lexer *lexer, uint64_t limit)
{
    return ir_word_number(lexer, ir_lex_word(lexer, "a number"), limit);
}

uint8_t ir_hex_byte(const struct ir_lexer *lexer, const char *digits)
{
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        ir_lex_fail(lexer, "expected pairs of hexadecimal digits");
    return strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
}

const char *ir_lex_string(struct ir_lexer *lexer)
{
    if (!ir_lex_accept(lexer, '"'))
        return NULL;
    const char *end = lexer->at + strcspn(lexer->at, "\"\n");
    if (*end != '"')
        ir_lex_fail(lexer, "this string does not end on its line");
    char *string = arena_new(lexer->arena, char, end - lexer->at + 1), *next = string;
    while (lexer->at < end) {
        bool escaped = !strncmp(lexer->at, "\\x", 2);
        *next++ = (char)(escaped ? ir_hex_byte(lexer, lexer->at + 2) : *lexer->at);
        lexer->at += escaped ? 4 : 1;
    }
    lexer->at = end + 1;
    return string;
}

bool ir_word_is(struct ir_word word, const char *keyword)
{
    return !strncasecmp(word.text, keyword, word.length) && !keyword[word.length];
}

bool ir_word_strip(struct ir_word *word, const char *prefix)
{
    int length = (int)strlen(prefix);
    if (word->length <= length || strncasecmp(word->text, prefix, length) != 0 ||
        !isdigit((unsigned char)word->text[length]))
        return false;
    word->text += length;
    word->length -= length;
    return true;
}
