/* Reads a text file through zlib, which passes an uncompressed one through unchanged. */
#include "io/text_input.h"

#include "io/file.h"
#include "io/text.h"

#include <errno.h>
#include <zlib.h>

static ag_status check_stream(ag_text_input *input, ag_error *error) {
    int code;
    gzerror(input->file, &code);
    if (code == Z_OK) return AG_OK;
    if (code == Z_MEM_ERROR) return ag_set_out_of_memory(error);
    if (code == Z_ERRNO) return ag_error_set(error, AG_BAD_INPUT, "%s", strerror(errno));
    return ag_error_set(error, AG_BAD_INPUT, "the gzip data is %s",
                        code == Z_BUF_ERROR ? "truncated" : "corrupt");
}

ag_status ag_text_input_refill(ag_text_input *input, ag_error *error) {
    input->size -= input->offset;
    if (input->offset) memmove(input->text, input->text + input->offset, input->size);
    input->offset = 0;
    if (input->size == input->capacity) {
        size_t capacity = AG_MAX(2 * input->capacity, (size_t)AG_TEXT_BLOCK_BYTES);
        char *text = realloc(input->text, capacity + 1);
        if (!text) return ag_set_out_of_memory(error);
        input->text = text;
        input->capacity = capacity;
    }
    char *block = input->text + input->size;
    size_t block_size = gzfread(block, 1, input->capacity - input->size, input->file);
    input->size += block_size;
    input->text[input->size] = '\0';
    input->is_complete = input->size < input->capacity;
    input->is_ascii = ag_text_is_ascii(input->text, input->size);
    AG_TRY(check_stream(input, error));
    if (!memchr(block, '\0', block_size)) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "this is not plain text in UTF-8; save it as CSV in UTF-8, or unpack it if "
                        "it is an archive other than gzip");
}

ag_status ag_text_input_open(ag_text_input *input, const char *path, ag_error *error) {
    input->file = gzopen(path, "rbe");
    if (!input->file) return ag_file_set_error(error, AG_BAD_INPUT, "read", path);
    ag_status status = ag_text_input_refill(input, error);
    if (status == AG_OK) input->offset = ag_utf8_get_bom_length(input->text);
    return AG_WITH_CONTEXT(status, error, "cannot read %s", path);
}

void ag_text_input_close(ag_text_input *input) {
    if (input->file) gzclose(input->file);
    free(input->text);
    *input = (ag_text_input){};
}
