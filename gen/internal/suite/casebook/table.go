package casebook

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

// Anchors names the source of a node, and a marker as seen from there, as package table has them.
type Anchors func(n *model.Node, marker token.Position) (source, relative string)

// Suite returns the book's cases as a table, in the order of the schema, and the gaps of each of its fields.
func (b *Book) Suite(anchors Anchors) (suite *table.Suite, gaps [][]string) {
	kind, minimal := b.Kind(), b.Minimal()
	suite = &table.Suite{
		APIVersion: kind.APIVersion(), Kind: kind.Name, Plural: kind.Plural,
		Namespaced: kind.Namespaced, HasStatus: kind.HasStatus, Minimal: JSON(minimal),
	}
	for n := range kind.Root.All() {
		first := len(suite.Fields)
		source, _ := anchors(n, n.Pos)
		names := map[string]int{}
		for _, e := range b.entries[n] {
			path, with := e.Path.String(), JSON(mergePatch(minimal, e.around))
			i := slices.IndexFunc(suite.Fields[first:], func(f table.Field) bool { return f.Path == path })
			if i < 0 {
				i = len(suite.Fields) - first
				suite.Fields = append(suite.Fields, table.Field{Path: path, Source: source, With: with})
			}
			field := &suite.Fields[first+i]
			c := table.Case{Name: e.Name, Value: e.value, Old: e.old, Refusal: e.Refusal, At: e.At, Stored: e.Stored, Unguarded: e.Unguarded}
			if names[e.Name]++; names[e.Name] > 1 {
				c.Name = fmt.Sprintf("%s, take %d", e.Name, names[e.Name])
			}
			c.Raw = e.Reply.Admitted() && slices.ContainsFunc(b.spared, func(like func(cases.Object) bool) bool { return like(e.Reply.Stored) })
			if with != field.With {
				c.With = with
			}
			_, c.Marker = anchors(n, e.Pos)
			field.Cases = append(field.Cases, c)
		}
		if len(b.gaps[n]) > 0 && first == len(suite.Fields) {
			suite.Fields = append(suite.Fields, table.Field{Path: strings.ReplaceAll(n.Path.String(), model.Each, "[0]"), Source: source})
		}
		for i := first; i < len(suite.Fields); i++ {
			if gaps = append(gaps, nil); i == first {
				gaps[i] = b.gaps[n]
			}
			if suite.Fields[i].With == "{}" {
				suite.Fields[i].With = ""
			}
		}
	}
	return suite, gaps
}

// mergePatch returns the JSON merge patch that turns from into to, neither of which holds a null.
func mergePatch(from, to cases.Object) cases.Object {
	patch := Overlay(from, to)
	for key, value := range patch {
		before, wasObject := from[key].(cases.Object)
		if after, isObject := value.(cases.Object); wasObject && isObject {
			patch[key] = mergePatch(before, after)
		}
	}
	return patch
}

// Overlay returns the top-level keys in which to differs from from, with null for those that it lacks.
func Overlay(from, to cases.Object) cases.Object {
	keys := cases.Object{}
	for _, object := range []cases.Object{from, to} {
		for key := range object {
			if !reflect.DeepEqual(from[key], to[key]) {
				keys[key] = to[key]
			}
		}
	}
	return keys
}
