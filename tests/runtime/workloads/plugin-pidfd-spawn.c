/* Preloaded, it stands in for the two functions of glibc 2.39. Like those, it does not go through a
 * posix_spawn that can be interposed. */
#include <dlfcn.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

int
pidfd_spawn (int *fd, const char *path, const posix_spawn_file_actions_t *actions,
             const posix_spawnattr_t *attributes, char *const arguments[],
             char *const environment[])
{
  __typeof__ (&posix_spawn) spawn = dlsym (dlopen ("libc.so.6", RTLD_NOW), "posix_spawn");
  pid_t pid;
  int error = spawn (&pid, path, actions, attributes, arguments, environment);

  *fd = error == 0 ? (int) syscall (SYS_pidfd_open, pid, 0) : -1;
  return error;
}

__typeof__ (pidfd_spawn) pidfd_spawnp __attribute__ ((alias ("pidfd_spawn")));
