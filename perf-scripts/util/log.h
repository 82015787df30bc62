/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages on standard error. */
#ifndef UTIL_LOG_H
#define UTIL_LOG_H

/* Print "rdmatrace: ..." and a newline, with control characters escaped. */
void log_notice(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

/* Call log_notice(), then exit with STATUS_ERROR. */
void die(const char *fmt, ...) __attribute__((format(printf, 1, 2), noreturn));

/* Overwrite the progress line.  Clear it before printing anything else. */
void log_progress(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void log_clear_progress(void);

#endif
