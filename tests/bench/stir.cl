/* SPDX-License-Identifier: MIT */
/* Its time grows with `turns`, and its result shows how often it has run. */
kernel void stir(global uint *state, int turns)
{
	uint x = state[get_global_id(0)];

	for (int i = 0; i < turns; i++)
		x = (x ^ x >> 15) * 2654435761u + get_global_id(0);
	state[get_global_id(0)] = x;
}
