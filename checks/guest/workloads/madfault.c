// SPDX-License-Identifier: GPL-2.0-only
/* Sends or responds to valid and malformed MADs through umad, and prints each result. */
#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#define MAD_SIZE 256
#define MAX_SIZE 65536
#define MAX_PATCHES 16
#define LONG_BITS (8 * sizeof(long))

static const char usage[] =
	"usage: madfault ask|serve DEVICE [OPTION...]\n"
	"  -c CLASS  -m METHOD  -a ATTRIBUTE  -n COUNT  -T FIRST-TID  -S (all with that TID)\n"
	"  -l LID  -g GID  -i GID-INDEX  -t TIMEOUT-MS (0: expect no answer)  -r RETRIES\n"
	"  -s BYTES       send this much, with the kernel's RMPP\n"
	"  -p OFFSET=HEX  overwrite these bytes of each MAD sent; HEX,HEX,... gives each its own\n"
	"  -k             ask keeps its agent until it is killed, as serve does\n"
	"  -w FILE        until it exists, ask does not send and serve does not read";

static struct {
	int class, method, attr, count, lid, gid_index, timeout_ms, retries, size, patch_count;
	uint32_t tid;
	bool same_tid, keep_agent;
	const char *gid, *wait_file, *patches[MAX_PATCHES];
} opt = { .class = 0x09, .method = UMAD_METHOD_GET, .attr = 0xff10, .count = 1, .tid = 1 };

static int port, agent;
static void *umad;
static struct umad_rmpp_packet *mad;

static int parse_integer(const char *text)
{
	char *end;
	long value = strtol(text, &end, 0);

	if (end == text || (*end && *end != '='))
		errx(2, "not an integer: %s", text);
	return (int)value;
}

static void apply_patch(const char *patch, int index)
{
	const char *hex = strchr(patch, '=');
	int offset = parse_integer(patch);

	while (hex && index-- && strchr(hex + 1, ','))
		hex = strchr(hex + 1, ',');
	if (!hex || offset < 0 || offset + strlen(++hex) / 2 > MAD_SIZE)
		errx(2, "invalid -p argument: %s", patch);
	for (; isxdigit(hex[0]) && isxdigit(hex[1]); hex += 2)
		((uint8_t *)mad)[offset++] = parse_integer((char[]){ '0', 'x', hex[0], hex[1], 0 });
}

static bool send_mad(int index)
{
	if (opt.size)
		mad->rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
	for (int i = 0; i < opt.patch_count; i++)
		apply_patch(opt.patches[i], index);
	if (!umad_send(port, agent, umad, opt.size ?: MAD_SIZE, opt.timeout_ms, opt.retries))
		return true;
	printf("refused errno=%d\n", errno);
	return false;
}

static void receive_mad(void)
{
	int length = MAX_SIZE;

	if (umad_recv(port, umad, &length, -1) < 0)
		err(1, "read");
	printf("%s tid=0x%" PRIx64 " status=0x%x length=%d lid=%d\n",
	       umad_status(umad) ? "timeout" : "received", be64toh(mad->mad_hdr.tid),
	       be16toh(mad->mad_hdr.status), length, be16toh(umad_get_mad_addr(umad)->lid));
}

static void set_request_address(void)
{
	ib_mad_addr_t grh = { .hop_limit = 64 };
	bool smp = (opt.class & 0x7f) == UMAD_CLASS_SUBN_LID_ROUTED;

	umad_set_addr(umad, opt.lid, !smp, 0, (int)UMAD_QKEY);
	if (!opt.gid)
		return;
	if (inet_pton(AF_INET6, opt.gid, grh.gid) != 1)
		errx(2, "not a GID: %s", opt.gid);
	umad_set_grh(umad, &grh);
	umad_get_mad_addr(umad)->gid_index = opt.gid_index;
}

static uint8_t get_class_version(void)
{
	return opt.class == UMAD_CLASS_SUBN_ADM || opt.class == UMAD_CLASS_CM ? 2 : 1;
}

static void send_requests(void)
{
	int sent = 0;

	set_request_address();
	for (int i = 0; i < opt.count; i++) {
		mad->mad_hdr = (struct umad_hdr){
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = opt.class,
			.class_version = get_class_version(),
			.method = opt.method,
			.tid = htobe64(opt.tid + (opt.same_tid ? 0 : i)),
			.attr_id = htobe16(opt.attr),
		};
		sent += send_mad(i);
	}
	printf("sent count=%d\n", sent);
	while (opt.timeout_ms && sent--)
		receive_mad();
}

static void serve_requests(void)
{
	for (int i = 0; i < opt.count; i++) {
		receive_mad();
		mad->mad_hdr.method |= UMAD_METHOD_RESP_MASK;
		send_mad(i);
	}
}

static void parse_options(int argc, char **argv)
{
	int *const numbers[] = { &opt.class,	  &opt.method,	&opt.attr,
				 &opt.count,	  &opt.lid,	&opt.gid_index,
				 &opt.timeout_ms, &opt.retries, &opt.size };
	static const char letters[] = "cmanlitrs";
	int option;

	while ((option = getopt(argc, argv, "c:m:a:n:l:i:t:r:s:T:Skg:p:w:")) != -1) {
		const char *letter = strchr(letters, option);

		if (letter)
			*numbers[letter - letters] = parse_integer(optarg);
		else if (option == 'T')
			opt.tid = parse_integer(optarg);
		else if (option == 'S')
			opt.same_tid = true;
		else if (option == 'k')
			opt.keep_agent = true;
		else if (option == 'g')
			opt.gid = optarg;
		else if (option == 'w')
			opt.wait_file = optarg;
		else if (option == 'p' && opt.patch_count < MAX_PATCHES)
			opt.patches[opt.patch_count++] = optarg;
		else
			errx(2, "%s", usage);
	}
	if (argc - optind != 2 || opt.size < 0 || opt.size > MAX_SIZE)
		errx(2, "%s", usage);
}

int main(int argc, char **argv)
{
	long methods[16 / sizeof(long)] = {};
	bool serving;

	parse_options(argc, argv);
	serving = !strcmp(argv[optind], "serve");
	setlinebuf(stdout);

	port = umad_open_port(argv[optind + 1], 1);
	if (port < 0)
		errx(1, "cannot open %s: %s", argv[optind + 1], strerror(-port));
	if (serving)
		methods[(opt.method & 0x7f) / LONG_BITS] = (long)(1UL << opt.method % LONG_BITS);
	agent = umad_register(port, opt.class, get_class_version(), !!opt.size, methods);
	if (agent < 0) {
		printf("unregistered errno=%d\n", errno);
		return 1;
	}
	umad = umad_alloc(1, umad_size() + MAX_SIZE);
	if (!umad)
		err(1, "umad_alloc");
	mad = umad_get_mad(umad);

	printf("ready agent_id=%d\n", agent);
	while (opt.wait_file && access(opt.wait_file, F_OK))
		usleep(100000);
	if (serving)
		serve_requests();
	else
		send_requests();
	/* Closing the file would cancel a send that is still under way. */
	if (serving || opt.keep_agent)
		pause();
	return 0;
}
