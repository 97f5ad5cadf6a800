package decoding

import (
	"cmp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// This file holds a node to a syntax without losing what its own pattern refuses. Take a metav1.Duration under
// ^([0-9]+[sm])+$, which refuses -5s and 1ms. The type's safe syntax has both, so it cannot take the pattern's place.
// The pattern is first cut down to ^([0-9]{1,5}[sm]){1,8}$, which lies within that syntax. It then gets a branch
// for the likes of 1h0m0s, which is how Go writes 60m.

// digitLimits are tried in turn, for the numbers in a pattern.
var digitLimits = []int{18, 9, 8, 6, 5, 4, 3, 2, 1}

// holding is the way in which a node is held to a syntax.
type holding struct {
	// pattern takes the place of the present one. It is empty if the syntax itself does, as it admits nothing new.
	pattern string
	// beside is set if the pattern alone does not keep within the syntax.
	beside bool
	// admits is what the node then admits.
	admits admitted.Strings
}

type holdingKey struct {
	reader  Key
	syntax  known.Syntax
	present string
}

// Hold returns the remedy that keeps the node's strings within a syntax, and the strings that are then admitted.
// It adds to them only what Go writes back for them.
func (r Reader) Hold(syntax known.Syntax) (report.Remedy, admitted.Strings) {
	site := r.Version.Site(r.Node)
	present := site.PresentPattern()
	key := holdingKey{r.Key(), syntax, present}
	h := r.memos().holdings.Get(key, func() holding { return r.holding(syntax, present) })
	if h.pattern == "" {
		return site.Hold(syntax), h.admits
	}
	remedy := site.Replace(model.Setting{Keyword: "pattern"}, fix.Pattern(h.pattern))
	if h.beside {
		also, possible := site.AlsoHold(syntax)
		switch {
		case !possible:
			return site.Waive("cut the pattern down to a part of " + syntax.Pattern), h.admits
		case h.pattern == present:
			remedy = also
		default:
			remedy = fix.Join(site.Hold(known.Syntax{Pattern: h.pattern}), also)
		}
	}
	if added, err := h.admits.Upper.Minus(r.Admitted().Strings.Upper); err == nil {
		if example, ok := added.Shortest(); ok {
			remedy = fix.Advise(remedy, "this also admits the form in which Go writes, as in "+report.Quote(example))
		}
	}
	return remedy, h.admits
}

func (r Reader) holding(syntax known.Syntax, present string) holding {
	before, allowed := r.Admitted().Strings, syntax.Language()
	if present == "" || allowed.Within(matching(present)) {
		return holding{admits: before.And(allowed)}
	}
	h := holding{pattern: present}
	if syntax == r.Decoder.Canonical && r.Decoder.Spellings != nil {
		if spellings := r.spellings(before.And(r.Decoder.Safe.Language())); spellings != nil {
			h.pattern = whole(spellings)
			h.admits = r.butFor(present).And(matching(h.pattern))
			return h
		}
	}
	if !before.Within(allowed) {
		h.pattern, h.beside = cutDown(present, before, allowed)
	}
	own := matching(h.pattern)
	missing := slices.DeleteFunc(r.spellings(before.And(own).And(allowed)), func(spelling string) bool {
		return matching(whole([]string{spelling})).Within(own)
	})
	if len(missing) > 0 {
		h.pattern += "|" + whole(missing)
	}
	h.admits = r.butFor(present).And(matching(h.pattern))
	if h.beside {
		h.admits = h.admits.And(allowed)
	}
	return h
}

// cutDown returns the most of a pattern that leaves only allowed strings of those admitted before. If no part of
// it will do, it returns the pattern as it is, and true.
func cutDown(pattern string, before, allowed admitted.Strings) (_ string, failed bool) {
	anchored := cmp.Or(fix.Anchor(pattern), pattern)
	for _, digits := range digitLimits {
		bounded := fix.BoundRepeats(anchored, digits)
		if left := before.And(matching(bounded)); left.Within(allowed) && !left.Upper.Empty() {
			return bounded, false
		}
	}
	return pattern, true
}

func (r Reader) spellings(values admitted.Strings) []string {
	if r.Decoder.Spellings == nil {
		return nil
	}
	return r.Decoder.Spellings(values.Upper, r.Admitted().Integers)
}

// butFor returns what the node's schema would admit without one of its patterns.
func (r Reader) butFor(pattern string) admitted.Strings {
	schema := *r.Node.Schema
	if schema.Pattern == pattern {
		schema.Pattern = ""
	}
	isIt := func(part apiextv1.JSONSchemaProps) bool { return part.Pattern == pattern }
	schema.AllOf = slices.DeleteFunc(slices.Clone(schema.AllOf), isIt)
	return admitted.StringsOf(&schema)
}

func matching(pattern string) admitted.Strings { return known.Syntax{Pattern: pattern}.Language() }

func whole(branches []string) string {
	if len(branches) == 1 {
		return "^" + branches[0] + "$"
	}
	return "^(" + strings.Join(branches, "|") + ")$"
}
