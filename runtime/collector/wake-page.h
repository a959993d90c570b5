/* Lets processes wake the collector.
 *
 * A process holds no descriptor of Wick's, so it wakes the collector through a futex in a shared
 * page, the WickWakePage. The main loop cannot poll a futex, so a second thread waits on the futex
 * and forwards each wake-up through an eventfd. */
#pragma once

typedef struct
{
  int page_fd;  /* for the processes to map */
  int event_fd; /* readable after a process has woken the collector */
} WickWakeFds;

/* Creates the page and starts the thread. Call it only once. Returns 0 or -errno. */
int wick_wake_page_start (WickWakeFds *fds);
