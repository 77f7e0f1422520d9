/* SPDX-License-Identifier: MIT */
/*
 * The f32 product, through OpenBLAS. Whoever loads this module sets OPENBLAS_NUM_THREADS=1 first,
 * because the library starts its pool as it loads, and the pool spins long after each call.
 */
#include "product.h"

#include <cblas.h>

void product_f32(const struct product *p)
{
	blasint m = (blasint)p->m;
	blasint n = (blasint)p->n;
	blasint k = (blasint)p->k;
	blasint stride = (blasint)p->stride;

	/* sgemm would pack the whole matrix, only to use each element once. */
	if (stride == 1)
		cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, p->a, k, p->b, 1, 0, p->c, 1);
	else if (m == 1)
		cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, p->b, stride, p->a, 1, 0, p->c, 1);
	else
		cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, p->a, k, p->b,
			    stride, 0, p->c, stride);
}
