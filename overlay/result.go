package overlay

import (
	"fmt"
	"strings"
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

// Place is where a slot is. It is zero without a catalog.
type Place struct {
	Pool, Type string
	// Offering is nil for a slot of the whole type.
	Offering Labels
}

// Contest is a slot to which two overlays of one weight give different values.
type Contest struct {
	Place  Place
	Own    Setting
	Rival  string
	Theirs Setting
}

// String describes the contest from the side of the refused overlay.
func (c *Contest) String() string {
	where := "wherever both sets of requirements hold"
	if p := c.Place; p.Type != "" {
		where = "for " + p.Type
		if offering := p.Offering.String(); offering != "" {
			where += " (" + offering + ")"
		}
		where += " in pool " + p.Pool
	}
	return fmt.Sprintf("%s sets %s to %s and this overlay to %s, %s", c.Rival, c.Own.Slot, c.Theirs.Text, c.Own.Text, where)
}

// Message words the result for a status condition.
func (r Result) Message() string {
	switch {
	case r.State == Invalid:
		return r.Err.Error()
	case r.State == Conflict:
		return fmt.Sprintf("conflicts with %s at the same weight: %s", abridge(r.Rivals, maxCauses, ", "), r.Contest)
	case len(r.Contradictions) > 0:
		return "matches nothing: its requirements contradict each other on " + strings.Join(r.Contradictions, ", ")
	case r.Matched == nil:
		return "no conflict, judged from requirements alone"
	case r.Matched.Offerings == 0:
		return "matches nothing"
	default:
		return fmt.Sprintf("matches %s of %s in %s",
			plural(r.Matched.Offerings, "offering"), plural(r.Matched.Types, "type"), plural(r.Matched.Pools, "pool"))
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
