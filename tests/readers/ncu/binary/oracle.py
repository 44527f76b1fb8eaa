"""Pickles what a plain loop over NVIDIA's module reads from one report.

It runs as a process of its own, because a few of the module's units depend on what it was asked before. Asked in
order about a single report, it gives the units that ncu prints.
"""

import pickle
import sys

import ncu_report

KINDS = {0: "kernel", 1: "range", 3: "graph"}
SEVERITIES = {"NONE": "info", "OK": "info", "OPTIMIZATION": "optimization", "WARNING": "warning", "ERROR": "error"}

found = {"launches": [], "metrics": {}, "ranges": set(), "findings": []}
context = ncu_report.load_report(sys.argv[1])
for launch, action in enumerate(action for stream in context for action in stream):
    names = action.name(action.NameBase_DEMANGLED), action.name(action.NameBase_FUNCTION)
    found["launches"].append((KINDS[action.workload_type()], *names))
    for name in action.metric_names():
        metric = action.metric_by_name(name)
        # Where a metric has only per-instance values, value() says 0. We call that missing.
        value = metric.value() if metric.has_value() else float("nan")
        found["metrics"][launch, name] = value if isinstance(value, str) else float(value), metric.unit()
    state = action.nvtx_state()
    for domain in map(state.domain_by_id, state.domains()) if state else ():
        found["ranges"] |= {(launch, domain.name(), "push_pop", *at) for at in enumerate(domain.push_pop_ranges())}
        found["ranges"] |= {(launch, domain.name(), "start_end", 0, name) for name in domain.start_end_ranges()}
    for rule in action.rule_results_as_dicts():
        if rule.get("rule_message", {}).get("message"):  # a rule's tables come as further, empty results
            severity = SEVERITIES[ncu_report.MsgType(rule["rule_message"]["type"]).name]
            speedup = rule.get("speedup_estimation", {}).get("speedup", -1)
            found["findings"].append((launch, rule["rule_identifier"], severity, speedup))
pickle.dump(found, sys.stdout.buffer)
