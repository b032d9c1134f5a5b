/* Splits IR text into words and punctuation. A statement is one line; spaces and comments are skipped. */
#pragma once

#include "compiler/ir/ir.h"

struct ir_place {
    unsigned line, column;
};

struct ir_lexer {
    struct arena *arena;
    const char *at, *line_start;
    unsigned line;
    struct ir_place place; /* of the last token looked at, which is what an error points to */
};

/* A name or a number. */
struct ir_word {
    const char *text;
    int length;
};

_Noreturn void ir_lex_fail(const struct ir_lexer *lexer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The next character that matters: '\n' at the end of a line, and 0 at the end of the text. */
char ir_lex_peek(struct ir_lexer *lexer);
bool ir_lex_accept(struct ir_lexer *lexer, char punctuation);
void ir_lex_expect(struct ir_lexer *lexer, char punctuation);

/* Moves to the next line that holds a statement; returns false if there is none. */
bool ir_lex_next_statement(struct ir_lexer *lexer);
void ir_lex_end_statement(struct ir_lexer *lexer);

bool ir_lex_at_word(struct ir_lexer *lexer);
/* `what` names the word in the error if there is none. */
struct ir_word ir_lex_word(struct ir_lexer *lexer, const char *what);
uint64_t ir_lex_number(struct ir_lexer *lexer, uint64_t limit);
/* A quoted string, or NULL if none follows. */
const char *ir_lex_string(struct ir_lexer *lexer);

/* Reads a decimal or hexadecimal word as a number up to `limit`. */
uint64_t ir_word_number(const struct ir_lexer *lexer, struct ir_word word, uint64_t limit);
/* The byte that two hexadecimal digits spell. */
uint8_t ir_hex_byte(const struct ir_lexer *lexer, const char *digits);
/* Whether the word is `keyword`, in any case. */
bool ir_word_is(struct ir_word word, const char *keyword);
/* Removes `prefix` from the word if it starts with that and a digit. */
bool ir_word_strip(struct ir_word *word, const char *prefix);
