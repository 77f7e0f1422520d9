/* SPDX-License-Identifier: MIT */
/* Reads each page of its input, writes their sum, and waits to be killed. */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
	const uint8_t *bytes;
	struct stat info;
	int64_t sum = 0;

	if (fstat(STDIN_FILENO, &info))
		return 1;
	bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_SHARED, STDIN_FILENO, 0);
	for (off_t i = 0; bytes != MAP_FAILED && i < info.st_size; i += 4096)
		sum += bytes[i];
	if (write(STDOUT_FILENO, &sum, sizeof(sum)) > 0)
		pause();
	return 1;
}
