// Package release is the one table of what differs between Kubernetes releases.
//
// The libraries that crdsmith links are those of a single release, so they cannot say what another does. Each
// row is therefore held by a test that a real server judges: the one in $KUBEBUILDER_ASSETS.
package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// Release is a Kubernetes minor version: 30 stands for 1.30.
type Release int

const (
	// Oldest is the first release that crdsmith supports.
	Oldest Release = 30
	// Newest is the release of the linked libraries. Later ones are taken to behave as it does.
	Newest Release = 37
)

// Feature is something that the apiserver does from some release on.
type Feature int

// The features. A new one also needs a row in since, and one in the test's table.
const (
	// StatusErrorPaths means that a refused status write names the field as status.phase, and not as phase.
	StatusErrorPaths Feature = iota
	// ReservedWordFields means that a new rule may read a field such as namespace without writing __namespace__.
	ReservedWordFields
	// StatusRatcheting means that a status write is admitted although the stored spec breaks a rule.
	StatusRatcheting
	// IntOrStringCost means that the maxLength of an int-or-string bounds the estimated cost of its rules.
	IntOrStringCost
	// StringOnlyFormats means that a format such as ipv4 is ignored on a list, an object or a boolean.
	// Before, it makes the server take a string or a list there.
	StringOnlyFormats
	// NameFormats means that the formats k8s-short-name and k8s-long-name are enforced.
	NameFormats
	// NumberFormats means that the formats int32 and float are enforced, and that 30.000000000000004 is no integer.
	NumberFormats
	// SelectableFields means that a CRD keeps its selectableFields. Before, they are dropped in silence.
	SelectableFields
	// ObjectEquality means that an object equals itself in CEL although a field is null, or has a name such as
	// a__dot__b that reads as an escape. The offline apiserver cannot go back on this, and compares so for any release.
	ObjectEquality
	// StrayItems means that a kind with a CEL rule is served although a node in it, such as an int-or-string, describes
	// items or values that its type lacks. Before, each request may fail. 1.30.4 has this too.
	StrayItems

	// What a CEL rule may say. Libraries that Kubernetes itself adds go by CompatibilityVersion. These
	// came with a newer cel-go, which that does not choose.

	// OptionalTypeName means that a rule may name the type optional_type.
	OptionalTypeName
	// ChainedOptMap means that optMap and optFlatMap may follow each other, or map, filter or an empty literal.
	ChainedOptMap
	// OptionalLists means that a rule may call first, last, unwrapOpt and optional.unwrap.
	OptionalLists
	// QuotedFields means that a rule may put a field's name in backquotes.
	QuotedFields
	// FormatChecks means that a rule does not compile if its format string does not fit the arguments.
	FormatChecks
	// NoDurationOfInt means that duration(5) does not compile.
	NoDurationOfInt

	// What a CEL rule is estimated to cost, beside IntOrStringCost.

	// EqualityCost means that == on quantities, URLs and addresses has a bounded estimate.
	EqualityCost
	// TrackedSizes means that the estimate follows sizes through dyn, literals and optional scalars. It
	// also stops taking the variable of optMap for self, so that one has no bound any more.
	TrackedSizes
	// NameCost means that metadata.name counts as 253 characters, and not as a whole request.
	NameCost
	// GlobalMatchesCost means that matches(a, b) costs as much as a.matches(b), and not 1.
	GlobalMatchesCost
)

var since = [...]Release{
	StatusErrorPaths:   31,
	ReservedWordFields: 32,
	StatusRatcheting:   33,
	IntOrStringCost:    34,
	StringOnlyFormats:  36,
	NameFormats:        35,
	NumberFormats:      36,
	SelectableFields:   31,
	ObjectEquality:     34,
	StrayItems:         31,

	OptionalTypeName: 31,
	ChainedOptMap:    32,
	OptionalLists:    33,
	QuotedFields:     37,
	FormatChecks:     31,
	NoDurationOfInt:  37,

	EqualityCost:      32,
	TrackedSizes:      33,
	NameCost:          37,
	GlobalMatchesCost: 37,
}

// Since returns the first release that has the feature.
func (f Feature) Since() Release { return since[f] }

// Has reports whether the release has a feature.
func (r Release) Has(f Feature) bool { return r >= f.Since() }

// Parse reads a supported release from a version such as 1.30 or v1.33.4.
func Parse(text string) (Release, error) {
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 || Release(v.Minor()) < Oldest {
		return 0, fmt.Errorf("want a release from %s on, not %q", Oldest, text)
	}
	return Release(v.Minor()), nil
}

// String returns the release as people write it, such as 1.30.
func (r Release) String() string { return fmt.Sprintf("1.%d", int(r)) }

// CompatibilityVersion returns the version whose CEL libraries and string formats a server of this release offers.
// That is the release before it, so that a cluster can be rolled back.
func (r Release) CompatibilityVersion() *version.Version { return version.MajorMinor(1, uint(r-1)) }
