package overlay

import (
	"fmt"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

// State is what an evaluation made of an overlay.
type State uint8

const (
	// Accepted overlays are in force, even if they match nothing.
	Accepted State = iota
	// Invalid overlays break a rule, and claim nothing.
	Invalid
	// Conflict overlays are refused whole, and claim nothing.
	Conflict
)

// String returns "accepted", "invalid" or "conflict".
func (s State) String() string {
	return [...]string{Accepted: "accepted", Invalid: "invalid", Conflict: "conflict"}[s]
}

// Reason returns the reason of a status condition for the state.
func (s State) Reason() string {
	return [...]string{Accepted: "ValidationSucceeded", Invalid: "RuntimeValidation", Conflict: "Conflict"}[s]
}

// Result is the verdict on one overlay.
type Result struct {
	Name string
	// Index is the overlay's position in [Input.Overlays].
	Index int
	State State
	// Err is the cause of [Invalid].
	Err error
	// Rivals names, in alphabetical order, the accepted overlays behind a [Conflict].
	Rivals []string
	// Contest is one of the slots that a [Conflict] is about.
	Contest *Contest
	// Contradictions lists the keys whose requirements no label can meet. An
	// overlay with any matches nothing.
	Contradictions []string
	// Matched is nil for an invalid overlay, and without a catalog.
	Matched *Counts
	// Wins is the number of slots, over all pools, where the overlay's value is in force.
	Wins int
}

// Counts is how much an overlay's requirements select.
type Counts struct {
	Pools int
	// Types counts each name once.
	Types int
	// Offerings counts an offering once in each pool.
	Offerings int
}

// Place is where a slot is. It is zero if no catalog shows the place.
type Place struct {
	Pool, Type string
	// Offering is nil for a slot of the whole type.
	Offering Labels
}

// Contest is a slot on which two overlays of one weight disagree.
type Contest struct {
	Place  Place
	Own    Setting
	Rival  string
	Theirs Setting
	// Presumed says that the overlay is refused only for [Overlay.WasInConflict].
	Presumed bool
}

// String describes the contest from the side of the refused overlay.
func (c *Contest) String() string {
	if c.Own.Stacks {
		return fmt.Sprintf("%s stacks %s on %s and this overlay %s, so their order matters, %s",
			c.Rival, c.Theirs.Text, c.Own.Slot, c.Own.Text, c.where())
	}
	return fmt.Sprintf("%s sets %s to %s and this overlay to %s, %s",
		c.Rival, c.Own.Slot, c.Theirs.Text, c.Own.Text, c.where())
}

func (c *Contest) where() string {
	p := c.Place
	switch offering := p.Offering.String(); {
	case c.Presumed:
		return "and an earlier conflict stands until every pool has listed its types"
	case p.Type == "":
		return "wherever both sets of requirements hold; no catalog was consulted"
	case offering == "":
		return fmt.Sprintf("for %s in pool %s", p.Type, p.Pool)
	default:
		return fmt.Sprintf("for %s (%s) in pool %s", p.Type, offering, p.Pool)
	}
}

// Message words the result for a status condition.
func (r Result) Message() string {
	switch {
	case r.State == Invalid:
		return r.Err.Error()
	case r.State == Conflict:
		return fmt.Sprintf("conflicts with %s at the same weight: %s", text.Abridge(r.Rivals, maxCauses), r.Contest)
	case len(r.Contradictions) > 0:
		return "matches nothing: its requirements contradict each other on " + strings.Join(r.Contradictions, ", ")
	case r.Matched == nil:
		return "no conflict, judged from requirements alone"
	case r.Matched.Offerings == 0:
		return "matches nothing"
	default:
		return fmt.Sprintf("matches %s of %s in %s", text.Count(r.Matched.Offerings, "offering"),
			text.Count(r.Matched.Types, "type"), text.Count(r.Matched.Pools, "pool"))
	}
}
