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

	. "github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/cli"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const (
	types    = "api/v1/types.go"
	table    = "test/validation/zz_generated.backups.v1.example.com_test.go"
	mainFile = "test/validation/zz_generated.main_test.go"
	crd      = "crds/example.com_backups.yaml"
)

func crdsmith(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := cli.Run(t.Context(), args, &stdout, &stderr); code != wantCode {
		t.Fatalf("crdsmith %s: exit code %d, want %d\n%s%s", args, code, wantCode, &stdout, &stderr)
	}
	return stdout.String()
}

func TestAnAPIWithoutExamplesGetsASuite(t *testing.T) {
	g := NewWithT(t)
	dir := fixture.Module(t, fixture.Read(t, "testdata", "backups.txtar"))
	t.Chdir(dir)
	edit := func(name, old, with string) {
		t.Helper()
		content := fixture.Read(t, dir, name)
		g.Expect(content).To(ContainSubstring(old))
		fixture.Write(t, dir, name, strings.Replace(content, old, with, 1))
	}
	g.Expect(crdsmith(t, 1, "mutate")).To(ContainSubstring("Backup has no table"))
	g.Expect(crdsmith(t, 0, "generate", "--no-cache")).NotTo(ContainSubstring("add an example"))

	g.Expect(fixture.Read(t, dir, mainFile)).To(ContainSubstring("const _ = crdtest.SupportsTablesVersion1"))

	g.Expect(regexp.MustCompile(`(?m)^.*Raw: true.*$`).FindAllString(fixture.Read(t, dir, table), -1)).To(And(
		ContainElement(ContainSubstring("enum admits an empty string")), Not(ContainElement(ContainSubstring("maximum"))),
	), "only the cases that meet Label's fault are spared the trip through Go")

	binary := filepath.Join(t.TempDir(), "suite.test")
	fixture.Go(t, dir, "test", "-c", "-vet=off", "-o", binary, "./test/validation")
	goTest := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir = filepath.Join(dir, "test/validation")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	out, err := goTest("-test.v")
	g.Expect(err).NotTo(HaveOccurred(), out)
	for _, name := range []string{
		"TestBackupV1/spec/rule_minCopies_must_not_exceed_maxCopies:_refuses_",
		"TestBackupV1/spec/rule_goes_with_target_Bucket:_refuses_",
		"TestBackupV1/spec.volume/rule_is_immutable:_refuses_a_change_",
		"TestBackupV1/spec.hooks.seconds/rule_self_>=_oldSelf:_refuses_a_change_",
		"TestBackupV1/status.runs/rule_cannot_go_back:_refuses_a_change_",
		"TestBackupV1/object/rule_the_name_must_start_with_backup-:_refuses_",
		"TestBackupV1alpha1/spec.disk/rule_is_immutable:_refuses_a_change_",
	} {
		g.Expect(out).To(ContainSubstring("--- PASS: " + name))
	}

	var report struct {
		Mutants, Killed       int
		Survivors, Equivalent []map[string]string
	}
	g.Expect(json.Unmarshal([]byte(crdsmith(t, 0, "mutate", "-o", "json")), &report)).To(Succeed())
	g.Expect(report.Killed).To(And(BeNumerically(">", 100), Equal(report.Mutants-len(report.Equivalent))))
	g.Expect(report.Equivalent).To(HaveEach(And(HaveKey("kind"), HaveKey("path"), HaveKey("mutation"), HaveKey("reason"))))

	// Mutate runs the cases on disk, so it misses one that is gone.
	committed := fixture.Read(t, dir, table)
	fixture.Write(t, dir, table, regexp.MustCompile(`.*"maximum refuses 31".*\n`).ReplaceAllString(committed, ""))
	g.Expect(crdsmith(t, 1, "mutate")).To(MatchRegexp(`api/v1/types.go:\d+:5: survivor: Backup.spec.maxCopies \(v1\): move maximum 30 to 31`))

	// Lines that come and go elsewhere change no case, and a failure still finds its marker.
	edit(types, "type BackupSpec struct {\n", "type BackupSpec struct {\n\n\t// Volume is what to back up.\n")
	crdsmith(t, 0, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, table)).To(Equal(committed))

	// The suite installs the CRD file, so it notices an edit with nothing regenerated or rebuilt.
	edit(crd, "maximum: 30", "maximum: 31")
	edit(crd, "              bucket:\n", "              extra: {type: string, default: x}\n              bucket:\n")
	out, err = goTest("-test.run", "^TestBackupV1$/maxCopies/^maximum_")
	g.Expect(err).To(HaveOccurred(), out)
	before, _, _ := strings.Cut(fixture.Read(t, dir, types), "+kubebuilder:validation:Maximum=30")
	g.Expect(out).To(And(
		ContainSubstring(fmt.Sprintf(`api/v1/types.go:%d:5: want spec.maxCopies refused with "should be less than"`, strings.Count(before, "\n")+1)),
		MatchRegexp(`(?s)manifest:.* maxCopies: 31\n.*reply:\s+admitted`),
		ContainSubstring(`go test -run '^TestBackupV1$/^spec\.maxCopies$/^maximum_refuses_31$'`),
		ContainSubstring(`after a trip through v1.Backup, the admitted object does not decode: unknown field "spec.extra"`),
	))
}

func TestAWrongExampleStopsGenerate(t *testing.T) {
	g := NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Maximum=9
	// +crdsmith:admit:value="10"
	Size int ´json:"size"´`, ""))
	t.Chdir(dir)
	for _, tests := range []string{"true", "false"} {
		fixture.Write(t, dir, "crdsmith.yaml", "packages: [./api/...]\ncheck: off\noutput: {clients: false, tests: "+tests+"}\n")
		g.Expect(crdsmith(t, 1, "generate", "--no-cache")).To(HavePrefix(fmt.Sprintf("%s:%d:5: example at Widget.spec.size: ", types, fixture.SpecLine+1)))
		g.Expect(filepath.Join(dir, "crds")).NotTo(BeADirectory())
	}
}

func TestAHandWrittenTestMainIsKept(t *testing.T) {
	g := NewWithT(t)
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
	g.Expect(fixture.Read(t, dir, mainFile)).To(And(ContainSubstring("package mine_test\n"), Not(ContainSubstring("func TestMain"))))
	fixture.Go(t, dir, "test", "-vet=off", "-run", "^$", "./test/validation")
}
