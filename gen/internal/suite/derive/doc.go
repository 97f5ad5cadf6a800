// Package derive makes cases from a schema alone.
//
// For each node it first finds the usual value: one that is admitted in a minimal valid object. Then it proposes
// candidates on both sides of each constraint, and more until each of the constraint's mutants is told apart: some
// case gets another verdict from the mutant than from the original. It never predicts a verdict. The offline
// apiserver answers each candidate, and one becomes a case if it is admitted, or refused in the words of the
// constraint under test. Where there is a choice, a candidate that breaks nothing else wins.
//
// A constraint that gets no case leaves a gap, which is a comment in the table.
//
// # Packing
//
// Each branch of a pattern needs an admitted string that takes it. A cron schedule has several patterns, with
// hundreds of branches between them, and a case for each would swamp the table. But one string can take a branch
// of every pattern at once. So among patterns with more than mutant.ManyMutants mutants, a later one first tries
// to reuse the cases of an earlier one. Say a string must match both of these:
//
//	^(a00|a01|...|a44)-
//	-(b00|b01|...|b44)$
//
// The usual value is a00-b00. The first pattern adds a01-b00, a02-b00 and so on, and each of these cases remembers
// the mutant that it kills. The second pattern needs a string with b01. It takes a01-b00 as a host, and
// RegexpMutant.Near changes only the part that its own group matched, which gives a01-b01. That is still admitted,
// and still kills the mutant without a01, so it replaces the host. Next a02-b00 becomes a02-b02. The 88 branches
// after the first two take 44 cases. A mutant that does not fit its host gets a case of its own.
package derive
