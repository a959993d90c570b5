#include "unwind/cfi.h"

#include "channel/arch.h"

#include <dwarf.h>

#define MAX_RECORD_BYTES (1024 * 1024)
#define MAX_LEB_BYTES 10
#define LONG_LENGTH 0xffffffff
#define OPERAND_MASK 0x3f

/* Reading past `end` sets `has_failed` and yields zeros. */
typedef struct
{
  const WickCfiTable *table;
  uintptr_t at, end;
  bool has_failed;
  uintptr_t buffer_start;
  size_t buffer_size;
  uint8_t buffer[128];
} Cursor;

typedef struct
{
  uintptr_t address;
  uint64_t code_alignment;
  int64_t data_alignment;
  uint64_t return_column;
  uint8_t pointer_encoding;
  bool has_augmentation_data;
  bool is_signal_frame;
  uintptr_t instructions, end;
} Cie;

static uint8_t
read_byte (Cursor *cursor)
{
  if (cursor->at >= cursor->end)
    cursor->has_failed = true;
  if (!cursor->has_failed && cursor->at - cursor->buffer_start >= cursor->buffer_size)
    {
      cursor->buffer_start = cursor->at;
      cursor->buffer_size = MIN (sizeof cursor->buffer, cursor->end - cursor->at);
      cursor->has_failed = !cursor->table->read (cursor->table->data, cursor->at, cursor->buffer,
                                                 cursor->buffer_size);
    }
  return cursor->has_failed ? 0 : cursor->buffer[cursor->at++ - cursor->buffer_start];
}

static uint64_t
read_fixed (Cursor *cursor, int size)
{
  uint64_t value = 0;

  for (int i = 0; i < size; i++)
    value |= (uint64_t) read_byte (cursor) << 8 * i;
  return value;
}

