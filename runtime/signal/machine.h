/* The instructions that only the runtime needs: a system call, and a jump onto another stack. */
#pragma once

#include "channel/arch.h"

#include <linux/audit.h>
#include <signal.h>

/* Takes what a signal handler takes, and one word more. */
typedef void (*WickSignalFunction) (int number, siginfo_t *info, void *context, void *data);

#ifdef __x86_64__

#define WICK_AUDIT_ARCH AUDIT_ARCH_X86_64
/* The kernel pushes the return address below the rest of a signal frame. */
#define WICK_PUSHED_RETURN_BYTES 8
/* The kernel maps nothing higher unless a program asks for that. */
#define WICK_ADDRESS_END (1ul << 47)

WICK_SIGNAL_SAFE static inline long
wick_machine_syscall (long number, const long arguments[6])
{
  register long fourth __asm__("r10") = arguments[3];
  register long fifth __asm__("r8") = arguments[4];
  register long sixth __asm__("r9") = arguments[5];

  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                     "r"(fifth), "r"(sixth)
                   : "rcx", "r11", "memory");
  return number;
}

/* Corrects the pointers inside a signal frame that was copied `shift` bytes away. */
WICK_SIGNAL_SAFE static inline void
wick_machine_relocate_context (ucontext_t *context, uintptr_t shift)
{
  if (context->uc_mcontext.fpregs != NULL)
    context->uc_mcontext.fpregs = (void *) ((uintptr_t) context->uc_mcontext.fpregs + shift);
}

/* Enters `function` as the kernel enters a handler whose signal frame begins at `sp`. */
WICK_SIGNAL_SAFE __attribute__ ((noreturn)) static inline void
wick_machine_enter_handler (uintptr_t sp, void *trampoline, WickSignalFunction function, int number,
                            siginfo_t *info, ucontext_t *context, void *data)
{
  register WickSignalFunction target __asm__("r11") = function;

  __asm__ volatile("mov %%rax, %%rsp\n\txor %%eax, %%eax\n\tjmp *%%r11"
                   :
                   : "a"(sp), "r"(target), "D"(number), "S"(info), "d"(context), "c"(data)
                   : "memory");
  __builtin_unreachable ();
}

#else

#define WICK_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define WICK_PUSHED_RETURN_BYTES 0
#define WICK_ADDRESS_END (1ul << 48)

WICK_SIGNAL_SAFE static inline long
wick_machine_syscall (long number, const long arguments[6])
{
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = arguments[0];
  register long x1 __asm__("x1") = arguments[1];
  register long x2 __asm__("x2") = arguments[2];
  register long x3 __asm__("x3") = arguments[3];
  register long x4 __asm__("x4") = arguments[4];
  register long x5 __asm__("x5") = arguments[5];

  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}

/* Only the record that points to large vector registers holds an address. */
WICK_SIGNAL_SAFE static inline void
wick_machine_relocate_context (ucontext_t *context, uintptr_t shift)
{
  for (struct _aarch64_ctx *record = (void *) context->uc_mcontext.__reserved; record->size != 0;
       record = (void *) ((char *) record + record->size))
    if (record->magic == EXTRA_MAGIC)
      ((struct extra_context *) record)->datap += shift;
}

WICK_SIGNAL_SAFE __attribute__ ((noreturn)) static inline void
wick_machine_enter_handler (uintptr_t sp, void *trampoline, WickSignalFunction function, int number,
                            siginfo_t *info, ucontext_t *context, void *data)
{
  register long x0 __asm__("x0") = number;
  register void *x1 __asm__("x1") = info;
  register void *x2 __asm__("x2") = context;
  register void *x3 __asm__("x3") = data;
  register uintptr_t x4 __asm__("x4") = sp;
  register void *x5 __asm__("x5") = trampoline;
  register uintptr_t x6 __asm__("x6") = context->uc_mcontext.regs[WICK_REGISTER_FP];
  register WickSignalFunction x16 __asm__("x16") = function;

  __asm__ volatile("mov sp, x4\n\tmov x30, x5\n\tmov x29, x6\n\tbr x16"
                   :
                   : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x6), "r"(x16)
                   : "memory");
  __builtin_unreachable ();
}

#endif
