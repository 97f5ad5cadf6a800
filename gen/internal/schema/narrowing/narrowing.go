package narrowing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Change is one version of a kind, before and after. It is not safe for concurrent use.
type Change struct {
	Old, Next *Side
	// Oldest is the oldest release that counts.
	Oldest release.Release
}

// Reversed returns the change back, which finds what the new schema admits and the old one refuses.
func (ch Change) Reversed() Change { return Change{Old: ch.Next, Next: ch.Old, Oldest: ch.Oldest} }

// Side is the old or the new schema. Its Builder is that of the newest release.
type Side struct {
	*synth.Builder
	older map[release.Release]*synth.Builder
}

// NewSide compiles the schema of a kind.
func NewSide(kind *model.Kind) (*Side, error) {
	b, err := synth.New(kind, release.Newest)
	return &Side{Builder: b, older: map[release.Release]*synth.Builder{}}, err
}

// on returns the builder for a release.
func (s *Side) on(r release.Release) *synth.Builder {
	if r == release.Newest {
		return s.Builder
	}
	if s.older[r] == nil {
		s.older[r], _ = synth.New(s.Kind(), r) // NewSide has compiled the same schema
	}
	return s.older[r]
}

// Pair is one place in both schemas.
type Pair struct{ Old, Next *model.Node }

// Witness is a write that the old CRD admits and the new one refuses.
type Witness struct {
	report.Witness
	// Value is what the write has at the node.
	Value string
}

// Verdict is what is known of a new constraint.
type Verdict int

// The verdicts.
const (
	Undecided Verdict = iota
	// Harmless is proved, on every release that counts.
	Harmless
	// Breaks comes with a witness.
	Breaks
)

// Constraint decides whether c, which belongs to p.Next, refuses a value that p.Old admits.
func (ch Change) Constraint(p Pair, c constraint.Constraint) (Witness, Verdict) {
	if admitted.Implies(p.Old, c, ch.Oldest) {
		return Witness{}, Harmless
	}
	w, onNewest := ch.search(p, release.Newest).constraint(c)
	if onNewest == Breaks || !ch.dependsOnRelease(p) {
		return w, onNewest
	}
	w, onOldest := ch.search(p, ch.Oldest).constraint(c)
	if onOldest == Harmless {
		return w, onNewest
	}
	return w, onOldest
}

// dependsOnRelease reports whether the oldest release may admit more at p.Old than the newest.
// Releases differ only in which formats they enforce.
func (ch Change) dependsOnRelease(p Pair) bool {
	for n := range p.Old.All() {
		if n.Schema.Format != "" {
			return ch.Oldest < release.Newest
		}
	}
	return false
}

func (s search) constraint(c constraint.Constraint) (Witness, Verdict) {
	t := s.constraintTest(c)
	candidates, complete := s.candidates(c)
	if complete && !slices.ContainsFunc(candidates, t.fails) {
		return Witness{}, Harmless
	}
	if w, found := s.witness(t, candidates); found {
		return w, Breaks
	}
	return Witness{}, Undecided
}

func (s search) constraintTest(c constraint.Constraint) test {
	if c.Keyword == constraint.Rule {
		rule := c.Rule()
		return test{
			fails: func(candidate synth.Candidate) bool {
				return s.next.Eval(c.Node, rule, candidate.Value, candidate.Old) != celexpr.Holds
			},
			blames: func(cause refusal.Cause) bool {
				return strings.Contains(cause.Detail, cmp.Or(rule.Message, rule.Rule))
			},
		}
	}
	only := c.Alone(c.Node.Schema)
	if c.Keyword == constraint.Format && c.Node.IsNumber() {
		only.Type = c.Node.Schema.Type // int32 means nothing without it
	}
	t := s.keywordTest(c.Keyword, only)
	if c.Combines() {
		t.blames = anyCause // the server reports what failed within it
	}
	return t
}

// keywordTest takes a schema that has only the keyword.
func (s search) keywordTest(keyword constraint.Keyword, only *constraint.Schema) test {
	keywords, err := admit.NewKeywords(only, s.release)
	return test{
		// The whole schema has been compiled, so a part does not fail. If it did, the server would still decide.
		fails:  func(candidate synth.Candidate) bool { return err != nil || keywords.Violations(candidate.Value) > 0 },
		blames: func(cause refusal.Cause) bool { return cause.Breaks(string(keyword)) },
	}
}

// anyValues has a value of each JSON type.
var anyValues = []any{"a", int64(1), 0.5, true, map[string]any{}, []any{}}

// Type looks for a value that does not have the new node's type.
func (ch Change) Type(p Pair) (Witness, bool) {
	s := ch.search(p, release.Newest)
	only := &constraint.Schema{Type: p.Next.Schema.Type, XIntOrString: p.Next.Schema.XIntOrString}
	values := slices.Concat(ch.Old.Values(p.Old), anyValues)
	return s.witness(s.keywordTest(constraint.Type, only), synth.Candidates(values...))
}

// Repeats looks for a list with items that the new node takes to be the same.
func (ch Change) Repeats(p Pair) (Witness, bool) {
	list, err := admit.Structural(p.Next.Schema)
	if err != nil || !p.Old.IsList() {
		return Witness{}, false
	}
	s := ch.search(p, release.Newest)
	repeats := func(candidate synth.Candidate) bool { return admit.Duplicates(list, candidate.Value) > 0 }
	return s.witness(test{fails: repeats, blames: anyCause}, s.repeatedItems())
}

// Described looks for a value that the old node kept as unknown, and that member refuses.
// The member is a field of the new node, or stands for its map values.
func (ch Change) Described(p Pair, member *model.Node) (Witness, bool) {
	key := strings.ReplaceAll(member.Name, model.Each, OtherKey)
	var objects []any
	for _, value := range anyValues {
		objects = append(objects, ch.Old.WithUnknown(p.Old, key, value))
	}
	refused := func(candidate synth.Candidate) bool {
		return !ch.Next.Valid(member, candidate.Value.(map[string]any)[key])
	}
	return ch.search(p, release.Newest).witness(test{fails: refused, blames: anyCause}, synth.Candidates(objects...))
}

// OtherKey is a key to stand for any that a schema does not name.
const OtherKey = "other"

// WithUnknown returns an ordinary value of the object n, with one more key.
func (s *Side) WithUnknown(n *model.Node, key string, value any) map[string]any {
	object := map[string]any{}
	if ordinary, ok := s.Value(n).(map[string]any); ok {
		maps.Copy(object, ordinary)
	}
	object[key] = value
	return object
}

// Confirm reports whether a write is a witness. Among the causes, it quotes one for the keyword if it can.
func (ch Change) Confirm(placed synth.Placed, keyword constraint.Keyword) (Witness, bool) {
	blames := func(cause refusal.Cause) bool { return cause.Breaks(string(keyword)) }
	w, outcome, _ := ch.search(Pair{}, release.Newest).confirm(placed, blames)
	return w, outcome != synth.Missed
}

// Affected returns a write as an example of what a change affects without refusing it, if the old CRD admits it.
func (ch Change) Affected(placed synth.Placed) report.Witness {
	if !ch.Old.Store(placed).Admitted() {
		return report.Witness{}
	}
	return describe(placed)
}
