package suite_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/cli"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const (
	typesFile = "api/v1/types.go"
	tableFile = "test/validation/zz_generated.backups.v1.example.com_test.go"
	mainFile  = "test/validation/zz_generated.main_test.go"
	crdFile   = "crds/example.com_backups.yaml"
)

func crdsmith(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := cli.Run(t.Context(), args, &stdout, &stderr)
	gomega.NewWithT(t).Expect(code).To(gomega.Equal(wantCode), "crdsmith %s\n%s%s", args, &stdout, &stderr)
	return stdout.String()
}

// The steps share one module and one test binary, and each builds on those before it.
func TestAnAPIWithoutExamplesGetsASuite(t *testing.T) {
	dir := fixture.Module(t, fixture.Read(t, "testdata", "backups.txtar"))
	t.Chdir(dir)
	edit := func(g gomega.Gomega, name, old, with string) {
		content := fixture.Read(t, dir, name)
		g.Expect(content).To(gomega.ContainSubstring(old))
		fixture.Write(t, dir, name, strings.Replace(content, old, with, 1))
	}
	gomega.NewWithT(t).Expect(crdsmith(t, 1, "mutate")).To(gomega.ContainSubstring("Backup has no table"))
	generated := crdsmith(t, 0, "generate", "--no-cache")
	committed := fixture.Read(t, dir, tableFile)
	binary := filepath.Join(t.TempDir(), "suite.test")
	fixture.Go(t, dir, "test", "-c", "-vet=off", "-o", binary, "./test/validation")
	goTest := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir = filepath.Join(dir, "test/validation")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	t.Run("it needs no example, and guards its runtime", func(t *testing.T) {
		g := gomega.NewWithT(t)
		g.Expect(generated).NotTo(gomega.ContainSubstring("add an example"))
		g.Expect(fixture.Read(t, dir, mainFile)).To(gomega.ContainSubstring("const _ = crdtest.SupportsTablesVersion3"))
	})

	t.Run("only the cases that meet Label's fault skip the trip through Go", func(t *testing.T) {
		g := gomega.NewWithT(t)
		raw := regexp.MustCompile(`(?m)^.*Raw: true.*$`).FindAllString(committed, -1)
		g.Expect(raw).To(gomega.ConsistOf(gomega.ContainSubstring("enum admits an empty string")))
		g.Expect(generated).To(gomega.MatchRegexp(`Backup v1 has Raw on 1 of its \d+ admitted cases`))
	})

	t.Run("it passes on a real server", func(t *testing.T) {
		g := gomega.NewWithT(t)
		out, err := goTest("-test.v")
		g.Expect(err).NotTo(gomega.HaveOccurred(), out)
		for _, name := range []string{
			"TestBackupV1/spec/rule_minCopies_must_not_exceed_maxCopies:_refuses_",
			"TestBackupV1/spec/rule_goes_with_target_Bucket:_refuses_",
			"TestBackupV1/spec.volume/rule_is_immutable:_refuses_a_change_",
			"TestBackupV1/spec.hooks.seconds/rule_self_>=_oldSelf:_refuses_a_change_",
			"TestBackupV1/status.runs/rule_cannot_go_back:_refuses_a_change_",
			"TestBackupV1/object/rule_the_name_must_start_with_backup-:_refuses_",
			"TestBackupV1/object/rule_the_target_is_settled:_refuses_a_change_",
			"TestBackupV1alpha1/spec.disk/rule_is_immutable:_refuses_a_change_",
		} {
			g.Expect(out).To(gomega.ContainSubstring("--- PASS: " + name))
		}
	})

	t.Run("it leaves no survivor", func(t *testing.T) {
		g := gomega.NewWithT(t)
		var got struct {
			Mutants, Killed int
			Equivalent      []map[string]string
		}
		g.Expect(json.Unmarshal([]byte(crdsmith(t, 0, "mutate", "-o", "json")), &got)).To(gomega.Succeed())
		g.Expect(got.Killed).To(gomega.BeNumerically(">", 90))
		g.Expect(got.Killed + len(got.Equivalent)).To(gomega.Equal(got.Mutants))
		for _, key := range []string{"kind", "path", "mutation", "reason"} {
			g.Expect(got.Equivalent).To(gomega.HaveEach(gomega.HaveKey(key)))
		}
	})

	t.Run("mutate runs the cases on disk, so it misses one that is gone", func(t *testing.T) {
		fewer := regexp.MustCompile(`.*"maximum refuses 31".*\n`).ReplaceAllString(committed, "")
		fixture.Write(t, dir, tableFile, fewer)
		gomega.NewWithT(t).Expect(crdsmith(t, 1, "mutate")).To(gomega.MatchRegexp(
			`api/v1/types.go:\d+:5: survivor: Backup.spec.maxCopies \(v1\): move maximum 30 to 31`))
		crdsmith(t, 1, "mutate", "--kind", "Backup", "--path", "spec.maxCopies")
		crdsmith(t, 0, "mutate", "--path", "status")
		crdsmith(t, 2, "mutate", "--kind", "Backpu")
	})

	t.Run("lines that come and go elsewhere change no case", func(t *testing.T) {
		g := gomega.NewWithT(t)
		const opening = "type BackupSpec struct {\n"
		edit(g, typesFile, opening, opening+"\n\t// Volume is what to back up.\n")
		crdsmith(t, 0, "generate", "--no-cache")
		g.Expect(fixture.Read(t, dir, tableFile)).To(gomega.Equal(committed))
	})

	t.Run("it notices an edit to the CRD file, and still finds the marker", func(t *testing.T) {
		g := gomega.NewWithT(t)
		const bucket = "              bucket:\n"
		edit(g, crdFile, "maximum: 30", "maximum: 31")
		edit(g, crdFile, bucket, "              extra: {type: string, default: x}\n"+bucket)
		out, err := goTest("-test.run", "^TestBackupV1$/maxCopies/^maximum_")
		g.Expect(err).To(gomega.HaveOccurred(), out)
		before, _, _ := strings.Cut(fixture.Read(t, dir, typesFile), "+kubebuilder:validation:Maximum=30")
		line := strings.Count(before, "\n") + 1
		g.Expect(out).To(gomega.And(
			gomega.ContainSubstring(`%s:%d:5: want spec.maxCopies refused with "should be less than"`, typesFile, line),
			gomega.MatchRegexp(`(?s)manifest:.* maxCopies: 31\n.*reply:\s+admitted`),
			gomega.ContainSubstring(`go test -run '^TestBackupV1$/^spec\.maxCopies$/^maximum_refuses_31$'`),
			gomega.ContainSubstring(
				`after a trip through v1.Backup, the admitted object does not decode: unknown field "spec.extra"`),
		))

		out, err = goTest("-test.run", "^TestBackupV1$/^pins$")
		g.Expect(err).To(gomega.HaveOccurred(), out)
		g.Expect(out).To(gomega.ContainSubstring("the CRD has changed at or below spec since the suite was generated"))
	})
}

