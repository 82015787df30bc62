// SPDX-License-Identifier: GPL-2.0-only
/*
 * smbdpeer ADDRESS PORT STEP...: a scripted SMB Direct client, for protocol violations that the
 * kernel's client never commits. It prints each step, with the elapsed time.
 *
 *   send=HEX   send these bytes
 *   recv       wait for a message and print it
 *   sleep=MS
 *   closed     wait until the peer disconnects
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <rdma/rdma_verbs.h>

#define BUFFER_SIZE 4096
#define RECEIVES 8

/* buffers[RECEIVES] is the send buffer. */
static unsigned char buffers[RECEIVES + 1][BUFFER_SIZE];
static struct rdma_cm_id *id;
static struct ibv_mr *mr;

static long get_time_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void connect_to_server(const char *address, const char *port)
{
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *info;
	struct rdma_conn_param param = { .initiator_depth = 1, .responder_resources = 1 };
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1,
			 .max_recv_wr = RECEIVES,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};

	/* In rxe, 7 means infinite, and a peer that rejects a message may never acknowledge it. */
	param.retry_count = 6;
	if (rdma_getaddrinfo(address, port, &hints, &info) ||
	    rdma_create_ep(&id, info, NULL, &attr))
		err(1, "resolve");
	mr = rdma_reg_msgs(id, buffers, sizeof(buffers));
	if (!mr)
		err(1, "register");
	for (int i = 0; i < RECEIVES; i++)
		if (rdma_post_recv(id, buffers[i], buffers[i], BUFFER_SIZE, mr))
			err(1, "post");
	if (rdma_connect(id, &param))
		err(1, "connect");
}

static void send_hex(const char *hex)
{
	unsigned char *buffer = buffers[RECEIVES];
	size_t length = strlen(hex) / 2;
	struct ibv_wc wc;

	if (length > BUFFER_SIZE)
		errx(2, "a message has at most %d bytes", BUFFER_SIZE);
	for (size_t i = 0; i < length; i++)
		buffer[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	if (rdma_post_send(id, NULL, buffer, length, mr, 0) || rdma_get_send_comp(id, &wc) < 0)
		err(1, "send");
	printf(" status=%d", wc.status);
}

static void receive_message(void)
{
	static int next;
	struct ibv_wc wc;

	if (rdma_get_recv_comp(id, &wc) < 0 || wc.status)
		errx(1, "receive failed");
	printf(" data=");
	for (unsigned int i = 0; i < wc.byte_len; i++)
		printf("%02x", buffers[next][i]);
	next++;
}

static void wait_for_disconnect(void)
{
	struct rdma_cm_event *event;

	if (rdma_get_cm_event(id->channel, &event))
		err(1, "event");
	printf(" event=%s", rdma_event_str(event->event));
	rdma_ack_cm_event(event);
}

static void run_step(const char *step)
{
	printf("%.*s", (int)strcspn(step, "="), step);
	if (!strncmp(step, "send=", 5))
		send_hex(step + 5);
	else if (!strncmp(step, "sleep=", 6))
		usleep(strtoul(step + 6, NULL, 10) * 1000);
	else if (!strcmp(step, "recv"))
		receive_message();
	else if (!strcmp(step, "closed"))
		wait_for_disconnect();
	else
		errx(2, "unknown step %s", step);
}

int main(int argc, char **argv)
{
	long start;

	if (argc < 4)
		errx(2, "usage: smbdpeer ADDRESS PORT STEP...");
	setlinebuf(stdout);
	start = get_time_us();
	connect_to_server(argv[1], argv[2]);
	for (int i = 3; i < argc; i++) {
		run_step(argv[i]);
		printf(" us=%ld\n", get_time_us() - start);
	}
	return 0;
}
