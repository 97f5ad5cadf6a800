package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
)

func writeTable(t *testing.T, cases []table.Case, gap string) (path, source string) {
	t.Helper()
	kind := &model.Kind{Name: "Widget", Package: &model.Package{Path: "example.com/v1"}}
	file := tableFile("p", "Widget", kind, &table.Suite{HasStatus: true, Fields: []table.Field{{Cases: cases}}}, [][]string{{gap}})
	path, source = filepath.Join(t.TempDir(), "table_test.go"), file.GoString()
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, source
}

func TestAnyValueIsReadBackAsWritten(t *testing.T) {
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune("a12#`\"\\\n\x00\x1b\ufeffé*/")), 0, 5, -1)
	texts := rapid.Custom(func(t *rapid.T) string {
		return awkward.Draw(t, "") + strings.Repeat(awkward.Draw(t, ""), rapid.IntRange(0, 50).Draw(t, ""))
	})
	var written []table.Case
	for seed := range 300 {
		text, list, entries := texts.Example(seed), []any{}, map[string]any{}
		for i := range seed % 14 {
			list, entries[fmt.Sprint(text, i+1)] = append(list, fmt.Sprint(text, (i+1)%(seed%17+1))), int64(i+1)
		}
		written = append(written, table.Case{Name: text, Value: casebook.JSON([]any{text, list, entries})})
	}
	path, _ := writeTable(t, written, "*/\nvar broken")
	read, err := Read(path)
	if err != nil || !read.HasStatus {
		t.Fatal(read, err)
	}
	for i, c := range read.Fields[0].Cases {
		var got, want any
		if json.Unmarshal([]byte(c.Value), &got) != nil || json.Unmarshal([]byte(written[i].Value), &want) != nil ||
			!reflect.DeepEqual(got, want) || c.Name != written[i].Name {
			t.Fatalf("wrote %+v, read %+v", written[i], c)
		}
	}
}

func TestLargeValuesAreNotSpeltOut(t *testing.T) {
	value := `{"keys":{` + table.Series(`"k#":"1"`, 300) + `},"list":[` + table.Series(`{"port":#}`, 5000) + `],"text":"x` + strings.Repeat("ab", 40000) + `"}`
	if _, source := writeTable(t, []table.Case{{Value: value}}, ""); len(source) > 1000 {
		t.Errorf("the table has %d bytes", len(source))
	}
}

func TestAnEditedTableIsReportedAtTheEdit(t *testing.T) {
	path, source := writeTable(t, []table.Case{{Value: "1"}}, "")
	for _, edit := range []string{`Value: os.Args[0]`, `Valeu: "1"`, `Value: strings.Repeat("a", 99999999999)`, `Value: "1`} {
		if err := os.WriteFile(path, []byte(strings.Replace(source, `Value: "1"`, edit, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		line := strings.Count(source[:strings.Index(source, `Value: "1"`)], "\n") + 1
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("table_test.go:%d:", line)) {
			t.Errorf("%s: got %v", edit, err)
		}
	}
}
