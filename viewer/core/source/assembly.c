/* Disassembles the pieces of code in which a function was sampled. */
#include <capstone.h>
#include <glib/gi18n.h>
#include <inttypes.h>

#include "core/formats/common/symbol-terms.h"
#include "core/source/listing.h"
#include "core/source/vector-x86-64.h"
#include "core/symbols/binary.h"
#include "core/util/columns.h"

#define MAX_ROWS 500000
#define COMMENT_COLUMN 48

typedef struct
{
  WickListing *listing;
  const WickFunction *function;
  WickElfFile *image;
  WickBinary *binary;
  GCancellable *cancellable;
  csh capstone;
  cs_insn *instruction;
  gboolean is_x86;
  gboolean is_unproven; /* nothing but its names shows that the binary is the one that ran */
  gboolean lost_step;   /* at bytes that are no known instruction */

  /* The piece being listed. */
  uint64_t start, end;
  uint64_t shift; /* what turns an ELF address into the profile's */
  char *last_comment;
  WickSymbolFrame frames[WICK_MAX_INLINE_DEPTH];
} Disassembler;

static void
add_row (Disassembler *self, const char *text, uint64_t address, uint32_t size)
{
  wick_listing_add_row (self->listing, wick_bytes_of (text), address + self->shift, size);
}

/* Names the function that a call or a jump leads to. */
static void
append_target (Disassembler *self, GString *text)
{
  const cs_insn *instruction = self->instruction;
  const char *operand = instruction->op_str + (instruction->op_str[0] == '#');
  uint64_t target = g_str_has_prefix (operand, "0x") ? g_ascii_strtoull (operand, NULL, 16) : 0;

  if (target == 0 || (target > self->start && target < self->end)
      || !(cs_insn_group (self->capstone, instruction, CS_GRP_CALL)
           || cs_insn_group (self->capstone, instruction, CS_GRP_JUMP)))
    return;
  wick_binary_resolve (self->binary, target, self->frames);
  if (self->frames[0].function->is_named)
    g_string_append_printf (text, " <%s>", self->frames[0].function->short_name);
}

/* Returns the instruction's size. */
static size_t
decode (Disassembler *self, WickBytes code, uint64_t address, GString *text)
{
  size_t size = self->is_x86 ? wick_x86_64_measure_vector_instruction (code) : 0;
  const uint8_t *bytes = (const uint8_t *) code.data;
  cs_insn *instruction = self->instruction;

  if (cs_disasm_iter (self->capstone, &bytes, &code.size, &address, instruction)
      && (size == 0 || size == instruction->size))
    {
      g_string_printf (text, "%-8s %s", instruction->mnemonic, instruction->op_str);
      append_target (self, text);
      return instruction->size;
    }

  self->lost_step |= self->is_x86 && size == 0;
  if (size == 0)
    size = self->is_x86 ? 1 : MIN (4, code.size);
  g_string_printf (text, "%-8s", ".byte");
  for (size_t i = 0; i < size; i++)
    g_string_append_printf (text, " %02x", (uint8_t) code.data[i]);
  return size;
}

/* Where among the frames of the address our function is, or -1. */
static int
find_own_frame (Disassembler *self, uint64_t address, uint32_t *n_frames)
{
  *n_frames = wick_binary_resolve (self->binary, address, self->frames);
  for (uint32_t i = 0; i < *n_frames; i++)
    if (g_str_equal (self->frames[i].function->name, self->function->name))
      return i;
  return -1;
}

/* Says where an instruction comes from, unless the one before came from there too. */
static void
append_comment (Disassembler *self, GString *text, const WickSymbolFrame *own,
                const WickSymbolFrame *innermost)
{
  g_autofree char *file = NULL;
  g_autofree char *comment = NULL;

  if (own->file == NULL || own->line == 0)
    return;
  file = g_path_get_basename (own->file);
  comment = g_strdup_printf ("%s:%" PRIu32 "%s%s", file, own->line, own != innermost ? " → " : "",
                             own != innermost ? innermost->function->short_name : "");
  if (g_strcmp0 (comment, self->last_comment) == 0)
    return;
  g_string_append_printf (text, "%*s; %s", MAX (COMMENT_COLUMN - (int) text->len, 2), "", comment);
  g_free (self->last_comment);
  self->last_comment = g_steal_pointer (&comment);
}

static void
add_heading (Disassembler *self, const WickSymbolFunction *host, gboolean is_inlined)
{
  g_autofree char *title = is_inlined ? g_strdup_printf (_ ("Inlined in %s"), host->short_name)
                                      : g_strdup (self->function->short_name);
  g_autofree char *comment = g_strconcat ("; ", title, NULL);

  if (self->listing->rows->len > 0)
    add_row (self, "", self->start, 0);
  add_row (self, comment, self->start, 0);
}

