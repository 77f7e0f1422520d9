kernel void scale(global const float *x, global float *y, float by)
{
	size_t i = get_global_id(0);

	y[i] = by * x[i];
}