func TestAWrongExampleStopsGenerate(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Maximum=9
	// +crdsmith:admit:value="10"
	Size int ´json:"size"´`, ""))
	t.Chdir(dir)
	want := fmt.Sprintf("%s:%d:5: example at Widget.spec.size: ", typesFile, fixture.SpecLine+1)
	for _, tests := range []string{"true", "false"} {
		settings := "packages: [./api/...]\ncheck: off\noutput: {clients: false, tests: " + tests + "}\n"
		fixture.Write(t, dir, "crdsmith.yaml", settings)
		g.Expect(crdsmith(t, 1, "generate", "--no-cache")).To(gomega.HavePrefix(want))
		g.Expect(filepath.Join(dir, "crds")).NotTo(gomega.BeADirectory())
	}
}

func TestAHandWrittenTestMainIsKept(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`Size int ´json:"size"´`, "")+`
-- crdsmith.yaml --
packages: [./api/...]
check: off
output: {clients: false, tests: test/validation}
-- test/validation/main_test.go --
package mine_test

import (
	"testing"

	"github.com/crdsmith/crdsmith/crdtest"
)

func TestMain(m *testing.M) { crdtest.Main(m, "../../crds") }
`)
	t.Chdir(dir)
	crdsmith(t, 0, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, mainFile)).To(gomega.ContainSubstring("package mine_test\n"))
	g.Expect(fixture.Read(t, dir, mainFile)).NotTo(gomega.ContainSubstring("func TestMain"))
	// This compiles the two files together, without the cost of linking them.
	fixture.Go(t, dir, "list", "-test", "-export", "./test/validation")
}
