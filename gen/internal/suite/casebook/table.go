package casebook

import (
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/suiterun/pin"
)

// Table returns the book's cases as rows, in the order of the schema.
func (b *Book) Table(sources *Sources) (*tablefile.Table, error) {
	kind := b.Kind()
	t := &tablefile.Table{Gaps: map[int][]string{}}
	t.Suite = table.Suite{
		APIVersion: kind.APIVersion(), Kind: kind.Name, Plural: kind.Plural,
		Namespaced: kind.Namespaced, HasStatus: kind.HasStatus, Minimal: tablefile.JSON(b.Minimal()),
	}
	for n := range kind.Root.All() {
		fields, err := b.fields(n, t.Minimal, sources)
		if err != nil {
			return nil, err
		}
		if gaps := b.Gaps[n]; len(gaps) > 0 {
			t.Gaps[len(t.Fields)] = gaps
		}
		t.Fields = append(t.Fields, fields...)
	}
	t.Pins = pin.At(kind.CRD, kind.Version, b.Scope.Pinned(kind))
	return t, sources.err
}

// fields returns the rows of one node, grouped by their location: cases of a map's values may use several keys.
func (b *Book) fields(n *model.Node, minimal string, sources *Sources) ([]table.Field, error) {
	var fields []table.Field
	source := sources.ofNode(n)
	timesNamed := map[string]int{}
	for _, c := range b.Cases[n] {
		with, err := mergePatch(minimal, c.around)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", b.Where(n), c.Name, err)
		}
		at := c.Path.String()
		i := slices.IndexFunc(fields, func(f table.Field) bool { return f.Path == at })
		if i < 0 {
			i = len(fields)
			fields = append(fields, table.Field{Path: at, Source: source, With: with})
		}

		row := c.row()
		row.Marker = sources.ofMarker(c.Pos, source)
		if with != fields[i].With {
			row.With = with
		}
		timesNamed[row.Name]++
		if times := timesNamed[row.Name]; times > 1 {
			row.Name = fmt.Sprintf("%s, take %d", row.Name, times)
		}
		fields[i].Cases = append(fields[i].Cases, row)
	}
	for i := range fields {
		// A row cannot do the same: its empty With stands for the field's.
		if fields[i].With == "{}" {
			fields[i].With = ""
		}
	}
	if len(fields) == 0 && len(b.Gaps[n]) > 0 {
		// The gaps need a field to stand above.
		return []table.Field{{Path: strings.ReplaceAll(n.Path.String(), model.Each, "[0]"), Source: source}}, nil
	}
	return fields, nil
}

func (c *Case) row() table.Case {
	row := table.Case{
		Name: c.Name, Value: c.valueJSON, Old: c.oldJSON,
		Refusal: c.Refusal, At: c.At, Stored: c.Stored, Unguarded: c.Unguarded, Raw: c.raw,
	}
	if c.Example {
		tablefile.MarkAsExample(&row)
	}
	return row
}

// mergePatch returns the JSON merge patch that turns the minimal manifest into another.
func mergePatch(minimal string, to request.Object) (string, error) {
	escaped, err := jsonpatch.CreateMergePatch([]byte(minimal), []byte(tablefile.JSON(to)))
	if err != nil {
		return "", err
	}
	// The library writes < as \u003c, which is hard to read in a table.
	var patch request.Object
	err = utiljson.Unmarshal(escaped, &patch)
	return tablefile.JSON(patch), err
}
