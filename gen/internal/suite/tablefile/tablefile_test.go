package tablefile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// source returns the file of a table with one field.
func source(gap string, rows ...table.Case) string {
	kind := &model.Kind{Name: "Widget", Package: &model.Package{Path: "example.com/v1"}}
	t := &Table{
		Suite: table.Suite{HasStatus: true, Fields: []table.Field{{Cases: rows}}},
		Gaps:  map[int][]string{0: {gap}},
	}
	return t.File("p", "Widget", kind).GoString()
}

func read(source string) (*table.Suite, report.List) { return Read("table_test.go", []byte(source)) }

func TestAnyValueIsReadBackAsWritten(t *testing.T) {
	g := gomega.NewWithT(t)
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune("a12#`\"\\\n\x00\x1b\ufeffé*/")), 0, 5, -1)
	texts := rapid.Custom(func(t *rapid.T) string {
		return awkward.Draw(t, "") + strings.Repeat(awkward.Draw(t, ""), rapid.IntRange(0, 50).Draw(t, ""))
	})
	var written []table.Case
	for seed := range 300 {
		s, list, entries := texts.Example(seed), []any{}, map[string]any{}
		for i := range seed % 14 {
			list = append(list, fmt.Sprint(s, (i+1)%(seed%17+1)))
			entries[fmt.Sprint(s, i+1)] = int64(i + 1)
		}
		written = append(written, table.Case{Name: s, Value: JSON([]any{s, list, entries})})
	}
	got, problems := read(source("*/\nvar broken", written...))
	g.Expect(problems).To(gomega.BeEmpty())
	g.Expect(got.HasStatus).To(gomega.BeTrue())
	g.Expect(got.Fields[0].Cases).To(gomega.HaveLen(len(written)))
	for i, row := range got.Fields[0].Cases {
		g.Expect(row.Name).To(gomega.Equal(written[i].Name))
		g.Expect(row.Value).To(gomega.MatchJSON(written[i].Value))
	}
}

var largeValue = `{"keys":{` + table.Series(`"k#":"1"`, 300) + `},"list":[` + table.Series(`{"port":#}`, 5000) +
	`],"text":"x` + strings.Repeat("ab", 40000) + `"}`

func TestLargeValuesAreNotSpeltOut(t *testing.T) {
	gomega.NewWithT(t).Expect(len(source("", table.Case{Value: largeValue}))).To(gomega.BeNumerically("<=", 1000))
}

// badEdits are what a user might put in place of Value: "1".
var badEdits = []string{
	`Value: os.Args[0]`,
	`Valeu: "1"`,
	`Value: "1`,
	`Value: "1" - "1"`,
	`Raw: 1`,
	`Value: strings.Repeat("a", 99999999999)`,
	`Value: strings.Repeat("a", 3000000) + strings.Repeat("a", 3000000) + strings.Repeat("a", 3000000)`,
	`Value: table.Series("#", 3000000)`,
}

func edited(edit string) string {
	return strings.Replace(source("", table.Case{Value: "1"}), `Value: "1"`, edit, 1)
}

func TestAnEditedTableIsReportedAtTheEdit(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, edit := range badEdits {
		file := edited(edit)
		before, _, _ := strings.Cut(file, edit)
		_, problems := read(file)
		line := strings.Count(before, "\n") + 1
		g.Expect(problems).To(gomega.HaveExactElements(gomega.HaveField("Pos.Line", line)), edit)
	}
}

// Any file is either refused at a position, or gives a table that can be written and read again.
func FuzzRead(f *testing.F) {
	f.Add(source("a gap", table.Case{Name: "a", Value: largeValue, Refusal: "no\n", Raw: true}))
	f.Add("package p")
	f.Add("package p; var _ = table.Suite{Fields: {{}, 1}, Kind: {}}")
	for _, edit := range badEdits[:6] {
		f.Add(edited(edit))
	}
	f.Fuzz(func(t *testing.T, file string) {
		g := gomega.NewWithT(t)
		first, problems := read(file)
		if len(problems) > 0 {
			g.Expect(problems).To(gomega.HaveEach(gomega.HaveField("Pos.Line", gomega.BeNumerically(">", 0))))
			return
		}
		for _, field := range first.Fields {
			second, problems := read(source("", field.Cases...))
			g.Expect(problems).To(gomega.BeEmpty())
			g.Expect(second.Fields[0].Cases).To(gomega.HaveLen(len(field.Cases)))
			for i, row := range second.Fields[0].Cases {
				g.Expect(row.Name).To(gomega.Equal(field.Cases[i].Name))
				g.Expect(row.Refusal).To(gomega.Equal(field.Cases[i].Refusal))
			}
		}
	})
}
