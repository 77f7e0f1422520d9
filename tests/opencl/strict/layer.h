/* SPDX-License-Identifier: MIT */
/*
 * The card that layer.c pretends to be. $STRICT_MISHAP may be:
 *
 *   crash, hang, refuse  what the driver does when it is to launch a kernel named "doomed"
 *   no-f64               the card lacks that type
 *   no-finish            clFinish() is forbidden
 *   brief                by the card's clock every command takes STRICT_BRIEF_NS
 */
#ifndef OPENCL_STRICT_LAYER_H
#define OPENCL_STRICT_LAYER_H

#define STRICT_ALIGNMENT 4096
#define STRICT_MAX_ALLOC (128 << 20) /* the least that OpenCL allows */
#define STRICT_MAX_GROUP 16
#define STRICT_BRIEF_NS 123

#endif
