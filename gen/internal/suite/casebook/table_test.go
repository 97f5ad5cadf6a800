package casebook

import (
	"math"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// newBook returns a book with a case called "a" for each value, at the field of the spec with the given name.
func newBook(t *testing.T, schema, name string, values ...any) *Book {
	t.Helper()
	book, err := New(model.FromCRDs(widget.Spec(schema)).Kinds[0])
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	for _, value := range values {
		c, err := book.Try(book.Kind().Root.Find(model.Path{"spec", name}), synth.Candidate{Value: value})
		gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
		c.Name = "a"
		book.Add(c)
	}
	return book
}

func tableOf(t *testing.T, book *Book) *tablefile.Table {
	t.Helper()
	got, err := book.Table(NewSources(t.TempDir()))
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return got
}

func TestTable(t *testing.T) {
	g := gomega.NewWithT(t)
	const schema = `{type: object, properties: {size: {type: integer}, tags: {type: array, items: {type: string}}}}`
	book := newBook(t, schema, "size", int64(1), int64(2), int64(1))
	book.Gaps[book.Kind().Root.Find(model.ParsePath("spec.tags[*]"))] = []string{"why"}
	got := tableOf(t, book)
	g.Expect(got.Fields).To(gomega.HaveLen(2))
	g.Expect(got.Fields[0].Cases).To(gomega.HaveExactElements(
		table.Case{Name: "a", Value: "1"}, table.Case{Name: "a, take 2", Value: "2"}))
	g.Expect(got.Fields[1].Path).To(gomega.Equal("spec.tags[0]"))
	g.Expect(got.Gaps).To(gomega.Equal(map[int][]string{1: {"why"}}))
}

func TestAMergePatchKeepsValuesAsTheyAre(t *testing.T) {
	to := request.Object{"spec": request.Object{"same": true, "op": "<=", "big": int64(math.MaxInt64)}}
	gomega.NewWithT(t).Expect(mergePatch(`{"spec":{"same":true,"gone":1}}`, to)).To(
		gomega.Equal(`{"spec":{"big":9223372036854775807,"gone":null,"op":"<="}}`))
}

func TestOnlyACaseThatReachesAFaultSkipsGo(t *testing.T) {
	const schema = `{type: object, properties: {
		ports: {type: array, items: {type: object, properties: {name: {type: string}}}}}}`
	for _, test := range []struct {
		path, witness string
		// want is for the values [], [{}] and [{name: a}].
		want []bool
	}{
		{"spec.ports[*].name", "[{name: x}]", []bool{false, false, true}},
		{"spec.ports[*].name", "[{}]", []bool{false, true, false}},
		{"spec.ports[*].onlyInGo", "[{}]", []bool{false, true, true}},
		{"spec.ports[*]", "[{}]", []bool{false, true, true}},
		{"", "[]", []bool{true, true, true}},
	} {
		book := newBook(t, schema, "ports", widget.Value("[]"), widget.Value("[{}]"), widget.Value("[{name: a}]"))
		book.AddFault(model.ParsePath(test.path), widget.Object("spec: {ports: "+test.witness+"}"))
		readsNothing := func(request.Object) (request.Object, error) { return nil, nil }
		gomega.NewWithT(t).Expect(rawRows(t, book, readsNothing)).To(gomega.Equal(test.want), "%+v", test)
	}
}

func TestOnlyACaseThatFailsInGoSkipsIt(t *testing.T) {
	const schema = `{type: object, properties: {size: {type: integer, maximum: 9}}}`
	book := newBook(t, schema, "size", int64(1), int64(2), int64(3), int64(4), int64(10))
	book.AddFault(model.ParsePath("spec.size"), nil)
	// In turn: it comes back, does not decode, comes back as what is refused, and has no Go field.
	written := []request.Object{
		widget.Object("spec: {size: 1}"), nil, widget.Object("spec: {size: 30}"), widget.Object("spec: {}"),
	}
	through := func(stored request.Object) (request.Object, error) {
		next := written[stored["spec"].(request.Object)["size"].(int64)-1]
		if next != nil {
			next["metadata"] = stored["metadata"]
		}
		return next, nil
	}
	gomega.NewWithT(t).Expect(rawRows(t, book, through)).To(gomega.Equal([]bool{false, true, true, true, false}))
}

func rawRows(t *testing.T, book *Book, through ThroughGo) (raw []bool) {
	t.Helper()
	_, _, err := book.SkipRoundTrips(through)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	for _, row := range tableOf(t, book).Fields[0].Cases {
		raw = append(raw, row.Raw)
	}
	return raw
}

func TestDescribe(t *testing.T) {
	usual := widget.Value("{low: 0, high: 5}")
	for want, candidate := range map[string]synth.Candidate{
		"missing":              {Missing: true},
		"an empty string":      {Value: ""},
		"4 items":              {Value: widget.Value("[1, 2, 3, 4]")},
		"list of a and b":      {Value: widget.Value("[a, b]")},
		"a minimal value":      {Value: usual},
		"low=1 no high":        {Value: widget.Value("{low: 1}")},
		"keeping 2":            {Value: int64(2), Old: int64(2)},
		"a change from 3 to 2": {Value: int64(2), Old: int64(3)},
		"a change to high=6":   {Value: widget.Value("{low: 0, high: 6}"), Old: usual},
	} {
		gomega.NewWithT(t).Expect(Describe(candidate, usual)).To(gomega.Equal(want))
	}
}
