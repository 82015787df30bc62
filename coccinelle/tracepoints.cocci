// SPDX-License-Identifier: GPL-2.0-only
/// Find trace events that log a stale value, and state changes with no event:
///
/// trace_before_mutation: an event logs an object's state after that state was
/// changed, so the trace shows the result of a step and not its cause.
///
/// untraced_mutation: a state is written outside its one setter, or before
/// the setter has traced the transition.
///
/// trace_after_handoff: an event reads an object that was freed, put or posted.
///
//# A put is reported even if the caller holds a second reference.
//
// The first pass collects functions, calls and uses of state fields from all
// files. From these, lib/ works out which helpers write, log or release what,
// at any depth and across files. In the second pass (-D paths) each rule asks
// whether control can flow between the locations that lib/ has selected. The rules
// share a file because spatch finds an #include only in the current directory.
//
// Confidence: High
// Options: --no-includes --include-headers
// Requires: 1.1.1

virtual report
virtual paths

@initialize:python@
@@
import os
import sys

sys.dont_write_bytecode = True
sys.path.append(os.path.join(os.path.dirname(os.path.abspath(cocci.cocci_file)), "lib"))
import data
import facts
import passes
import trace_after_handoff
import trace_before_mutation
import untraced_mutation

late = passes.enable_rule(trace_before_mutation.Rule)
untraced = passes.enable_rule(untraced_mutation.Rule)
stale = passes.enable_rule(trace_after_handoff.Rule)
coccinelle.collected = facts.collected

// ---- First pass: the facts

// Naming the iterator is what lets spatch parse the functions that use it.
@depends on report && paths@
iterator name scoped_guard, scoped_cond_guard;
statement S;
@@
(
scoped_guard(...) S
|
scoped_cond_guard(...) S
)

@script:python depends on !paths@
@@
facts.add_files(cocci.files())

// The position is that of the parenthesis: a name that macros.h supplies has its position there.
@definition depends on !paths@
identifier f;
parameter list parameters;
position p;
@@
f(@p parameters) { ... }

@script:python@
f << definition.f;
parameters << definition.parameters;
p << definition.p;
@@
facts.add_definition(p, f, parameters)

@call depends on !paths@
identifier f;
expression list arguments;
position p;
@@
f@p(arguments)

@script:python@
f << call.f;
arguments << call.arguments;
p << call.p;
@@
facts.add_call(p, f, arguments)

@assign depends on !paths@
identifier x;
expression value;
position p;
@@
x@p = value

@script:python@
x << assign.x;
value << assign.value;
p << assign.p;
@@
facts.add_assignment(p, x, value)

@use depends on !paths@
identifier state : script:python() { state in data.FIELDS };
expression pointer, owner;
position p;
@@
\(pointer->state@p \| owner.state@p\)

@script:python@
p << use.p;
pointer << use.pointer = "";
owner << use.owner = "";
@@
facts.add_use(p, f"{pointer}->" if pointer else f"{owner}.")

@typed depends on use@
identifier state : script:python() { state in data.FIELDS };
type T;
T owner;
position p;
@@
\(owner->state@p \| owner.state@p\)

@script:python@
p << typed.p;
T << typed.T;
@@
facts.add_type(p, T)

@load depends on use@
identifier state : script:python() { state in data.FIELDS };
expression owner;
position p;
@@
\(smp_load_acquire\|atomic_read\|test_bit\)(..., &\(owner->state@p \| owner.state@p\))

// Any other call that takes the field's address, such as xchg() or set_bit(), may write it.
@write depends on use@
identifier state : script:python() { state in data.FIELDS };
expression owner, value;
assignment operator op;
position p != load.p;
@@
(
\(owner->state@p \| owner.state@p\) op value
|
WRITE_ONCE(\(owner->state@p \| owner.state@p\), value)
|
 \(owner->state@p \| owner.state@p\)++
|
 \(owner->state@p \| owner.state@p\)--
|
 ++\(owner->state@p \| owner.state@p\)
|
 --\(owner->state@p \| owner.state@p\)
|
 &\(owner->state@p \| owner.state@p\)
)

@script:python@
p << write.p;
@@
facts.add_write(p)

// ---- trace_before_mutation

@change depends on paths@
identifier f;
expression e;
position p : script:python() { late.is_start(p) };
@@
\(f@p(...) \| e->f@p \| e.f@p\)

