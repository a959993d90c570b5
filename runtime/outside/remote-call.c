/* Only a process itself can create a timer. So the tracer writes a few instructions, a *stub*, into
 * unused bytes at the end of a page of code, and points a stopped thread at them.
 *
 * The collector may be killed at any moment, and the thread then simply runs on. So the tracer
 * changes only the instruction pointer, and the stub does everything else: it loads the arguments,
 * makes the call, restores each register and jumps back. As long as the tracer lives, it stops the
 * thread right after the call instead, restores the registers itself and removes the stub. */
#include "outside/remote-call.h"

#include "collector/task-status.h"

#include <elf.h>
#include <linux/rseq.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first word of a stub. A place that has it is in use, maybe by another process that shares the
 * memory. */
#define STUB_MARK UINT64_C (0x627574736b636977)
#define MAX_SEGMENTS 32
#define SYSCALL_INSTRUCTION_BYTES 2

/* The processor's numbers for its registers. */
enum
{
  RAX = 0,
  RCX = 1,
  RDX = 2,
  RSI = 6,
  RDI = 7,
  R8 = 8,
  R9 = 9,
  R10 = 10,
  R11 = 11,
};

typedef struct
{
  uint8_t bytes[WICK_STUB_WORDS * sizeof (uint64_t)];
  size_t size;
} Stub;

static void
put (Stub *stub, const void *bytes, size_t size)
{
  g_assert (stub->size + size <= sizeof stub->bytes);
  memcpy (stub->bytes + stub->size, bytes, size);
  stub->size += size;
}

/* movabs $value, %register */
static void
put_load (Stub *stub, int register_number, uint64_t value)
{
  put (stub, (uint8_t[]){ 0x48 | register_number >> 3, 0xb8 | (register_number & 7) }, 2);
  put (stub, &value, sizeof value);
}

/* Signals leave the word below the stack pointer alone, and no other thread uses it. */
static uintptr_t
get_output_address (const WickRemoteCall *call)
{
  return call->registers.rsp - sizeof (uint64_t);
}

static void
put_call (Stub *stub, const WickRemoteCall *call, const WickCallRequest *request)
{
  static const int argument_registers[] = { RDI, RSI, RDX, R10, R8, R9 };

  put_load (stub, RAX, request->number);
  for (size_t i = 0; i < G_N_ELEMENTS (argument_registers); i++)
    put_load (stub, argument_registers[i],
              request->arguments[i] == WICK_CALL_DATA     ? call->stub + sizeof (uint64_t)
              : request->arguments[i] == WICK_CALL_OUTPUT ? get_output_address (call)
                                                          : request->arguments[i]);
  put (stub, "\x0f\x05", 2); /* syscall */
}

static void
put_return (Stub *stub, const WickRemoteCall *call)
{
  WickTraceeRegisters then = call->registers;

  /* This is what the kernel would have done on the way back to the program. */
  if (wick_registers_repeat_system_call (&then))
    {
      then.rax =
          (long) then.rax == -WICK_ERESTART_RESTARTBLOCK ? SYS_restart_syscall : then.orig_rax;
      then.rip -= SYSCALL_INSTRUCTION_BYTES;
    }
  if (call->purpose == WICK_CALL_TO_FINISH_TRANSFER)
    {
      put (stub, "\x48\x85\xc0\x79\x02\x31\xc0", 7); /* if (rax < 0) rax = 0 */
      put_load (stub, RCX, then.rax);
      put (stub, "\x48\x01\xc8", 3); /* add %rcx, %rax */
    }
  else
    put_load (stub, RAX, then.rax);
  put_load (stub, RCX, call->replaced_output);
  put (stub, "\x48\x89\x4c\x24\xf8", 5); /* mov %rcx, -8(%rsp) */
  put_load (stub, RCX, then.rcx);
  put_load (stub, RDX, then.rdx);
  put_load (stub, RSI, then.rsi);
  put_load (stub, RDI, then.rdi);
  put_load (stub, R8, then.r8);
  put_load (stub, R9, then.r9);
  put_load (stub, R10, then.r10);
  put_load (stub, R11, then.r11);
  put (stub, "\xff\x25\0\0\0\0", 6); /* jmp to the address that follows */
  put (stub, &then.rip, sizeof then.rip);
}

