package model

import (
	"go/types"
	"slices"
	"strings"
	"unicode"
)

// StructField is a field of a Go struct, or of one that is inlined in it, as encoding/json sees it.
type StructField struct {
	// Name is the JSON name.
	Name string
	Var  *types.Var
	Tag  Tag
	Go   *Go
	// Blocker is an embedded pointer to an unexported struct on the way to the field, which no decoder can fill.
	Blocker *types.Var
	// Inline reports that controller-gen inlines the field, though encoding/json gives it a name.
	Inline bool
	// Rivals are the other fields with as good a claim to the name. If there is one, Go reads and writes none of them.
	Rivals []StructField
	// Hidden are the fields of the same name that lie below more inlined structs. Go passes over them.
	Hidden []StructField

	tagged bool
}

// StructFields returns one field for each JSON name in st, chosen as encoding/json does: the field that lies
// below the fewest inlined structs wins, and among those, one that has the name in its tag.
//
// So in struct{ Outer; Near }, Near.F hides Outer.Deep.F. If Outer had an F of its own, the two would be rivals.
func StructFields(st *types.Struct) (fields []StructField) {
	visited := map[*types.Struct]bool{}
	level := []StructField{{Go: &Go{Type: st}}}
	for len(level) > 0 {
		var found, next []StructField
		for _, holder := range level {
			if !visited[holder.inner()] {
				named, inlined := holder.members()
				found = append(found, named...)
				next = append(next, inlined...)
			}
		}
		// A struct that is inlined twice at one depth is its own rival, so it counts as visited only now.
		for _, holder := range level {
			visited[holder.inner()] = true
		}
		fields = appendWinners(fields, found)
		level = next
	}
	return fields
}

// inner returns the struct that f holds, or nil.
func (f StructField) inner() *types.Struct {
	st, _ := f.Go.Base().Underlying().(*types.Struct)
	return st
}

// members returns the fields of the struct that f holds: those with a JSON name, and the inlined structs.
func (f StructField) members() (named, inlined []StructField) {
	st := f.inner()
	for i := range st.NumFields() {
		field, tag := st.Field(i), ParseTag(st.Tag(i))
		member := StructField{Name: field.Name(), Var: field, Tag: tag, Blocker: f.Blocker, Go: &Go{
			Selector:  append(slices.Clip(f.Go.Selector), field.Name()),
			Type:      field.Type(),
			OmitEmpty: slices.Contains(tag.Options, "omitempty"),
			OmitZero:  slices.Contains(tag.Options, "omitzero"),
			Quoted:    slices.Contains(tag.Options, "string"),
		}}
		embedsStruct := field.Embedded() && member.inner() != nil
		if tag.Skipped || !field.Exported() && !embedsStruct {
			continue
		}
		if _, isPointer := types.Unalias(field.Type()).(*types.Pointer); isPointer && !field.Exported() {
			member.Blocker = field
		}
		member.Inline = tag.Present && tag.Name == "" || slices.Contains(tag.Options, "inline")
		if isJSONName(tag.Name) {
			member.Name, member.tagged = tag.Name, true
		}
		if embedsStruct && !member.tagged {
			inlined = append(inlined, member)
		} else {
			named = append(named, member)
		}
	}
	return named, inlined
}

// isJSONName reports whether encoding/json takes a name from a tag. If not, the field goes by its Go name.
func isJSONName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// appendWinners adds a field for each name that is new among found, which are all of one depth.
func appendWinners(fields, found []StructField) []StructField {
	claims := map[string][]StructField{}
	for _, f := range found {
		claims[f.Name] = append(claims[f.Name], f)
	}
	for i, f := range fields {
		fields[i].Hidden = slices.Concat(f.Hidden, claims[f.Name])
		delete(claims, f.Name)
	}
	for _, f := range found {
		best := claims[f.Name]
		delete(claims, f.Name)
		if slices.ContainsFunc(best, func(f StructField) bool { return f.tagged }) {
			best = slices.DeleteFunc(best, func(f StructField) bool { return !f.tagged })
		}
		if len(best) > 0 {
			best[0].Rivals = best[1:]
			fields = append(fields, best[0])
		}
	}
	return fields
}
