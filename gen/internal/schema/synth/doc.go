// Package synth builds small valid objects from a kind's schema. It can put any value at any node, and fill in
// around it what required fields and CEL rules ask for. The search is bounded and deterministic. Where it finds no
// valid object it returns its best attempt, and only the offline apiserver tells the two apart.
//
// Values are raw JSON, as in package request. They share structure, so treat them as read-only. Only the objects of
// Minimal and Placed are the caller's own.
//
// # Repair
//
// Take a filter with a required type, Header or Redirect, an optional redirect, and the rule
//
//	has(self.redirect) == (self.type == 'Redirect')
//
// To put 0 at filter.redirect.port, the builder goes through these steps.
//
//  1. It starts from the smallest valid filter, {type: Header}, and adds what is missing on the way down:
//     {type: Header, redirect: {port: 0}}.
//  2. On the way back up it runs the rules of each level. The filter's is now false.
//  3. It lists the edits that may sway that rule, from what the rule reads: remove redirect, or set type to
//     another member of its enum.
//  4. It drops each result that has lost the 0, or that has more faults than before in its keywords or in the rules
//     below. That rules out the first edit. The second gives {type: Redirect, redirect: {port: 0}}, where no rule is
//     false, so the search ends.
//
// When one edit is not enough, results are edited again, those with the fewest false rules first. A result is only
// followed if it has a new trace: some condition in a false rule comes out otherwise than in each result before it.
// That keeps the search small, since a rule has few traces however many values there are.
//
// # Exploring
//
// Explore makes the same edits for another end: it keeps a value for each trace of one rule, whether the rule is true
// on it, false, or fails to evaluate. For the rule above that is a filter of each type, with and without a redirect.
// It then repairs the other rules around each value, so that a refusal has no second cause.
package synth
