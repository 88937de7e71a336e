/* Validates, normalises and compares text through utf8proc, and recognises words and numbers. */
#include "io/text.h"

#include "base/ascii.h"
#include "base/float_text.h"
#include "base/memory.h"

#include <math.h>
#include <utf8proc.h>

size_t ag_utf8_get_character_length(const unsigned char *text) {
    if (*text < 0x80) return 1;
    utf8proc_int32_t code_point;
    utf8proc_ssize_t length =
        utf8proc_iterate(text, (utf8proc_ssize_t)strnlen((const char *)text, 4), &code_point);
    return length > 0 ? (size_t)length : 0;
}

bool ag_text_is_ascii(const char *text, size_t length) {
    uint64_t bits = 0, word;
    size_t i = 0;
    for (; i + sizeof word <= length; i += sizeof word) {
        memcpy(&word, text + i, sizeof word);
        bits |= word;
    }
    for (; i < length; i++) bits |= (unsigned char)text[i];
    return !(bits & 0x8080808080808080);
}

ag_status ag_text_validate(const char *text, size_t length, ag_error *error) {
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0, character_length; i < length; i += character_length) {
        character_length = ag_utf8_get_character_length(bytes + i);
        if (character_length == 0)
            return ag_error_set(error, AG_BAD_INPUT,
                                "byte 0x%02X is not valid UTF-8; save the file in UTF-8, or "
                                "convert it with iconv",
                                bytes[i]);
    }
    return AG_OK;
}

static utf8proc_int32_t unify_space(utf8proc_int32_t code_point, void *) {
    return utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS ? ' ' : code_point;
}

static char *map_text(const char *text, utf8proc_option_t options) {
    utf8proc_uint8_t *mapped = nullptr;
    options |= UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE;
    utf8proc_ssize_t length = utf8proc_map_custom((const utf8proc_uint8_t *)text, 0, &mapped,
                                                  options, unify_space, nullptr);
    if (length < 0) return nullptr;
    char *result = (char *)mapped;
    while (length > 0 && result[length - 1] == ' ') result[--length] = '\0';
    size_t indent = strspn(result, " ");
    return memmove(result, result + indent, (size_t)length - indent + 1);
}

char *ag_text_normalise(const char *text) { return map_text(text, 0); }

bool ag_texts_match(const char *left, const char *right) {
    if (ag_text_is_ascii(left, strlen(left)) && ag_text_is_ascii(right, strlen(right)))
        return ag_ascii_strings_match(left, right);
    AG_AUTO_FREE char *folded_left = map_text(left, UTF8PROC_CASEFOLD);
    AG_AUTO_FREE char *folded_right = map_text(right, UTF8PROC_CASEFOLD);
    return folded_left && folded_right && strcmp(folded_left, folded_right) == 0;
}

int ag_text_find_name(ag_names names, const char *name, const char *what, ag_error *error) {
    int index = ag_name_find(names, name, what, nullptr);
    for (size_t i = 0; index < 0 && i < names.count; i++)
        if (ag_texts_match(name, *(const char *const *)((char *)names.rows + i * names.stride)))
            index = (int)i;
    return index >= 0 || !error ? index : ag_name_find(names, name, what, error);
}

bool ag_word_is_in_list(const char *word, const char *words) {
    size_t length = strlen(word);
    if (length == 0 || strchr(word, ' ')) return false;
    for (const char *match = words; (match = strstr(match, word)); match++)
        if (match[-1] == ' ' && match[length] == ' ') return true;
    return false;
}

double ag_text_parse_number(const char *text) {
    char copy[128];
    size_t length = strspn(text, "0123456789+-.,eE");
    if (length == 0 || text[length] || length >= sizeof copy) return NAN;
    char *comma = strchr(memcpy(copy, text, length + 1), ',');
    if (comma) *comma = '.';
    return ag_parse_float(copy, false);
}

bool ag_text_is_number(const char *text) { return !isnan(ag_text_parse_number(text)); }
