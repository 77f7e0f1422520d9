/* SPDX-License-Identifier: MIT */
/*
 * Around a function that is not jitted, JAX's compute_on marks each instruction and makes no call.
 * A marked instruction whose users are all in one group joins it; any other leads a group of its
 * own. So a group has one result, and its call can stand where its leader stood.
 */
#include "program/pass.h"

/* A call can be loaded with 256 arrays. This leaves room for tuples and for the result. */
#define MAX_INPUTS 128

struct node {
	struct hlo_instr *leader; /* of its group; until it is placed, of its users' group */
	bool pinned;		  /* it has users that no one group holds */
	struct hlo_instr *first;  /* a leader's members, in order and ending with itself */
	struct hlo_instr *next;
	size_t inputs; /* a leader's group has no more operands than this from outside it */
	struct hlo_instr *parameter; /* what stands for it in the group of `passed_to` */
	struct hlo_instr *passed_to;
};

bool pass_is_marked(const struct hlo_instr *instr)
{
	return hlo_frontend_attr_is(instr, "_xla_compute_type", "host");
}

/* Work that can go to the host: not a value's name or place, nor half of a pair. */
static bool is_work(const struct hlo_instr *instr)
{
	const char *name = instr->opcode_name;

	switch (instr->opcode) {
	case HLO_ASYNC_UPDATE:
	case HLO_CALL:
	case HLO_CONSTANT:
	case HLO_GET_TUPLE_ELEMENT:
	case HLO_PARAMETER:
	case HLO_TUPLE:
		return false;
	case HLO_CUSTOM_CALL:
		return !hlo_is_custom_call(instr, "MoveToHost") &&
		       !hlo_is_custom_call(instr, "MoveToDevice") &&
		       !hlo_is_custom_call(instr, "annotate_device_placement");
	default:
		return !strstr(name, "-start") && !strstr(name, "-done") && strcmp(name, "send") &&
		       strcmp(name, "recv");
	}
}

/* JAX leaves these unmarked, and they are cheaper to make on the host than to send there. */
static bool is_filler(const struct hlo_instr *instr)
{
	return instr->opcode == HLO_CONSTANT ||
	       (instr->opcode == HLO_BROADCAST && instr->operand_count == 1 &&
		instr->operands[0]->opcode == HLO_CONSTANT);
}

/* Joining a group would put it off until the leader's turn, and so past other effects. */
static bool may_have_effect(const struct hlo_instr *instr)
{
	return hlo_attr_is(instr, "custom_call_has_side_effect", "true") ||
	       hlo_is_custom_call(instr, "HostExecute") || instr->opcode == HLO_WHILE ||
	       instr->opcode == HLO_CONDITIONAL;
}

static void place(struct node *nodes, struct hlo_instr *instr)
{
	struct node *node = &nodes[instr->index];
	bool leads = pass_is_marked(instr) && is_work(instr);
	bool joins = (leads || is_filler(instr)) && node->leader && !node->pinned &&
		     !instr->predecessor_count && !may_have_effect(instr) &&
		     nodes[node->leader->index].inputs - 1 + instr->operand_count <= MAX_INPUTS;

	if (!joins)
		node->leader = leads ? instr : NULL;
	if (node->leader) {
		struct node *group = &nodes[node->leader->index];

		node->next = group->first;
		group->first = instr;
		group->inputs += instr->operand_count - joins;
	}
	for (size_t i = 0; i < instr->operand_count; i++) {
		struct node *used = &nodes[instr->operands[i]->index];

		used->pinned |= !node->leader || (used->leader && used->leader != node->leader);
		used->leader = node->leader;
	}
	for (size_t i = 0; i < instr->predecessor_count; i++)
		nodes[instr->predecessors[i]->index].pinned = true;
}

