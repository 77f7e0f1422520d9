// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The driver as PCI and DRM see it. */
#include "apci.h"

#include <drm/drm_accel.h>
#include <drm/drm_drv.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_managed.h>
#include <linux/module.h>

#define PCI_DEVICE_ID_IVSHMEM 0x1110

static int apci_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_accel_info *args = data;

	if (args->pad)
		return -EINVAL;
	args->node = dev_to_node(drm->dev);
	args->contexts = ACCEL_PCI_CONTEXTS;
	args->resets = READ_ONCE(to_apci(drm)->resets);
	return 0;
}

static const struct drm_ioctl_desc apci_ioctls[] = {
	DRM_IOCTL_DEF_DRV(ACCEL_INFO, apci_info_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_GEM_CREATE, apci_gem_create_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_GEM_INFO, apci_gem_info_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_START, apci_start_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_STOP, apci_stop_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_SEND, apci_send_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_RECEIVE, apci_receive_ioctl, 0),
	DRM_IOCTL_DEF_DRV(ACCEL_QUEUE, apci_queue_ioctl, 0),
};

/* Not DRM_ACCEL_FOPS, whose poll and read are for DRM's events. */
static const struct file_operations apci_fops = {
	.owner = THIS_MODULE,
	.open = accel_open,
	.release = drm_release,
	.unlocked_ioctl = drm_ioctl,
	.compat_ioctl = drm_compat_ioctl,
	.uring_cmd = apci_uring_cmd,
	.poll = apci_poll,
	.mmap = drm_gem_mmap,
	.llseek = noop_llseek,
	.show_fdinfo = drm_show_fdinfo,
	.fop_flags = FOP_UNSIGNED_OFFSET,
};

static const struct drm_driver apci_drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_COMPUTE_ACCEL,
	.open = apci_context_open,
	.postclose = apci_context_close,
	.show_fdinfo = apci_context_fdinfo,
	.gem_prime_import = apci_gem_import,
	.ioctls = apci_ioctls,
	.num_ioctls = ARRAY_SIZE(apci_ioctls),
	.fops = &apci_fops,
	.name = DRM_ACCEL_NAME,
	.desc = "libaccel's reference PCI device",
	.major = DRM_ACCEL_MAJOR,
	.minor = DRM_ACCEL_MINOR,
};

/* An ordinary ivshmem device has the same ids, and its memory is someone's: this only reads it. */
static int apci_identify(struct pci_dev *pdev)
{
	struct accel_pci_bar __iomem *bar;
	u32 version;
	u64 magic;

	if (pci_resource_len(pdev, 2) < sizeof(*bar))
		return -ENODEV;
	bar = pci_iomap(pdev, 2, sizeof(*bar));
	if (!bar)
		return -ENOMEM;
	magic = readq(&bar->magic);
	version = readl(&bar->version);
	pci_iounmap(pdev, bar);

	if (magic != ACCEL_PCI_MAGIC)
		return -ENODEV;
	if (version != ACCEL_PCI_VERSION)
		return dev_err_probe(&pdev->dev, -EPROTO, "the device speaks version %u, not %u\n",
				     version, ACCEL_PCI_VERSION);
	return 0;
}

static int apci_claim(struct pci_dev *pdev, struct apci_device *adev)
{
	int ret = pcim_iomap_regions(pdev, BIT(0) | BIT(2), KBUILD_MODNAME);

	if (ret)
		return ret;
	adev->doorbell = pcim_iomap_table(pdev)[0] + ACCEL_PCI_DOORBELL;
	adev->bar = pcim_iomap_table(pdev)[2];

	ret = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (ret)
		return ret;
	dma_set_max_seg_size(&pdev->dev, UINT_MAX & PAGE_MASK);
	pci_set_master(pdev);

	ret = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSIX);
	if (ret < 0)
		return ret;
	adev->irq = pci_irq_vector(pdev, 0);
	return 0;
}

static int apci_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct apci_device *adev;
	int ret = pcim_enable_device(pdev) ?: apci_identify(pdev);

	if (ret)
		return ret;
	adev = devm_drm_dev_alloc(&pdev->dev, &apci_drm_driver, struct apci_device, drm);
	if (IS_ERR(adev))
		return PTR_ERR(adev);
	pci_set_drvdata(pdev, adev);
	INIT_LIST_HEAD(&adev->files);

	ret = drmm_mutex_init(&adev->drm, &adev->files_lock);
	if (!ret)
		ret = apci_claim(pdev, adev);
	if (!ret)
		ret = apci_device_init(adev);
	if (!ret)
		ret = drm_dev_register(&adev->drm, 0);
	if (!ret)
		apci_device_debugfs(adev);
	return ret;
}

/* Files, mappings and dma-bufs may outlive this, and keep the struct apci_device. */
static void apci_remove(struct pci_dev *pdev)
{
	struct apci_device *adev = pci_get_drvdata(pdev);
	struct apci_context *ctx;

	apci_device_halt(adev);
	pci_clear_master(pdev);
	drm_dev_unplug(&adev->drm);

	mutex_lock(&adev->files_lock);
	list_for_each_entry(ctx, &adev->files, file)
		apci_context_evict(ctx);
	mutex_unlock(&adev->files_lock);

	/* What is stranded now stays so, and its objects point at the device. */
	if (!list_empty(&adev->stranded))
		drm_dev_get(&adev->drm);
}

/* After a kexec the pages would be another kernel's. */
static void apci_shutdown(struct pci_dev *pdev)
{
	apci_device_halt(pci_get_drvdata(pdev));
}

static const struct pci_device_id apci_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, PCI_DEVICE_ID_IVSHMEM) },
	{},
};
MODULE_DEVICE_TABLE(pci, apci_ids);

static struct pci_driver apci_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = apci_ids,
	.probe = apci_probe,
	.remove = apci_remove,
	.shutdown = apci_shutdown,
};
module_pci_driver(apci_pci_driver);

MODULE_DESCRIPTION("DRM accel driver for libaccel's reference PCI device");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_IMPORT_NS(DMA_BUF);
