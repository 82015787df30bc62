// SPDX-License-Identifier: GPL-2.0-only
#include "../demo_trace.h"

#define FAIL(socket) ((socket)->status = 9)

struct request {
	struct smbdirect_socket *socket;
};

void bypass_setter(struct smbdirect_socket *sc, struct request *request)
{
	sc->status = 1; /* report: bypass_setter: smbdirect_socket.status is written with no smbdirect_status event first; use set_status() */
	request->socket->status |= 2; /* report: no smbdirect_status event */
	smp_store_release(&sc->status, 3); /* report: no smbdirect_status event */
	FAIL(sc); /* report: is written through FAIL() */
}

void log_after_write(struct smbdirect_socket *sc)
{
	WRITE_ONCE(sc->status, 1); /* report: no smbdirect_status event */
	trace_smbdirect_status(sc, 1); /* report: smbdirect_status logs */
}

void log_on_one_path(struct smbdirect_socket *sc, bool verbose)
{
	if (verbose)
		trace_smbdirect_status(sc, 1);
	sc->status = 1; /* report: no smbdirect_status event */
}
