accel_graph_create(3)

# NAME

accel_graph_create, accel_graph_destroy, accel_graph_add_parameter,
accel_graph_add_call, accel_graph_add_copy, accel_graph_add_fill,
accel_graph_add_host_call, accel_graph_finish, accel_submit_graph,
accel_graph_get_info - record work once and launch it as one command

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_graph_create(accel_device *device,
        accel_graph **graph);
void accel_graph_destroy(accel_graph *graph);

accel_status accel_graph_add_parameter(accel_graph *graph,
        uint64_t size, accel_buffer **parameter);
accel_status accel_graph_add_call(accel_graph *graph,
        accel_thunk *thunk, const accel_bindings *bindings);
accel_status accel_graph_add_copy(accel_graph *graph,
        accel_slice to, accel_slice from);
accel_status accel_graph_add_fill(accel_graph *graph,
        accel_slice to, const void *pattern, size_t pattern_size);
accel_status accel_graph_add_host_call(accel_graph *graph,
        const accel_host_call *call);
accel_status accel_graph_finish(accel_graph *graph);

accel_status accel_submit_graph(accel_queue *queue,
        accel_graph *graph, const accel_slice *parameters,
        size_t count, accel_fence *fence);
accel_status accel_graph_get_info(accel_graph *graph,
        accel_graph_info *info);
```

# DESCRIPTION

A graph's result is as if its nodes ran in the order of recording. A node waits
for an earlier one if their slices overlap and one of the two writes, and others
may run side by side. (After a read that spans more than 64 ranges with
different histories, later nodes within it wait as if those were one range.)
After a node fails no more start, and the launch ends with that failure.

*accel_graph_create*() starts a recording.

*accel_graph_add_parameter*() gives a stand-in, for this graph's slices only,
for _size_ bytes that each launch supplies. The graph owns it. Any other buffer
is the same in all launches. One graph may run on several queues at once, if
what it writes is in parameters.

The other four that add are like *accel_submit_slices*(3) and its kin. Each adds
one node, or fails and changes nothing. Dimensions are fixed as they are
recorded. The graph keeps the thunks and buffers that it names.

*accel_graph_finish*() ends the recording, and waits while the device takes it.
After a failure the graph can only be destroyed.

*accel_submit_graph*() launches it, with a slice for each parameter in the order
in which they were added. If these overlap each other or the graph's own buffers
where something is written, the nodes run strictly in order.

*accel_graph_destroy*() never blocks. Submitted launches still run.

*accel_graph_get_info*() gives _parameter_count_, _node_count_ and _depth_: the
nodes in the longest chain of waits, or 0 until the graph is finished.

# ERRORS

Those of *accel_submit*(3), and:

*ACCEL_FAILED_PRECONDITION*
	Something was added after the recording ended, or the graph was launched
	before.

*ACCEL_INVALID_ARGUMENT*
	A slice names another graph's parameter, or a launch has too many or too few
	parameters, or one that is misaligned for the widest element used in it.

*ACCEL_OUT_OF_RANGE*
	A launch's slice is smaller than its parameter.

*ACCEL_RESOURCE_EXHAUSTED*
	There would be more than 256 parameters or 1,000,000 nodes, or the finished
	graph needs more than 512 MiB.

# SEE ALSO

*accel_submit_host_call*(3), *libaccel*(7)

docs/examples/graph.c in libaccel's source is a whole program.
