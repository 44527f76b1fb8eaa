// Which state an action leads to. `views/state.py` says what the subjects are, and each parameter names its own.

const shownRun = (state) => (state.side === "candidate" && state.candidate) || state.baseline;

// In the order in which they are settled, since a later one can follow from what an earlier one left behind.
const SUBJECTS = {
  reports: (state) => openReports(state).sort(),
  sides: ({ baseline, candidate }) => [baseline, candidate],
  baseline: ({ baseline }) => [baseline],
  candidate: ({ candidate }) => [candidate],
  run: (state) => [shownRun(state)],
  kernel: (state) => [shownRun(state), state.kernel],
  pairing: (state, { filters }) => ["baseline", "candidate", "matches", ...filters].map((field) => state[field]),
};

export function stepsOf(state) {
  return state.steps ? state.steps.split("\n") : [];
}

export function openReports(state) {
  return [...new Set([...stepsOf(state), state.baseline, state.candidate].filter(Boolean))];
}

function subjectKey(subject, state, rules) {
  return JSON.stringify(SUBJECTS[subject](state, rules).map((part) => part || ""));
}

function leavesSubject(subject, from, to, rules) {
  if (subject !== "reports") return subjectKey(subject, from, rules) !== subjectKey(subject, to, rules);
  return [to.baseline, to.candidate].some((report) => report && !openReports(from).includes(report));
}

export class Navigator {
  constructor() {
    this.leftBehind = new Map();
  }

  // `changes` were asked for on the page of `shown`. `wanted` is ahead of that while an answer is awaited.
  next(shown, wanted, changes, rules) {
    const { filters, ties, numbered, parents, needs } = rules;
    const next = { ...wanted, ...changes };
    for (const field of numbered) if (leavesSubject(ties[field], shown, wanted, rules)) next[field] = "";
    for (const subject of Object.keys(SUBJECTS)) {
      const tied = Object.keys(ties).filter((field) => ties[field] === subject && !(field in changes));
      for (const field of tied) next[field] = this.carried(field, wanted, next, rules);
    }
    // The page of one kernel or pair has nothing to narrow, so a filter leads on to the list that it came from.
    const narrows = !("view" in changes) && filters.some((field) => field in changes);
    if (narrows || (needs[next.view] && !next[needs[next.view]])) next.view = parents[next.view] ?? next.view;
    return Object.fromEntries(Object.entries(next).filter(([, value]) => value));
  }

  // A setting waits with its subject, for when the reader comes back to that.
  carried(field, from, to, rules) {
    const subject = rules.ties[field];
    const kept = leavesSubject(subject, from, to, rules) ? "" : from[field];
    const [here, there] = [from, to].map((state) => field + subjectKey(subject, state, rules));
    if (here === there || !rules.settings.includes(field)) return kept;
    this.leftBehind.set(here, from[field]);
    return kept || this.leftBehind.get(there);
  }
}