/* Makes an operand from outside the group an argument of the call, if it is not one yet. */
static struct hlo_instr *pass_in(accel_hlo *hlo, struct node *node, struct hlo_instr *operand,
				 struct hlo_instr *call, struct hlo_computation *body)
{
	if (node->passed_to == call)
		return node->parameter;
	node->passed_to = call;
	node->parameter = HLO_NEW(hlo, struct hlo_instr, 1);
	if (!node->parameter)
		return NULL;
	*node->parameter = (struct hlo_instr){
		.name = operand->name,
		.line = operand->line,
		.column = operand->column,
		.opcode = HLO_PARAMETER,
		.opcode_name = "parameter",
		.shape = operand->shape,
		.parameter = body->parameter_count++,
	};
	call->operands[call->operand_count++] = operand;
	return body->instrs[body->count++] = node->parameter;
}

/* Moves the members to the body. The leader, which others refer to, stays and becomes the call. */
static bool fill_body(accel_hlo *hlo, struct node *nodes, struct hlo_instr *call,
		      struct hlo_computation *body)
{
	struct hlo_instr *first = nodes[call->index].first;
	size_t members = 0;
	size_t uses = 0;

	for (struct hlo_instr *at = first; at; at = nodes[at->index].next, members++)
		uses += at->operand_count;
	body->root = HLO_DUP(hlo, call, 1);
	body->instrs = HLO_NEW(hlo, struct hlo_instr *, uses + members);
	call->operands = HLO_NEW(hlo, struct hlo_instr *, uses);
	call->operand_count = 0;
	if (!body->root || !body->instrs || !call->operands)
		return false;
	body->root->predecessor_count = 0;
	for (struct hlo_instr *at = first; at; at = nodes[at->index].next) {
		struct hlo_instr *member = at == call ? body->root : at;

		for (size_t i = 0; i < member->operand_count; i++) {
			struct hlo_instr **operand = &member->operands[i];
			struct node *node = &nodes[(*operand)->index];

			if (node->leader != call)
				*operand = pass_in(hlo, node, *operand, call, body);
			if (!*operand)
				return false;
		}
	}
	for (struct hlo_instr *at = first; at; at = nodes[at->index].next)
		body->instrs[body->count++] = at == call ? body->root : at;
	body->parameters = HLO_DUP(hlo, body->instrs, body->parameter_count);
	return body->parameters;
}

static bool outline(struct pass *pass, struct node *nodes, struct hlo_instr *call)
{
	static const char *const kept[] = { "metadata", "origin", "sharding", NULL };
	static const struct hlo_attr mark = { "frontend_attributes",
					      "{_xla_compute_type=\"host\"}" };
	accel_hlo *hlo = pass->hlo;
	struct hlo_computation *body = HLO_NEW(hlo, struct hlo_computation, 1);

	if (!body || !fill_body(hlo, nodes, call, body) ||
	    !pass_rename(pass, body, "host_compute") || !pass_add(pass, body))
		return false;
	pass_compact(body);
	body->line = call->line;
	body->column = call->column;
	body->thread = HLO_MAIN_THREAD;

	struct hlo_attr to_apply = { "to_apply", hlo_format(hlo, "%%%s", body->name), 1 };

	call->opcode = HLO_CALL;
	call->opcode_name = "call";
	call->callees = HLO_DUP(hlo, &body, 1);
	call->callee_count = 1;
	return to_apply.value && call->callees && hlo_attrs_keep(hlo, &call->attrs, kept) &&
	       hlo_attrs_set(hlo, &call->attrs, to_apply) && hlo_attrs_set(hlo, &call->attrs, mark);
}

bool pass_outline(struct pass *pass, struct hlo_computation *computation)
{
	struct node *nodes = calloc(computation->count, sizeof(*nodes));
	bool ok = true;

	if (!nodes)
		return false;
	nodes[computation->root->index].pinned = true;
	for (size_t i = computation->count; i--;)
		place(nodes, computation->instrs[i]);
	for (size_t i = 0; ok && i < computation->count; i++) {
		if (nodes[i].leader == computation->instrs[i])
			ok = outline(pass, nodes, computation->instrs[i]);
		else if (nodes[i].leader)
			computation->instrs[i] = NULL;
	}
	pass_compact(computation);
	free(nodes);
	return ok;
}
