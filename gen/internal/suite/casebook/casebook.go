// Package casebook collects the cases of one kind: the examples of its author, and those that package derive adds.
// Each is tried on the offline apiserver exactly as the suite will send it, and ends as a row of a table.
package casebook

import (
	"go/token"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/scope"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

// Book is the cases of one kind. It is not safe for concurrent use.
type Book struct {
	*synth.Builder
	// Scope has the constraints that get derived cases. If it is nil, all do.
	Scope *scope.Scope
	// Cases has those of each node, in the order in which they were added.
	Cases map[*model.Node][]*Case
	// Gaps has, for each node, the reasons why a constraint lacks a case.
	Gaps map[*model.Node][]string

	faults []knownFault
}

// New returns an empty book.
func New(kind *model.Kind) (*Book, error) {
	builder, err := synth.New(kind, release.Newest)
	if err != nil {
		return nil, err
	}
	return &Book{Builder: builder, Cases: map[*model.Node][]*Case{}, Gaps: map[*model.Node][]string{}}, nil
}

// Where names a node in a message, as Kind.path.
func (b *Book) Where(n *model.Node) string {
	return strings.TrimSuffix(b.Kind().Name+"."+n.Path.String(), ".")
}

// Case is a candidate that has been sent. Try fills in what was sent and the reply. Whoever keeps the case
// fills in its name, its marker and what it expects.
type Case struct {
	synth.Candidate
	Node  *model.Node
	Reply request.Reply

	Name string
	// Pos is the marker that a failure points at.
	Pos token.Position
	// Example is set if an author wrote the case.
	Example bool
	cases.Expectation

	// around is the manifest that the value is put into.
	around request.Object
	// valueJSON and oldJSON are empty where the case has no such value.
	valueJSON, oldJSON string
	// status is set if the case writes to the status subresource, and raw if it skips the trip through Go.
	status, raw bool
}

// Try sends a candidate for n in a minimal valid object. It fails if the old value is refused.
// At the root, a value holds only the top-level keys that differ from the minimal object's.
func (b *Book) Try(n *model.Node, candidate synth.Candidate) (*Case, error) {
	c := &Case{Candidate: candidate, Node: n}
	c.Path, c.around = b.surroundings(n, candidate)
	if !candidate.Missing {
		c.valueJSON = tablefile.JSON(candidate.Value)
	}
	if candidate.Old != nil {
		c.oldJSON = tablefile.JSON(candidate.Old)
	}
	write, err := cases.Place(c.around, c.Path, c.valueJSON, c.oldJSON, b.Kind().HasStatus)
	if err != nil {
		return nil, err
	}
	c.status = write.Status
	c.Reply, err = b.Validator().Strict().Send(write)
	return c, err
}

// surroundings returns where a candidate goes, and the manifest that it needs around it. At that location the
// manifest has what the minimal object has, so that the two differ only in what else is needed.
func (b *Book) surroundings(n *model.Node, candidate synth.Candidate) (location.Location, request.Object) {
	minimal := b.Minimal()
	if n.Parent == nil {
		return nil, minimal
	}
	placed := b.Place(n, synth.Candidate{Value: candidate.Value, Missing: candidate.Missing})
	if value, ok := placed.At.Get(minimal); ok {
		return placed.At, placed.At.Set(placed.Object, value).(request.Object)
	}
	return placed.At, placed.At.Delete(placed.Object).(request.Object)
}

// Size returns the length of the case's value in JSON.
func (c *Case) Size() int { return len(c.valueJSON) }

// Repeats reports whether two cases of a node send and expect the same. A derived case never repeats an
// example, so that it stays when the author removes the example.
func (c *Case) Repeats(other *Case) bool {
	sendsSame := c.valueJSON == other.valueJSON && c.oldJSON == other.oldJSON
	expectsSame := c.Refusal == other.Refusal && c.At == other.At && c.Stored == other.Stored
	return sendsSame && expectsSame && c.Example == other.Example
}

// Add keeps a case and reports true, unless it repeats one that is there.
func (b *Book) Add(c *Case) bool {
	if slices.ContainsFunc(b.Cases[c.Node], c.Repeats) {
		return false
	}
	b.Cases[c.Node] = append(b.Cases[c.Node], c)
	return true
}
