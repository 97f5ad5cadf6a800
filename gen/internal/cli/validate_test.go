package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

var backupCRDs = filepath.Join(fixture.Root(), "examples/operator/config/crd")

func backupWith(spec string) string {
	return "apiVersion: storage.example.com/v1\nkind: Backup\nmetadata:\n  name: db\nspec:\n" + spec
}

// runValidate returns the exit code, and all that the command has printed.
func runValidate(t *testing.T, args ...string) (int, string) {
	var out bytes.Buffer
	code := Run(t.Context(), append([]string{"validate"}, args...), &out, &out)
	return code, out.String()
}

func TestValidateAsThePageShows(t *testing.T) {
	g := gomega.NewWithT(t)
	page := fixture.Read(t, fixture.Root(), "docs/validate.md")
	_, manifest, _ := strings.Cut(page, "$ cat backups.yaml\n")
	manifest, shown, _ := strings.Cut(manifest, "$ crdsmith validate -f backups.yaml\n")
	shown, _, _ = strings.Cut(shown, "```")

	asWindowsSaves := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(manifest, "\n", "\r\n"))) {
		asWindowsSaves = append(asWindowsSaves, byte(unit), byte(unit>>8))
	}
	t.Chdir(t.TempDir())
	for _, saved := range []string{manifest, string(asWindowsSaves), strings.TrimSpace(manifest)} {
		fixture.Write(t, ".", "backups.yaml", saved)
		code, out := runValidate(t, "-f", "backups.yaml", "--crds", backupCRDs)
		g.Expect(out).To(gomega.Equal(shown))
		g.Expect(code).To(gomega.Equal(exitFindings))
	}
}

func TestValidate(t *testing.T) {
	t.Chdir(t.TempDir())
	good := backupWith("  claim: data\n")
	for name, content := range map[string]string{
		"good.yaml":      good,
		"dir/sub/a.yml":  backupWith("  claim: logs\n"),
		"many.yaml":      backupWith("  claim: data\n  keep: 400\n"),
		"prod.yaml":      strings.Replace(good, "name: db", "name: db\n  namespace: prod", 1),
		"broken.yaml":    "a: [\n---\n" + backupWith("  claim: ''\n"),
		"separator.yaml": good + "--- x\n" + good,
		"kinds.yaml": "spec: {}\n---\n" + strings.Replace(good, "/v1", "/v2", 1) + "---\n" +
			strings.Replace(good, "Backup", "backup", 1) + "---\n" + strings.Replace(good, "db", "Db", 1),
		"status.yaml": good + "status:\n  lastCopyTime: noon\n",
		"list.json":   `{"apiVersion":"v1","kind":"List","items":[` + "\n" + `{"apiVersion":"v1","kind":"Pod"}]}`,
	} {
		fixture.Write(t, ".", name, content)
	}
	for _, test := range []struct {
		args string
		code int
		want []string
	}{
		{"-f good.yaml status.yaml", exitClean, []string{"2 objects: 2 valid, 0 invalid, 0 skipped"}},
		{"-f status.yaml --subresource status", exitFindings, []string{"status.yaml:8:3: Backup db status.lastCopy"}},
		{"-f dir", exitCannotRun, []string{"-R reads its subfolders"}},
		{"-Rf dir --old good.yaml", exitFindings, []string{"a.yml:6:3: ", "claim cannot be changed"}},
		{"-Rf dir --old prod.yaml", exitClean, []string{"1 valid"}},
		{"-Rf dir --old prod.yaml -n prod", exitFindings, []string{"claim cannot be changed"}},
		{"-f many.yaml", exitFindings, []string{"less than or equal to 365"}},
		{"-f many.yaml --old many.yaml", exitClean, []string{"1 valid"}},
		{"-f many.yaml --old many.yaml --subresource status --kubernetes-version 1.30", exitClean, []string{"1 valid"}},
		{"-f good.yaml --old good.yaml,many.yaml", exitCannotRun, []string{"many.yaml:1:1: the old Backup db is also"}},
		{"-f good.yaml --old broken.yaml", exitCannotRun, []string{"broken.yaml:1: invalid YAML"}},
		{"-f broken.yaml", exitFindings, []string{"broken.yaml:1: invalid YAML", "broken.yaml:8:3: ", "2 invalid"}},
		{"-f separator.yaml", exitFindings, []string{"separator.yaml:7: invalid Yaml document separator"}},
		{"-f kinds.yaml", exitFindings, []string{
			"kinds.yaml:1:1: kind: a manifest needs a kind", "does not serve this version, only v1",
			"did you mean Backup?", "kinds.yaml:20:3: Backup Db metadata.name: Invalid value",
		}},
		{"-f list.json -o json", exitClean, []string{
			`"objects": [` + "\n ]", `{"position":"list.json:2:1","apiVersion":"v1","kind":"Pod","count":1}`,
		}},
		{"-f many.yaml -o json", exitFindings, []string{
			`"name":"db","admitted":false,"errors":[{"position":"many.yaml:7:3","rule":"invalid","path":"spec.keep"`,
		}},
		{"-f many.yaml -o sarif", exitFindings, []string{`"ruleId": "invalid"`, `"startLine": 7`}},
		{"-f missing.yaml", exitCannotRun, []string{"does not exist"}},
	} {
		t.Run(test.args, func(t *testing.T) {
			g := gomega.NewWithT(t)
			code, out := runValidate(t, append(strings.Fields(test.args), "--crds", backupCRDs)...)
			for _, want := range test.want {
				g.Expect(out).To(gomega.ContainSubstring(want))
			}
			g.Expect(code).To(gomega.Equal(test.code))
		})
	}
}