/* Of a function that ours is inlined in, only our instructions are listed. */
static void
add_piece (Disassembler *self, uint64_t sampled_address)
{
  WickBytes code = wick_elf_file_read (self->image, self->start);
  uint64_t end = self->start + MIN (code.size, self->end - self->start);
  g_autoptr (GString) text = g_string_new (NULL);
  uint64_t listed_end = 0;
  uint32_t n_frames;
  int depth = find_own_frame (self, sampled_address, &n_frames);
  gboolean is_inlined = depth > 0;
  size_t size;

  if (depth < 0 && self->is_unproven)
    return;
  add_heading (self, self->frames[0].function, is_inlined);
  g_clear_pointer (&self->last_comment, g_free);
  for (uint64_t address = self->start; address < end && self->listing->rows->len < MAX_ROWS
                                       && !g_cancellable_is_cancelled (self->cancellable);
       address += size)
    {
      int own;

      size = decode (self, (WickBytes){ code.data + (address - self->start), end - address },
                     address, text);
      own = find_own_frame (self, address, &n_frames);
      if (is_inlined && own < 0 && find_own_frame (self, address + size - 1, &n_frames) < 0)
        continue;
      if (own >= 0)
        append_comment (self, text, &self->frames[own], &self->frames[n_frames - 1]);
      if (listed_end != 0 && listed_end != address)
        add_row (self, "; …", address, 0);
      add_row (self, text->str, address, size);
      listed_end = address + size;
    }
}

static int
compare_addresses (gconstpointer a, gconstpointer b)
{
  const uint64_t *x = a, *y = b;

  return WICK_COMPARE (*x, *y);
}

static void
add_sampled_pieces (Disassembler *self)
{
  const WickProfile *profile = self->listing->profile;
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));

  for (guint32 i = 0; i < profile->n_frames; i++)
    if (profile->frames[i].function == self->listing->function && profile->frames[i].address != 0)
      g_array_append_vals (addresses, &profile->frames[i].address, 1);
  g_array_sort (addresses, compare_addresses);

  for (guint i = 0; i < addresses->len; i++)
    {
      uint64_t recorded = g_array_index (addresses, uint64_t, i), address, start, end;

      if (!wick_binary_translate (self->binary, recorded, &address) || address < self->end
          || !wick_binary_get_bounds (self->binary, address, &start, &end))
        continue;
      self->start = MAX (start, self->end);
      self->end = end;
      self->shift = recorded - address;
      add_piece (self, address);
    }
}

static gboolean
open_capstone (Disassembler *self)
{
  GElf_Ehdr header = { 0 };
  cs_err result = CS_ERR_ARCH;

  gelf_getehdr (self->image->elf, &header);
  self->is_x86 = header.e_machine == EM_X86_64;
  if (self->is_x86)
    result = cs_open (CS_ARCH_X86, CS_MODE_64, &self->capstone);
  else if (header.e_machine == EM_AARCH64)
    result = cs_open (CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &self->capstone);
  if (result != CS_ERR_OK)
    return FALSE;
  cs_option (self->capstone, CS_OPT_DETAIL, CS_OPT_ON);
  self->instruction = cs_malloc (self->capstone);
  return TRUE;
}

static gboolean
disassemble (WickListing *listing, const WickSymbolModule *module, WickModuleFiles *files,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (WickModuleTable) table = wick_module_table_new (module);
  g_autoptr (WickBinary) binary = wick_binary_new (files, table);
  Disassembler self = { .listing = listing,
                        .function = &listing->profile->functions[listing->function],
                        .image = files->image,
                        .binary = binary,
                        .cancellable = cancellable,
                        .is_unproven = module->build_id.size == 0 && module->file_size == 0 };

  if (!open_capstone (&self))
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN,
                           _ ("Only x86-64 and AArch64 code can be disassembled."));
      return FALSE;
    }
  add_sampled_pieces (&self);
  cs_free (self.instruction, 1);
  cs_close (&self.capstone);
  g_free (self.last_comment);

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  if (listing->rows->len == 0)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("The code of %s cannot be found in its binary."), self.function->short_name);
      return FALSE;
    }
  if (listing->rows->len >= MAX_ROWS)
    listing->warning = g_strdup (_ ("The function is too long to be shown whole."));
  else if (self.lost_step)
    listing->warning = g_strdup (
        _ ("Some bytes could not be decoded, so the instructions after them may be wrong."));
  return TRUE;
}

WickListing *
wick_listing_new_assembly (WickProfile *profile, guint32 function, const WickLoadOptions *options,
                           GCancellable *cancellable, GError **error)
{
  WickSymbolOptions symbol_options = wick_load_options_for_symbols (options);
  g_autoptr (WickListing) listing = wick_listing_new (profile, function);
  guint32 module = profile->functions[function].module;
  g_autofree WickSymbolModule *recorded = NULL;
  g_autoptr (WickModuleFiles) files = NULL;

  if (module == WICK_NONE)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("The code of %s is in no file."),
                   profile->functions[function].short_name);
      return NULL;
    }
  /* The module of a Python function is its source file. */
  if (g_strcmp0 (profile->functions[function].file, profile->modules[module].path) == 0)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("%s is interpreted, so it has no machine code."),
                   profile->functions[function].short_name);
      return NULL;
    }
  recorded = wick_module_for_symbols (&profile->modules[module]);
  files = wick_module_files_find (recorded, &symbol_options, TRUE, cancellable);
  if (files->image == NULL)
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
          files->status == WICK_SYMBOLS_CHANGED
              ? _ ("%s was rebuilt after the recording, so its code is not the one that ran.")
              : _ ("The binary %s is missing or cannot be read."),
          profile->modules[module].name);
      return NULL;
    }
  listing->path = g_strdup (files->image->path != NULL ? files->image->path : recorded->path);
  return disassemble (listing, recorded, files, cancellable, error) ? g_steal_pointer (&listing)
                                                                    : NULL;
}
