// Package fix words the remedy for each kind of finding, as text that can be pasted into the API's source.
package fix

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const validation = "+kubebuilder:validation:"

// Project says what the API's authors can change.
type Project struct {
	// Owns reports whether a position is in their own source, and not in a dependency's.
	Owns func(token.Position) bool
	// Generated is set if crdsmith writes the CRDs, so that its own markers take effect.
	Generated bool
}

// Site is a node, and the nearest declaration at or above it that the project can put a marker on.
type Site struct {
	Project
	node, anchor *model.Node
}

// At returns the site of n.
func (p Project) At(n *model.Node) Site {
	anchor := n
	for anchor.Parent != nil && (anchor.Name == model.Each || anchor.Go == nil || !p.Owns(anchor.Pos)) {
		anchor = anchor.Parent
	}
	return Site{p, n, anchor}
}

// Pos returns the position of the declaration.
func (s Site) Pos() token.Position { return s.anchor.Pos }

// Origin returns the project's marker that set a keyword or a rule, or else Pos.
func (s Site) Origin(keyword string) token.Position {
	if pos, ok := s.own(keyword); ok {
		return pos
	}
	return s.Pos()
}

func (s Site) own(keyword string) (token.Position, bool) {
	pos, ok := s.node.Origins[keyword]
	return pos, ok && s.Owns(pos)
}

func (s Site) below() model.Path { return s.node.Path[len(s.anchor.Path):] }

// aimed reports whether only +crdsmith:at reaches the node.
func (s Site) aimed() bool {
	if s.node == s.anchor {
		return false
	}
	_, slice := s.anchor.Go.Base().(*types.Slice)
	return s.Generated || !slice || s.node != s.anchor.Elem
}

// Markers returns the remedy that applies markers to the node.
func (s Site) Markers(markers ...string) report.Remedy {
	r := report.Remedy{At: s.Pos()}
	lines := make([]string, len(markers))
	for i, m := range markers {
		rest, stock := strings.CutPrefix(m, validation)
		switch {
		case s.node == s.anchor:
		case stock && !s.aimed():
			m = validation + "items:" + rest
		default:
			m = "+crdsmith:at=" + s.below().String() + " " + m
		}
		if strings.HasPrefix(m, "+crdsmith:") && !strings.Contains(m, "+crdsmith:waive") && !s.Generated {
			r.Advice = "controller-gen has no marker for this; the one above takes effect once `crdsmith generate` writes the CRDs"
		}
		lines[i] = "// " + m
	}
	r.Fix = strings.Join(lines, "\n")
	return r
}

// Replace returns the remedy that puts a marker in place of the one that set a keyword or a rule.
func (s Site) Replace(keyword, replacement string) report.Remedy {
	pos, ok := s.own(keyword)
	if !ok {
		return advise(s.Markers(replacement), "and remove the present one from wherever it comes")
	}
	// The new marker has to reach the node in the way that the old one did.
	for n := s.node.Parent; n != nil; n = n.Parent {
		for _, m := range n.Markers {
			if at, aimed := m.Value.(marker.At); aimed && m.Pos == pos {
				replacement = "+crdsmith:at=" + at.Path + " " + replacement
			} else if m.Pos == pos {
				replacement = strings.Replace(replacement, validation, validation+"items:", 1)
			}
		}
	}
	return report.Remedy{Fix: "// " + replacement, At: pos, Replaces: []token.Position{pos}}
}

// Waive is the remedy of last resort, for a fault that takes a decision to mend.
func (s Site) Waive(rule string, advice string) report.Remedy {
	r := s.Markers(fmt.Sprintf("+crdsmith:waive:rule=%q,reason=%q", rule, "say here why this does no harm"))
	r.Advice = advice + "; failing that, waive it as above"
	return r
}

func advise(r report.Remedy, advice string) report.Remedy {
	r.Advice = strings.TrimSuffix(advice+"; "+r.Advice, "; ")
	return r
}

// argument quotes text as the value of a marker.
func argument(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// Declaration returns the Go field behind a node, and its tag. Items, values and the root have none.
func Declaration(n *model.Node) (field *types.Var, tag reflect.StructTag) {
	if n.Go == nil || n.Parent == nil {
		return nil, ""
	}
	holder := n.Parent.Go
	for _, name := range n.Go.Selector {
		st := holder.Base().Underlying().(*types.Struct) // the selector was read from these structs
		i := slices.IndexFunc(slices.Collect(st.Fields()), func(f *types.Var) bool { return f.Name() == name })
		field, tag = st.Field(i), reflect.StructTag(st.Tag(i))
		holder = &model.Go{Type: field.Type()}
	}
	return field, tag
}