static uint64_t
read_leb (Cursor *cursor, bool is_signed)
{
  uint64_t value = 0;

  for (int shift = 0; shift < 7 * MAX_LEB_BYTES; shift += 7)
    {
      uint8_t byte = read_byte (cursor);

      value |= (uint64_t) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
  cursor->has_failed = true;
  return 0;
}

/* Reads a size, and returns where a block of that size ends. */
static uintptr_t
read_block_end (Cursor *cursor)
{
  uint64_t size = read_leb (cursor, false);

  cursor->has_failed |= size > cursor->end - cursor->at;
  return cursor->has_failed ? cursor->at : cursor->at + size;
}

static uint64_t
read_number (Cursor *cursor, uint8_t encoding)
{
  switch (encoding & 0x0f)
    {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return read_fixed (cursor, 8);
    case DW_EH_PE_udata4:
      return read_fixed (cursor, 4);
    case DW_EH_PE_sdata4:
      return (int32_t) read_fixed (cursor, 4);
    case DW_EH_PE_udata2:
      return read_fixed (cursor, 2);
    case DW_EH_PE_sdata2:
      return (int16_t) read_fixed (cursor, 2);
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
      return read_leb (cursor, encoding & DW_EH_PE_signed);
    default:
      cursor->has_failed = true;
      return 0;
    }
}

static uintptr_t
read_code_address (Cursor *cursor, uint8_t encoding)
{
  uintptr_t field_address = cursor->at, value = read_number (cursor, encoding);
  uint8_t base = encoding & 0xf0;

  cursor->has_failed |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
  return base == DW_EH_PE_pcrel && value != 0 ? field_address + value : value;
}

typedef enum
{
  RECORD_UNREADABLE,
  RECORD_TERMINATOR,
  RECORD_CIE,
  RECORD_FDE,
} RecordKind;

/* Leaves the cursor after the record's header, and limits it to the record. */
static RecordKind
open_record (const WickCfiTable *table, uintptr_t address, Cursor *cursor, uintptr_t *cie_address)
{
  uint64_t size, id;
  uintptr_t id_address;
  bool is_long;

  *cursor = (Cursor){ .table = table, .at = address, .end = address + 4 };
  size = read_fixed (cursor, 4);
  is_long = size == LONG_LENGTH;
  if (is_long)
    {
      cursor->end += 8;
      size = read_fixed (cursor, 8);
    }
  if (cursor->has_failed || size > MAX_RECORD_BYTES)
    return RECORD_UNREADABLE;
  if (size == 0)
    return RECORD_TERMINATOR;
  id_address = cursor->at;
  cursor->end = id_address + size;
  id = read_fixed (cursor, is_long ? 8 : 4);
  if (cursor->has_failed)
    return RECORD_UNREADABLE;
  *cie_address = table->is_debug_frame ? id : id_address - id;
  if (table->is_debug_frame)
    return id == (is_long ? UINT64_MAX : UINT32_MAX) ? RECORD_CIE : RECORD_FDE;
  return id == 0 ? RECORD_CIE : RECORD_FDE;
}

static void
read_augmentation_data (Cursor *cursor, const char *letters, Cie *cie)
{
  uintptr_t end = read_block_end (cursor);

  for (; *letters != '\0'; letters++)
    if (*letters == 'R')
      cie->pointer_encoding = read_byte (cursor);
    else if (*letters == 'L')
      read_byte (cursor);
    else if (*letters == 'P')
      read_number (cursor, read_byte (cursor));
    else if (*letters == 'S')
      cie->is_signal_frame = true;
    /* The letters B and G, which AArch64 uses, have no data. */
    else if (*letters != 'B' && *letters != 'G')
      break;
  cursor->at = end;
}

static bool
read_cie (const WickCfiTable *table, uintptr_t address, Cie *cie)
{
  char letters[8] = { 0 };
  uintptr_t unused;
  uint8_t version;
  Cursor cursor;

  *cie = (Cie){ .address = address };
  if (open_record (table, address, &cursor, &unused) != RECORD_CIE)
    return false;
  version = read_byte (&cursor);
  for (size_t i = 0; (letters[i] = (char) read_byte (&cursor)) != '\0';)
    if (++i == sizeof letters)
      return false;
  cie->has_augmentation_data = letters[0] == 'z';
  /* Version 4 adds the sizes of an address and of a segment selector. */
  if ((version != 1 && version != 3 && (version != 4 || read_fixed (&cursor, 2) != 8))
      || (letters[0] != '\0' && !cie->has_augmentation_data && strcmp (letters, "S") != 0))
    return false;
  cie->is_signal_frame = letters[0] == 'S';
  cie->code_alignment = read_leb (&cursor, false);
  cie->data_alignment = (int64_t) read_leb (&cursor, true);
  cie->return_column = version == 1 ? read_byte (&cursor) : read_leb (&cursor, false);
  if (cie->has_augmentation_data)
    read_augmentation_data (&cursor, letters + 1, cie);
  if (cursor.has_failed || cie->return_column >= WICK_N_REGISTERS)
    return false;
  cie->instructions = cursor.at;
  cie->end = cursor.end;
  return true;
}

/* Continues after open_record(), and stops at the FDE's instructions. It reads the CIE into `cie`
 * unless that already holds the right one. */
static bool
read_fde (Cursor *cursor, uintptr_t cie_address, Cie *cie, WickCfiEntry *entry)
{
  if ((cie->end == 0 || cie->address != cie_address) && !read_cie (cursor->table, cie_address, cie))
    return false;
  entry->start = read_code_address (cursor, cie->pointer_encoding);
  entry->end = entry->start + read_number (cursor, cie->pointer_encoding);
  if (cie->has_augmentation_data)
    cursor->at = read_block_end (cursor);
  /* Linkers give the address 0 to functions that they have discarded. */
  return !cursor->has_failed && entry->start != 0 && entry->start < entry->end;
}

static bool
open_fde (const WickCfiTable *table, uintptr_t address, Cursor *cursor, Cie *cie,
          WickCfiEntry *entry)
{
  uintptr_t cie_address;

  *cie = (Cie){ 0 };
  *entry = (WickCfiEntry){ .address = address };
  return open_record (table, address, cursor, &cie_address) == RECORD_FDE
         && read_fde (cursor, cie_address, cie, entry);
}

bool
wick_cfi_read_entry (const WickCfiTable *table, uintptr_t address, WickCfiEntry *entry)
{
  Cursor cursor;
  Cie cie;

  return open_fde (table, address, &cursor, &cie, entry);
}

size_t
wick_cfi_list_entries (const WickCfiTable *table, uintptr_t address, uintptr_t end,
                       uint32_t table_number, size_t max_records, GArray *entries)
{
  size_t n_records = 0;
  Cie cie = { 0 };

  while (n_records < max_records && (end == 0 || address < end))
    {
      WickCfiEntry entry = { .address = address, .table_number = table_number };
      uintptr_t cie_address;
      Cursor cursor;
      RecordKind kind = open_record (table, address, &cursor, &cie_address);

      n_records++;
      if (kind == RECORD_UNREADABLE || (kind == RECORD_TERMINATOR && end == 0))
        break;
      if (kind == RECORD_FDE && read_fde (&cursor, cie_address, &cie, &entry))
        g_array_append_val (entries, entry);
      address = cursor.end;
    }
  return n_records;
}

static int
compare_starts (const void *a, const void *b)
{
  const WickCfiEntry *x = a, *y = b;

  return x->start < y->start ? -1 : x->start > y->start;
}

void
wick_cfi_sort_entries (GArray *entries)
{
  g_array_sort (entries, compare_starts);
}

const WickCfiEntry *
wick_cfi_find_entry (const GArray *entries, uintptr_t pc)
{
  const WickCfiEntry *all = (const WickCfiEntry *) entries->data;
  guint low = 0, high = entries->len;

  while (low < high)
    if (all[(low + high) / 2].start <= pc)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low > 0 && pc < all[low - 1].end ? &all[low - 1] : NULL;
}

static void
put_fixed (GByteArray *copy, uint64_t value, guint size)
{
  value = GUINT64_TO_LE (value);
  g_byte_array_append (copy, (const guint8 *) &value, size);
}

static void
put_leb (GByteArray *copy, uint64_t value, bool is_signed)
{
  for (bool is_last = false; !is_last;)
    {
      uint8_t bits = value & 0x7f;

      value = is_signed ? (uint64_t) ((int64_t) value >> 7) : value >> 7;
      is_last = value == (is_signed && bits & 0x40 ? UINT64_MAX : 0);
      put_fixed (copy, is_last ? bits : bits | 0x80, 1);
    }
}

/* Returns a letter for each operand of the instruction, or NULL for an unknown instruction. `r` is
 * the register that the instruction describes, `u` and `s` are unsigned and signed LEB128 numbers,
 * `b` is a block, `a` is an address of code, and a digit is a number of that many bytes. */
static const char *
get_operands (uint8_t opcode)
{
  static const char *const operands[] = {
    [DW_CFA_nop] = "",
    [DW_CFA_set_loc] = "a",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "ru",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "ru",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "uu",
    [DW_CFA_def_cfa_register] = "u",
    [DW_CFA_def_cfa_offset] = "u",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "rb",
    [DW_CFA_offset_extended_sf] = "rs",
    [DW_CFA_def_cfa_sf] = "us",
    [DW_CFA_def_cfa_offset_sf] = "s",
    [DW_CFA_val_offset] = "ru",
    [DW_CFA_val_offset_sf] = "rs",
    [DW_CFA_val_expression] = "rb",
    [DW_CFA_GNU_window_save] = "",
    [DW_CFA_GNU_args_size] = "u",
    [DW_CFA_GNU_negative_offset_extended] = "ru",
  };

  if (opcode > OPERAND_MASK)
    return (opcode & ~OPERAND_MASK) == DW_CFA_offset ? "u" : "";
  return opcode < G_N_ELEMENTS (operands) ? operands[opcode] : NULL;
}

static void
copy_instruction (Cursor *cursor, const Cie *cie, uintptr_t bias, GByteArray *copy)
{
  guint size_before = copy->len;
  uint8_t opcode = read_byte (cursor);
  const char *operand = get_operands (opcode);
  /* DW_CFA_offset and DW_CFA_restore have their register in the opcode. */
  uint64_t register_number = opcode >= DW_CFA_offset ? opcode & OPERAND_MASK : 0;

  put_fixed (copy, opcode, 1);
  /* The rows before an unknown instruction are still valid, and libunwind also stops at it. */
  if (operand == NULL)
    cursor->at = cursor->end;
  for (; operand != NULL && *operand != '\0'; operand++)
    if (*operand == 'r')
      put_leb (copy, register_number = read_leb (cursor, false), false);
    else if (*operand == 'u' || *operand == 's')
      put_leb (copy, read_leb (cursor, *operand == 's'), *operand == 's');
    else if (*operand == 'a')
      put_fixed (copy, read_code_address (cursor, cie->pointer_encoding) + bias, 8);
    else if (*operand == 'b')
      {
        uintptr_t end = read_block_end (cursor);

        put_leb (copy, end - cursor->at, false);
        while (cursor->at < end && !cursor->has_failed)
          put_fixed (copy, read_byte (cursor), 1);
      }
    else
      put_fixed (copy, read_fixed (cursor, *operand - '0'), *operand - '0');
  if (register_number >= WICK_N_REGISTERS)
    g_byte_array_set_size (copy, size_before);
}

static void
set_uint32 (GByteArray *copy, guint offset, uint32_t value)
{
  memcpy (copy->data + offset, &value, sizeof value);
}

/* Adds the instructions to the record that begins at `offset`, and sets its length. */
static bool
finish_record (Cursor *cursor, const Cie *cie, uintptr_t bias, GByteArray *copy, guint offset)
{
  while (cursor->at < cursor->end && !cursor->has_failed)
    copy_instruction (cursor, cie, bias, copy);
  while (copy->len % sizeof (uintptr_t) != 0)
    put_fixed (copy, DW_CFA_nop, 1);
  set_uint32 (copy, offset, copy->len - offset - 4);
  return !cursor->has_failed;
}

static bool
copy_cie (const WickCfiTable *table, const Cie *cie, uintptr_t bias, GByteArray *copy)
{
  Cursor cursor = { .table = table, .at = cie->instructions, .end = cie->end };
  const char *letters = cie->is_signal_frame ? "zRS" : "zR";
  guint offset = copy->len;

  put_fixed (copy, 0, 8); /* the length and the id */
  put_fixed (copy, 1, 1); /* the version */
  g_byte_array_append (copy, (const guint8 *) letters, strlen (letters) + 1);
  put_leb (copy, cie->code_alignment, false);
  put_leb (copy, cie->data_alignment, true);
  put_fixed (copy, cie->return_column, 1);
  put_leb (copy, 1, false); /* the size of the augmentation data */
  put_fixed (copy, DW_EH_PE_udata8, 1);
  return finish_record (&cursor, cie, bias, copy, offset);
}

bool
wick_cfi_copy_entry (const WickCfiTable *table, uintptr_t address, uintptr_t bias, GByteArray *copy,
                     uint32_t *n_reads_left)
{
  guint cie_offset, fde_offset;
  WickCfiEntry entry;
  Cursor cursor;
  size_t size;
  Cie cie;

  g_byte_array_set_size (copy, 0);
  if (!open_fde (table, address, &cursor, &cie, &entry))
    return false;
  size = (cursor.end - address) + (cie.end - cie.address);
  if (size > *n_reads_left)
    return false;
  *n_reads_left -= size;

  put_fixed (copy, 0, 8); /* the row */
  cie_offset = copy->len;
  if (!copy_cie (table, &cie, bias, copy))
    return false;
  fde_offset = copy->len;
  set_uint32 (copy, 4, fde_offset);
  put_fixed (copy, 0, 4); /* the length */
  put_fixed (copy, copy->len - cie_offset, 4);
  put_fixed (copy, entry.start + bias, 8);
  put_fixed (copy, entry.end - entry.start, 8);
  put_leb (copy, 0, false); /* the size of the augmentation data */
  return finish_record (&cursor, &cie, bias, copy, fde_offset);
}