/* Adds the places between the end of a code segment and the end of its page. */
static void
add_places_of_module (const WickTracee *tracee, uintptr_t start, GArray *places)
{
  uintptr_t page = getpagesize (), bias = UINTPTR_MAX;
  Elf64_Phdr segments[MAX_SEGMENTS];
  Elf64_Ehdr header;

  if (!wick_tracee_read (tracee, start, &header, sizeof header)
      || memcmp (header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS
      || !wick_tracee_read (tracee, start + header.e_phoff, segments,
                            header.e_phnum * sizeof *segments))
    return;
  for (size_t i = 0; i < header.e_phnum; i++)
    {
      uintptr_t used_end = segments[i].p_vaddr + segments[i].p_memsz;
      uintptr_t end = (used_end + page - 1) & -page;
      bool is_free = segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X;

      if (segments[i].p_type == PT_LOAD && bias == UINTPTR_MAX)
        bias = start - (segments[i].p_vaddr & -page);
      for (size_t later = i + 1; later < header.e_phnum; later++)
        is_free &= segments[later].p_type != PT_LOAD || segments[later].p_vaddr >= end;
      for (size_t size = WICK_STUB_WORDS * sizeof (uint64_t); is_free && end - used_end >= size;)
        g_array_append_vals (places, &(uintptr_t){ bias + (end -= size) }, 1);
    }
}

/* The vDSO, the dynamic loader and the program stay mapped until exec. */
static GArray *
list_places (const WickTracee *tracee)
{
  static const uintptr_t modules[] = { AT_SYSINFO_EHDR, AT_BASE, AT_PHDR };
  GArray *places = g_array_new (FALSE, FALSE, sizeof (uintptr_t));

  for (size_t i = 0; i < G_N_ELEMENTS (modules); i++)
    add_places_of_module (
        tracee,
        wick_proc_read_auxiliary (&tracee->process->run->proc, tracee->tid, modules[i])
            & -(uintptr_t) getpagesize (),
        places);
  return places;
}

static bool
choose_place (WickTracee *tracee)
{
  WickTracedProcess *process = tracee->process;
  WickRemoteCall *call = &tracee->call;

  if (process->stub_places == NULL)
    process->stub_places = list_places (tracee);
  process->refuses_calls |= process->stub_places->len == 0;
  for (guint i = 0; i < process->stub_places->len; i++)
    {
      call->stub = g_array_index (process->stub_places, uintptr_t, i);
      if (wick_tracee_read (tracee, call->stub, call->replaced_words, sizeof call->replaced_words)
          && call->replaced_words[0] != STUB_MARK)
        return true;
    }
  return false;
}

static bool
write_words (const WickTracee *tracee, uintptr_t address, const void *words, size_t n_words)
{
  bool is_written = true;

  for (size_t i = 0; i < n_words && is_written; i++)
    {
      uint64_t word;

      memcpy (&word, (const char *) words + i * sizeof word, sizeof word);
      is_written = ptrace (PTRACE_POKETEXT, tracee->tid, address + i * sizeof word, word) == 0;
    }
  return is_written;
}

/* The kernel restarts such a sequence if the thread is interrupted in it. It would not if it found
 * the thread in the stub, and tcmalloc's per-CPU lists, for one, could then be corrupted. */
static bool
is_in_restartable_sequence (const WickTracee *tracee, uintptr_t pc)
{
  struct __ptrace_rseq_configuration configuration = { 0 };
  struct rseq_cs sequence;
  uint64_t address;

  ptrace (PTRACE_GET_RSEQ_CONFIGURATION, tracee->tid, sizeof configuration, &configuration);
  return wick_tracee_read (tracee, configuration.rseq_abi_pointer + offsetof (struct rseq, rseq_cs),
                           &address, sizeof address)
         && wick_tracee_read (tracee, address, &sequence, sizeof sequence)
         && pc - sequence.start_ip < sequence.post_commit_offset;
}

/* A thread with no more filters than the collector is taken to have the same ones, as in a
 * container. Root can switch any others off for the call. */
static bool
has_unknown_filters (const WickRun *run, unsigned n_seccomp_filters)
{
  return n_seccomp_filters > run->n_seccomp_filters;
}

bool
wick_remote_call_is_allowed (const WickRun *run, unsigned n_seccomp_filters)
{
  return !has_unknown_filters (run, n_seccomp_filters)
         || (geteuid () == 0 && run->n_seccomp_filters == 0);
}

static bool
pass_seccomp (WickTracee *tracee)
{
  WickTaskStatus status;

  if (!wick_task_status_read (&tracee->process->run->proc, tracee->tid, &status, NULL))
    return false;
  tracee->call.suspends_seccomp =
      has_unknown_filters (tracee->process->run, status.n_seccomp_filters);
  if (!tracee->call.suspends_seccomp
      || ptrace (PTRACE_SETOPTIONS, tracee->tid, NULL,
                 WICK_TRACE_OPTIONS | PTRACE_O_SUSPEND_SECCOMP)
             == 0)
    return true;
  tracee->process->refuses_calls = true;
  return false;
}

static void
remove_stub (WickTracee *tracee)
{
  WickRemoteCall *call = &tracee->call;

  write_words (tracee, call->stub, call->replaced_words, WICK_STUB_WORDS);
  if (call->suspends_seccomp)
    ptrace (PTRACE_SETOPTIONS, tracee->tid, NULL, WICK_TRACE_OPTIONS);
  call->purpose = WICK_CALL_FOR_NOTHING;
}

bool
wick_remote_call_begin (WickTracee *tracee, const WickCallRequest *request)
{
  WickRemoteCall *call = &tracee->call;
  WickTraceeRegisters in_stub;
  Stub stub = { 0 };

  if (tracee->process->refuses_calls || !wick_tracee_get_registers (tracee, &call->registers)
      || is_in_restartable_sequence (tracee, call->registers.rip)
      || !wick_tracee_read (tracee, get_output_address (call), &call->replaced_output,
                            sizeof call->replaced_output)
      || !choose_place (tracee) || !pass_seccomp (tracee))
    return false;
  call->purpose = request->purpose;
  call->has_entered = false;
  put (&stub, &(uint64_t){ STUB_MARK }, sizeof (uint64_t));
  put (&stub, request->data, sizeof request->data);
  in_stub = call->registers;
  in_stub.rip = call->stub + stub.size;
  in_stub.orig_rax = -1;
  put_call (&stub, call, request);
  put_return (&stub, call);
  if (write_words (tracee, call->stub, stub.bytes, WICK_STUB_WORDS)
      && wick_tracee_set_registers (tracee, &in_stub))
    return true;
  remove_stub (tracee);
  return false;
}

long
wick_remote_call_end (WickTracee *tracee, uint64_t *output)
{
  WickRemoteCall *call = &tracee->call;
  WickTraceeRegisters now = { 0 };

  wick_tracee_get_registers (tracee, &now);
  wick_tracee_read (tracee, get_output_address (call), output, sizeof *output);
  if (call->purpose == WICK_CALL_TO_FINISH_TRANSFER && call->has_entered && (long) now.rax > 0)
    call->registers.rax += now.rax;
  write_words (tracee, get_output_address (call), &call->replaced_output, 1);
  wick_tracee_set_registers (tracee, &call->registers);
  remove_stub (tracee);
  return (long) now.rax;
}
