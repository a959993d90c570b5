/* Usage: python-host LIBPYTHON CODE
 * A program that embeds Python. It loads the library, unless it was linked with it. */
#include <dlfcn.h>
#include <stddef.h>

/* With this reference the program gets its own copy of the variable. */
#ifdef LINKED
extern char PyCode_Type[];
void *volatile code_type;
#endif

__attribute__ ((noinline)) static int
run_plugin (void *library, const char *code)
{
  void (*initialize) (void) = dlsym (library, "Py_Initialize");
  int (*run) (const char *) = dlsym (library, "PyRun_SimpleString");
  int (*finalize) (void) = dlsym (library, "Py_FinalizeEx");

  initialize ();
  return run (code) != 0 || finalize () != 0;
}

int
main (int argc, char **argv)
{
  void *library = argc == 3 ? dlopen (argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;

#ifdef LINKED
  code_type = PyCode_Type;
#endif
  return library == NULL || run_plugin (library, argv[2]) != 0 ? 1 : dlclose (library);
}
