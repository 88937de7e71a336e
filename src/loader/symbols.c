/* Reads a shared library's symbol tables with libelf. */
#include <agency/loader.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

static void visit_table(Elf *elf, Elf_Data *table, size_t string_section, ag_symbol_visitor *visit,
                        void *context) {
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table, i, &entry); i++) {
        GElf_Shdr section;
        bool is_defined =
            entry.st_shndx != SHN_UNDEF && gelf_getshdr(elf_getscn(elf, entry.st_shndx), &section);
        ag_symbol symbol = {.name = elf_strptr(elf, string_section, entry.st_name),
                            .offset = entry.st_value,
                            .size = entry.st_size,
                            .is_defined = is_defined,
                            .is_variable = GELF_ST_TYPE(entry.st_info) == STT_OBJECT,
                            .is_writable = is_defined && section.sh_flags & SHF_WRITE,
                            .is_thread_local = GELF_ST_TYPE(entry.st_info) == STT_TLS};
        if (symbol.name) visit(context, &symbol);
    }
}

ag_status ag_library_visit_symbols(const char *path, bool include_local, ag_symbol_visitor *visit,
                                   void *context, ag_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return ag_error_set(error, AG_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    /* dlopen crashes on a truncated file. libelf finds no sections in one, or no data for some. */
    GElf_Ehdr header;
    bool valid = gelf_getehdr(elf, &header) && header.e_type == ET_DYN && elf_nextscn(elf, nullptr);
    for (Elf_Scn *section = nullptr; valid && (section = elf_nextscn(elf, section));) {
        GElf_Shdr layout;
        valid = gelf_getshdr(section, &layout) && elf_rawdata(section, nullptr);
        if (valid && visit && layout.sh_type == (include_local ? SHT_SYMTAB : SHT_DYNSYM))
            visit_table(elf, elf_getdata(section, nullptr), layout.sh_link, visit, context);
    }
    elf_end(elf);
    close(descriptor);
    if (valid) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "%s is neither a .c file nor a complete shared library", path);
}