@script:python changed@
p << change.p;
object;
@@
coccinelle.object = cocci.make_ident(late.get_variable(p))

// A path ends where the variable is given another object, and where the code
// loops back to switch on the new state.
@logged exists@
identifier changed.object, f, g, fld;
expression e, e2, value, owner;
iterator each;
statement S;
position change.p;
position q : script:python(p) { late.is_end(p, q) };
position again : script:python(p) { late.is_retest(p, again) };
@@
\(f@p(...) \| e->f@p \| e.f@p\)
... when any
    when != object = value
    when != &object
    when != each(object, ...) S
    when != \(owner->fld@again \| owner.fld@again\)
\(g@q(...) \| e2->g@q \| e2.g@q\)

@script:python@
p << change.p;
q << logged.q;
@@
facts.add_flow("late", p, q)

// ---- untraced_mutation

@store depends on paths@
identifier f;
expression e;
position p : script:python() { untraced.is_start(p) };
@@
\(f@p(...) \| e->f@p \| e.f@p\)

@silent exists@
identifier fn, f;
expression e;
position store.p;
identifier trace : script:python(p) { untraced.fires_event(p, trace) };
@@
fn(...) {
... when != trace(...)
\(f@p(...) \| e->f@p \| e.f@p\)
... when any
}

@script:python depends on silent@
p << store.p;
@@
facts.add_flow("silent", p, p)

// ---- trace_after_handoff

@handoff depends on paths@
identifier f;
position p : script:python() { stale.is_start(p) };
@@
f@p(...)

@script:python given@
p << handoff.p;
object;
member;
result;
@@
coccinelle.object = cocci.make_ident(stale.get_variable(p))
coccinelle.member = cocci.make_ident(stale.get_member(p))
coccinelle.result = cocci.make_ident(stale.get_result_variable(p))

@read exists@
identifier given.object, given.member, f, g;
expression e, value;
iterator each;
statement S;
position handoff.p;
position q : script:python(p) { stale.is_end(p, q) };
@@
f@p(...)
... when any
    when != object = value
    when != &object
    when != e->member = value
    when != each(object, ...) S
g@q(...)

@script:python@
p << handoff.p;
q << read.q;
@@
facts.add_flow("read", p, q)

// A post that failed leaves the object with the caller. The next rules
// distinguish reads reachable only on failure from reads reachable on success.

@test disable neg_if exists@
identifier given.result, f;
expression value;
statement S, S2;
position handoff.p, t;
@@
(
if@t (unlikely(\(f@p(...) \| f@p(...) < 0\))) S else S2
|
if@t (unlikely(!f@p(...))) { ... when forall
return ...; }
|
result = f@p(...)
... when != result = value
(
if@t (unlikely(\(result \| result < 0\))) S else S2
|
if@t (unlikely(!result)) { ... when forall
return ...; }
|
if@t (unlikely(!result)) continue;
)
)

@inverted disable neg_if@
expression e;
statement S;
position test.t;
@@
if@t (unlikely(\(!e \| e == 0\))) S

@script:python@
p << handoff.p;
t << test.t;
@@
facts.add_flow("tested", p, t)

@in_condition disable neg_if@
identifier f;
statement S, S2;
position handoff.p, test.t;
@@
if@t (<+... f@p(...) ...+>) S else S2

@untested depends on !in_condition exists@
identifier f, g;
statement S, S2;
position handoff.p, read.q, test.t;
@@
f@p(...)
... when any
    when != if@t (...) S else S2
g@q(...)

@after_test depends on !inverted disable neg_if exists@
identifier given.object, g;
expression value;
iterator each;
statement S, S2, S3;
position read.q, test.t;
@@
if@t (...) S else S2
... when any
    when != object = value
    when != &object
    when != each(object, ...) S3
g@q(...)

@in_else disable neg_if, drop_else exists@
identifier g;
statement S;
position read.q, test.t;
@@
if@t (...) S else { <+... g@q(...) ...+> }

@in_then depends on inverted disable neg_if exists@
identifier g;
position read.q, test.t;
@@
if@t (...) { <+... g@q(...) ...+> }

@script:python depends on untested || after_test || in_else || in_then@
p << handoff.p;
q << read.q;
@@
facts.add_flow("read on success", p, q)

@finalize:python@
jobs << merge.collected;
@@
passes.finish_pass(jobs)
