/* SPDX-License-Identifier: MIT */
/*
 * Following the guest's clock, which has its own origin and runs at a slightly different rate.
 * What the register holds is in the past by an unknown time, unless it was just seen to change.
 */
#include "ports/pci/silicon.h"

/* The most that an exact reading may be out by. */
#define WATCH_NS 20000

/* Over less, that error would swamp the drift. */
#define MIN_BASELINE_NS 250000000

/* More means that the guest was paused, or has changed its clock source. */
#define MAX_DRIFT 0.05

static void set(struct clock_setter *setter, uint64_t own_ns, uint64_t guest_ns)
{
	struct guest *guest = setter->guest;

	setter->clock.own_ns = own_ns;
	setter->clock.guest_ns = guest_ns;
	/* Pairs with the loads in port_clock_ns(). */
	guest->version++;
	guest->own_ns = own_ns;
	guest->guest_ns = guest_ns;
	guest->drift = setter->clock.drift;
	guest->version++;
}

/* The device's time is never before one that the guest has shown it. */
void clock_glance(struct clock_setter *setter, const struct accel_pci_bar *bar)
{
	uint64_t shown = accel_acquire(&bar->clock_ns);
	uint64_t now = own_clock_ns();

	if (shown && (!setter->clock.own_ns || shown > guest_time(&setter->clock, now)))
		set(setter, now, shown);
}

static void take_exact(struct clock_setter *setter, uint64_t now, uint64_t shown)
{
	struct guest_clock *earlier = &setter->exact;

	if (now - earlier->own_ns >= MIN_BASELINE_NS) {
		double drift =
			(double)(shown - earlier->guest_ns) / (double)(now - earlier->own_ns) - 1;

		if (earlier->own_ns && drift > -MAX_DRIFT && drift < MAX_DRIFT)
			setter->clock.drift = drift;
		*earlier = (struct guest_clock){ now, shown };
	}
	set(setter, now, shown);
}

/* During a ping the guest keeps writing its time, if it has a CPU to do so on. */
void clock_study(struct clock_setter *setter, const struct accel_pci_bar *bar)
{
	uint64_t began = own_clock_ns();
	uint64_t shown = accel_acquire(&bar->clock_ns);

	/* The first change may be to a time that was read long before it could be written. */
	for (int changes = 0;;) {
		uint64_t next = accel_acquire(&bar->clock_ns);
		uint64_t now = own_clock_ns();

		if (now - began > WATCH_NS)
			return;
		if (next != shown && ++changes == 2) {
			take_exact(setter, now, next);
			return;
		}
		shown = next;
	}
}
