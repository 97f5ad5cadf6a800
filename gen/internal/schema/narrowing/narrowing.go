package narrowing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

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
	// shown counts the objects of this side that findings come with.
	shown int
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
	// Breaks comes with a witness. Unless Side.CanShow, that has a value and no object.
	Breaks
)

// Constraint decides whether c, which belongs to p.Next, refuses a value that p.Old admits.
func (ch Change) Constraint(p Pair, c constraint.Constraint) (Witness, Verdict) {
	if ch.implied(p, c) {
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

func (ch Change) implied(p Pair, c constraint.Constraint) bool {
	if !p.Reinterprets(c) {
		return admitted.Implies(p.Old, c, ch.Oldest)
	}
	hasOnlyItsFields := !p.Old.IsMap() && !p.Old.KeepsUnknown()
	return c.Keyword == constraint.MaxProperties && hasOnlyItsFields &&
		int64(len(p.Old.Fields)+len(p.Gained())) <= *c.Size()
}

// Refuses tries some values at a node. The verdict is Harmless if the new node admits those that the old one
// does, which says nothing of other values.
func (ch Change) Refuses(p Pair, values ...any) (Witness, Verdict) {
	releases := []release.Release{release.Newest}
	if ch.dependsOnRelease(p) {
		releases = append(releases, ch.Oldest)
	}
	verdict := Harmless
	for _, r := range releases {
		s := ch.search(p, r)
		for _, value := range values {
			if s.next.Valid(p.Next, value) || !s.old.Valid(p.Old, value) {
				continue
			}
			if w, outcome, _ := s.confirm(s.old.With(p.Old, value), anyCause); outcome != synth.Missed {
				w.Value = report.Spell(value)
				return w, Breaks
			}
			verdict = Undecided
		}
	}
	return Witness{}, verdict
}

// dependsOnRelease reports whether the oldest release may admit more at p.Old than the newest.
// Releases differ in which formats they enforce, and in what passes for an integer. And under a bound that is no
// integer, such as maximum: 2.5, newer ones refuse every integer.
func (ch Change) dependsOnRelease(p Pair) bool {
	for n := range p.Old.All() {
		if n.Schema.Format != "" || n.HoldsInteger() {
			return ch.Oldest < release.Newest
		}
	}
	return false
}

func (s search) constraint(c constraint.Constraint) (Witness, Verdict) {
	t := s.constraintTest(c)
	candidates, complete := s.candidates(c)
	mayBreak := func(candidate synth.Candidate) bool { return t.fails(candidate) && s.mayBeStored(candidate.Value) }
	if complete && !slices.ContainsFunc(candidates, mayBreak) {
		return Witness{}, Harmless
	}
	if w, found := s.witness(t, candidates); found {
		return w, Breaks
	}
	return Witness{}, Undecided
}

// mayBeStored reports whether the old node admits a value in some write. Under optionalOldSelf, an update may
// set what a create cannot.
func (s search) mayBeStored(value any) bool {
	for n := range s.Old.All() {
		for _, rule := range n.Schema.XValidations {
			if ptr.Deref(rule.OptionalOldSelf, false) {
				return true
			}
		}
	}
	return s.old.Valid(s.Old, value)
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
	if s.Reinterprets(c) {
		// The keyword alone would miss the new defaults.
		t.fails = func(candidate synth.Candidate) bool { return !s.next.Valid(s.Next, candidate.Value) }
	}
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
	for _, value := range slices.Concat(anyValues, []any{"", "other", int64(-1), false, nil}) {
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
	ch.Old.shown++
	return w, outcome != synth.Missed
}

// Affected returns an example of what a change affects without refusing it: a write that tries a candidate at the old
// node n, if the old CRD admits that.
func (ch Change) Affected(n *model.Node, c synth.Candidate) report.Witness {
	if !ch.Old.CanShow(n) {
		return report.Witness{}
	}
	ch.Old.shown++
	placed := ch.Old.Place(n, c)
	if !ch.Old.Store(placed).Admitted() {
		return report.Witness{}
	}
	return describe(placed)
}
