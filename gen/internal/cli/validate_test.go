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
		"labels.yaml": strings.Replace(good, "name: db",
			"name: 7\n  labels:\n    a: b\n    v: 1.5\n  finalizers: x", 1) +
			"  keep: 400\n",
		"deleted.yaml": strings.Replace(good, "name: db",
			"name: db\n  deletionTimestamp: 2020-01-01T00:00:00Z\n  deletionGracePeriodSeconds: 0", 1),
		"empty.yaml":   "---\n# Source: chart/templates/a.yaml\n",
		"text.yaml":    good + "---\napiVersion:storage.example.com/v1\nkind:Backup\n",
		"joined.yaml":  backupWith("  keep: 400\n") + good,
		"group.yaml":   strings.Replace(good, "/v1", "", 1) + "---\n" + strings.Replace(good, "Backup", "Backup,", 1),
		"no-key.yaml":  good + "'': 1\n",
		"overlay.yaml": "apiVersion: karpenter.sh/v1alpha1\nkind: NodeOverlay\n",
		"crds/a.yaml":  fixture.Read(t, fixture.Root(), "crds/karpenter.sh_nodeoverlays.yaml"),
		"status.yaml":  good + "status:\n  lastCopyTime: noon\n",
		"list.json":    `{"apiVersion":"v1","kind":"List","items":[` + "\n" + `{"apiVersion":"v1","kind":"Pod"}]}`,

		"samples/kustomization.yaml": "resources: [a.yaml]\n",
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
		{"-Rf dir --old prod.yaml", exitCannotRun, []string{"a.yml:1:1: Backup db names no namespace", "in prod"}},
		{"-Rf dir --old prod.yaml -n test", exitClean, []string{"1 valid, 0 invalid, 0 skipped\n"}},
		{"-f good.yaml --old deleted.yaml", exitClean, []string{"1 valid, 0 invalid, 0 skipped; judged 1 update"}},
		{"-f good.yaml --old good.yaml -o json", exitClean, []string{`"update":true`}},
		{"-f labels.yaml", exitFindings, []string{
			"labels.yaml:4:3: Backup metadata.name: Invalid value: 7: must be a string",
			"labels.yaml:7:5: Backup metadata.labels.v: Invalid value: 1.5: must be a string",
			"labels.yaml:8:3: Backup metadata.finalizers: ", "labels.yaml:11:3: Backup spec.keep: ",
		}},
		{"-f empty.yaml", exitCannotRun, []string{"holds no object"}},
		{"-f empty.yaml good.yaml", exitClean, []string{"1 object: 1 valid"}},
		{"-f text.yaml", exitFindings, []string{"text.yaml:8: this document is not a manifest"}},
		{"-f joined.yaml", exitFindings, []string{"joined.yaml:7:1: a second object starts here"}},
		{"-f group.yaml", exitFindings, []string{"needs an apiVersion", "needs a kind", "2 invalid"}},
		{"-f no-key.yaml", exitFindings, []string{"unknown field"}},
		{"-f samples", exitClean, []string{"Kustomization, which has no CRD here"}},
		{"-f list.json -o sarif", exitClean, []string{`"level": "note"`, "skipped 1 object of v1 Pod"}},
		{"-f overlay.yaml many.yaml --crds crds", exitFindings, []string{"2 invalid, 0 skipped"}},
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

func TestValidateDoesNotRelabelAnOldObjectThatGoConverts(t *testing.T) {
	g := gomega.NewWithT(t)
	const root = "// +kubebuilder:object:root=true\ntype Widget struct"
	v1 := fixture.Widget(`Size int32 ´json:"size"´`, "")
	v2 := strings.NewReplacer(
		"api/v1", "api/v2", "package v1", "package v2", root, "// +kubebuilder:storageversion\n"+root,
	).Replace(fixture.Widget(`Teeth int32 ´json:"teeth"´`, "func (*Widget) Hub() {}"))
	t.Chdir(fixture.Module(t, v1+v2))
	fixture.Write(t, ".", "old.yaml", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n")
	fixture.Write(t, ".", "new.yaml", "apiVersion: example.com/v2\nkind: Widget\nmetadata: {name: a}\n")

	code, out := runValidate(t, "-f", "new.yaml", "--old", "old.yaml", "--no-decode")
	g.Expect(out).To(gomega.ContainSubstring("is in example.com/v1, and only a webhook converts it"))
	g.Expect(code).To(gomega.Equal(exitCannotRun))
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
