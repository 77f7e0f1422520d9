// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Pinning a GEM object, mapping it for DMA, and listing its pages for the device. */
#include "apci.h"

#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>

static struct device *dev_of(const struct apci_binding *binding)
{
	return binding->bo->base.dev->dev;
}

static enum dma_data_direction direction_of(const struct apci_binding *binding)
{
	return binding->writable ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE;
}

static int map_imported(struct apci_binding *binding)
{
	struct dma_buf *dmabuf = binding->bo->imported;
	struct dma_buf_attachment *attachment = dma_buf_attach(dmabuf, dev_of(binding));
	struct sg_table *sgt;

	if (IS_ERR(attachment))
		return PTR_ERR(attachment);
	sgt = dma_buf_map_attachment_unlocked(attachment, direction_of(binding));
	if (IS_ERR(sgt)) {
		dma_buf_detach(dmabuf, attachment);
		return PTR_ERR(sgt);
	}
	binding->attachment = attachment;
	binding->sgt = sgt;
	return 0;
}

static int map(struct apci_binding *binding)
{
	struct sg_table *sgt;
	int ret;

	if (binding->bo->imported)
		return map_imported(binding);
	sgt = apci_gem_sg_table(&binding->bo->base);
	if (IS_ERR(sgt))
		return PTR_ERR(sgt);
	ret = dma_map_sgtable(dev_of(binding), sgt, direction_of(binding), 0);
	if (ret) {
		sg_free_table(sgt);
		kfree(sgt);
		return ret;
	}
	binding->sgt = sgt;
	return 0;
}

static void unmap(struct apci_binding *binding)
{
	if (binding->attachment) {
		dma_buf_unmap_attachment_unlocked(binding->attachment, binding->sgt,
						  direction_of(binding));
		dma_buf_detach(binding->bo->imported, binding->attachment);
	} else if (binding->sgt) {
		dma_unmap_sgtable(dev_of(binding), binding->sgt, direction_of(binding), 0);
		sg_free_table(binding->sgt);
		kfree(binding->sgt);
	}
}

static size_t runs_size(const struct apci_binding *binding)
{
	return array_size(binding->sgt->nents, sizeof(*binding->runs));
}

static int list_runs(struct apci_binding *binding)
{
	u64 left = PAGE_ALIGN(binding->size);
	struct scatterlist *sg;
	unsigned int i;

	binding->runs = dma_alloc_coherent(dev_of(binding), runs_size(binding),
					   &binding->runs_address, GFP_KERNEL | __GFP_NOWARN);
	if (!binding->runs)
		return -ENOMEM;
	for_each_sgtable_dma_sg(binding->sgt, sg, i) {
		u64 size = min_t(u64, sg_dma_len(sg), left);

		/* The device maps whole pages, and the rest of this one would be someone else's. */
		if (!PAGE_ALIGNED(sg_dma_address(sg) | size))
			return -EINVAL;
		binding->runs[i].address = cpu_to_le64(sg_dma_address(sg));
		binding->runs[i].size = cpu_to_le64(size);
		binding->run_count++;
		left -= size;
		if (!left)
			return 0;
	}
	return -EINVAL;
}

struct apci_binding *apci_bind(struct drm_file *file, u32 handle, u64 size, bool writable)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file, handle);
	struct apci_binding *binding;
	int ret;

	if (!obj)
		return ERR_PTR(-ENOENT);
	binding = kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	if (!binding) {
		drm_gem_object_put(obj);
		return ERR_PTR(-ENOMEM);
	}
	binding->bo = to_apci_bo(obj);
	binding->size = size;
	binding->writable = writable;

	if (!size || size > obj->size)
		ret = -EINVAL;
	else if (writable && apci_gem_read_only(binding->bo))
		ret = -EACCES;
	else
		ret = map(binding) ?: list_runs(binding);
	if (ret) {
		apci_unbind(binding);
		return ERR_PTR(ret);
	}
	return binding;
}

void apci_binding_drop_runs(struct apci_binding *binding)
{
	if (binding->runs)
		dma_free_coherent(dev_of(binding), runs_size(binding), binding->runs,
				  binding->runs_address);
	binding->runs = NULL;
}

/* Only when the device has let go of it. */
void apci_unbind(struct apci_binding *binding)
{
	if (!binding)
		return;
	apci_binding_drop_runs(binding);
	unmap(binding);
	drm_gem_object_put(&binding->bo->base);
	kfree(binding);
}
