/* The collector's side of the bell.
 *
 * A process holds no descriptor of ours, so it wakes the collector through a futex. One thread
 * waits on that futex, and passes each ring on to the main loop through an eventfd. */
#pragma once

typedef struct
{
  int page_fd;  /* for the processes to map */
  int event_fd; /* readable after a ring */
} WickWakeFds;

/* Once for the process. Returns 0 or -errno. */
int wick_wake_page_start (WickWakeFds *fds);
