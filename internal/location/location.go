// Package location addresses one value inside a JSON document, as in
// spec.budgets[0].nodes or spec.limits[example.com/gpu].
package location

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is a field name, a map key or a list index in decimal.
type Step struct {
	Name string
	// Element is set for a key or an index, which are written in brackets.
	Element bool
}

// indexIn returns the step as an index, and whether the list has an item there.
func (s Step) indexIn(list []any) (int, bool) {
	i, err := strconv.Atoi(s.Name)
	return i, err == nil && i >= 0 && i < len(list)
}

// Location leads from the root of a document to a value. The root is empty.
type Location []Step

// Field returns l followed by a field name.
func (l Location) Field(name string) Location { return append(slices.Clip(l), Step{Name: name}) }

// Key returns l followed by a map key.
func (l Location) Key(key string) Location {
	return append(slices.Clip(l), Step{Name: key, Element: true})
}

// Index returns l followed by a list index.
func (l Location) Index(i int) Location { return l.Key(strconv.Itoa(i)) }

// HasPrefix reports whether l is prefix or lies below it. A field and a key of the same name are the same step.
func (l Location) HasPrefix(prefix Location) bool {
	sameName := func(a, b Step) bool { return a.Name == b.Name }
	return len(l) >= len(prefix) && slices.EqualFunc(l[:len(prefix)], prefix, sameName)
}

// String is the inverse of Parse.
func (l Location) String() string {
	var b strings.Builder
	for _, step := range l {
		switch {
		case step.Name == "" || strings.ContainsAny(step.Name, `[]"`):
			b.WriteString("[" + strconv.Quote(step.Name) + "]")
		case step.Element || strings.Contains(step.Name, "."):
			b.WriteString("[" + step.Name + "]")
		case b.Len() > 0:
			b.WriteString("." + step.Name)
		default:
			b.WriteString(step.Name)
		}
	}
	return b.String()
}

// stepPattern matches .field, [key] or ["key"], in that order of its groups.
var stepPattern = regexp.MustCompile(`^(?:\.?([^.\[\]"]+)|\[([^\[\]"]+)\]|\[("(?:[^"\\]|\\.)*")\])`)

// Parse reads a location.
func Parse(text string) (Location, error) {
	var l Location
	for rest := text; rest != ""; {
		m := stepPattern.FindStringSubmatch(rest)
		switch {
		case m == nil:
			return nil, fmt.Errorf("path %q: cannot read %q as .field or [key]", text, rest)
		case m[1] != "":
			l = l.Field(m[1])
		case m[2] != "":
			l = l.Key(m[2])
		default:
			key, err := strconv.Unquote(m[3])
			if err != nil {
				return nil, fmt.Errorf("path %q: key %s: %w", text, m[3], err)
			}
			l = l.Key(key)
		}
		rest = rest[len(m[0]):]
	}
	return l, nil
}

// Get returns the value at l.
func (l Location) Get(doc any) (value any, ok bool) {
	for _, step := range l {
		switch parent := doc.(type) {
		case map[string]any:
			doc, ok = parent[step.Name]
			if !ok {
				return nil, false
			}
		case []any:
			i, ok := step.indexIn(parent)
			if !ok {
				return nil, false
			}
			doc = parent[i]
		default:
			return nil, false
		}
	}
	return doc, true
}

// Set returns doc with value at l. It copies what lies on the way and shares
// the rest. Missing objects are added, and a list grows by one at its end.
func (l Location) Set(doc, value any) any {
	if len(l) == 0 {
		return value
	}
	child, _ := l[:1].Get(doc)
	child = l[1:].Set(child, value)
	if list, ok := doc.([]any); ok {
		list = slices.Clone(list)
		if i, ok := l[0].indexIn(list); ok {
			list[i] = child
			return list
		}
		return append(list, child)
	}
	object := map[string]any{}
	if old, ok := doc.(map[string]any); ok {
		maps.Copy(object, old)
	}
	object[l[0].Name] = child
	return object
}

// Delete returns doc without the value at l, copying as Set does.
func (l Location) Delete(doc any) any {
	_, present := l.Get(doc)
	if !present || len(l) == 0 {
		return doc
	}
	above, last := l[:len(l)-1], l[len(l)-1]
	parent, _ := above.Get(doc)
	if list, ok := parent.([]any); ok {
		i, _ := last.indexIn(list)
		return above.Set(doc, slices.Delete(slices.Clone(list), i, i+1))
	}
	object := maps.Clone(parent.(map[string]any))
	delete(object, last.Name)
	return above.Set(doc, object)
}
