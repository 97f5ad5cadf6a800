package model

import (
	"slices"
	"strings"
)

// Each is the path step into the items of a list or the values of a map.
const Each = "[*]"

// Path leads from the root of an object to a node. A step is a JSON field name or Each.
type Path []string

// ParsePath reads a path such as spec.budgets[*].duration.
func ParsePath(s string) Path {
	steps := strings.Split(strings.ReplaceAll(s, Each, "."+Each), ".")
	return slices.DeleteFunc(steps, func(step string) bool { return step == "" })
}

// String is the inverse of ParsePath. The root is the empty string.
func (p Path) String() string {
	return strings.ReplaceAll(strings.Join(p, "."), "."+Each, Each)
}

// Child returns p with one more step.
func (p Path) Child(step string) Path { return append(slices.Clip(p), step) }

// Matches reports whether a user's pattern is p, or ends in ** and is p or above it.
func (p Path) Matches(pattern string) bool {
	prefix, subtree := strings.CutSuffix(pattern, "**")
	want := ParsePath(prefix)
	if subtree && len(p) > len(want) {
		p = p[:len(want)]
	}
	return slices.Equal(want, p)
}
