// Package fix words remedies as text that can be pasted into the API's source. It knows which
// declaration a marker has to stand on, and how it must be spelt there to reach a node.
package fix

import (
	"fmt"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Validation is the prefix of controller-gen's validation markers.
const Validation = "+kubebuilder:validation:"

// Source says what the API's authors can change, and which rule asks.
type Source struct {
	// Owns reports whether a position is in their own source, and not in a dependency's.
	Owns func(token.Position) bool
	// Generated is set if crdsmith writes the CRDs, so that its own markers take effect.
	Generated bool
	// Hardened is set if it also hardens them, so that the +k8s: tags take effect too.
	Hardened bool
	// Rule is the one that Waive names.
	Rule string
}

// Site is a node, and the nearest declaration at or above it that the authors can put a marker on.
type Site struct {
	Source
	node, declared *model.Node
}

// At returns the site of n.
func (s Source) At(n *model.Node) Site {
	declared := n
	for declared.Parent != nil && (declared.Name == model.Each || declared.Go == nil || !s.Owns(declared.Pos)) {
		declared = declared.Parent
	}
	return Site{s, n, declared}
}

// Pos returns the position of the declaration.
func (s Site) Pos() token.Position { return s.declared.Pos }

// Origin returns the authors' own marker that made a setting, or else Pos.
func (s Site) Origin(setting model.Setting) token.Position {
	if pos, ok := s.ownMarker(setting); ok {
		return pos
	}
	return s.Pos()
}

func (s Site) ownMarker(setting model.Setting) (token.Position, bool) {
	pos, marked := s.node.Origin(setting)
	return pos, marked && s.Owns(pos)
}

// needsAt reports whether a marker reaches the node only through +crdsmith:at. controller-gen can
// reach the field itself, and with "items:" the items of a plain slice.
func (s Site) needsAt() bool {
	if s.node == s.declared {
		return false
	}
	_, isSlice := s.declared.Go.Base().(*types.Slice)
	return s.Generated || !isSlice || s.node != s.declared.Elem
}

// Markers returns the remedy that applies markers to the node. Each is given with its plus sign.
func (s Site) Markers(markers ...string) report.Remedy {
	r := report.Remedy{At: s.Pos()}
	var lines []string
	for _, m := range s.withType(markers) {
		m = s.aim(m)
		if !s.Generated && strings.HasPrefix(m, "+crdsmith:") && !strings.Contains(m, waive) {
			r.Advice = "controller-gen has no marker for this; " +
				"the one above takes effect once `crdsmith generate` writes the CRDs"
		}
		lines = append(lines, "// "+m)
	}
	r.Fix = strings.Join(lines, "\n")
	return r
}

// aim spells a marker so that it reaches the node from the declaration.
func (s Site) aim(m string) string {
	switch {
	case s.node == s.declared:
		return m
	case strings.HasPrefix(m, Validation) && !s.needsAt():
		return forItems(m)
	}
	return "+crdsmith:at=" + s.node.Path[len(s.declared.Path):].String() + " " + m
}

func forItems(m string) string { return strings.Replace(m, Validation, Validation+"items:", 1) }

// Replace returns the remedy that puts a marker in place of the one that made a setting.
func (s Site) Replace(setting model.Setting, replacement string) report.Remedy {
	pos, ok := s.ownMarker(setting)
	if !ok {
		return Advise(s.Markers(replacement), "and remove the present one from wherever it comes")
	}
	// The new marker has to reach the node in the way that the old one did.
	for n := s.node.Parent; n != nil; n = n.Parent {
		for _, m := range n.Markers {
			if m.Pos != pos {
				continue
			}
			if at, ok := m.Value.(marker.At); ok {
				replacement = "+crdsmith:at=" + at.Path + " " + replacement
			} else {
				replacement = forItems(replacement)
			}
		}
	}
	old, _ := s.node.MarkerAt(pos)
	lines := append([]token.Position{pos}, old.FurtherLines...)
	return report.Remedy{Fix: "// " + replacement, At: pos, Replaces: lines}
}

// Removing returns r with the markers that set some keywords of the node to be deleted.
func (s Site) Removing(r report.Remedy, keywords ...string) report.Remedy {
	for _, keyword := range keywords {
		if pos, ok := s.ownMarker(model.Setting{Keyword: keyword}); ok {
			r.Replaces = append(r.Replaces, pos)
		}
	}
	return r
}

const waive = "+crdsmith:waive"

// Waive is the remedy of last resort, for a fault that takes a decision to mend.
func (s Site) Waive(advice string) report.Remedy {
	r := s.Markers(fmt.Sprintf("%s:rule=%q,reason=%q", waive, s.Rule, "say here why this does no harm"))
	r.Advice = advice + "; failing that, waive it as above"
	return r
}

// Advise returns r with a note in front of any that it has.
func Advise(r report.Remedy, advice string) report.Remedy {
	r.Advice = strings.TrimSuffix(advice+"; "+r.Advice, "; ")
	return r
}

// Argument quotes text as the value of a marker.
func Argument(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}
