/* Characters, words, numbers and times in untrusted UTF-8 text. Nothing depends on the locale. */
#pragma once

#include <agency/record.h>
#include <string.h>

/* Describes an ag_time whose text form is in seconds. */
static const ag_field ag_seconds_field = {
    .name = "", .type = AG_INT64, .size = sizeof(ag_time), .decimals = 9};

/* The byte length of the character at `text`, or zero if it is not well-formed UTF-8. */
size_t ag_utf8_get_character_length(const unsigned char *text);

/* The byte length of the byte-order mark at `text`, or zero if there is none. */
static inline size_t ag_utf8_get_bom_length(const char *text) {
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* The byte length of the CR, LF or CR LF at `end`, or zero at the terminator. */
static inline size_t ag_get_line_ending_length(const char *end) {
    return (size_t)(end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
}

bool ag_text_is_ascii(const char *text, size_t length);

/* Rejects `length` bytes that are not UTF-8. */
ag_status ag_text_validate(const char *text, size_t length, ag_error *error);

/* The NFC form of valid UTF-8, with every kind of space as U+0020, and without invisible characters
 * or surrounding spaces. The caller frees it. Null if allocation fails. */
char *ag_text_normalise(const char *text);

/* Whether the text is ASCII that ag_text_normalise would leave unchanged. */
static inline bool ag_text_is_normalised_ascii(const char *text) {
    size_t length = strlen(text);
    return length && *text != ' ' && text[length - 1] != ' ' && ag_text_is_ascii(text, length);
}

/* Whether two texts are equal after normalisation and Unicode case folding. */
bool ag_texts_match(const char *left, const char *right);

/* ag_name_find that also accepts a name which only ag_texts_match matches. */
int ag_text_find_name(ag_names names, const char *name, const char *what, ag_error *error);

/* Whether `word` is in `words`, a list with a space before and after each item. */
bool ag_word_is_in_list(const char *word, const char *words);

/* Whether the text is spelled as a number, with a decimal point or a decimal comma. */
bool ag_text_is_number(const char *text);

/* The value of such a number, or NaN. */
double ag_text_parse_number(const char *text);
