package narrowing

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// search looks for a witness at one place, as one release judges.
type search struct {
	Pair
	release   release.Release
	old, next *synth.Builder
	// oldSide tells from which release on the old CRD refuses a witness.
	oldSide *Side
}

func (ch Change) search(p Pair, r release.Release) search {
	return search{Pair: p, release: r, old: ch.Old.on(r), next: ch.Next.on(r), oldSide: ch.Old}
}

// test tells what one change refuses from what others do.
type test struct {
	// fails is a quick look at the value alone.
	fails func(synth.Candidate) bool
	// blames picks out the server's cause for this change.
	blames func(refusal.Cause) bool
}

func anyCause(refusal.Cause) bool { return true }

// Bounds on the whole objects that are built for one change.
const (
	maxTries = 60
	// maxRetries is lower, since the old schema's rules make a long search of a value that they rule out.
	maxRetries = 3
)

// Judging an object takes time in proportion to the fields that its structs may have. So a whole object for each
// field of a very wide struct would make a comparison quadratic.
const (
	// MaxShown is how many objects one version gets before it does without them below a wide struct.
	MaxShown = 100
	// Wide is the number of fields past which a struct is wide.
	Wide = 250
)

// CanShow reports whether a change at n gets a whole object. If not, it is judged at its own node.
func (s *Side) CanShow(n *model.Node) bool {
	for ; s.shown >= MaxShown && n != nil; n = n.Parent {
		if len(n.Fields) > Wide {
			return false
		}
	}
	return true
}

// witness returns the first candidate that makes one. It prefers one that the new CRD refuses for this change alone.
func (s search) witness(t test, candidates []synth.Candidate) (Witness, bool) {
	retries := maxRetries
	budget := synth.Budget{Tries: maxTries, AfterMixed: maxRetries}
	w, found := synth.Witness(candidates, budget, func(c synth.Candidate) (Witness, synth.Outcome) {
		isCreate := c.Old == nil
		if c.Value == nil || !t.fails(c) || isCreate && !s.old.Valid(s.Old, c.Value) {
			return Witness{}, synth.Skipped
		}
		if isCreate && !s.oldSide.CanShow(s.Old) {
			return Witness{Value: report.Spell(c.Value)}, synth.Clean
		}
		// An object built by the new schema meets its other constraints, so it shows this change best.
		w, outcome, hasNewFields := s.confirm(s.next.Place(s.Next, c), t.blames)
		if outcome == synth.Missed && (hasNewFields || retries > 0) {
			retries--
			w, outcome, _ = s.confirm(s.old.Place(s.Old, c), t.blames)
		}
		w.Value = report.Spell(c.Value)
		return w, outcome
	})
	if found {
		s.oldSide.shown++
	}
	return w, found
}

// confirm asks the offline apiservers of both CRDs about a write. hasNewFields reports
// one that is no witness because the old CRD prunes some of it.
func (s search) confirm(
	placed synth.Placed, blames func(refusal.Cause) bool,
) (w Witness, outcome synth.Outcome, hasNewFields bool) {
	send := func(b *synth.Builder) request.Reply { return b.Store(placed) }
	if placed.Old != nil {
		// Both CRDs meet the object as the old one has stored it.
		created := s.old.Validator().Store(placed.Old, placed.Status)
		if !keptWhole(created) {
			return Witness{}, synth.Missed, len(created.Unknown) > 0
		}
		send = func(b *synth.Builder) request.Reply {
			return b.Validator().Replace(created.Stored, placed.Object, placed.Status)
		}
	}
	if before := send(s.old); !keptWhole(before) {
		return Witness{}, synth.Missed, len(before.Unknown) > 0
	}
	causes := send(s.next).Causes
	if len(causes) == 0 {
		return Witness{}, synth.Missed, false
	}

	w.Witness = describe(placed)
	w.AdmittedBefore = s.admittedBefore(placed)
	blamed := slices.IndexFunc(causes, func(c refusal.Cause) bool {
		return c.Location.HasPrefix(placed.At) && blames(c)
	})
	w.Refusal = causes[max(blamed, 0)].Brief()
	if blamed >= 0 && len(causes) == 1 {
		return w, synth.Clean, false
	}
	return w, synth.Mixed, false
}

func keptWhole(reply request.Reply) bool { return reply.Admitted() && len(reply.Unknown) == 0 }

// admittedBefore returns the first later release on which the old CRD refuses a write, or "" if there is none.
func (s search) admittedBefore(placed synth.Placed) string {
	for r := s.release + 1; r <= release.Newest; r++ {
		reply, err := s.oldSide.on(r).Validator().Send(placed.Write)
		if err != nil || !reply.Admitted() {
			return r.String()
		}
	}
	return ""
}

func describe(placed synth.Placed) report.Witness {
	w := report.Witness{Object: placed.Object, OldObject: placed.Old}
	if placed.Status {
		w.Subresource = "status"
	}
	return w
}