func TestValidateDecodesWhatIsAdmitted(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Chdir(fixture.Module(t, fixture.Widget(`Timeout metav1.Duration ´json:"timeout"´`, "")))
	fixture.Write(t, ".", "crdsmith.yaml", "packages: [./api/...]\nharden: false\n")
	fixture.Write(t, ".", "a.yaml",
		"apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n  timeout: 1hr\n")

	code, out := runValidate(t, "-f", "a.yaml", "-o", "json")
	g.Expect(out).To(gomega.ContainSubstring(`"admitted":true,"errors":[{"position":"a.yaml:5:3","rule":"undecodable"`))
	g.Expect(code).To(gomega.Equal(exitFindings))
	code, _ = runValidate(t, "-f", "a.yaml", "--no-decode")
	g.Expect(code).To(gomega.Equal(exitClean))
}

// peakHeap is a writer that notes the largest live heap at any write.
type peakHeap struct{ bytes uint64 }

func (p *peakHeap) Write(text []byte) (int, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	p.bytes = max(p.bytes, stats.HeapInuse)
	return len(text), nil
}

// BenchmarkValidate judges and decodes copies of the example NodePools and NodeOverlays, all in one file.
func BenchmarkValidate(b *testing.B) {
	b.Chdir(fixture.Root())
	examples := fixture.Read(b, ".", "examples/overlays/nodepools.yaml") + "---\n" +
		fixture.Read(b, ".", "examples/overlays/overlays.yaml") + "---\n"
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "objects.yaml")
			content := strings.Repeat(examples, count/strings.Count(examples, "\nkind:"))
			gomega.NewWithT(b).Expect(os.WriteFile(file, []byte(content), 0o600)).To(gomega.Succeed())
			runtime.GC()
			var peak peakHeap
			for b.Loop() {
				code := Run(b.Context(), []string{"validate", "-f", file, "-o", "json"}, &peak, io.Discard)
				gomega.NewWithT(b).Expect(code).To(gomega.Equal(exitClean))
			}
			b.ReportMetric(float64(peak.bytes)/1e6, "peak-heap-MB")
		})
	}
}
