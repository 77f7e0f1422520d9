// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * GEM objects. The pages come straight from the allocator: shmem's would follow the caller's NUMA
 * policy, and the shmem helper maps them so that O_DIRECT and io_uring cannot read into them.
 */
#include "apci.h"

#include <drm/drm_prime.h>
#include <linux/dma-buf.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#define GFP_BO (GFP_HIGHUSER | __GFP_ZERO | __GFP_ACCOUNT | __GFP_NOWARN)
#define LARGEST_ORDER min_t(unsigned int, get_order(SZ_2M), MAX_PAGE_ORDER)

static unsigned long page_count_of(const struct drm_gem_object *obj)
{
	return obj->size >> PAGE_SHIFT;
}

/* Large blocks make short lists for the device, but are not worth another node or a long search. */
static struct page *alloc_block(int node, unsigned int *order)
{
	gfp_t here = node == NUMA_NO_NODE ? 0 : __GFP_THISNODE;

	for (; *order; --*order) {
		struct page *page = alloc_pages_node(node, GFP_BO | __GFP_NORETRY | here, *order);

		if (page) {
			split_page(page, *order);
			return page;
		}
	}
	return alloc_pages_node(node, GFP_BO | __GFP_RETRY_MAYFAIL, 0);
}

static int fill(struct apci_bo *bo, int node)
{
	unsigned long count = page_count_of(&bo->base);
	unsigned int order = LARGEST_ORDER;

	bo->pages = kvcalloc(count, sizeof(*bo->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!bo->pages)
		return -ENOMEM;
	for (unsigned long done = 0; done < count;) {
		struct page *block;

		if (fatal_signal_pending(current))
			return -EINTR;
		order = min_t(unsigned int, order, ilog2(count - done));
		block = alloc_block(node, &order);
		if (!block)
			return -ENOMEM;
		if (!done)
			bo->node = page_to_nid(block);
		else if (bo->node != page_to_nid(block))
			bo->node = NUMA_NO_NODE;
		for (unsigned long i = 0; i < 1ul << order; i++)
			bo->pages[done++] = block + i;
		cond_resched();
	}
	return 0;
}

static void apci_gem_free(struct drm_gem_object *obj)
{
	struct apci_bo *bo = to_apci_bo(obj);

	if (bo->imported)
		dma_buf_put(bo->imported);
	for (unsigned long i = 0; bo->pages && i < page_count_of(obj) && bo->pages[i]; i++)
		put_page(bo->pages[i]);
	kvfree(bo->pages);
	drm_gem_object_release(obj);
	kfree(bo);
}

/* Only for pages that have been unmapped since: by madvise(), or by the device's removal. */
static vm_fault_t apci_gem_fault(struct vm_fault *vmf)
{
	struct drm_gem_object *obj = vmf->vma->vm_private_data;
	pgoff_t index = vmf->pgoff - drm_vma_node_start(&obj->vma_node);

	if (index >= page_count_of(obj))
		return VM_FAULT_SIGBUS;
	return vmf_insert_page(vmf->vma, vmf->address, to_apci_bo(obj)->pages[index]);
}

/* DRM, or dma-buf, has checked that the range lies within the object. */
static int apci_gem_mmap(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	pgoff_t first = vma->vm_pgoff - drm_vma_node_start(&obj->vma_node);
	unsigned long count = vma_pages(vma);

	if (to_apci_bo(obj)->imported || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	vm_flags_set(vma, VM_MIXEDMAP | VM_DONTEXPAND | VM_DONTDUMP);
	return vm_insert_pages(vma, vma->vm_start, to_apci_bo(obj)->pages + first, &count);
}

struct sg_table *apci_gem_sg_table(struct drm_gem_object *obj)
{
	return drm_prime_pages_to_sg(obj->dev, to_apci_bo(obj)->pages, page_count_of(obj));
}

static enum drm_gem_object_status apci_gem_status(struct drm_gem_object *obj)
{
	return DRM_GEM_OBJECT_RESIDENT;
}

static const struct vm_operations_struct apci_gem_vm_ops = {
	.fault = apci_gem_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

static const struct drm_gem_object_funcs apci_gem_funcs = {
	.free = apci_gem_free,
	.get_sg_table = apci_gem_sg_table,
	.mmap = apci_gem_mmap,
	.status = apci_gem_status,
	.vm_ops = &apci_gem_vm_ops,
};

static struct apci_bo *bo_new(struct drm_device *drm, size_t size)
{
	struct apci_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return NULL;
	bo->node = NUMA_NO_NODE;
	bo->base.funcs = &apci_gem_funcs;
	drm_gem_private_object_init(drm, &bo->base, size);
	return bo;
}

static bool is_writable(const struct dma_buf *dmabuf)
{
	return dmabuf->file->f_mode & FMODE_WRITE;
}

/* This only holds the dma-buf. A binding attaches to it, since a handle can outlast the device. */
struct drm_gem_object *apci_gem_import(struct drm_device *drm, struct dma_buf *dmabuf)
{
	struct apci_bo *bo;

	/*
	 * For want of gem_prime_import_sg_table, DRM finds only the device's own objects. Whoever
	 * has a handle of one can write to it, so a read-only export must not lead back to it.
	 */
	if (is_writable(dmabuf)) {
		struct drm_gem_object *own = drm_gem_prime_import(drm, dmabuf);

		if (!IS_ERR(own))
			return own;
	}
	if (!PAGE_ALIGNED(dmabuf->size))
		return ERR_PTR(-EINVAL);
	bo = bo_new(drm, dmabuf->size);
	if (!bo)
		return ERR_PTR(-ENOMEM);
	get_dma_buf(dmabuf);
	bo->imported = dmabuf;
	return &bo->base;
}

bool apci_gem_read_only(const struct apci_bo *bo)
{
	return bo->imported && !is_writable(bo->imported);
}

static bool is_node(int node)
{
	return node >= 0 && node < MAX_NUMNODES && node_online(node);
}

int apci_gem_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_accel_gem_create *args = data;
	int node = args->node == -1 ? dev_to_node(drm->dev) : args->node;
	struct apci_bo *bo;
	int ret;

	if (!args->size || args->flags || args->pad || (args->node != -1 && !is_node(node)))
		return -EINVAL;
	/* Taking all that there is before failing would set the OOM killer on others. */
	if (args->size >> PAGE_SHIFT >= min_t(u64, si_mem_available(), INT_MAX))
		return -ENOMEM;
	args->size = PAGE_ALIGN(args->size);
	bo = bo_new(drm, args->size);
	if (!bo)
		return -ENOMEM;

	ret = fill(bo, node) ?: drm_gem_create_mmap_offset(&bo->base);
	if (!ret)
		ret = drm_gem_handle_create(file, &bo->base, &args->handle);
	drm_gem_object_put(&bo->base);
	return ret;
}

int apci_gem_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_accel_gem_info *args = data;
	struct drm_gem_object *obj;

	if (args->pad)
		return -EINVAL;
	obj = drm_gem_object_lookup(file, args->handle);
	if (!obj)
		return -ENOENT;
	args->flags = to_apci_bo(obj)->imported ? DRM_ACCEL_GEM_IMPORTED : 0;
	if (apci_gem_read_only(to_apci_bo(obj)))
		args->flags |= DRM_ACCEL_GEM_READ_ONLY;
	args->size = obj->size;
	args->offset = drm_vma_node_offset_addr(&obj->vma_node);
	args->node = to_apci_bo(obj)->node;
	drm_gem_object_put(obj);
	return 0;
}
