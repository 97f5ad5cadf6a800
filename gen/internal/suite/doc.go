// Package suite has no code. The packages below it make the validation suite and measure it, and this is
// the map of them. docs/suite.md is the user's side.
//
//	scope      the constraints that are tested: each that the authors wrote, once
//	casebook   the cases of one kind, starting with the author's examples
//	derive     more cases, made from the schema alone
//	mutant     the small changes to a schema that the cases should notice
//	tablefile  a kind's cases as a Go file, written and read back
//	score      which mutants the cases in such a file notice
//
// Package emit/suite runs the first five for crdsmith generate, and command/mutate runs score. What a generated
// test needs when it runs lies outside gen, so that a user's tests do not compile the generator: crdtest,
// crdtest/table and internal/suiterun.
//
// # From a marker to a verdict
//
// Take this field:
//
//	// +kubebuilder:validation:Maximum=9
//	Size int `json:"size"`
//
// Package build has turned the marker into maximum: 9 on the node spec.size, which mutant.Constraints lists as one
// constraint.
//
// Package derive proposes candidates on both sides of it: 9 and 10. It does not decide what they get. The casebook
// puts each into a minimal valid object and sends that to the offline apiserver. 9 is admitted. 10 is refused,
// and derive finds the words of a maximum among the causes. So each becomes a case: a candidate, a name, and the
// answer to expect. An example such as +crdsmith:refuse:value="10",message="less than" takes the same road, but
// its author says what to expect, and any other reply is an error at the marker.
//
// The book then gives each case as a row, which tablefile writes as Go:
//
//	{Name: "maximum refuses 10", Value: "10", Refusal: "should be less than", Marker: "-1"},
//
// Package internal/suiterun/cases turns a row back into a write, and gives the verdict on the reply. Under go
// test the reply comes from a real apiserver. Under crdsmith mutate it comes from an offline one that has a mutant
// of the schema, say maximum: 10. That admits 10, so the row fails, and the mutant is killed.
package suite
