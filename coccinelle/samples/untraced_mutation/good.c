// SPDX-License-Identifier: GPL-2.0-only
#include "../demo_trace.h"

void set_status(struct smbdirect_socket *sc, int status)
{
	if (sc->status == status)
		return;
	if (trace_smbdirect_status_enabled())
		trace_smbdirect_status(sc, status);
	WRITE_ONCE(sc->status, status);
}

void use_setter(struct smbdirect_socket *sc, struct reply *reply)
{
	reply->status = smp_load_acquire(&sc->status);
	set_status(sc, 1);
}
